"""Layers that join branches: add, multiply and concat."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import accumulate
from typing import Literal

import numpy as np

from convlens.engine.layer import Cell, Cellwise, Fan, Site, Slopes, Step
from convlens.engine.terms import Rule
from convlens.errors import SceneError
from convlens.scene.layers import MergeSpec
from convlens.scene.tensor import Array


@dataclass(slots=True)
class Operand:
    """A cell of an earlier layer; `layer` is −1 for the input."""

    layer: int
    name: str
    cell: Cell
    value: float


@dataclass(slots=True)
class MergeStep(Step):
    operation: str
    operands: list[Operand]
    kind: Literal["merge"] = "merge"


class Merge(Cellwise):
    merges = True

    def merged(
        self, rule: Rule, inputs: Sequence[Array], cell: Cell, value: float, *cells: tuple[int, Cell]
    ) -> MergeStep:
        operands = [Operand(*self.feeds[feed][:2], at, inputs[feed].item(at)) for feed, at in cells]
        return MergeStep(cell, value, self.cells_as_terms(rule, inputs, *cells), self.type, operands)

    def mismatch(self, need: str) -> SceneError:
        return SceneError(f"needs {need}, but {' and '.join(map(str, self.feeds[:8]))}")


class Combine(Merge):
    """Adds or multiplies cell by cell.

    A size of 1 stretches, and a vector multiplies maps channel by channel, as squeeze-and-excite gates need.
    """

    types = ("add", "multiply")

    def __init__(self, spec: MergeSpec, site: Site) -> None:
        super().__init__(spec, site)
        shapes = [feed.shape for feed in self.feeds]
        if spec.type == "multiply" and any(len(shape) == 3 for shape in shapes):
            shapes = [(*shape, 1, 1)[:3] for shape in shapes]
        self._shapes = shapes
        sizes = list(zip(*shapes, strict=False))
        if len({len(shape) for shape in shapes}) > 1 or any(len(set(each) - {1}) > 1 for each in sizes):
            raise self.mismatch("equal shapes")
        self.shape = tuple(max(each) for each in sizes)

    def _aligned(self, inputs: Sequence[Array]) -> list[Array]:
        return [each.reshape(shape) for each, shape in zip(inputs, self._shapes, strict=True)]

    def forward(self, inputs: Sequence[Array]) -> Array:
        return reduce(np.add if self.type == "add" else np.multiply, self._aligned(inputs))

    def step(self, inputs: Sequence[Array], cell: Cell, value: float) -> MergeStep:
        cells = (tuple(at % size for at, size in zip(cell, feed.shape, strict=False)) for feed in self.feeds)
        return self.merged("sum" if self.type == "add" else "product", inputs, cell, value, *enumerate(cells))

    def _others(self, inputs: Sequence[Array], feed: int) -> Array:
        """How far each output moves with one feed: 1, or the other factors."""
        factors = [each for number, each in enumerate(self._aligned(inputs)) if number != feed]
        return np.broadcast_to(1 if self.type == "add" else reduce(np.multiply, factors), self.shape)

    def _shrunk(self, whole: Array, feed: int, combine: np.ufunc) -> Array:
        """Combine the cells that a feed was stretched over."""
        if self.feeds[feed].shape == self.shape:
            return whole
        stretched = tuple(axis for axis, size in enumerate(self._shapes[feed]) if size == 1)
        return np.reshape(combine.reduce(whole, stretched), self.feeds[feed].shape)

    def backward(self, inputs: Sequence[Array], output: Array, gradient: Array) -> list[Array]:
        return [
            self._shrunk(
                gradient if self.type == "add" else gradient * self._others(inputs, feed), feed, np.add
            )
            for feed in range(len(inputs))
        ]

    def slopes(self, inputs: Sequence[Array], output: Array, feed: int, cell: Cell) -> Slopes:
        sizes = zip((*cell, 0, 0), self._shapes[feed], self.shape, strict=False)
        touched = [np.arange(whole) if own == 1 else [at] for at, own, whole in sizes]
        return Slopes.at(self.shape, touched, self._others(inputs, feed)[np.ix_(*touched)])

    def reads(self, outputs: Array) -> list[Array]:
        return [self._shrunk(outputs, feed, np.logical_or) for feed in range(len(self.feeds))]

    def reaches(self, inputs: Sequence[Array]) -> Array:
        return reduce(np.logical_or, self._aligned(inputs))


class Concat(Merge):
    types = ("concat",)
    can_overflow = False

    def __init__(self, spec: MergeSpec, site: Site) -> None:
        super().__init__(spec, site)
        if len({feed.shape[1:] for feed in self.feeds}) > 1:
            raise self.mismatch("maps with the same rows and columns")
        self.starts = [0, *accumulate(feed.shape[0] for feed in self.feeds)]
        self.shape = (self.starts[-1], *self.feed.shape[1:])

    def forward(self, inputs: Sequence[Array]) -> Array:
        return np.concatenate(inputs)

    def step(self, inputs: Sequence[Array], cell: Cell, value: float) -> MergeStep:
        position = sum(start <= cell[0] for start in self.starts) - 1
        origin = (cell[0] - self.starts[position], *cell[1:])
        return self.merged("copy", inputs, cell, value, (position, origin))

    def backward(self, inputs: Sequence[Array], output: Array, gradient: Array) -> list[Array]:
        return self.reads(gradient)

    def slopes(self, inputs: Sequence[Array], output: Array, feed: int, cell: Cell) -> Slopes:
        return Slopes.at(self.shape, (self.starts[feed] + cell[0], *cell[1:]), 1)

    def reads(self, outputs: Array) -> list[Array]:
        return np.split(outputs, self.starts[1:-1])

    def reaches(self, inputs: Sequence[Array]) -> Array:
        return self.forward(inputs)

    def fans(self) -> list[Fan]:
        return [
            Fan(feed.number, start, feed.shape[0])
            for feed, start in zip(self.feeds, self.starts, strict=False)
        ]
