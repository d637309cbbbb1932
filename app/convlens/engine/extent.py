"""How many rows and columns of the input a cell sees, from shapes alone.

Maps are taken to run on past their edges, as the textbook formula takes them, so a deep layer's field
can be larger than the input. `field.py` gives the exact cells of one cell.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from math import gcd, lcm

import numpy as np

from convlens.engine.geometry import Axis
from convlens.scene.tensor import Array, Shape

# Past this, as with an upsampling by thousands, a cell is said to see all that its layer sees.
_LARGEST_TABLE = 20_000


@dataclass(frozen=True)
class Extent:
    """Along one axis, the first and last input index that each of a layer's `cells` sees.

    The tables hold one period, which is one cell except after a transposed convolution.
    Each later period lies `shift` further on. A cell that sees nothing has infinite bounds.
    """

    low: Array
    high: Array
    shift: float
    cells: int
    input_size: int

    @property
    def period(self) -> int:
        return len(self.low)

    @cached_property
    def size(self) -> int:
        return int(max(0, (self.high - self.low).max() + 1))

    def at(self, cells: Array) -> tuple[Array, Array]:
        turns, phases = np.divmod(cells, self.period)
        return self.low[phases] + turns * self.shift, self.high[phases] + turns * self.shift

    def whole(self, cells: int = 1) -> "Extent":
        """For cells that each read every one of these."""
        ends = np.arange(min(self.period, self.cells))
        low, high = self.at(ends)[0].min(), self.at(self.cells - 1 - ends)[1].max()
        bounds = np.array([max(low, 0.0)]), np.array([min(high, self.input_size - 1.0)])
        return Extent(*bounds, 0, cells, self.input_size)

    def slid(self, axis: Axis) -> "Extent":
        on_canvas = self.period * axis.spread
        period = on_canvas // gcd(on_canvas, axis.stride)
        # The bounds only grow from one period to the next, so the taps in the middle decide nothing.
        ends = min(axis.kernel, on_canvas)
        shift = self.shift * (period * axis.stride // on_canvas)
        if period * ends > _LARGEST_TABLE or max(shift, self.size, axis.extent) > 2**53:
            return self.whole(axis.outputs)
        taps = np.concatenate([np.arange(ends), np.arange(axis.kernel - ends, axis.kernel)])
        places = np.add.outer(np.arange(period) * axis.stride, taps * axis.dilation) - axis.before
        cells, gaps = np.divmod(places, axis.spread)
        low, high = self.at(cells)
        low, high = np.where(gaps, np.inf, low).min(axis=1), np.where(gaps, -np.inf, high).max(axis=1)
        return Extent(low, high, shift, axis.outputs, self.input_size)

    def repeated(self, times: int) -> "Extent":
        """For cells that each stand in for one of these, so many in a row."""
        if self.period * times > _LARGEST_TABLE:
            return self.whole(self.cells * times)
        return replace(
            self, low=self.low.repeat(times), high=self.high.repeat(times), cells=self.cells * times
        )

    def joined(self, other: "Extent") -> "Extent":
        """For cells that read the same place in two branches."""
        cells = max(self.cells, other.cells)
        in_step = self.cells == other.cells and self.shift * other.period == other.shift * self.period
        period = lcm(self.period, other.period) if in_step else cells
        if period > _LARGEST_TABLE or (not in_step and 0 in (self.shift, other.shift)):
            return replace(self.whole().joined(other.whole()), cells=cells)
        places = np.arange(period)
        (low, high), (other_low, other_high) = (
            each.at(places if in_step else places % each.cells) for each in (self, other)
        )
        shift = max(each.shift * period / each.period for each in (self, other))
        return Extent(np.minimum(low, other_low), np.maximum(high, other_high), shift, cells, self.input_size)


Extents = tuple[Extent, Extent]


def input_extents(shape: Shape) -> Extents:
    """An input vector counts as one row."""
    rows, columns = (Extent(np.zeros(1), np.zeros(1), 1, size, size) for size in shape[1:] or (1, shape[0]))
    return rows, columns
