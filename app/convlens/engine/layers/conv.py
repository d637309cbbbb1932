"""Convolution and transposed convolution."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from math import prod
from typing import Annotated, Literal

import numpy as np
from pydantic import computed_field
from typing_extensions import TypedDict

from convlens.engine.formula import Formula, Formulas, padding_term, span_term
from convlens.engine.geometry import (
    Axis,
    add_windows,
    gather,
    off_canvas,
    on_canvas,
    pair,
    sliding_axes,
    transposed_axes,
    window_view,
)
from convlens.engine.layer import MOVE_COST, UNSENT, Cell, Learnable, Site, Slopes, Step
from convlens.engine.layers.weighted import Weighted
from convlens.engine.sliding import Sliding
from convlens.errors import SceneError
from convlens.scene.layers import ConvSpec, ConvTransposeSpec
from convlens.scene.tensor import Array, Shape
from convlens.words import counted, dims

# Windows are copied out in bands of about this many cells, which bounds memory.
_BAND_CELLS = 1 << 20

_Unsent = Annotated[Array, *UNSENT]


class ChannelTerms(TypedDict):
    channel: int
    window: list[list[float]]
    kernel: list[list[float]]
    products: list[list[float]]
    sum: float


@dataclass(slots=True)
class ConvStep(Step):
    """`rows` and `columns` are the input indexes under the window, −1 where it reads a padded zero."""

    bias: float
    rows: list[int]
    columns: list[int]
    first_channel: Annotated[int, *UNSENT]
    windows: _Unsent
    kernels: _Unsent
    products: _Unsent
    sums: _Unsent
    kind: Literal["conv"] = "conv"

    @computed_field  # type: ignore[prop-decorator]
    @property
    def channels(self) -> list[ChannelTerms]:
        """Each `kernel` is as it lies on the window: already turned, if the layer turns it."""
        parts = (each.tolist() for each in (self.windows, self.kernels, self.products, self.sums))
        return [
            {"channel": channel, "window": window, "kernel": kernel, "products": products, "sum": total}
            for channel, (window, kernel, products, total) in enumerate(
                zip(*parts, strict=True), self.first_channel
            )
        ]


class Convolution(Sliding, Weighted):
    """The arithmetic that both directions share."""

    turned: bool

    def __init__(self, spec: ConvSpec | ConvTransposeSpec, site: Site) -> None:
        super().__init__(spec, site)
        self.groups = spec.groups
        if self.channels % self.groups:
            raise SceneError(f"has {self.groups} groups, which do not divide its channels: {self.feed}")
        if spec.weights is None and (spec.filters is None or spec.kernel is None):
            raise SceneError('needs "weights", or "filters" and "kernel" to generate them')
        self.slices = self.channels // self.groups

    def settle(self, filters: int) -> None:
        """Call once `axes` and `weight_shape` are known."""
        spec, kernel = self.spec, self.weight_shape[2:]
        if filters % self.groups:
            raise SceneError(
                f"has {self.groups} groups, which do not divide its {counted(filters, 'filter')}"
            )
        if spec.filters not in (None, filters) or (spec.kernel and pair(spec.kernel) != kernel):
            raise SceneError(
                f"has weights for {counted(filters, 'filter')} of {dims(kernel)}, "
                'which is not what "filters" and "kernel" say'
            )
        self.shape = (filters, self.axes[0].outputs, self.axes[1].outputs)
        self.count_parameters("filter")

    @cached_property
    def kernels(self) -> Array:
        """F × C/groups × kh × kw, as they lie on the window."""
        return self.relaid(self.weights)

    def relaid(self, weights: Array) -> Array:
        """Weights as kernels, or kernels as weights."""
        return weights[:, :, ::-1, ::-1] if self.turned else weights

    def kernel_cell(self, weight: Cell) -> Cell:
        """Where a weight lies among the kernels."""
        if not self.turned:
            return weight
        return (*weight[:2], self.axes[0].kernel - 1 - weight[2], self.axes[1].kernel - 1 - weight[3])

    def learn(self, values: Learnable) -> None:
        super().learn(values)
        self.kernels = self.relaid(self.weights)

    @property
    def work(self) -> int:
        copied = self.channels * self.taps * prod(self.shape[1:])
        return prod(self.shape) * (self.fan_in + MOVE_COST) + MOVE_COST * (copied + self.parameters)

    @property
    def step_size(self) -> int:
        return 8 + self.slices * (3 * self.taps + 2)

    def first_channel(self, filter_index: int) -> int:
        return filter_index // (self.shape[0] // self.groups) * self.slices

    def forward(self, inputs: Sequence[Array]) -> Array:
        output = self._correlate(inputs[0], self.kernels.reshape(self.groups, -1, self.fan_in))
        output = output.reshape(self.shape)
        if self.bias is not None:
            output += self.bias[:, None, None]
        return output

    def channel_sums(self, maps: Array) -> Array:
        """F × C/groups × H × W: every channel's subtotal at every landing."""
        by_channel = self.kernels.reshape(self.groups, -1, self.slices, self.taps).swapaxes(1, 2)
        sums = self._correlate(maps, by_channel.reshape(self.channels, -1, self.taps))
        by_filter = sums.reshape(self.groups, self.slices, -1, *self.shape[1:]).swapaxes(1, 2)
        return by_filter.reshape(self.shape[0], self.slices, *self.shape[1:])

    def _correlate(self, maps: Array, matrices: Array) -> Array:
        """Multiply each group's filters × terms matrix with that group's windows."""
        groups, filters, terms = matrices.shape
        _, height, width = self.shape
        windows = window_view(on_canvas(maps, self.axes), self.axes)
        if len(bands := self._bands(groups * terms * width)) == 1:
            return matrices @ windows.reshape(groups, terms, -1)
        output = np.empty((groups, filters, height * width), maps.dtype)
        for band in bands:
            columns = windows[:, :, :, band].reshape(groups, terms, -1)
            np.matmul(matrices, columns, out=output[:, :, band.start * width : band.stop * width])
        return output

    def step(self, inputs: Sequence[Array], cell: Cell, value: float) -> ConvStep:
        filter_index, row, column = cell
        first = self.first_channel(filter_index)
        terms, rows, columns = self.under("sum", inputs[0], range(first, first + self.slices), row, column)
        terms.weights, terms.bias = self.kernels[filter_index], self.bias_of(filter_index)
        products = terms.amounts
        parts = terms.inputs, terms.weights, products, products.sum(axis=(1, 2))
        return ConvStep(cell, value, terms, terms.bias or 0.0, rows, columns, first, *parts)

    def _bands(self, cells_per_row: int) -> list[slice]:
        band = max(1, _BAND_CELLS // cells_per_row)
        return [slice(top, top + band) for top in range(0, self.shape[1], band)]

    def backward(self, inputs: Sequence[Array], output: Array, gradient: Array) -> list[Array]:
        rows, columns = self.axes
        canvas = np.zeros((self.channels, rows.extent, columns.extent), gradient.dtype)
        matrices = self.kernels.reshape(self.groups, -1, self.fan_in).swapaxes(1, 2)
        per_row = self.channels * rows.kernel * max(columns.kernel * columns.outputs, columns.extent)
        for band in self._bands(per_row):
            windows = matrices @ gradient[:, band].reshape(self.groups, matrices.shape[2], -1)
            by_tap = windows.reshape(self.channels, rows.kernel, columns.kernel, -1, columns.outputs)
            add_windows(canvas, by_tap, self.axes, band.start)
        return [off_canvas(canvas, self.axes)]

    def slopes(self, inputs: Sequence[Array], output: Array, feed: int, cell: Cell) -> Slopes:
        group, own_slice = divmod(cell[0], self.slices)
        filters = np.arange(self.shape[0]).reshape(self.groups, -1)[group]
        (rows, down), (columns, across) = map(Axis.readers, self.axes, cell[1:])
        flipped = self.kernels[filters, own_slice][:, down[:, None], across]
        return Slopes.at(self.shape, (filters, rows, columns), flipped)

    def learnable_gradients(self, inputs: Sequence[Array], gradient: Array) -> Learnable:
        windows = window_view(on_canvas(inputs[0], self.axes), self.axes)
        parts = (
            gradient[:, band].reshape(self.groups, self.shape[0] // self.groups, -1)
            @ windows[:, :, :, band].reshape(self.groups, self.fan_in, -1).swapaxes(1, 2)
            for band in self._bands(self.channels * self.taps * self.shape[2])
        )
        return self.with_bias(self.relaid(reduce(np.add, parts).reshape(self.kernels.shape)), gradient)

    def learnable_slopes(self, inputs: Sequence[Array], name: str, cell: Cell) -> Slopes:
        if name == "bias":
            return self.whole_map(cell[0], 1)
        filter_index, own_slice, *taps = self.kernel_cell(cell)
        rows, columns = (axis.source[axis.tap(tap)] for axis, tap in zip(self.axes, taps, strict=True))
        channel = self.first_channel(filter_index) + own_slice
        return self.whole_map(filter_index, gather(inputs[0][channel : channel + 1], rows, columns))

    def costs(self) -> Formulas:
        channels = "channels" if self.groups == 1 else "channels per group"
        given, units = prod(self.feed.shape), prod(self.shape)
        return self.weight_costs("filters", f"{channels} × kernel", (self.slices, *self.weight_shape[2:])) | {
            "shared_weights": Formula.product(
                "Convolution", "one kernel serves every place", *self.weight_shape
            ),
            "locally_connected_weights": Formula.product(
                "Locally connected", "a weight for each connection", self.connections
            ),
            "dense_weights": Formula.product("Dense", "input units × hidden units", given, units),
        }


class Conv(Convolution):
    types = ("conv",)

    def __init__(self, spec: ConvSpec, site: Site) -> None:
        super().__init__(spec, site)
        self.turned = spec.flip
        self.weight_shape = self._full_shape(spec)
        filters, slices, height, width = self.weight_shape
        if slices != self.slices:
            grouped = f" in each of {self.groups} groups" if self.groups > 1 else ""
            raise SceneError(
                f"has weights for {counted(slices, 'channel')}{grouped}, "
                f"but {self.feed}, which has {counted(self.channels, 'channel')}"
            )
        kernel = (height, width)
        self.axes = sliding_axes(
            self.plane, kernel, spec.stride, spec.dilation, spec.padding, spec.padding_mode
        )
        self.settle(filters)
        self.connections = prod(self.shape) * self.fan_in
        self.title = f"{'Depthwise' if slices == 1 < self.groups else 'Conv'} {height}×{width}"

    def _full_shape(self, spec: ConvSpec) -> Shape:
        if spec.weights is None:
            return (spec.filters or 1, self.slices, *pair(spec.kernel or 1))
        given: Shape = spec.weights.shape
        if len(given) < (1 if self.plane[0] == 1 else 2):
            raise SceneError("needs weights with rows and columns, such as [[1, 0], [0, 1]]")
        if len(given) == 3 and self.channels == 1:
            return (given[0], 1, *given[1:])
        return (1,) * (4 - len(given)) + given


class ConvTranspose(Convolution):
    types = ("conv_transpose",)
    turned = True

    def __init__(self, spec: ConvTransposeSpec, site: Site) -> None:
        super().__init__(spec, site)
        if spec.weights is None:
            filters = spec.filters or 1
            self.weight_shape = (self.channels, filters // self.groups, *pair(spec.kernel or 1))
        else:
            self.weight_shape = (1, 1, *spec.weights.shape) if spec.weights.ndim == 2 else spec.weights.shape
            if len(self.weight_shape) != 4:
                raise SceneError(f"needs weights of C×(F/groups)×kh×kw, but has {dims(self.weight_shape)}")
            filters = self.weight_shape[1] * self.groups
        channels, per_group, height, width = self.weight_shape
        if channels != self.channels:
            raise SceneError(f"has weights for {counted(channels, 'channel')}, but {self.feed}")
        self.axes = transposed_axes(
            self.plane, (height, width), spec.stride, spec.dilation, spec.padding, spec.output_padding
        )
        self.settle(filters)
        self.connections = prod(self.feed.shape) * per_group * self.taps
        self.title = f"Transposed {height}×{width}"

    def relaid(self, weights: Array) -> Array:
        """Within each group, the first two axes change places."""
        swapped = weights.reshape(self.groups, -1, *weights.shape[1:]).swapaxes(1, 2)
        return super().relaid(swapped.reshape(-1, *swapped.shape[2:]))

    def kernel_cell(self, weight: Cell) -> Cell:
        group, own_slice = divmod(weight[0], self.slices)
        return super().kernel_cell((group * self.weight_shape[1] + weight[1], own_slice, *weight[2:]))

    def size_rule(self, direction: int) -> tuple[str, str, int]:
        axis, extra = self.axes[direction], pair(self.spec.output_padding)[direction]
        span = span_term(axis)
        trim = padding_term(axis.span - 1 - axis.before, axis.span - 1 - axis.after + extra, "−")
        rule = f"(input − 1) × stride + {span[0]} {trim[0]}"
        numbers = f"({axis.size} − 1) × {axis.spread} + {span[1]} {trim[1]}"
        if extra:
            rule, numbers = f"{rule} + output padding", f"{numbers} + {extra}"
        return rule, numbers, axis.outputs

    def costs(self) -> Formulas:
        rule = f"input units × {'filters per group' if self.groups > 1 else 'filters'} × kernel"
        connections = Formula.product("Connections", rule, prod(self.feed.shape), *self.weight_shape[1:])
        return super().costs() | {"connections": connections}
