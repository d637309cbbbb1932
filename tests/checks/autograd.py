"""Compares gradients with PyTorch's autograd, through the code that Share offers, and on trained ResNet-18.

    python -m tests.checks.autograd PYTHON_WITH_TORCH_AND_TORCHVISION

ResNet-18 must have been fetched into the data folder.
"""

import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

import convlens
from convlens.engine.layer import cell_at
from convlens.engine.network import Network
from convlens.engine.route import Route
from convlens.engine.run import Run
from convlens.library.gradients import Gradients
from convlens.library.scene import run_of as run_behind
from convlens.picture.code import NUMBERS_FILE, script
from tests.support.gradients import random_scenes, signed, with_target
from tests.support.scenes import example_json, run_of
from tests.support.torch_state import LOAD_RESNET, state_of

SCRIPTS = """
import contextlib, io, os, pathlib, runpy, sys
for folder in sorted(pathlib.Path(sys.argv[1]).iterdir()):
    os.chdir(folder)
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        runpy.run_path("script.py")
    pathlib.Path("printed").write_text(printed.getvalue())
"""
RESNET = (
    LOAD_RESNET
    + """
x = x[None].requires_grad_()
loss = torch.nn.functional.cross_entropy(net(x), torch.tensor([int(sys.argv[2])]))
loss.backward()
np.savez(sys.argv[1], loss=loss.item(), x=x.grad[0], **{name: p.grad for name, p in net.named_parameters()})
"""
)
CLASS = 281


def copied_code(python, scratch):
    """One script for each gradient of each scene, printing its last line for several cells."""
    rng, cases = np.random.default_rng(2), []
    scenes = [*random_scenes(25).values(), example_json("backward"), example_json("digits") | {"target": 8}]
    # Whole numbers sit on the corners of functions.
    corners = {"input": [[-3, 0, 3, 6]]}
    scenes += [with_target(signed(kind) | corners) for kind in ("relu", "leaky_relu", "clip", "hard_swish")]
    for run in map(run_of, scenes):
        cursors = [
            stop._replace(cell=cell_at(values.shape, int(at)))
            for stop in Route(run).stops.values()
            if stop.gradient and (values := run.values_at(stop)).any()
            for at in (np.abs(values).argmax(), *rng.integers(values.size, size=8))
        ]
        if cursors:
            written = [script(run, "pytorch", cursor) for cursor in cursors]
            (folder := Path(scratch, f"{len(cases):03}")).mkdir()
            lasts = "\n".join(each.text.splitlines()[-1] for each in written[1:])
            (folder / "script.py").write_text(f"{written[0].text}{lasts}\n", encoding="utf-8")
            (folder / NUMBERS_FILE).write_bytes(written[0].numbers_file())
            cases.append((folder, run, [run.values_at(cursor).item(cursor.cell) for cursor in cursors]))
    subprocess.run([python, "-c", SCRIPTS, scratch], check=True)
    wrong = []
    for folder, run, ours in cases:
        tolerance = 1e-9 if run.input.dtype == np.float64 else 1e-4
        if not np.allclose(np.loadtxt(folder / "printed"), ours, tolerance, tolerance):
            wrong.append([layer.type for layer in run.network.layers])
    print(
        f"{len(cases) - len(wrong)} of {len(cases)} scenes agree, on {sum(len(c[2]) for c in cases):,} cells",
        *wrong,
    )
    return not wrong


def resnet18(python, scratch):
    """In float64: in float32, a ReLU or a maximum at a near tie can fall either way."""
    blueprint = run_behind(convlens.load("resnet18", target=CLASS)).network.blueprint
    run = Run(Network(replace(blueprint, dtype=np.float64)))
    ours = Gradients.of(run)
    np.savez(file := Path(scratch, "resnet18.npz"), x=run.input, **state_of(run.network))
    subprocess.run([python, "-c", RESNET, file, str(CLASS)], check=True)
    theirs = np.load(file)
    pairs = [(ours.input, theirs["x"]), (np.array(ours.loss), theirs["loss"])]
    pairs += [(each, theirs[f"{name}.weight"]) for name, each in ours.weights.items()]
    pairs += [(each, theirs[f"{name}.bias"]) for name, each in ours.bias.items()]
    gaps = [np.linalg.norm(mine - other) / np.linalg.norm(other) for mine, other in pairs]
    print(f"ResNet-18: {len(gaps)} tensors, with a relative error of {max(gaps):.1e} at most")
    return max(gaps) < 1e-9


def main(python):
    with tempfile.TemporaryDirectory() as scripts, tempfile.TemporaryDirectory() as arrays:
        return not all([copied_code(python, scripts), resnet18(python, arrays)])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
