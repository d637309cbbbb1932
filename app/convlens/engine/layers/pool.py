"""Max, average and global average pooling."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import ClassVar, Literal

import numpy as np

from convlens.engine.geometry import EMPTY, Axis, on_canvas, sliding_axes
from convlens.engine.layer import MOVE_COST, Cell, SeesAll, Site, Step
from convlens.engine.sliding import Sliding
from convlens.errors import SceneError
from convlens.scene.layers import AvgPoolSpec, GlobalAvgPoolSpec, MaxPoolSpec
from convlens.scene.tensor import Array, Computed


@dataclass(slots=True)
class PoolStep(Step):
    """`rows` and `columns` are the input indexes under the window; −1 marks padding, which holds 0."""

    window: Computed
    rows: list[int]
    columns: list[int]


@dataclass(slots=True)
class MaxStep(PoolStep):
    """`winner` is the [row, column] within the window. Padding never wins."""

    winner: tuple[int, int]
    kind: Literal["max"] = "max"


@dataclass(slots=True)
class MeanStep(PoolStep):
    sum: float
    count: int
    kind: Literal["mean"] = "mean"


class Pool(Sliding):
    def __init__(self, spec: MaxPoolSpec | AvgPoolSpec | GlobalAvgPoolSpec, site: Site) -> None:
        super().__init__(spec, site)
        if isinstance(spec, GlobalAvgPoolSpec):
            self.axes = sliding_axes(self.plane, self.plane, 1, 1, 0)
        else:
            stride = spec.stride or spec.kernel
            self.axes = sliding_axes(
                self.plane, spec.kernel, stride, spec.dilation, spec.padding, ceil_mode=spec.ceil_mode
            )
            self.rounds_up = spec.ceil_mode
        self.groups = self.channels
        self.shape = (self.channels, self.axes[0].outputs, self.axes[1].outputs)

    @property
    def work(self) -> int:
        rows, columns = self.axes
        first_pass = self.channels * rows.outputs * columns.extent * rows.kernel
        return MOVE_COST * (self.canvas_cells + first_pass + prod(self.shape) * columns.kernel)

    @property
    def step_size(self) -> int:
        return 8 + 3 * self.taps

    def reduce(self, canvas: Array, combine: np.ufunc) -> Array:
        """Combine each window's cells, down the rows and then across: kh + kw passes, not kh × kw."""
        for direction, axis in enumerate(self.axes, 1):
            lead = (slice(None),) * direction
            reduced = canvas[(*lead, axis.tap(0))].copy()
            for tap in range(1, axis.kernel):
                combine(reduced, canvas[(*lead, axis.tap(tap))], out=reduced)
            canvas = reduced
        return canvas

    def count_data(self, axis: Axis) -> Array:
        """How many input cells each window covers along an axis, which must never be none."""
        counts: Array = (axis.reads() != EMPTY).sum(axis=1)
        if not counts.all():
            raise SceneError("has a window that covers only padding; use less padding")
        return counts


class MaxPool(Pool):
    types = ("max_pool",)
    can_overflow = False

    def forward(self, inputs: Sequence[Array]) -> Array:
        for axis in self.axes:
            self.count_data(axis)
        return self.reduce(on_canvas(inputs[0], self.axes, -np.inf), np.maximum)

    def step(self, inputs: Sequence[Array], cell: Cell, value: float) -> MaxStep:
        terms, rows, columns = self.under("max", inputs[0], range(cell[0], cell[0] + 1), *cell[1:])
        winner = divmod(int(np.where(terms.positions == EMPTY, -np.inf, terms.inputs).argmax()), len(columns))
        return MaxStep(cell, value, terms, terms.inputs[0], rows, columns, winner)


class AvgPool(Pool):
    types: ClassVar[tuple[str, ...]] = ("avg_pool",)

    def _divisors(self) -> list[Array]:
        if not getattr(self.spec, "count_include_pad", True):
            return [self.count_data(axis) for axis in self.axes]
        # What hangs past the padding in ceil mode never counts.
        return [(axis.places() < axis.padded).sum(axis=1) for axis in self.axes]

    def forward(self, inputs: Sequence[Array]) -> Array:
        sums = self.reduce(on_canvas(inputs[0], self.axes), np.add)
        sums /= np.outer(*self._divisors()).astype(sums.dtype)
        return sums

    def step(self, inputs: Sequence[Array], cell: Cell, value: float) -> MeanStep:
        terms, rows, columns = self.under("sum", inputs[0], range(cell[0], cell[0] + 1), *cell[1:])
        down, across = self._divisors()
        (window,), count = terms.inputs, int(down[cell[1]] * across[cell[2]])
        terms.weights = np.full(terms.inputs.shape, 1 / count)
        return MeanStep(cell, value, terms, window, rows, columns, float(window.sum()), count)


class GlobalAvgPool(SeesAll, AvgPool):
    types = ("global_avg_pool",)
