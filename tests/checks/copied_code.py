"""Runs the PyTorch and Keras code that Share offers, and compares every layer with the engine.

    python -m tests.checks.copied_code pytorch PYTHON_WITH_TORCH
    python -m tests.checks.copied_code keras PYTHON_WITH_KERAS

Neither framework is a dependency, so each runs in an environment of its own. Keras runs on each of its
backends (torch, jax and tensorflow), or on the one that KERAS_BACKEND names.
Layer types may follow, to run only the scenes that have one of them.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from convlens.engine.catalogue import LAYER_TYPES
from convlens.engine.cursor import Cursor
from convlens.picture.code import NUMBERS_FILE, script
from convlens.scene.examples import MENU
from tests.support.scenes import (
    numbers,
    random_conv,
    random_pool,
    random_transposed,
    run_of,
    second_course_scenes,
)
from tests.support.stacks import POINTWISE, random_stack

RUNNER = """
import contextlib, io, os, pathlib, runpy, sys
import numpy as np
for folder in sorted(pathlib.Path(sys.argv[1]).iterdir()):
    os.chdir(folder)
    pathlib.Path("error").unlink(missing_ok=True)
    try:
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            outputs = runpy.run_path("script.py")["outputs"]
        arrays = {name: np.asarray(getattr(each, "detach", lambda: each)()) for name, each in outputs.items()}
        np.savez("outputs.npz", printed=float(printed.getvalue()), **arrays)
    except Exception as error:
        pathlib.Path("error").write_text(repr(error)[:400])
"""
BACKENDS = ("torch", "jax", "tensorflow")
AWKWARD_NAME = '""" \'); raise SystemExit(1)  # coding: utf-16 \\'


def scenes():
    rng = np.random.default_rng(3)
    yield from (name for names in MENU.values() for name in names)
    for make in (random_conv, random_transposed, random_pool, random_stack):
        yield from (make(rng) for _ in range(60))
    for order in ("chw", "hwc"):
        head = [{"type": "dense", "units": 5, "seed": 2}, {"type": "batch_norm", "mean": 1, "variance": 3}]
        tail = [{"type": "softmax", "temperature": 40.1}, {"type": "log", "name": AWKWARD_NAME}]
        yield {"input": numbers(rng, 2, 3, 4), "layers": [{"type": "flatten", "order": order}, *head, *tail]}
    yield from ({"input": numbers(rng, 2, 4, 4), "layers": [{"type": kind}]} for kind in POINTWISE)
    yield from second_course_scenes(rng)
    targets = [
        {"scale": 2},
        {"scale": [3, 1.7]},
        {"scale": 0.6},
        {"size": [9, 1]},
        {"size": [8, 15]},
        {"size": 7},
    ]
    for way in ({}, {"mode": "bilinear"}, {"mode": "bilinear", "align_corners": True}):
        for target in targets:
            yield {"input": numbers(rng, 2, 4, 5), "layers": [{"type": "upsample", **target, **way}]}
    for mode in ("zeros", "replicate"):
        causal = {"type": "conv", "filters": 2, "kernel": 3, "padding": "causal", "padding_mode": mode}
        pools = ({"type": kind, "kernel": 2, "padding": "causal"} for kind in ("max_pool", "avg_pool"))
        layers = [causal | {"dilation": 2}, causal | {"stride": 2}, *pools, {"type": "upsample", "scale": 2}]
        yield {"input": numbers(rng, 19), "layers": [*layers, {"type": "crop", "margins": 1}]}
        yield {"input": numbers(rng, 2, 4, 6), "layers": [causal, {"type": "crop", "margins": [0, 1]}]}
    clips = [{"type": "clip", "min": -2}, {"type": "clip", "max": 1.1}, {"type": "clip"}]
    yield {"input": numbers(rng, 6), "layers": [*clips, {"type": "dense", "weights": numbers(rng, 2, 6)}]}
    yield {"input": numbers(rng, 3, 4, 4), "layers": [{"type": "global_avg_pool"}, {"type": "softmax"}]}
    yield {"input": numbers(rng, 2, 2)}
    yield {"input": {"shape": [3, 160, 160]}, "layers": [{"type": "conv", "filters": 2, "kernel": 3}]}
    yield {"input": {"image": "cat"}, "model": "digits", "softmax": True}


def difference(run, written, folder, framework):
    """What went wrong with one script, if anything did."""
    if (folder / "error").exists():
        return (folder / "error").read_text()
    found, tolerance = np.load(folder / "outputs.npz"), 1e-9 if run.input.dtype == np.float64 else 1e-4
    for index, expected in enumerate(run.outputs):
        (output,) = found[written.name(index)]
        output = np.moveaxis(output, -1, 0) if framework == "keras" else output
        if output.shape != expected.shape:
            return f"{written.name(index)} has shape {output.shape}, not {expected.shape}"
        if (gap := abs(output - expected).max()) > tolerance * max(1, abs(expected).max()):
            return f"{written.name(index)} is off by {gap:g}"
    shown = float(written.text.rpartition("# ")[2])
    return None if np.isclose(found["printed"], shown, tolerance, tolerance) else "it prints another number"


def main(framework, python, *kinds):
    runs = [run for run in map(run_of, scenes()) if not run.network.fault]
    untested = set(LAYER_TYPES) - {layer.type for run in runs for layer in run.network.layers}
    runs = [run for run in runs if not kinds or any(layer.type in kinds for layer in run.network.layers)]
    with tempfile.TemporaryDirectory() as scratch:
        cases = []
        for number, run in enumerate(runs):
            last = len(run.outputs) - 1
            written = script(run, framework, Cursor(last, run.cell_at(last, run.values(last).size * 2 // 3)))
            (folder := Path(scratch, f"{number:03}")).mkdir()
            (folder / "script.py").write_text(written.text, encoding="utf-8")
            (folder / NUMBERS_FILE).write_bytes(written.numbers_file())
            cases.append((run, written, folder))
        chosen = os.environ.get("KERAS_BACKEND") if framework == "keras" else "torch"
        failed = False
        for backend in [chosen] if chosen else BACKENDS:
            subprocess.run(
                [python, "-c", RUNNER, scratch], check=True, env={**os.environ, "KERAS_BACKEND": backend}
            )
            faults = [
                f"scene {case[2].name}: {fault}" for case in cases if (fault := difference(*case, framework))
            ]
            agreeing = f"{backend}: {len(runs) - len(faults)} of {len(runs)} scripts agree with the engine"
            print(*faults, agreeing, sep="\n", flush=True)
            failed |= bool(faults)
    return f"no scene has a layer of type {sorted(untested)}" if untested else failed


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
