"""Layers that join branches: add, multiply and concat."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import accumulate
from typing import Literal

import numpy as np

from convlens.engine.layer import Cell, Cellwise, Fan, Site, Step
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

    def reads(self, outputs: Array) -> list[Array]:
        stretched = [tuple(axis for axis, size in enumerate(shape) if size == 1) for shape in self._shapes]
        return [
            outputs if feed.shape == self.shape else np.reshape(outputs.any(axis=axes), feed.shape)
            for feed, axes in zip(self.feeds, stretched, strict=True)
        ]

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

    def reads(self, outputs: Array) -> list[Array]:
        return np.split(outputs, self.starts[1:-1])

    def reaches(self, inputs: Sequence[Array]) -> Array:
        return self.forward(inputs)

    def fans(self) -> list[Fan]:
        return [
            Fan(feed.number, start, feed.shape[0])
            for feed, start in zip(self.feeds, self.starts, strict=False)
        ]
