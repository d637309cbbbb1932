"""ResNet-18 with made-up weights of the right shapes, so that no test needs a download."""

import hashlib
from functools import cache
from unittest.mock import patch

import numpy as np
from safetensors.numpy import save

from convlens.scene.keeping.store import Store
from convlens.scene.trained import TRAINED, keep_trained


@cache
def made_up_weights():
    """A safetensors file with torchvision's names and shapes, listed here apart from the product's own."""
    random, state = np.random.default_rng(18), {}

    def spread(*shape):
        return random.random(shape, np.float32) - np.float32(0.5)

    def conv(name, norm, filters, channels, side):
        state[f"{name}.weight"] = spread(filters, channels, side, side) * np.float32(4 / side / channels**0.5)
        for part, middle in {"weight": 1, "bias": 0, "running_mean": 0, "running_var": 1}.items():
            state[f"{norm}.{part}"] = spread(filters) + middle
        state[f"{norm}.num_batches_tracked"] = np.array(1)

    conv("conv1", "bn1", 64, 3, 7)
    for stage, filters in enumerate((64, 128, 256, 512), 1):
        for block in (0, 1):
            at, channels = f"layer{stage}.{block}", filters // 2 if stage > 1 and not block else filters
            conv(f"{at}.conv1", f"{at}.bn1", filters, channels, 3)
            conv(f"{at}.conv2", f"{at}.bn2", filters, filters, 3)
            if channels != filters:
                conv(f"{at}.downsample.0", f"{at}.downsample.1", filters, channels, 1)
    return save(state | {"fc.weight": spread(1000, 512) / 20, "fc.bias": spread(1000)})


def published_as(weights):
    """While this is entered, these weights pass for the published ones."""
    pinned = TRAINED["resnet18"]._replace(size=len(weights), sha256=hashlib.sha256(weights).hexdigest())
    return patch.dict(TRAINED, resnet18=pinned)


def install_resnet(data_folder):
    with published_as(made_up_weights()):
        keep_trained("resnet18", made_up_weights(), Store(data_folder))
