"""Checks the fetched ResNet-18 against timm's on the sample photos: the top five, and every named module.

    pip install torch torchvision timm
    python -m tests.checks.resnet18

Each gets its weights from the model hub. PyTorch gets the photos through torchvision's own transforms.
"""

import os
import tempfile

import numpy as np
import timm
import torch
from PIL import Image
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD, ImageNetInfo
from torchvision import transforms

import convlens
from convlens.cli import main as command
from convlens.scene.examples import DATA
from convlens.scene.samples import PHOTOS, imagenet_names

TOLERANCE = 1e-4


def module_outputs(model, photo):
    prepare = [transforms.ToTensor(), transforms.Normalize(IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD)]
    outputs = {}
    hooks = [
        # A copy, since the ReLUs and the skips work in place.
        module.register_forward_hook(
            lambda _, __, made, name=name: outputs.update({name: made[0].numpy().copy()})
        )
        for name, module in model.named_modules()
        if list(module.parameters(recurse=False))
    ]
    with torch.no_grad(), Image.open(DATA / "images" / f"{photo}.png") as image:
        model(transforms.Compose(prepare)(image)[None])
    for hook in hooks:
        hook.remove()
    return outputs


def agrees(model, photo):
    expected, found = module_outputs(model, photo), convlens.load("resnet18", input={"image": photo}).run()
    worst = max(
        np.abs(found[name] - values).max() / np.abs(values).max() for name, values in expected.items()
    )
    ours, theirs = ((-each["fc"]).argsort()[:5].tolist() for each in (found, expected))
    names = ", ".join(imagenet_names()[at] for at in ours)
    verdict = "are the same" if ours == theirs else "differ"
    print(f"{photo}: {names} ({found['softmax'].max():.0%} for the first)")
    print(f"  timm's top five {verdict}; {len(expected)} modules within {worst:.0e}")
    return ours == theirs and worst <= TOLERANCE


def main():
    model, described = timm.create_model("resnet18.a1_in1k", pretrained=True).eval(), ImageNetInfo()
    for index, name in enumerate(imagenet_names()):
        if name.partition(" (")[0] != described.index_to_description(index).partition(",")[0]:
            raise SystemExit(f"class {index} is misnamed")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["CONVLENS_DATA_DIR"] = folder
        command(["fetch", "resnet18"])
        if sum(agrees(model, photo) for photo in PHOTOS) < len(PHOTOS):
            raise SystemExit("convlens disagrees")


if __name__ == "__main__":
    main()
