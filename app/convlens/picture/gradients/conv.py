"""A convolution's gradients are landings too.

For a weight, the gradient map lands on the input. For an input, the flipped kernel lands on gradient maps.
"""

from collections.abc import Iterator
from typing import NamedTuple, cast

import numpy as np

from convlens.engine.backward import GradientStep
from convlens.engine.geometry import EMPTY, on_canvas
from convlens.engine.layer import Cell, Step
from convlens.engine.layers.conv import Convolution
from convlens.engine.terms import ShortSum
from convlens.picture.drawing import svg
from convlens.picture.drawing.card import Card, CardLine, closing_lines, widest_of
from convlens.picture.drawing.grid import ANY_ROOM, NO_ROOM, Grid, Mover
from convlens.picture.drawing.layout import Box, column, padded, row
from convlens.picture.drawing.numbers import Notation
from convlens.picture.drawing.opened import Opened, Part, part_shapes
from convlens.picture.drawing.panels import TITLE, Sign, Titled
from convlens.picture.gradients.base import GradientView, gradient_notation
from convlens.picture.view import Frame, Piece
from convlens.scene.tensor import Array
from convlens.words import counted

_MOST_LANES = 3
_LARGEST_IN_DIGITS = 14
_HEAT_SIDES = (320, 250, 190, 130, 90)


class _Landing(NamedTuple):
    """One lane's numbers: the window of a map, what lies on that window, and the products."""

    map: int
    titles: tuple[str, str]
    parts: tuple[Array, Array, Array]
    colour: str


class _Lane(Box):
    """Canvas ⊙ stencil = products, in digits or as pictures. The least is the canvas alone."""

    def __init__(self, view: "ConvGradientView", side: float | None, *, alone: bool = False) -> None:
        planes = (view.padding.shape, view.stencil, view.stencil)[: 1 if alone else 3]
        # What lands is drawn to the canvas's scale, unless that would make it too small to see.
        share = max(0.45, max(view.stencil) / max(view.padding.shape))
        self.grids = [
            Grid(plane[0], plane[1], notation, NO_ROOM, side * (share if place else 1))
            if side
            else Grid(plane[0], plane[1], notation, ANY_ROOM)
            for place, (plane, notation) in enumerate(zip(planes, view.notations, strict=False))
        ]
        self.titles = [*map(Titled, self.grids, (*view.longest_titles, "Products"))]
        self.signs = [Sign(46) for _ in self.grids[1:]]
        whole = row(
            self.titles[0], *(box for pair in zip(self.signs, self.titles[1:], strict=True) for box in pair)
        )
        super().__init__(whole.width, whole.height)
        self.hold(whole, 0, 0)


class ConvGradientView(GradientView):
    """Subclasses say what lands on what."""

    # The beat of the first lane's products.
    first_products = 1
    lane_count = 1
    maps: Array
    padding: Array
    stencil: tuple[int, int]
    notations: tuple[Notation, Notation, Notation]
    longest_titles: tuple[str, str]

    @property
    def layer(self) -> Convolution:
        assert self.through
        return cast(Convolution, self.network.layers[self.through.layer])

    def prepare(self) -> None:
        raise NotImplementedError

    def canvas(self, number: int) -> Array:
        raise NotImplementedError

    def window(self, cell: Cell) -> Part:
        raise NotImplementedError

    def landing(self, step: GradientStep, slot: int, beat: int) -> _Landing:
        raise NotImplementedError

    def says(self, step: GradientStep, slots: list[int], sums: Array) -> list[str]:
        raise NotImplementedError

    def layouts(self) -> Iterator[Box]:
        self.prepare()
        self.beats = self.first_products + self.lane_count + 1
        sample = cast(GradientStep, self.step((0,) * len(self.shape)))
        self._sums = len(sample.terms.positions)
        is_forked, self._widest = sample.terms.bias is not None, widest_of(self.notation, self.notations[2])
        self._is_listed = self._sums > 1 or is_forked
        labels = [f"+ map {len(self.maps) - 1}", "+ other 000" if self._sums > _MOST_LANES else ""]
        labels = [*labels, "+ other branches" if is_forked else ""] if self._is_listed else ["="]
        lines = 1 + self._is_listed * (self.lane_count + (self._sums > self.lane_count) + is_forked)
        self.card = Card("Add up" if self._is_listed else "Sum", labels, self._widest, lines)
        self._opened: Opened | None = None
        if max(self.padding.shape) <= _LARGEST_IN_DIGITS:
            for lanes in dict.fromkeys((self.lane_count, 1)):
                self._lanes = [_Lane(self, None) for _ in range(lanes)]
                yield from (self._arranged(side) for side in (440, 260))
        parts = [
            Opened(each, self.stencil, self.notations, ("Window", self.longest_titles[1]), self._widest)
            for each in part_shapes(self.stencil)
        ]
        for alone, choices in ((False, parts[:-2] or parts[:1]), (True, parts)):
            for self._opened in choices:
                for side in _HEAT_SIDES[: 3 if self._opened is not choices[-1] and not alone else None]:
                    self._lanes = [_Lane(self, side, alone=alone or self._opened.is_whole)]
                    yield self._arranged(max(side, 140))

    def _arranged(self, side: float) -> Box:
        self.output, self._arrow = self.gradient_panel(side), Sign(50)
        lanes, opened = column(*self._lanes, gap=14), self._opened
        end = row(padded(self.card, top=TITLE if side > 200 else 0), self._arrow, self.output.levelled())
        if not opened:
            return self.space.arrange(lanes, end, gap=36)
        return self.space.best(
            row(column(lanes, opened, gap=16), end, gap=36),
            column(row(lanes, end, gap=36), opened, gap=16),
            row(lanes, opened, end, gap=28),
            column(lanes, opened, end, gap=14),
        )

    def draw(self, step: Step) -> Frame:
        assert isinstance(step, GradientStep)
        sums, last = step.terms.amounts.sum(axis=(1, 2)), self.beats - 1
        short = ShortSum.largest(sums, self.lane_count)
        # With one lane for several maps, each has it for its own beat.
        lanes_at = [
            range(len(self._lanes)) if len(self._lanes) > 1 else [lane if 0 <= lane < self.lane_count else 0]
            for lane in range(-self.first_products, self.lane_count + 1)
        ]
        canvases: Piece = []
        working: Piece = []
        for beat, lanes in enumerate(lanes_at):
            landings = [(lane, self.landing(step, short.listed[lane], beat)) for lane in lanes]
            drawn = [
                self._lane(box, step.cell, *each) for box, each in zip(self._lanes, landings, strict=True)
            ]
            canvases = [*canvases, "".join(each[0] for each in drawn)]
            working = [*working, "".join(each[1] for each in drawn)]
        total = CardLine("=", self.notation(step.value), last, result=step.value)
        lines = [total._replace(label="=" if self.notation(step.value).exact else "")]
        if self._is_listed:
            listed = [
                CardLine(
                    f"{'+ ' if lane else ''}map {each.map}",
                    self.notation(amount),
                    self.first_products + lane,
                    each.colour,
                )
                for lane, amount in enumerate(short.amounts)
                for each in [self.landing(step, short.listed[lane], last)]
            ]
            lines = closing_lines(listed, short, self.branches_line(step, last), total, self.notation)
        *terms, result = self.card.draw(lines)
        live = self.output.filling(step.cell, last) + "".join(terms)
        live += svg.flying(last, self.output.cell(step.cell).middle, result)
        backdrop = [
            self.card.backdrop() + self._arrow.draw("→"),
            self.output.backdrop(step.cell, "output", lands=True),
        ]
        movers = [*(self._mover(lane.grids[0]) for lane in self._lanes), self.output.cursor()]
        return Frame([*backdrop, canvases], live, movers, self.says(step, short.listed, sums), working)

    def _mover(self, canvas: Grid) -> Mover:
        first, next_one = (self.window((*(0,) * (len(self.shape) - 2), at, at)) for at in (0, 1))
        down, across = (after.start - before.start for before, after in zip(first, next_one, strict=True))
        return Mover(canvas.part(*first).outline("ink"), across * canvas.across, down * canvas.down)

    def _lane(self, box: _Lane, cell: Cell, lane: int, landing: _Landing) -> tuple[str, str]:
        """Its canvas, which changes only with the map, and the rest."""
        canvas, colour, beat = box.grids[0], landing.colour, self.first_products + lane
        window, hooks = self.window(cell), f" data-lane='{lane}'"
        target, padding = self.card.figure(lane), self.padding if self.padding.any() else None

        def backdrop() -> str:
            values = self.canvas(landing.map)
            limit = None if canvas.digits else float(np.abs(values).max())
            cells = canvas.draw(values, "canvas", style="muted", padding=padding, limit=limit)
            return box.titles[0].title(landing.titles[0], f"bold {colour}") + cells

        parts = []
        if canvas.digits and not self._opened:
            lit = canvas.part(*window)
            parts.append(
                lit.draw(landing.parts[0], "window", style="bold", padding=self.padding[window], hooks=hooks)
            )
        if box.signs:
            stencil, products = (
                grid.draw(
                    each,
                    role,
                    style="strong",
                    hooks=hooks,
                    limit=None if grid.digits else float(np.abs(each).max()),
                )
                for grid, each, role in zip(
                    box.grids[1:], landing.parts[1:], ("window", "products"), strict=True
                )
            )
            exact = not canvas.digits or all(map(Grid.exact, box.grids, landing.parts))
            parts += [
                box.titles[1].title(landing.titles[1], f"bold {colour}")
                + stencil
                + box.grids[1].outline(colour),
                box.signs[0].draw("⊙") + box.signs[1].draw("=" if exact else "≈"),
                box.titles[2].title("Products") + box.grids[2].blank(),
                svg.from_beat(beat, svg.flying(beat, target, products)),
            ]
        if self._opened:
            part = self._opened.part(landing.parts[2])
            titles = "Window", landing.titles[1]
            parts.append(
                self._opened.draw(
                    landing.parts,
                    part,
                    titles,
                    colour,
                    beat=beat,
                    target=target,
                    show=self.notation,
                    padding=self.padding[window],
                    hooks=" data-lane='opened'",
                )
            )
            if not self._opened.is_whole:
                grids = (canvas.part(*window), *box.grids[1:])
                parts.append(svg.group("placed", *(grid.part(*part).outline(colour) for grid in grids)))
        return self.keep(("canvas", id(box), landing.map), backdrop), "".join(parts)


class KernelGradient(ConvGradientView):
    def prepare(self) -> None:
        layer = self.layer
        self.maps, self.stencil = self.run.values(layer.feed.number), (layer.shape[1], layer.shape[2])
        self.padding = (layer.axes[0].own == EMPTY)[:, None] | (layer.axes[1].own == EMPTY)
        given, arrived = (
            self.notation_of(layer.feed.number),
            gradient_notation(self.backward.of_output(layer.index)),
        )
        self.notations = given, arrived, arrived.times(given)
        self.longest_titles = self._titles(len(self.maps) - 1, layer.shape[0] - 1)

    def _titles(self, channel: int, filter_index: int) -> tuple[str, str]:
        gradient = "Output gradient" + (f" {filter_index}" if self.layer.shape[0] > 1 else "")
        return self.channel_title(self.layer.feed.number, channel), gradient

    def canvas(self, number: int) -> Array:
        return np.asarray(on_canvas(self.maps[number : number + 1], self.layer.axes)[0])

    def window(self, cell: Cell) -> Part:
        *_, down, across = self.layer.kernel_cell(cell)
        return self.layer.axes[0].tap(down), self.layer.axes[1].tap(across)

    def landing(self, step: GradientStep, slot: int, beat: int) -> _Landing:
        filter_index, own_slice, *_ = self.layer.kernel_cell(step.cell)
        channel, terms = self.layer.first_channel(filter_index) + own_slice, step.terms
        assert terms.weights is not None
        parts = terms.weights[0], terms.inputs[0], terms.amounts[0]
        return _Landing(
            channel,
            self._titles(channel, filter_index),
            parts,
            self.channel_colour(self.layer.feed.number, channel),
        )

    def says(self, step: GradientStep, slots: list[int], sums: Array) -> list[str]:
        count, value = len(step.terms), self.notation(step.value)
        return [
            f"The kernel uses this weight at all {count:,} positions. The inputs that it touches light up.",
            "Cell by cell (⊙), each input is multiplied by the gradient of the output that it went into.",
            f"The {count:,} products add up to this weight’s gradient, {value.spoken}. {self.verdict(value)}",
        ]


class InputGradient(ConvGradientView):
    def prepare(self) -> None:
        layer = self.layer
        self._axes = layer.axes[0].reversed, layer.axes[1].reversed
        self.maps, self.stencil = (
            self.backward.of_output(layer.index),
            (layer.axes[0].kernel, layer.axes[1].kernel),
        )
        self.padding = (self._axes[0].own == EMPTY)[:, None] | (self._axes[1].own == EMPTY)
        arrived, weights = gradient_notation(self.maps), Notation(layer.weights)
        self.notations = arrived, weights, arrived.times(weights)
        # A layer that turns its kernel on the way forward uses it as it is on the way back.
        self._flips = not layer.turned
        self.first_products, self.lane_count = (
            1 + self._flips,
            min(_MOST_LANES, layer.shape[0] // layer.groups),
        )
        self.longest_titles = self._map_title(len(self.maps) - 1), "Flipped"

    def _map_title(self, number: int) -> str:
        return "Output gradient" + (f" {number}" if len(self.maps) > 1 else "")

    def canvas(self, number: int) -> Array:
        return np.asarray(on_canvas(self.maps[number : number + 1], self._axes)[0])

    def window(self, cell: Cell) -> Part:
        return self._axes[0].window(cell[1]), self._axes[1].window(cell[2])

    def landing(self, step: GradientStep, slot: int, beat: int) -> _Landing:
        layer, terms = self.layer, step.terms
        assert terms.weights is not None
        number = step.cell[0] // layer.slices * (layer.shape[0] // layer.groups) + slot
        kernel, title = terms.weights[slot], "Flipped" if self._flips and beat else "Kernel"
        parts = (
            terms.inputs[slot],
            kernel[::-1, ::-1] if self._flips and not beat else kernel,
            terms.inputs[slot] * kernel + 0.0,
        )
        return _Landing(number, (self._map_title(number), title), parts, f"c{number % 4}")

    def says(self, step: GradientStep, slots: list[int], sums: Array) -> list[str]:
        value, lands = self.notation(step.value), "lands on the output’s gradient"
        opening = [
            "Every output that read this input sends back its gradient × the weight that it read it with.",
            f"Flipped, the kernel {lands}, and each weight lies over the output that used it on this input.",
        ]
        if not self._flips:
            opening = [
                f"This layer turns its kernel on the way forward, so on the way back it {lands} as it is."
            ]
        each = [
            f"Multiplied cell by cell (⊙) and added, map {self.landing(step, slot, 1).map} sends back "
            f"{self.notation(sums.item(slot)).spoken}."
            for slot in slots
        ]
        outcome = f"The gradient here is {value.spoken}."
        if len(sums) > 1 or step.branches:
            branches = " and the other branches" if step.branches else ""
            outcome = f"Together, {counted(len(sums), 'map')}{branches} send back {value.spoken}."
        return [*opening, *each, f"{outcome} {self.verdict(value)}"]
