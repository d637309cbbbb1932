"""The one model of a sum. The stage, the trail, text, LaTeX and practice all read it."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from convlens.engine.geometry import EMPTY
from convlens.scene.tensor import Array

# How the terms make the value. A "function" has one term, and the input, which is "given", has none.
Rule = Literal["sum", "max", "product", "copy", "function", "given"]


@dataclass(slots=True)
class Terms:
    """Every array has the shape in which the terms are drawn, such as channels × rows × columns."""

    rule: Rule
    inputs: Array
    # Where each input lies: its layer, and its place there in C×H×W order, or EMPTY for padding.
    layers: Array | int
    positions: Array
    weights: Array | None = None
    bias: float | None = None

    def __len__(self) -> int:
        return self.positions.size

    @property
    def amounts(self) -> Array:
        # Adding zero turns −0 into 0.
        return (self.inputs if self.weights is None else self.inputs * self.weights) + 0.0

    def source(self, term: int) -> tuple[int, int]:
        """The layer and the position that a term comes from."""
        return int(np.broadcast_to(self.layers, self.positions.shape).flat[term]), self.positions.item(term)

    def from_cells(self) -> "Terms":
        """In one row, without the padding. Links number terms in this order, so it never changes."""
        real = self.positions != EMPTY
        layers = np.broadcast_to(self.layers, real.shape)[real]
        weights = None if self.weights is None else self.weights[real]
        inputs = self.inputs[real].astype(np.float64)
        return Terms(self.rule, inputs, layers, self.positions[real], weights, self.bias)


class ShortSum(NamedTuple):
    """Some amounts by their indexes, and all the others as one, so that a long sum still closes."""

    listed: list[int]
    amounts: list[float]
    left_out: int
    others: float

    @classmethod
    def of(cls, amounts: Array, listed: list[int]) -> "ShortSum":
        others = np.delete(amounts, listed)
        return cls(listed, amounts[listed].tolist(), others.size, float(others.sum()))

    @classmethod
    def ranked(cls, amounts: Array, most: int, first: int | None = None) -> "ShortSum":
        """The amount at `first`, and then those furthest from zero."""
        sizes = np.abs(amounts)
        if first is not None and first < len(sizes):
            sizes[first] = np.inf
        return cls.of(amounts, np.argsort(-sizes, kind="stable")[:most].tolist())

    @classmethod
    def largest(cls, amounts: Array, most: int) -> "ShortSum":
        """All of a few amounts, in their order; or the largest of many."""
        return cls.of(amounts, [*range(len(amounts))]) if len(amounts) <= most else cls.ranked(amounts, most)
