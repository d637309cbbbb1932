"""From a new photo to ResNet-18's answer and Grad-CAM, beside the grad-cam package.

Needs ResNet-18 in the data folder, and a Python with torchvision and grad-cam in CONVLENS_TORCH_PYTHON.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

from convlens.engine.evidence import heat_map
from convlens.engine.network import Network
from convlens.engine.run import Run
from convlens.library.sources import HeldStore, with_input
from convlens.scene.blueprint import resolve
from convlens.scene.examples import DATA, example
from convlens.settings import Settings
from tests.benchmarks.figures import Figure, median_ms

PACKAGE = """
import sys, torchvision
from PIL import Image
from pytorch_grad_cam import GradCAM
from tests.benchmarks.figures import median_ms
net = torchvision.models.resnet18().eval()
cam, prepare = GradCAM(net, [net.layer4[-1]]), torchvision.models.ResNet18_Weights.DEFAULT.transforms()
print(median_ms(lambda: cam(prepare(Image.open(sys.argv[1]))[None], None), 21))
"""


def measure():
    with tempfile.TemporaryDirectory() as scratch:
        photo = Path(scratch, "photo.jpg")
        Image.open(DATA / "images" / "dog.png").resize((640, 480)).save(photo)
        python, root = os.environ.get("CONVLENS_TORCH_PYTHON", sys.executable), Path(__file__).parents[2]
        theirs = float(subprocess.check_output([python, "-W", "ignore", "-c", PACKAGE, photo], cwd=root))
        store = HeldStore(Settings().data_dir)

        def answer_and_heat():
            scene = with_input(example("resnet18"), photo, {}, store)
            return heat_map(Run(Network(resolve(scene, store))), "grad_cam")

        ours = median_ms(answer_and_heat, 21)
    times = f"{ours:.0f} ms against {theirs:.0f} ms"
    yield Figure(
        "A 640×480 photo to its answer and Grad-CAM", ours / theirs, "× grad-cam", times, at_most=0.5
    )
