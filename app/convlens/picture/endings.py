"""What a model that ends in full-size maps has made: a picture, or a mask of each place's strongest map."""

from typing import NamedTuple

import numpy as np

from convlens.engine.run import Run
from convlens.picture.drawing.colour import photo_png
from convlens.picture.drawing.numbers import printed
from convlens.scene.tensor import Array

# Paul Tol's muted colours, which colour-blind readers can tell apart. Map 0, usually the background, is dark.
CLASS_COLOURS = np.array(
    [
        [*bytes.fromhex(each)]
        for each in ("332288", "DDCC77", "88CCEE", "CC6677", "44AA99", "882255", "117733", "AA4499", "999933")
    ],
    np.uint8,
)


class Ending(NamedTuple):
    title: str
    # How its colours come from the numbers.
    rule: str
    png: bytes
    # For a mask, the commonest maps and their colours.
    key: list[tuple[int, str]]


def endings(run: Run) -> list[Ending]:
    """Three maps may be colours or classes, and nothing in a model says which, so they are shown as both."""
    network = run.network
    if network.fault or not (run.outputs and network.blueprint.is_model):
        return []
    maps, given = run.outputs[-1], network.input_shape
    # A U-Net without padding loses a border, and a generator starts from a vector.
    if maps.ndim < 3 or min(maps.shape[1:]) < 2 or 2 * maps.shape[1] <= (*given, 1)[1]:
        return []
    return [show(maps) for show, suits in ((_picture, len(maps) in (1, 3)), (_mask, len(maps) > 1)) if suits]


def _picture(maps: Array) -> Ending:
    low, high = float(maps.min()), float(maps.max())
    if low >= 0 and high <= 1:
        low, high = 0, 1
    pixels = np.rint((maps / 2 - low / 2) / (high / 2 - low / 2 or 1) * 255).astype(np.uint8)
    rule = f"Black {printed(low).marked}, white {printed(high).marked}"
    return Ending("As a picture", rule, photo_png(pixels if len(maps) == 3 else pixels[0]), [])


def _mask(maps: Array) -> Ending:
    winners = maps.argmax(axis=0)
    counts = np.bincount(winners.ravel())
    colours = CLASS_COLOURS[np.arange(len(counts)) % len(CLASS_COLOURS)]
    commonest = sorted(np.argsort(-counts, kind="stable")[: min(4, np.count_nonzero(counts))].tolist())
    key = [(each, f"#{colours[each].tobytes().hex()}") for each in commonest]
    return Ending("As a mask", "The strongest map", photo_png(np.moveaxis(colours[winners], 2, 0)), key)
