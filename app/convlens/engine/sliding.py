"""What convolution and pooling share: a window that slides over maps."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from convlens.engine.extent import Extent, Extents
from convlens.engine.formula import Formulas, padding_term, size_formulas, span_term
from convlens.engine.geometry import EMPTY, Axes, Axis, gather
from convlens.engine.layer import Fan, Layer, Site, Unread, distinct_channels
from convlens.engine.terms import Rule, Terms
from convlens.limits import LIMITS
from convlens.scene.tensor import Array, Shape


class Sliding(Layer):
    """Channels mix within each of its groups."""

    axes: Axes
    groups: int
    rounds_up = False

    def __init__(self, spec: Any, site: Site) -> None:
        super().__init__(spec, site)
        self.channels, self.plane = self.require_maps()

    @property
    def taps(self) -> int:
        return self.axes[0].kernel * self.axes[1].kernel

    @property
    def canvas_cells(self) -> int:
        return self.channels * self.axes[0].extent * self.axes[1].extent

    def check_limits(self) -> None:
        LIMITS.require(
            "side", max(axis.extent for axis in self.axes), "pads its input to {} cells on one side"
        )
        LIMITS.require("cells", self.canvas_cells, "pads its input to {} cells")

    def under(
        self, rule: Rule, maps: Array, channels: range, row: int, column: int
    ) -> tuple[Terms, list[int], list[int]]:
        """The windows of one landing, and the input rows and columns that they read."""
        rows, columns = self.axes
        down, across = rows.source[rows.window(row)], columns.source[columns.window(column)]
        positions = (np.array(channels)[:, None, None] * rows.size + down[:, None]) * columns.size + across
        positions[:, (down == EMPTY)[:, None] | (across == EMPTY)] = EMPTY
        windows = gather(maps[channels.start : channels.stop], down, across)
        return Terms(rule, windows, self.feed.number, positions), down.tolist(), across.tolist()

    def reads(self, outputs: Array) -> list[Array]:
        return [self._carry(outputs, Axis.inputs_of, self.feed.shape)]

    def reaches(self, inputs: Sequence[Array]) -> Array:
        return self._carry(inputs[0], Axis.outputs_of, self.shape)

    def _carry(self, mask: Array, along: Callable[[Axis, Array], Array], shape: Shape) -> Array:
        planes = distinct_channels(mask)
        if len(planes) > 1:
            planes = np.asarray(planes.reshape(self.groups, -1, *mask.shape[1:]).any(axis=1))
        # Each pass runs over whole blocks of memory, which is why its axis is moved to the front.
        across = along(self.axes[1], planes.transpose(2, 0, 1).copy())
        planes = along(self.axes[0], across.transpose(2, 1, 0).copy()).swapaxes(0, 1)
        if len(planes) == 1:
            return np.broadcast_to(planes, shape)
        return planes.repeat(shape[0] // self.groups, axis=0)

    def fans(self) -> list[Fan]:
        maps = self.shape[0]
        return [Fan(self.feed.number, 0, maps, maps // self.groups, self.channels // self.groups)]

    def sees(self, given: Sequence[Extent], direction: int) -> Extent:
        return given[0].slid(self.axes[direction])

    def unread(self) -> Unread | None:
        rows, columns = (axis.unread for axis in self.axes)
        return None if rows is None or columns is None else (rows, columns)

    def sizes(self) -> Formulas:
        return size_formulas(self.size_rule(0), self.size_rule(1))

    def size_rule(self, direction: int) -> tuple[str, str, int]:
        axis = self.axes[direction]
        span, padding = span_term(axis), padding_term(axis.before, axis.after, "+")
        left, right = "⌈⌉" if self.rounds_up else "⌊⌋"
        rule = f"{left}(input {padding[0]} − {span[0]}) ÷ stride{right} + 1"
        numbers = f"{left}({axis.size} {padding[1]} − {span[1]}) ÷ {axis.stride}{right} + 1"
        if self.rounds_up and axis.outputs == -((axis.span - axis.padded) // axis.stride):
            rule, numbers = f"{rule}, less a last window that would start in the padding", f"{numbers} − 1"
        return rule, numbers, axis.outputs

    def field_rule(self, before: Extents, seen: Extents) -> tuple[str, str]:
        sums = [_grown(*each) for each in zip(self.axes, before, seen, strict=True)]
        if not all(sums):
            return super().field_rule(before, seen)
        dilation = "dilation × " if max(axis.dilation for axis in self.axes) > 1 else ""
        return f"field before + {dilation}(kernel − 1) × earlier strides", " by ".join(dict.fromkeys(sums))


def _grown(axis: Axis, before: Extent, after: Extent) -> str:
    """Empty where the textbook sum does not hold, as after a transposed convolution."""
    jump = int(before.shift)
    if before.period * axis.spread > 1 or not jump or after.size != before.size + (axis.span - 1) * jump:
        return ""
    dilation = f"{axis.dilation} × " if axis.dilation > 1 else ""
    return f"{before.size} + {dilation}({axis.kernel} − 1) × {jump}"
