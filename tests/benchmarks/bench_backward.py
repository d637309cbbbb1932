"""ResNet-18's forward and backward pass beside PyTorch's, and the time that a gradient takes to draw.

Needs a Python with torch, torchvision and onnx: this one, or the one in CONVLENS_TORCH_PYTHON.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from convlens.engine.cursor import Cursor
from convlens.engine.network import Network
from convlens.engine.run import Run
from convlens.picture.catalogue import view_of
from convlens.scene.blueprint import resolve
from convlens.scene.keeping.store import Store
from convlens.scene.models import store_model
from convlens.scene.schema import read_scene
from tests.benchmarks.figures import FRAME_MS, Figure, median_ms

AUTOGRAD = """
import sys, torch, torchvision
from tests.benchmarks.figures import median_ms
model, image = torchvision.models.resnet18().eval(), torch.rand(1, 3, 224, 224, requires_grad=True)
for each in model.parameters():
    each.data += torch.rand_like(each) / 1000  # Equal tensors would be exported as one.
torch.onnx.export(model, (image,), sys.argv[1], dynamo=False, do_constant_folding=False)
def both_ways():
    model.zero_grad()
    torch.nn.functional.cross_entropy(model(image), torch.tensor([281])).backward()
print(median_ms(both_ways, 21))
"""


def measure():
    with tempfile.TemporaryDirectory() as scratch:
        path, store = Path(scratch) / "resnet18.onnx", Store(Path(scratch))
        python, root = os.environ.get("CONVLENS_TORCH_PYTHON", sys.executable), Path(__file__).parents[2]
        theirs = float(subprocess.check_output([python, "-W", "ignore", "-c", AUTOGRAD, path], cwd=root))
        model = store_model([(path.name, path.read_bytes())], store)
        scene = {"model": model, "input": {"image": "cat"}, "preprocess": "imagenet", "target": 281}
        network = Network(resolve(read_scene(scene), store))
        ours = median_ms(lambda: Run(network).require_backward(), 21)
        times = f"{ours:.0f} ms against {theirs:.0f} ms"
        yield Figure(
            "ResNet-18 forward and backward, with batch norms", ours / theirs, "× PyTorch", times, at_most=1.5
        )
        run = Run(network)
        cursors = [
            Cursor.on(network, layer.index, gradient=gradient)
            for layer in network.layers
            for gradient in ("input", *layer.learnable)
        ]
        views = (view_of(run, cursor) for cursor in cursors)
        slowest = max(median_ms(lambda view=view: view.frame(view.cursor.cell), 3) for view in views)
        yield Figure(
            "Drawing a cell of its slowest gradient",
            slowest / FRAME_MS,
            "frames",
            f"{slowest:.1f} ms",
            at_most=1,
        )
