"""The examples that a network can learn from. Links name steps of a training, so these never change."""

from dataclasses import dataclass
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from convlens.scene.examples import DATA
from convlens.scene.plan import DataName
from convlens.scene.tensor import Array, Shape

# The held-out examples that are on show come first, and there are at most this many.
SAMPLES = 10


class Example(NamedTuple):
    input: Array
    target: int | Array


@dataclass(frozen=True)
class Examples:
    """Images of one channel, as indexes into their `greys`. The classes take turns."""

    levels: Array
    greys: Array
    classes: int

    def __len__(self) -> int:
        return len(self.levels)

    def __getitem__(self, index: int) -> Example:
        return Example(self.greys.take(self.levels[index]), index % self.classes)


class Dataset(NamedTuple):
    name: DataName
    labels: list[str]
    taught: Examples
    held_out: Examples
    # The sample on show at first. Without one, it is always the example that the next step learns from.
    followed: int | None = None

    @property
    def shape(self) -> Shape:
        return tuple(self.taught.levels.shape[1:])

    @property
    def samples(self) -> list[Example]:
        return [self.held_out[index] for index in range(min(SAMPLES, len(self.held_out)))]


@cache
def dataset(name: DataName) -> Dataset:
    return {"digits": _digits, "lines": _lines}[name]()


def _digits() -> Dataset:
    from PIL import Image

    def sheet(name: str) -> Examples:
        with Image.open(DATA / "training" / f"{name}.png") as image:
            levels = np.asarray(image).reshape(-1, 28, 10, 28).swapaxes(1, 2).reshape(-1, 1, 28, 28)
        # In hundredths, as a drawing is, so that a pixel prints exactly.
        return Examples(levels, np.linspace(0, 1, 16).round(2), 10)

    return Dataset("digits", list("0123456789"), sheet("digits"), sheet("digits-held-out"), followed=3)


def _lines() -> Dataset:
    """Every line of two to four cells in a middle column of 4×4, and each turned on its side."""
    pairs = np.zeros((12, 2, 1, 4, 4), np.uint8)
    places = ((ends, column) for column in (1, 2) for ends in combinations(range(4), 2))
    for (upright, flat), ((top, bottom), column) in zip(pairs, places, strict=True):
        upright[0, top : bottom + 1, column] = flat[0, column, top : bottom + 1] = 1
    is_held = np.isin(np.arange(12), (1, 5, 6, 10))
    taught, held_out = (
        Examples(each.reshape(-1, 1, 4, 4), np.array([0.0, 1.0]), 2)
        for each in (pairs[~is_held], pairs[is_held])
    )
    return Dataset("lines", ["upright", "flat"], taught, held_out)
