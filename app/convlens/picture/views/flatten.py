"""Flatten: each cell travels to its place in the vector."""

from collections.abc import Iterator
from math import ceil, sqrt
from typing import cast

import numpy as np

from convlens.engine.layer import Step
from convlens.engine.layers.head import Flatten, FlattenStep
from convlens.engine.signals import in_signals
from convlens.picture.drawing import svg
from convlens.picture.drawing.card import Card, CardLine
from convlens.picture.drawing.grid import CELL, Grid
from convlens.picture.drawing.layout import Box, column, padded, row
from convlens.picture.drawing.numbers import printed
from convlens.picture.drawing.panels import MapPanel, Titled, value_box
from convlens.picture.view import Frame, View, channel_of
from convlens.words import counted

# The most maps, their side, and the most rows of digits in the vector.
_SIZES = ((4, 300, 5), (4, 220, 3), (2, 220, 3), (2, 160, 2), (1, 160, 2), (1, 130, 1))
_NOUNS, _SIGNAL_NOUNS = {0: "map", 1: "row", 2: "column"}, {0: "map", 2: "position"}


class FlattenView(View):
    types = ("flatten",)
    beats = 2

    def layouts(self) -> Iterator[Box]:
        self.layer = cast(Flatten, self.network.layers[self.index])
        self.source, given = self.layer.feed.number, self.layer.feed.shape
        self.maps = given[0] if len(given) == 3 else 1
        self._is_signal = in_signals(self.network.input_shape, given)
        self._nouns = _SIGNAL_NOUNS if self._is_signal else _NOUNS if len(given) == 3 else {0: "cell"}
        self.strides = {axis: step for axis, step in self.layer.strides.items() if axis in self._nouns}
        labels = [f"+ {self._term(axis, given[axis] - 1)}" for axis in self.strides]
        self.card = Card("Cells that go first", labels, f"{self.values.size}0", len(labels) + 1)
        self.carried = value_box(self.notation)
        self.carrier, title = Titled(self.carried), self.channel_title(self.source, self.maps - 1)
        for count, side, lines in _SIZES:
            self.panels = [self.map_panel(self.source, title, side) for _ in range(min(self.maps, count))]
            maps, sums = row(*self.panels, gap=30), row(self.carrier, self.card, gap=24)
            beside = self.space.inner_width - sums.width - 30
            is_low = maps.height + lines * CELL + 90 > self.space.inner_height or lines == 1
            self.output = self._vector_panel(
                beside if is_low and beside > 400 else min(1450, self.space.inner_width), lines
            )
            vector = padded(
                self.output,
                bottom=40,
                left=(side_room := max(0, (self._caption_width - self.output.width) / 2)),
                right=side_room,
            )
            self.top = row(maps, sums, gap=30)
            under_card = column(self.top, vector, gap=24)
            other = (
                column(sums, maps, vector, gap=20)
                if self.space.tall
                else row(column(maps, vector, gap=20), sums, gap=30)
            )
            whole = self.space.best(under_card, other)
            self._under_card = whole is under_card
            yield whole

    def _vector_panel(self, width: float, lines: int) -> MapPanel:
        length, room = self.values.size, (width, lines * CELL)
        rows = ceil(length / max(1, int(width // Grid(1, 1, self.notation, room).width)))
        columns = ceil(length / rows) if rows <= lines else ceil(sqrt(length * room[0] / room[1]))
        # Rows that hold whole maps keep the maps' pattern in sight.
        if rows > lines and columns > self.strides[0] > 1:
            columns -= columns % self.strides[0]
        self._caption = f"One vector of {length:,}, {columns} to a line"
        self._caption_width = svg.text_width(self._caption) if columns < length or rows > 1 else 0
        heat_side = min(width, room[1] * columns / ceil(length / columns))
        return MapPanel(self.shape, self.notation, width, "", columns=columns, room=room, heat_side=heat_side)

    def _term(self, axis: int, count: int) -> str:
        return f"{counted(count, self._nouns[axis])} × {self.strides[axis]}"

    def draw(self, step: Step) -> Frame:
        step = cast(FlattenStep, step)
        channel, (place,) = channel_of(step.source), step.cell
        first = min(channel - channel % len(self.panels), self.maps - len(self.panels))
        colour, value = self.channel_colour(self.source, channel), self.notation(step.value)
        origin, target = self.panels[channel - first].cell(step.source), self.output.cell(step.cell)
        lines = [
            CardLine(
                ("+ " if rank else "") + self._term(axis, step.source[axis]),
                printed(step.source[axis] * stride),
                1,
            )
            for rank, (axis, stride) in enumerate(self.strides.items())
        ]
        wire = self._wire(self.panels[channel - first].grid, origin, target)
        traveller = svg.text(*origin.middle, value.text, "num bold unseen", svg.DIGITS)
        figure = svg.number(self.carried.middle, value, f"bold {colour}", 32, self.carried.width - 14)
        live = "".join(self.card.draw([*lines, CardLine("= place", printed(place), 1, total=True)]))
        live += self.carrier.title("Cell") + svg.around(self.carried, f"frame solid {colour}", 10)
        live += (
            svg.result(step.value, figure)
            + self.output.filling(step.cell, 1)
            + svg.group(
                "placed",
                f"<g data-origin='{','.join(map(str, step.source))}'>{origin.outline(colour)}</g>",
                svg.path(wire, f"wire b1 {colour}"),
                svg.flying(1, target.middle, traveller),
            )
        )
        order = "map after map, row by row" if step.order == "chw" else "cell by cell, through all the maps"
        where = f" at row {step.source[1]}, column {step.source[2]}" if len(step.source) == 3 else ""
        if self._is_signal:
            where, order = f" at position {step.source[2]}", order.removesuffix(", row by row")
        if self.maps > 1:
            where += f" of channel {self.channel_name(self.source, channel)}"
        says = [
            f"Flatten reads {order}. Where does the cell{where} go?",
            f"The cell{where} goes to place {place}, and still holds {value.spoken}. Flatten only reorders.",
        ]
        backdrop = [self.keep(first, lambda: self._maps(first)), self.keep("vector", self._vector)]
        cursor = self.output.cursor()
        return Frame(backdrop, live, [cursor._replace(shape=svg.from_beat(1, cursor.shape))], says)

    def _wire(self, source: Grid, origin: Grid, target: Grid) -> str:
        """It stops at the edge of a grid of numbers, so that it crosses no digit."""
        x, to_x, vector = origin.middle[0], target.middle[0], self.output.grid
        turn = x, self.top.bottom if self._under_card else source.bottom
        return (
            svg.line((x, source.bottom if source.digits else origin.bottom), turn)
            + svg.curve(turn, (to_x, vector.y), downward=True)
            + ("" if vector.digits else svg.line((to_x, vector.y), (to_x, target.y)))
        )

    def _maps(self, first: int) -> str:
        values, parts = self.run.values(self.source), []
        for channel, panel in enumerate(self.panels, first):
            hooks = f" data-channel='{channel}' data-source='{self.source}'"
            if values.ndim == 3:
                per_map, down, across = (self.layer.strides[axis] for axis in range(3))
                hooks += f" data-lands='{channel * per_map} {down} {across}'"
            title = self.channel_title(self.source, channel)
            parts.append(panel.heading.title(title, f"bold {self.channel_colour(self.source, channel)}"))
            parts.append(panel.draw(values, channel, "source", hooks=hooks))
        return "".join(parts)

    def _vector(self) -> str:
        panel, grid = self.output, self.output.grid
        cells = panel.draw(self.values, 0, "output", hooks=panel.lands(0), style="strong")
        parts = [self.card.backdrop(), cells]
        if self._caption_width or not grid.digits:
            return "".join(parts) + svg.text(grid.middle[0], grid.bottom + 24, self._caption, "muted")
        channels = np.arange(self.values.size) // self.strides[0] % self.maps
        for place, channel in enumerate(channels.tolist()):
            cell, colour = grid.cell(0, place), self.channel_colour(self.source, channel)
            parts.append(
                svg.path(
                    svg.line((cell.x + 2, cell.bottom + 6), (cell.right - 2, cell.bottom + 6)),
                    f"wire {colour}",
                )
            )
            parts.append(svg.text(cell.middle[0], cell.bottom + 26, str(place), colour))
        return "".join(parts)
