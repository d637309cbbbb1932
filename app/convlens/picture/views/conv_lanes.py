"""A landing with every channel in numbers at once, each in a lane of its own."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from convlens.engine.layers.conv import ConvStep
from convlens.picture.drawing import svg
from convlens.picture.drawing.grid import ANY_ROOM, CELL, Grid
from convlens.picture.drawing.layout import Box, column, row, wrap
from convlens.picture.drawing.panels import Flow, Sign, Titled
from convlens.picture.drawing.space import Space
from convlens.picture.view import Frame
from convlens.picture.views.sliding import ChannelWindow

if TYPE_CHECKING:
    from convlens.picture.views.conv import ConvView

# More products than this at once are a wall of numbers, however large the screen.
_MOST_PRODUCTS = 54
# By the number of lanes: the most rows of digits in a map, and the side of a heat map.
_MAP_SIZES = {1: (12, 380), 2: (8, 280), 3: (7, 196), 4: (5, 150)}
# A space so wide that a lane never breaks.
_ONE_ROW = Space(10_000, 300)


class Lane:
    """One channel's share of a landing: window ⊙ slice = products → sum."""

    def __init__(self, view: "ConvView", number: int, scale: float) -> None:
        self._view = view
        self._number = number
        most_rows, heat_side = _MAP_SIZES[view.lane_count]
        self.input = ChannelWindow(
            view, number, max(0.75, scale) * most_rows * CELL, ANY_ROOM, scale * heat_side
        )
        self._kernel, self._products = (
            Grid(*view.kernel, each, ANY_ROOM) for each in (view.weights, view.products)
        )
        self.sum = Box(max(76, round(svg.text_width(view.widest)) + 16), 68)
        self._titles = (
            Titled(self._kernel, view.longest_slice_title),
            Titled(self._products, "Products"),
            Titled(self.sum),
        )
        # Upright there is no width for a sum that the card shows anyway.
        self.has_sum = not (view.space.tall and view.adds)
        self._signs = [Sign(58 if view.roomy else 42) for _ in range(2)]
        boxes = [self.input.panel, self.input.magnifier, *map(row, self._signs, self._titles)]
        self.box = wrap(boxes, view.space.inner_width, line_gap=8) if view.space.tall else row(*boxes)
        if self.has_sum:
            self.box = self._flow = Flow(
                view.space if view.space.tall else _ONE_ROW,
                self.box,
                self._titles[2],
                arrow=self._signs[0].width,
            )

    def kernel(self, step: ConvStep, slot: int, colour: str) -> str:
        def draw() -> str:
            title = self._titles[0].title(self._view.slice_title(step, slot), f"bold {colour}")
            hooks = f" data-lane='{self._number}' data-slice='{slot}'"
            return title + self._kernel.draw(step.kernels[slot], "kernel", style="bold", hooks=hooks)

        return self._view.keep(("slice", self._number, step.cell[0], slot), draw)

    def frames(self, colour: str) -> str:
        """Apart from the kernel, since they stay when a ranking gives the lane another channel."""
        return self._view.keep(("frames", self._number, colour), lambda: self._draw_frames(colour))

    def _draw_frames(self, colour: str) -> str:
        _, products, total = self._titles
        working = self._signs[0].draw("⊙") + self._kernel.outline(colour)
        working += products.title("Products") + self._products.blank()
        if not self.has_sum:
            return working
        frame = svg.around(self.sum, f"frame solid {colour}", 10)
        return working + self._flow.arrows() + total.title("Sum") + frame

    def live(self, step: ConvStep, slot: int, colour: str) -> tuple[str, str]:
        """The working, and the subtotal apart from it."""
        view, products, beat = self._view, step.products[slot], self._number + 1
        window = self.input.window(step.cell, step.first_channel + slot, step.windows[slot], colour)
        exact = (
            self._products.exact(products)
            and self._kernel.exact(step.kernels[slot])
            and self.input.window_grid(step.cell).exact(step.windows[slot])
        )
        # Among many channels, most products are far below the largest possible.
        limit = float(np.abs(products).max()) if view.ranked else None
        cells = self._products.draw(products, "products", limit=limit, hooks=f" data-lane='{self._number}'")
        target = view.card.figure(self._number) if view.card and not self.has_sum else self.sum.middle
        working = window + self._signs[1].draw("=" if exact else "≈")
        working += svg.from_beat(beat, svg.flying(beat, target, cells))
        if not self.has_sum:
            return working, ""
        total = svg.number(
            self.sum.middle, view.term(step.sums[slot]), f"bold {colour}", 32, self.sum.width - 16
        )
        subtotal = f"<g class='b{beat} late' data-subtotal='{step.first_channel + slot}'>{total}</g>"
        return working, subtotal


class Lanes:
    """It makes the view's card and maps anew for each layout that it tries."""

    def __init__(self, view: "ConvView") -> None:
        self._view = view

    def layouts(self) -> Iterator[Box]:
        view = self._view
        if view.lane_count * view.layer.taps > _MOST_PRODUCTS:
            return
        for scale, listed, after in ((1, 6, True), (0.75, 6, True), (0.55, 4, True), (0.55, 0, False)):
            self.lanes = [Lane(view, number, scale) for number in range(view.lane_count)]
            lanes = column(*(lane.box for lane in self.lanes), gap=16)
            card = view.make_card(listed) if view.adds or view.activation else None
            maps = view.make_maps(scale * (340 if view.activation and after else 500), after=after)
            wires = Box(84 if view.roomy else 44, 0) if card else None
            beside = [row(lanes, wires, card, Box(56 if view.roomy else 28, 0), each) for each in maps]
            whole = view.space.best(
                *beside, *(column(lanes, row(card, each, gap=32), gap=20) for each in maps)
            )
            self._wired = whole in beside and self.lanes[0].has_sum
            yield whole

    def draw(self, step: ConvStep, lanes: list[tuple[int, str]]) -> Frame:
        view, backdrop, live, movers = self._view, [], [], []
        for number, (lane, (slot, colour)) in enumerate(zip(self.lanes, lanes, strict=True)):
            backdrop += [
                lane.input.backdrop(step.first_channel + slot, colour),
                lane.kernel(step, slot, colour),
                lane.frames(colour),
            ]
            working, subtotal = lane.live(step, slot, colour)
            if not view.card:
                subtotal = svg.flying(1, view.output.cell(step.cell).middle, svg.result(step.value, subtotal))
            elif self._wired:
                wire = svg.curve((lane.sum.right, lane.sum.middle[1]), (view.card.x, view.card.level(number)))
                subtotal += svg.path(wire, f"wire b{number + 1} {colour}")
            live += [working, subtotal]
            movers.append(lane.input.mover(colour))
        return Frame(backdrop, "".join(live), movers, [])
