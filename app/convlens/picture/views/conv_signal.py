"""A convolution along a signal: each channel as bars, with its kernel sliding beneath."""

from collections.abc import Callable, Iterator
from functools import partial
from math import inf
from typing import TYPE_CHECKING

import numpy as np

from convlens.engine.geometry import on_canvas
from convlens.engine.layers.conv import ConvStep
from convlens.picture.drawing import svg
from convlens.picture.drawing.grid import Grid, Mover
from convlens.picture.drawing.layout import Box, column, padded, row
from convlens.picture.drawing.numbers import Notation
from convlens.picture.drawing.panels import Titled
from convlens.picture.drawing.signal import Row, SignalGrid, SignalPanel
from convlens.picture.view import Frame

if TYPE_CHECKING:
    from convlens.picture.views.conv import ConvView

# The height of the bars, and whether the activation's output is shown.
_DETAILS = ((130, True), (90, True), (90, False), (56, False), (36, False))
# Room for the signs to the left of a kernel, and for the mark of rounding to the right of a row.
_GUTTER = 40
_LONGEST = 1300


class SignalLane:
    """One channel. Under one that is too long for digits, the window's own numbers are shown again."""

    def __init__(self, view: "ConvView", number: int, width: float, rise: float, pitch: float) -> None:
        self._view, self._number, self._axis = view, number, view.layer.axes[1]
        self._source = view.layer.feed.number
        self.canvas = SignalGrid(self._axis.extent, view.given, width, rise, pitch)
        self._heading = Titled(self.canvas.whole(), view.channel_title(self._source, view.layer.channels - 1))
        count = self._axis.extent if self.canvas.digits else self._axis.kernel
        notations = [view.given, view.weights, view.products][self.canvas.digits :]
        self._rows = [Row(count, each, inf, pitch) for each in notations]
        self._working = column(*self._rows, gap=8)
        self.box = column(self._heading, self._working, gap=10 if self.canvas.digits else 30)

    def backdrop(self, channel: int, colour: str) -> str:
        return self._view.keep(
            ("signal", self._number, channel, colour), partial(self._signal, channel, colour)
        )

    def _signal(self, channel: int, colour: str) -> str:
        view = self._view
        (values,) = on_canvas(view.run.values(self._source)[channel : channel + 1], view.layer.axes)
        hooks = f" data-lane='{self._number}' data-channel='{channel}' data-source='{self._source}'"
        padding = view.padding if view.padding.any() else None
        title = self._heading.title(view.channel_title(self._source, channel), f"bold {colour}")
        return title + self.canvas.draw(values, "input", style="muted", padding=padding, hooks=hooks)

    def _grids(self, position: int) -> list[Grid]:
        """The window, the kernel and the products, where they are at this position."""
        taps = slice(0, 1), self._axis.window(position)
        if self.canvas.digits:
            return [each.part(*taps) for each in (self.canvas, *self._rows)]
        left, room = (
            self.canvas.part(*taps).middle[0] - self._working.width / 2,
            self.box.width - self._working.width,
        )
        grids = [each.part(slice(None), slice(None)) for each in self._rows]
        for grid in grids:
            grid.x = round(self.box.x + min(max(left - self.box.x, 0), room))
        return grids

    def live(self, step: ConvStep, slot: int, colour: str) -> str:
        view, beat, lane = self._view, self._number + 1, f" data-lane='{self._number}'"
        window, kernel, products = grids = self._grids(step.cell[2])
        numbers = step.windows[slot], step.kernels[slot], step.products[slot]
        exact = all(grid.exact(each) for grid, each in zip(grids, numbers, strict=True))
        padding = view.padding[view.window_of(step.cell)]
        parts = [
            window.draw(numbers[0], "window", style="bold", padding=padding, hooks=lane),
            svg.sign((kernel.x - _GUTTER / 2 - 2, kernel.middle[1]), "⊙"),
            kernel.draw(numbers[1], "kernel", style="bold", hooks=f"{lane} data-slice='{slot}'"),
            svg.sign((products.x - _GUTTER / 2 - 2, products.middle[1]), "=" if exact else "≈"),
            products.blank(),
        ]
        if not self.canvas.digits:
            under = self.canvas.part(*view.window_of(step.cell))
            rays = svg.line((under.x, under.bottom), (window.x, window.y))
            rays += svg.line((under.right, under.bottom), (window.right, window.y))
            parts += svg.path(rays, f"ray {colour}"), window.outline(colour), kernel.outline(colour)
        limit = float(np.abs(numbers[2]).max()) if view.ranked else None
        cells = products.draw(numbers[2], "products", limit=limit, hooks=lane)
        target = view.card.figure(self._number) if view.card else products.middle
        return svg.group("placed", *parts) + svg.from_beat(beat, svg.flying(beat, target, cells))

    def mover(self, colour: str) -> Mover:
        axis, canvas = self._axis, self.canvas
        taps = (
            [(tap * axis.dilation, 1) for tap in range(axis.kernel)]
            if axis.dilation > 1
            else [(0, axis.span)]
        )
        shape = "".join(canvas.above(*each, f"beam {colour}") for each in taps)
        shape += canvas.part(*self._view.window_of((0, 0, 0))).outline(colour)
        shape += self._grids(0)[1].outline(colour) if canvas.digits else ""
        return Mover(shape, canvas.across * axis.stride, 0)


class SignalLanes:
    """As `Lanes`, it makes the view's card and maps anew for each layout that it tries."""

    def __init__(self, view: "ConvView") -> None:
        self._view = view

    def layouts(self) -> Iterator[Box]:
        view, axis = self._view, self._view.layer.axes[1]
        pitch = max(
            Row(1, each, inf).across for each in (view.given, view.weights, view.products, view.notation)
        )
        # A causal output stands under the last cell that it reads.
        indent = max(axis.before - axis.after, 0) if axis.outputs == axis.size else 0
        for rise, after in _DETAILS:
            card = view.make_card(6 if after else 0)
            width = view.space.inner_width - 2 * _GUTTER - (0 if view.space.tall else card.width + 20)
            for beside in (False,) if view.space.tall or view.lane_count == 1 else (False, True):
                room = min((width - _GUTTER) / 2 if beside else width, _LONGEST)
                self.lanes = [SignalLane(view, each, room, rise, pitch) for each in range(view.lane_count)]
                canvas = self.lanes[0].canvas
                length = min(room, canvas.across * axis.outputs * axis.stride)
                outputs = self._outputs(
                    partial(SignalGrid, axis.outputs, width=length, rise=rise, pitch=pitch), after
                )
                lanes = column(*(lane.box for lane in self.lanes), gap=10)
                if beside:
                    yield row(
                        padded(lanes, left=_GUTTER, right=_GUTTER),
                        card,
                        padded(outputs, left=_GUTTER, right=20),
                    )
                    continue
                signals = column(lanes, padded(outputs, left=indent * canvas.across), gap=14)
                signals = padded(signals, left=_GUTTER, right=_GUTTER)
                yield column(signals, card, gap=20) if view.space.tall else row(signals, card, gap=20)

    def _outputs(self, grid: Callable[[Notation], SignalGrid], after: bool) -> Box:
        view = self._view
        view.output = SignalPanel(grid(view.notation), view.map_title("Feature map", view.shape[0] - 1))
        view.after = None
        if view.activation and after:
            view.after = SignalPanel(
                grid(view.notation_of(view.activation.index)), f"After {view.activation.title}"
            )
        return column(view.output, view.after, gap=10)

    def draw(self, step: ConvStep, lanes: list[tuple[int, str]]) -> Frame:
        shown = [(lane, *each) for lane, each in zip(self.lanes, lanes, strict=True)]
        backdrop = [lane.backdrop(step.first_channel + slot, colour) for lane, slot, colour in shown]
        live = "".join(lane.live(step, slot, colour) for lane, slot, colour in shown)
        return Frame(backdrop, live, [lane.mover(colour) for lane, _, colour in shown], [])
