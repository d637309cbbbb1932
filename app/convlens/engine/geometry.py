"""Where windows land. Every sliding layer, highlight and receptive field is built on Axis.

Windows slide over a canvas: the input with its padding and, for a transposed convolution,
with gaps between its cells.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import prod

import numpy as np

from convlens.errors import SceneError
from convlens.scene.layers import NumericPadding, Padding, PaddingMode, Size
from convlens.scene.tensor import Array, Shape
from convlens.words import dims

EMPTY = -1
# Counts are taken of shapes that could never run, whose tables are not worth building.
LARGEST_TABLE = 100_000


@dataclass(frozen=True)
class Axis:
    """One direction of a sliding window. It holds only sizes until a table is asked for."""

    size: int
    outputs: int
    kernel: int
    stride: int = 1
    dilation: int = 1
    before: int = 0
    after: int = 0
    mode: PaddingMode = "zeros"
    spread: int = 1

    @cached_property
    def span(self) -> int:
        return _span(self.kernel, self.dilation)

    @cached_property
    def padded(self) -> int:
        return self.before + (self.size - 1) * self.spread + 1 + self.after

    @cached_property
    def extent(self) -> int:
        """The canvas's length. In ceil mode the last window hangs past the padding."""
        return max(self.padded, (self.outputs - 1) * self.stride + self.span)

    @cached_property
    def is_bare(self) -> bool:
        """True if the canvas is just the input."""
        return self.extent == self.size and self.before == 0 and self.spread == 1

    @cached_property
    def own(self) -> Array:
        """For each place on the canvas, the input index that sits there; EMPTY on padding and gaps."""
        index, gap = np.divmod(np.arange(self.extent) - self.before, self.spread)
        return np.where((gap == 0) & (index >= 0) & (index < self.size), index, EMPTY)

    @cached_property
    def source(self) -> Array:
        """Like `own`, but padding that copies the input names the index that it copies."""
        if self.mode == "zeros":
            return self.own
        widths, indexes = (self.before, self.after), np.arange(self.size)
        if self.mode == "reflect":
            return np.pad(indexes, widths, "reflect")
        return np.pad(indexes, widths, "edge" if self.mode == "replicate" else "wrap")

    def window(self, output: int) -> slice:
        """The places on the canvas under one output's taps."""
        start = output * self.stride
        return slice(start, start + self.span, self.dilation)

    def tap(self, tap: int) -> slice:
        """The places on the canvas that one tap visits, output by output."""
        start = tap * self.dilation
        return slice(start, start + (self.outputs - 1) * self.stride + 1, self.stride)

    def places(self) -> Array:
        """outputs × kernel: the place on the canvas under each tap of each output."""
        return np.add.outer(np.arange(self.outputs) * self.stride, np.arange(self.kernel) * self.dilation)

    def reads(self) -> Array:
        """outputs × kernel: the input index that each tap of each output reads, or EMPTY."""
        indexes: Array = self.source[self.places()]
        return indexes

    @cached_property
    def reversed(self) -> "Axis":
        """The way back: windows of the flipped kernel over the outputs, one for each input."""
        before = self.span - 1 - self.before
        after = (self.size - 1) * self.spread + self.span - before - (self.outputs - 1) * self.stride - 1
        return Axis(
            self.outputs,
            self.size,
            self.kernel,
            self.spread,
            self.dilation,
            before,
            after,
            spread=self.stride,
        )

    def readers(self, index: int) -> tuple[Array, Array]:
        """For each tap, last first: the output that has it on this input, or EMPTY; and the tap.

        Padding that copies the input gives the taps again for each copy.
        """
        places = np.flatnonzero(self.source == index)
        taps = np.tile(np.arange(self.kernel)[::-1], max(1, len(places)))
        if not len(places):
            return np.full(self.kernel, EMPTY), taps
        outputs, missed = np.divmod(places.repeat(self.kernel) - taps * self.dilation, self.stride)
        return np.where((missed == 0) & (outputs >= 0) & (outputs < self.outputs), outputs, EMPTY), taps

    @cached_property
    def unread(self) -> tuple[int, ...] | None:
        """The input indexes that no window reads; None if there are too many to tell."""
        if max(self.extent, self.size, self.outputs * self.kernel) > LARGEST_TABLE:
            return None
        return tuple(np.setdiff1d(np.arange(self.size), self.reads()).tolist())

    def inputs_of(self, outputs: Array) -> Array:
        """A mask of the inputs that the marked outputs read. Both masks have this axis first."""
        canvas = np.zeros((self.extent, *outputs.shape[1:]), bool)
        for tap in range(self.kernel):
            canvas[self.tap(tap)] |= outputs
        # EMPTY lands in the spare last place.
        inputs = np.zeros((self.size + 1, *outputs.shape[1:]), bool)
        inputs[self.own] = canvas
        if self.mode != "zeros":
            copies = self.own == EMPTY
            np.logical_or.at(inputs, self.source[copies], canvas[copies])
        return inputs[:-1]

    def outputs_of(self, inputs: Array) -> Array:
        """A mask of the outputs that read any marked input. Both masks have this axis first."""
        canvas = inputs[self.source]
        canvas[self.source == EMPTY] = False
        outputs = np.zeros((self.outputs, *inputs.shape[1:]), bool)
        for tap in range(self.kernel):
            outputs |= canvas[self.tap(tap)]
        return outputs


Axes = tuple[Axis, Axis]


def pair(size: Size) -> tuple[int, int]:
    return (size, size) if isinstance(size, int) else size


@lru_cache(maxsize=512)
def sliding_axes(
    plane: Shape,
    kernel: Size,
    stride: Size,
    dilation: Size,
    padding: Padding,
    mode: PaddingMode = "zeros",
    ceil_mode: bool = False,
) -> Axes:
    axes = []
    options = zip(plane, pair(kernel), pair(stride), pair(dilation), strict=True)
    for direction, (size, taps, step, gap) in enumerate(options):
        span = _span(taps, gap)
        before, after = _margins(padding, direction, size, span, step)
        room = size + before + after - span
        outputs = (-(-room // step) if ceil_mode else room // step) + 1
        if ceil_mode and (outputs - 1) * step >= size + before:
            outputs -= 1  # The last window would start in the padding.
        axes.append(Axis(size, outputs, taps, step, gap, before, after, mode))
    rows, columns = axes
    _check_fit(rows, columns)
    return rows, columns


def transposed_axes(
    plane: Shape, kernel: Size, stride: Size, dilation: Size, padding: Padding, output_padding: Size
) -> Axes:
    """A transposed convolution is a plain one, with the kernel turned, over a spread-out input."""
    axes = []
    options = zip(plane, pair(kernel), pair(stride), pair(dilation), pair(output_padding), strict=True)
    for direction, (size, taps, step, gap, extra) in enumerate(options):
        if extra >= max(step, gap):
            raise SceneError(
                f"has output_padding {extra}, which must be smaller than the stride ({step}) "
                f"or the dilation ({gap})"
            )
        span = _span(taps, gap)
        before, after = _margins(padding, direction, size, span, step)
        whole = (size - 1) * step + span + extra
        if whole <= before + after:
            raise SceneError(f"has padding that trims {before + after} from an output only {whole} long")
        margins = (span - 1 - before, span - 1 - after + extra)
        axes.append(Axis(size, whole - before - after, taps, 1, gap, *margins, spread=step))
    return axes[0], axes[1]


def on_canvas(maps: Array, axes: Axes, fill: float = 0) -> Array:
    """Lay C×H×W maps out on the canvas."""
    rows, columns = axes
    if rows.is_bare and columns.is_bare:
        return maps
    if all(axis.mode == "zeros" and axis.spread == 1 and min(axis.before, axis.after) >= 0 for axis in axes):
        # A block copy is several times faster than the gather below.
        canvas = np.full((len(maps), rows.extent, columns.extent), fill, maps.dtype)
        canvas[:, rows.before :, columns.before :][:, : rows.size, : columns.size] = maps
        return canvas
    return gather(maps, rows.source, columns.source, fill)


def off_canvas(canvas: Array, axes: Axes) -> Array:
    """The gradient of maps, from that of their canvas: padding that copies a cell hands its share back."""
    for direction, axis in enumerate(axes, 1):
        if axis.is_bare:
            continue
        lines = canvas.swapaxes(0, direction)
        if axis.mode == "zeros" and axis.spread == 1 and min(axis.before, axis.after) >= 0:
            kept = lines[axis.before : axis.before + axis.size]
        else:
            # EMPTY lands in the spare last place.
            kept = np.zeros((axis.size + 1, *lines.shape[1:]), canvas.dtype)
            np.add.at(kept, axis.source, lines)
            kept = kept[:-1]
        canvas = kept.swapaxes(0, direction)
    return np.ascontiguousarray(canvas)


def add_windows(canvas: Array, windows: Array, axes: Axes, top: int) -> None:
    """Undoes `window_view` for the output rows from `top` on, adding where windows overlap."""
    rows, columns = axes
    band = windows.shape[3]
    if band == rows.outputs and max(windows.size, canvas.size) <= LARGEST_TABLE:
        # For small maps, the passes below cost more in calls than in sums.
        np.add.at(canvas.reshape(-1), window_places(len(canvas), axes).reshape(-1), windows.reshape(-1))
        return
    # Across and then down takes kh + kw passes, not kh × kw.
    lines = np.zeros((len(canvas), rows.kernel, band, columns.extent), canvas.dtype)
    for tap in range(columns.kernel):
        lines[..., columns.tap(tap)] += windows[:, :, tap]
    below = canvas[:, top * rows.stride :]
    for tap in range(rows.kernel):
        below[:, rows.tap(tap)][:, :band] += lines[:, tap]


@lru_cache(maxsize=16)
def window_places(channels: int, axes: Axes) -> Array:
    """`window_view` of each cell's position on the canvas, for windows that make a small table."""
    shape = (channels, axes[0].extent, axes[1].extent)
    return window_view(np.arange(prod(shape)).reshape(shape), axes).copy()


def gather(maps: Array, rows: Array, columns: Array, fill: float = 0) -> Array:
    """The cells of C×H×W maps at these rows and columns, with `fill` wherever one is EMPTY."""
    cells: Array = maps[:, rows[:, None], columns]
    if EMPTY in rows.tolist():
        cells[:, rows == EMPTY] = fill
    if EMPTY in columns.tolist():
        cells[:, :, columns == EMPTY] = fill
    return cells


def window_view(canvas: Array, axes: Axes) -> Array:
    """C × kh × kw × output rows × output columns, without a copy of any window."""
    rows, columns = axes
    canvas = np.ascontiguousarray(canvas)
    plane, down, across = canvas.strides
    return np.ndarray(
        (len(canvas), rows.kernel, columns.kernel, rows.outputs, columns.outputs),
        canvas.dtype,
        canvas.data,
        strides=(
            plane,
            down * rows.dilation,
            across * columns.dilation,
            down * rows.stride,
            across * columns.stride,
        ),
    )


def _span(kernel: int, dilation: int) -> int:
    return (kernel - 1) * dilation + 1


def cropped_axes(plane: Shape, margins: NumericPadding) -> Axes:
    """A crop is a window of one cell over padding that is negative."""
    cuts = [(size, *_margins(margins, direction, size, 1, 1)) for direction, size in enumerate(plane)]
    rows, columns = (Axis(size, size - first - last, 1, 1, 1, -first, -last) for size, first, last in cuts)
    return rows, columns


def _margins(padding: Padding, direction: int, size: int, span: int, stride: int) -> tuple[int, int]:
    if isinstance(padding, int):
        return padding, padding
    if isinstance(padding, tuple):
        return padding[direction], padding[direction - 2]
    if padding in ("valid", "full"):
        return (0, 0) if padding == "valid" else (span - 1, span - 1)
    if padding == "causal":
        return (span - 1 if direction else 0), 0
    total = max((-(-size // stride) - 1) * stride + span - size, 0)
    less, more = total // 2, total - total // 2
    return (less, more) if padding == "same" else (more, less)


def _check_fit(*axes: Axis) -> None:
    plane, kernel = dims(axis.size for axis in axes), dims(axis.kernel for axis in axes)
    if any(axis.outputs < 1 for axis in axes):
        span, padded = dims(axis.span for axis in axes), dims(axis.padded for axis in axes)
        dilated = f" that spans {span} with dilation" if span != kernel else ""
        with_padding = f" ({padded} with padding)" if padded != plane else ""
        raise SceneError(
            f"has a {kernel} kernel{dilated}, which is larger than its {plane} input{with_padding}"
        )
    for axis in axes:
        most = {"reflect": axis.size - 1, "circular": axis.size}.get(axis.mode)
        if most is not None and (asked := max(axis.before, axis.after)) > most:
            raise SceneError(
                f"has {axis.mode} padding of {asked}, but its {plane} input allows at most {most}"
            )
