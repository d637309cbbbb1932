"""Checks that a photo reaches a model as torchvision's transforms would bring it.

    CONVLENS_TORCH_PYTHON=python-with-torchvision python -m tests.checks.transforms

Without the variable, torchvision must be in this Python.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image

import convlens
from tests.support.networks import classifier

# Each is the model's C×H×W, our preprocessing, and torchvision's.
SETTINGS = [
    ((3, 224, 224), "torchvision", "models.ResNet18_Weights.IMAGENET1K_V1.transforms()"),
    ((3, 224, 224), "imagenet", "Compose([Resize(224, BICUBIC), CenterCrop(224), ToTensor(), imagenet])"),
    (
        (3, 224, 224),
        {"preset": "torchvision", "resize": 232},
        "models.ResNet50_Weights.IMAGENET1K_V2.transforms()",
    ),
    (
        (3, 40, 64),
        {"preset": "signed", "fit": "stretch", "interpolation": "bilinear"},
        "Compose([Resize((40, 64)), ToTensor(), Normalize(0.5, 0.5)])",
    ),
    ((1, 28, 28), "unit", "Compose([Grayscale(), Resize(28, BICUBIC), CenterCrop(28), ToTensor()])"),
]
PHOTOS = ["4032x3024.jpg", "451x300.jpg", "333x1001.png", "224x224.png", "227x229.webp", "31x17.png"]
ORACLE = """
import sys, numpy
from PIL import Image, ImageOps
from torchvision import models
from torchvision.transforms import *

BICUBIC, imagenet = InterpolationMode.BICUBIC, Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])
for number, transform in enumerate([{}]):
    for photo in sys.argv[1:]:
        numpy.save(f"{{photo}}.{{number}}.npy", transform(ImageOps.exif_transpose(Image.open(photo))).numpy())
"""


def speckled_photo(path, orientation):
    width, height = map(int, path.stem.split("x"))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    pixels = np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)
    Image.fromarray(pixels).save(path, exif=exif)
    return path


def largest_differences(folder):
    photos = [speckled_photo(folder / name, (6, 1)[at % 2]) for at, name in enumerate(PHOTOS)]
    script = ORACLE.format(", ".join(theirs for *_, theirs in SETTINGS))
    subprocess.run(
        [os.environ.get("CONVLENS_TORCH_PYTHON", sys.executable), "-c", script, *photos], check=True
    )
    for number, (shape, ours, _) in enumerate(SETTINGS):
        (model := folder / "net.onnx").write_bytes(classifier((1, *shape)).content())
        inputs = {each: convlens.load(model, input=each, preprocess=ours).output("input") for each in photos}
        yield ours, max(np.abs(inputs[each] - np.load(f"{each}.{number}.npy")).max() for each in photos)


def main():
    with tempfile.TemporaryDirectory() as folder:
        differences = list(largest_differences(Path(folder)))
    for ours, difference in differences:
        print(f"{difference:.1e}  {ours}")
    # One level of one pixel would be at least 4e-3.
    if max(difference for _, difference in differences) > 1e-6:
        raise SystemExit("convlens disagrees")


if __name__ == "__main__":
    main()
