"""A transposed convolution as stamps: each input cell scales the kernel, and overlapping stamps add."""

from collections.abc import Iterator
from itertools import product
from math import gcd, prod
from typing import cast

import numpy as np

from convlens.engine.cursor import Cursor
from convlens.engine.geometry import EMPTY, Axis
from convlens.engine.layer import Cell, Step
from convlens.engine.layers.conv import ConvStep, ConvTranspose
from convlens.engine.network import INPUT, Network
from convlens.errors import SceneError
from convlens.picture.diagrams.products import ProductsDiagram
from convlens.picture.drawing import svg
from convlens.picture.drawing.grid import ANY_ROOM, NO_ROOM, Grid, Mover
from convlens.picture.drawing.layout import Box, Point, column, row
from convlens.picture.drawing.numbers import shortened
from convlens.picture.drawing.panels import Flow, Titled, digits_room
from convlens.picture.view import Frame
from convlens.words import counted

# The most stamps on show, the side of the maps, and whether a stamp has its numbers.
_DETAILS = (
    *((most, side, True) for most, side in ((9, 440), (4, 440), (4, 320), (2, 320), (2, 230), (1, 230))),
    *((most, side, False) for most, side in ((4, 260), (2, 200), (1, 140), (1, 90))),
)
_PICTURED = 84


class StampsDiagram(ProductsDiagram):
    beats = 3
    tab = caption = "Stamps"

    @classmethod
    def suits(cls, network: Network, cursor: Cursor) -> bool:
        return cursor.layer != INPUT and isinstance(network.layers[cursor.layer], ConvTranspose)

    def layouts(self) -> Iterator[Box]:
        if not self.suits(self.network, self.cursor):
            raise SceneError('this picture needs "layer" to be a conv_transpose layer')
        self.read(layer := cast(ConvTranspose, self.network.layers[self.index]))
        self.focus_choices = layer.slices if layer.slices > 1 else 0
        self.slice = min(self.focus or 0, layer.slices - 1)
        kernel, deepest = layer.weight_shape[2:], prod(map(_overlap, layer.axes))
        # Padding trims the output. What it trims is drawn too, so that each stamp is seen whole.
        self.trims = [axis.span - 1 - axis.before for axis in layer.axes]
        rows, columns = (
            max((axis.size - 1) * axis.spread + axis.span, trim + axis.outputs)
            for axis, trim in zip(layer.axes, self.trims, strict=True)
        )
        self.figures = {"spread": layer.axes[1].spread, "trim": self.trims[1], "overlap": deepest}
        for most, side, has_digits in _DETAILS:
            room, shown = ANY_ROOM if has_digits else NO_ROOM, min(most, deepest)
            self.input = Grid(layer.plane[0], layer.plane[1], self.given, digits_room(side), side * 0.6)
            self.kernel = Grid(kernel[0], kernel[1], self.weights, room, _PICTURED)
            self.sheet = Grid(rows, columns, self.notation, digits_room(side), side)
            self.stamps = [
                Titled(
                    Grid(kernel[0], kernel[1], self.products, room, _PICTURED),
                    f"{self.given.widest}0 × kernel",
                )
                for _ in range(shown)
            ]
            self.titles = (
                Titled(self.input, self.channel_title(self.source, layer.channels - 1)),
                Titled(self.kernel, "Kernel"),
                Titled(self.sheet, self.map_title("Output", self.shape[0] - 1)),
            )
            card = self.make_card("On this cell", shown, deepest * layer.slices)
            flows = [
                Flow(
                    self.space,
                    stacked(*self.titles[:2], gap=24),
                    stamps,
                    joined(self.titles[2], card, gap=28),
                )
                for stacked, joined in product((column, row), (row, column))
                for stamps in self._sets()
            ]
            self.flow = self.space.best(*flows)
            yield self.flow

    def _sets(self) -> Iterator[Box]:
        """The stamps as they overlap, and then in one row."""
        for across in dict.fromkeys((_overlap(self.layer.axes[1]), len(self.stamps))):
            lines = (self.stamps[at : at + across] for at in range(0, len(self.stamps), across))
            yield column(*(row(*line, gap=22) for line in lines), gap=14)

    @property
    def map(self) -> Grid:
        sides = zip(self.trims, self.shape[1:], strict=True)
        return self.sheet.part(*(slice(trim, trim + size) for trim, size in sides))

    def lands_at(self, cell: Cell) -> Point:
        return self.map.cell(*cell[1:]).middle

    def draw(self, step: Step) -> Frame:
        step = cast(ConvStep, step)
        channel, reaching = step.first_channel + self.slice, step.terms.positions != EMPTY
        taps = np.argwhere(reaching[self.slice])[: len(self.stamps)].tolist()
        colours = [f"c{number % 4}" for number in range(len(taps))]
        listed = [int(np.ravel_multi_index((self.slice, *tap), reaching.shape)) for tap in taps]
        stamps = "".join(self._stamp(step, *each) for each in zip(taps, colours, self.stamps, strict=False))
        live = self.until_the_sum(self.map.cell(*step.cell[1:])) + stamps
        live += self.working(step, listed, colours, reaching)
        backdrop = self.keep(step.cell[0], lambda: self._backdrop(step, channel))
        cursor = Mover(self.map.cell(0, 0).outline("ink"), self.sheet.across, self.sheet.down)
        return Frame([backdrop], live, [cursor], self._says(step, int(reaching.sum())))

    def _backdrop(self, step: ConvStep, channel: int) -> str:
        own = step.cell[0]
        given, made = self.run.values(self.source)[channel], self.values[own]
        parts = [
            self.titles[0].title(self.channel_title(self.source, channel), "bold"),
            self.input.draw(given, "source", limit=None if self.input.digits else float(abs(given).max())),
            self.titles[1].title("Kernel", "bold"),
            self.kernel.draw(step.kernels[self.slice, ::-1, ::-1], "weights"),
            self.titles[2].title(self.map_title("Output", own), "bold"),
            svg.around(self.sheet, "hatch") + self.sheet.lattice.rules(),
            self.map.draw(
                made,
                "output",
                limit=None if self.sheet.digits else float(abs(made).max()),
                hooks=self.output.lands(own),
                style="strong",
            ),
        ]
        parts += (cast(Grid, slot.content).blank() for slot in self.stamps)
        return "".join(parts) + self.flow.arrows() + self.card.backdrop()

    def _stamp(self, step: ConvStep, tap: list[int], colour: str, slot: Titled) -> str:
        """One input cell, its stamp, and where that lies. The window's taps are the stamp's, reversed."""
        grid, (down, across) = cast(Grid, slot.content), tap
        origin, scale = (step.rows[down], step.columns[across]), step.windows.item(self.slice, down, across)
        starts = (at * axis.spread for at, axis in zip(origin, self.layer.axes, strict=True))
        covered = self.sheet.part(
            *(
                slice(at, at + axis.span, axis.dilation)
                for at, axis in zip(starts, self.layer.axes, strict=True)
            )
        )
        figure = shortened(self.given(scale), len(self.given.widest) + 1).text
        stamp = [
            slot.title(f"{figure} × kernel", f"bold {colour}"),
            grid.draw(scale * step.kernels[self.slice, ::-1, ::-1] + 0.0, "stamp", mark_rounding=False),
            svg.around(grid, f"frame fine {colour}", 3),
            grid.cell(grid.rows - 1 - down, grid.columns - 1 - across).outline("ink"),
        ]
        # Stamps share edges, so each is drawn a little inside the one before.
        inset = min(self.stamps.index(slot) % 4 * 2.5 - 3, self.sheet.across / 4)
        bounds = covered.x + inset, covered.y + inset, covered.width - 2 * inset, covered.height - 2 * inset
        laid = (
            svg.rect(*bounds, f"frame fine {colour}", 4) if covered.lattice.solid else covered.outline(colour)
        )
        picked = self.input.cell(*origin).outline(colour)
        return svg.group("placed", picked, svg.from_beat(1, laid)) + svg.from_beat(1, *stamp)

    def _says(self, step: ConvStep, count: int) -> list[str]:
        value, bias = self.notation(step.value).spoken, " and the bias" if self.layer.has_bias else ""
        first = "Each input cell stamps the kernel on the output, scaled by its own value."
        if not count:
            return [first, "No stamp reaches this cell.", f"No stamp reaches this cell, so it holds {value}."]
        stamps = counted(count, "stamp") + (
            f" from {self.layer.slices} channels" if self.layer.slices > 1 else ""
        )
        if count == 1:
            outcome = (
                f"One stamp alone reaches this cell. Its number{bias} give{'' if bias else 's'} {value}."
            )
        else:
            outcome = f"Where stamps overlap, they add: {stamps}{bias} give {value}."
        return [
            first,
            f"This cell lies under {stamps}. The dark frame marks the number that falls on it.",
            outcome,
        ]


def _overlap(axis: Axis) -> int:
    """The most stamps that cover one cell, along one direction."""
    return min(axis.size, -(-axis.kernel * gcd(axis.spread, axis.dilation) // axis.spread))
