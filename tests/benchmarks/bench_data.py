"""Readers, counts and the receptive field picture, each against the plainest way to do as much."""

import io

import numpy as np
from PIL import Image

from convlens.engine.counts import count
from convlens.engine.network import Network
from convlens.scene.blueprint import resolve
from convlens.scene.pasted import parse_matrix
from convlens.scene.photos.images import read_pixels
from convlens.scene.schema import read_scene
from tests.benchmarks.figures import FRAME_MS, Figure, median_ms
from tests.support.scenes import run_of, view_at
from tests.support.stacks import VGG_16


def measure():
    rng = np.random.default_rng(0)
    np.savetxt(file := io.BytesIO(), rng.normal(size=(300, 300)), "%.5f", ",")
    text = file.getvalue()
    ratio = median_ms(lambda: parse_matrix(text)) / median_ms(
        lambda: np.loadtxt(io.BytesIO(text), delimiter=",")
    )
    yield Figure("Reading a 300×300 .csv", ratio, "×", "np.loadtxt")

    Image.fromarray(rng.integers(0, 256, (60, 80, 3), np.uint8)).resize((4000, 3000)).save(
        file := io.BytesIO(), "JPEG"
    )
    photo = file.getvalue()
    ratio = median_ms(lambda: read_pixels(photo, size=256)) / median_ms(
        lambda: Image.open(io.BytesIO(photo)).load()
    )
    yield Figure("Reading and shrinking a 12-megapixel photo", ratio, "×", "decoding it whole", at_most=1)

    counting = median_ms(lambda: count(Network(resolve(read_scene(VGG_16), None))))
    yield Figure("Counting VGG-16", counting / FRAME_MS, "frames", "60 Hz", at_most=1)

    view, cells = view_at(run_of("tiny-vgg"), 4, "wiring"), iter(np.ndindex(1, 30, 30))
    marking = median_ms(lambda: view.frame(next(cells)), 60)
    yield Figure("Marking a cell's wiring in Tiny VGG", marking / FRAME_MS, "frames", "60 Hz", at_most=1)
