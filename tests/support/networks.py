"""Files and scenes for the tests of real networks."""

import io
import re

import numpy as np
from PIL import Image

from tests.models.families import Net


def photo(seed=0, size=(200, 150), form="PNG"):
    """Smooth colour, as in a photo."""
    blobs = np.random.default_rng(seed).integers(0, 256, (9, 12, 3), dtype=np.uint8)
    file = io.BytesIO()
    Image.fromarray(blobs).resize(size, Image.Resampling.BICUBIC).save(file, form)
    return file.getvalue()


def classifier(shape=(1, 3, 16, 16)):
    """Three classes, ending in logits."""
    net = Net(shape)
    maps = net.Relu(net.conv("x", shape[1], 4))
    net.dense(net.Flatten(net.GlobalAveragePool(maps)), 4, 3)
    return net


async def dropped(client, *files):
    return await client.post("/models", files=[("file", each) for each in files])


async def offered(client, reply):
    """Each choice's token, on the page that a drop leads to."""
    assert reply.status_code == 303, reply.text
    page = (await client.get(reply.headers["location"])).text
    return {name: token for token, name in re.findall(r'scene=([^"]+)" data-choice="(\w+)"', page)}


def deep_scene():
    """150 layers with skips, and 2,048 channels near the end."""
    layers = [{"type": "conv", "filters": 4, "kernel": 1, "name": "block0"}]
    for block in range(1, 49):
        layers += [
            {"type": "conv", "filters": 4, "kernel": 1, "seed": block},
            {"type": "tanh", "name": f"bent{block}"},
            {"type": "add", "from": [f"block{block - 1}", f"bent{block}"], "name": f"block{block}"},
        ]
    layers += [
        {"type": "conv", "filters": 2048, "kernel": 1},
        {"type": "global_avg_pool"},
        {"type": "flatten"},
    ]
    layers += [{"type": "dense", "units": 20}, {"type": "softmax"}]
    return {"input": {"shape": [3, 7, 7]}, "layers": layers}
