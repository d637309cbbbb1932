"""Grad-CAM of trained ResNet-18 on the sample photos, beside the grad-cam package's before it rescales.

    python -m tests.checks.grad_cam PYTHON_WITH_TORCHVISION_AND_GRAD_CAM

ResNet-18 must have been fetched into the data folder.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import convlens
from convlens.library.scene import run_of
from convlens.scene.samples import PHOTOS
from tests.support.torch_state import LOAD_RESNET, state_of

THEIRS = f"""{LOAD_RESNET}
from pytorch_grad_cam import GradCAM
cam, found = GradCAM(net, [net.layer4[-1]]), []
for image in x:
    cam(image[None], None)
    kept = cam.activations_and_grads
    maps, gradients = (np.asarray(each[0]) for each in (kept.activations, kept.gradients))
    found.append(cam.get_cam_image(image[None], net.layer4[-1], None, maps, gradients)[0].clip(0))
np.savez(sys.argv[1], found=found)
"""


def main(python):
    scenes = [convlens.load("resnet18", input={"image": name}) for name in PHOTOS]
    with tempfile.TemporaryDirectory() as scratch:
        file, runs = Path(scratch, "resnet18.npz"), [run_of(scene) for scene in scenes]
        np.savez(file, x=[run.input for run in runs], **state_of(runs[0].network))
        subprocess.run([python, "-c", THEIRS, file], check=True)
        theirs = np.load(file)["found"]
    worst = max(
        np.abs(scene.heatmap() - other).max() / other.max()
        for scene, other in zip(scenes, theirs, strict=True)
    )
    print(f"{len(scenes)} photos: Grad-CAM differs by {worst:.1e} of its peak at most")
    return bool(worst > 1e-4)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
