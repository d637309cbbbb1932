"""ResNet-18 at 224×224 beside PyTorch, and the digit model as the drawing pad uses it.

Needs a Python with torch, torchvision and onnx: this one, or the one in CONVLENS_TORCH_PYTHON.
"""

import http.client
import json
import os
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager
from pathlib import Path

import httpx
import onnx
import psutil

from convlens.engine.field import receptive_field
from convlens.engine.network import Network
from convlens.engine.run import Run
from convlens.scene.blueprint import resolve
from convlens.scene.digits import digit_scene, sample_digits
from convlens.scene.keeping.store import Store
from convlens.scene.models import store_model
from convlens.scene.schema import read_scene
from tests.benchmarks.figures import FRAME_MS, Figure, median_ms
from tests.support.server import running_server

EAGER = """
import sys, torch, torchvision
from tests.benchmarks.figures import median_ms
model, image, kept = torchvision.models.resnet18().eval(), torch.rand(1, 3, 224, 224), {}
torch.onnx.export(model, (image,), sys.argv[1], dynamo=False)
for module in model.modules():
    module.register_forward_hook(lambda module, _, output: kept.update({module: output}))
with torch.inference_mode():
    print(median_ms(lambda: model(image), 31))
"""


def measure():
    with tempfile.TemporaryDirectory() as scratch:
        path, store = Path(scratch) / "resnet18.onnx", Store(Path(scratch))
        python = os.environ.get("CONVLENS_TORCH_PYTHON", sys.executable)
        root = Path(__file__).parents[2]
        eager = float(subprocess.check_output([python, "-W", "ignore", "-c", EAGER, path], cwd=root))
        identity = store_model([(path.name, path.read_bytes())], store)
        scene = {"model": identity, "input": {"image": "cat"}, "preprocess": "imagenet"}
        network = Network(resolve(read_scene(scene), store))
        forward = median_ms(lambda: Run(network), 31)
        baseline = f"{forward:.1f} ms against {eager:.1f} ms"
        yield Figure("ResNet-18, every output kept", forward / eager, "× PyTorch eager", baseline, at_most=2)
        run = Run(network)
        cells = {
            layer.index: [size // 2 for size in layer.shape]
            for layer in network.layers
            if layer.type in ("conv", "dense")
        }
        slowest = max(median_ms(lambda at=at: _explain(run, at, cells[at])) for at in cells)
        yield _share("Explaining a cell with its receptive field, slowest layer", slowest, forward, 1 / 20)
        yield from _served(path, scene, run, cells, forward)


def _explain(run, layer, cell):
    return run.step(layer, tuple(cell)), receptive_field(run.network, layer, tuple(cell))


def _served(path, scene, run, cells, forward):
    # Two files, as PyTorch's current exporter writes, are the harder case for memory.
    onnx.save(onnx.load(path), path, save_as_external_data=True, location=f"{path.name}.data")
    files = [("file", (each.name, each.read_bytes())) for each in path.parent.glob(f"{path.name}*")]
    with running_server() as server:
        connection = http.client.HTTPConnection("127.0.0.1", server.port)

        def post(route, body):
            connection.request(
                "POST", f"/api/v1/{route}", json.dumps(body), {"Content-Type": "application/json"}
            )
            reply = connection.getresponse()
            assert reply.read() and reply.status == 200

        with _peak_growth(server.process.pid) as growth:
            reply = httpx.post(f"{server.url}/api/v1/models", files=files, timeout=60)
            scene = {**scene, "model": reply.raise_for_status().json()["id"]}
            post("forward", {**scene, "outputs": "last"})
        baseline = f"{max(growth) / 1e6:.0f} MB beyond idle, for {run.nbytes / 1e6:.0f} MB"
        name = "Peak memory of the upload and first run"
        yield Figure(name, max(growth) / run.nbytes, "× weights and activations", baseline, at_most=2)
        for field, name in (
            (False, "/explain, the step alone"),
            (True, "/explain, listing the receptive field"),
        ):
            bodies = [{**scene, "layer": at, "cell": cells[at], "receptive_field": field} for at in cells]
            times = sorted(median_ms(lambda body=body: post("explain", body)) for body in bodies)
            yield _share(f"{name}, median layer", times[len(times) // 2], forward)
            yield _share(f"{name}, slowest layer", times[-1], forward)
        digit = {**json.loads(digit_scene(sample_digits()[7]).to_json()), "outputs": "last"}
        answer = median_ms(lambda: post("forward", digit), 51)
        yield Figure("A digit's answer through /forward", answer, "ms", at_most=round(FRAME_MS, 1))


def _share(name, time, forward, at_most=None):
    return Figure(name, time / forward, "× the forward pass", f"{time:.2f} ms", at_most=at_most)


@contextmanager
def _peak_growth(pid):
    """Samples of how far a process's resident memory stands above where it began."""
    process, samples, done = psutil.Process(pid), [], threading.Event()
    idle = process.memory_info().rss

    def sample():
        while not done.wait(0.001):
            samples.append(process.memory_info().rss - idle)

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        yield samples
    finally:
        done.set()
        sampler.join()
