"""Max, average and global average pooling."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import ClassVar, Literal

import numpy as np

from convlens.engine.geometry import EMPTY, LARGEST_TABLE, off_canvas, on_canvas, sliding_axes, window_places
from convlens.engine.layer import MOVE_COST, Cell, SeesAll, Site, Slopes, Step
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
        return self.reduce_along(2, self.reduce_along(1, canvas, combine), combine)

    @cached_property
    def taps_along(self) -> dict[int, list[tuple[slice, ...]]]:
        """For each tap, the rows (direction 1) or the columns (2) of a canvas that it visits."""
        return {
            direction: [(*(slice(None),) * direction, axis.tap(tap)) for tap in range(axis.kernel)]
            for direction, axis in enumerate(self.axes, 1)
        }

    def reduce_along(self, direction: int, canvas: Array, combine: np.ufunc) -> Array:
        first, *others = self.taps_along[direction]
        if not others:
            return canvas[first].copy()
        reduced: Array = combine(canvas[first], canvas[others[0]])
        for tap in others[1:]:
            combine(reduced, canvas[tap], out=reduced)
        return reduced

    def widened(self, direction: int, gradient: Array) -> Array:
        """Zeros, as long as the canvas in one direction."""
        shape = list(gradient.shape)
        shape[direction] = self.axes[direction - 1].extent
        return np.zeros(shape, gradient.dtype)

    def windows_over(self, cell: Cell) -> list[Array]:
        """The output rows and columns whose windows hold an input cell; EMPTY alone if none does."""
        found = (axis.readers(at)[0] for axis, at in zip(self.axes, cell[1:], strict=True))
        return [each[each != EMPTY] if each.max() != EMPTY else each[:1] for each in found]

    @cached_property
    def data_counts(self) -> list[Array]:
        """How many input cells each window covers along each axis, which must never be none."""
        counts = [(axis.reads() != EMPTY).sum(axis=1) for axis in self.axes]
        if not all(each.all() for each in counts):
            is_across = self.axes[0].size == 1 and isinstance(self.spec.padding, int) and counts[1].all()
            advice = (
                f'along a signal write "padding": [0, {self.spec.padding}]'
                if is_across
                else "use less padding"
            )
            raise SceneError(f"has a window that covers only padding; {advice}")
        return counts


class MaxPool(Pool):
    types = ("max_pool",)
    can_overflow = False

    def forward(self, inputs: Sequence[Array]) -> Array:
        _ = self.data_counts
        return self.reduce(on_canvas(inputs[0], self.axes, -np.inf), np.maximum)

    def step(self, inputs: Sequence[Array], cell: Cell, value: float) -> MaxStep:
        terms, rows, columns = self.under("max", inputs[0], range(cell[0], cell[0] + 1), *cell[1:])
        winner = divmod(int(np.where(terms.positions == EMPTY, -np.inf, terms.inputs).argmax()), len(columns))
        return MaxStep(cell, value, terms, terms.inputs[0], rows, columns, winner)

    def backward(self, inputs: Sequence[Array], output: Array, gradient: Array) -> list[Array]:
        """To the first row that holds a window's maximum, and then to the first such cell of that row."""
        canvas = on_canvas(inputs[0], self.axes, -np.inf)
        if max(output.size * self.taps, canvas.size) <= LARGEST_TABLE:
            # For small maps, the passes below cost more in calls than in sums.
            places = window_places(self.channels, self.axes).reshape(self.channels, self.taps, -1)
            is_largest = canvas.take(places) == output.reshape(self.channels, 1, -1)
            # Places counted from the end are negative, so the least product is the first of the largest.
            winners = (is_largest * (places - canvas.size)).min(axis=1)
            routed = np.zeros(canvas.shape, gradient.dtype)
            np.add.at(routed.reshape(-1), winners.reshape(-1), gradient.reshape(-1))
            return [off_canvas(routed, self.axes)]
        across = self.reduce_along(2, canvas, np.maximum)
        for direction, before, after in ((1, across, output), (2, canvas, across)):
            unsent, gradient = gradient, self.widened(direction, gradient)
            *others, last = self.taps_along[direction]
            for tap in others:
                sent = unsent * (before[tap] == after)
                gradient[tap] += sent
                unsent = unsent - sent
            gradient[last] += unsent
        return [off_canvas(gradient, self.axes)]

    def slopes(self, inputs: Sequence[Array], output: Array, feed: int, cell: Cell) -> Slopes:
        channel, (rows, columns) = cell[0], self.windows_over(cell)
        won = np.zeros((len(rows), len(columns)))
        if EMPTY not in (rows[0], columns[0]):
            for row, column in np.argwhere(output[channel][rows[:, None], columns] == inputs[0][cell]):
                step = self.step(inputs, (channel, rows[row], columns[column]), 0)
                won[row, column] = (step.rows[step.winner[0]], step.columns[step.winner[1]]) == cell[1:]
        return Slopes.at(self.shape, (channel, rows, columns), won)


class AvgPool(Pool):
    types: ClassVar[tuple[str, ...]] = ("avg_pool",)

    def _divisors(self) -> list[Array]:
        if not getattr(self.spec, "count_include_pad", True):
            return self.data_counts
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

    def backward(self, inputs: Sequence[Array], output: Array, gradient: Array) -> list[Array]:
        gradient = gradient / np.outer(*self._divisors()).astype(gradient.dtype)
        for direction in (2, 1):
            shared, gradient = gradient, self.widened(direction, gradient)
            for tap in self.taps_along[direction]:
                gradient[tap] += shared
        return [off_canvas(gradient, self.axes)]

    def slopes(self, inputs: Sequence[Array], output: Array, feed: int, cell: Cell) -> Slopes:
        (rows, columns), (down, across) = self.windows_over(cell), self._divisors()
        return Slopes.at(self.shape, (cell[0], rows, columns), 1 / np.outer(down[rows], across[columns]))


class GlobalAvgPool(SeesAll, AvgPool):
    types = ("global_avg_pool",)
