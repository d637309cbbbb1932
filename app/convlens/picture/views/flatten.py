"""Flatten: each cell travels to its place in the vector."""

from math import ceil, sqrt
from typing import cast

import numpy as np

from convlens.engine.layer import Step
from convlens.engine.layers.head import Flatten, FlattenStep
from convlens.picture.drawing import svg
from convlens.picture.drawing.grid import CELL, Grid
from convlens.picture.drawing.layout import Box, column, padded
from convlens.picture.drawing.numbers import printed
from convlens.picture.drawing.panels import Card, CardLine, MapPanel, Titled, value_box
from convlens.picture.view import TALL_WIDTH, Frame, View, channel_of
from convlens.words import counted

_MOST_MAPS = 4
_NOUNS = ("map", "row", "column")


class FlattenView(View):
    types = ("flatten",)
    beats = 2

    def lay_out(self) -> Box:
        self.layer = cast(Flatten, self.network.layers[self.index])
        self.source, given = self.layer.feed.number, self.layer.feed.shape
        self.maps = given[0] if len(given) == 3 else 1
        count = min(self.maps, _MOST_MAPS)
        room = (540 if self.tall else 960 / count, 6 * CELL)
        self.panels = [self.map_panel(self.source, "Channel 000", room) for _ in range(count)]
        self.strides = self.layer.strides
        labels = [self._term(axis, given[axis] - 1) for axis in self.layer.order]
        self.card = Card(
            "Cells that go first", [f"+ {each}" for each in labels], str(self.values.size), len(labels) + 1
        )
        self.output = self._vector_panel()
        self.carried = value_box(self.notation)
        self.carrier = Titled(self.carried)
        top = self.across(*self.panels, self.carrier, self.card, gap=34)
        return column(top, padded(self.output, bottom=26), gap=24 if self.tall else 50)

    def _vector_panel(self) -> MapPanel:
        length, room = self.values.size, (TALL_WIDTH if self.tall else 1450, 6 * CELL)
        most = max(1, int(room[0] // Grid(1, 1, self.notation, room).width))
        rows = ceil(length / most)
        columns = ceil(length / rows) if rows * CELL <= room[1] else ceil(sqrt(length * room[0] / room[1]))
        return MapPanel(self.shape, self.notation, room, "", columns=columns)

    def _term(self, axis: int, count: int) -> str:
        return f"{counted(count, _NOUNS[axis] if len(self.strides) == 3 else 'cell')} × {self.strides[axis]}"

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
        wire = svg.curve((origin.middle[0], origin.bottom), (target.middle[0], target.y), downward=True)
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
                svg.path("" if self.tall else wire, f"wire b1 {colour}"),
                svg.flying(1, target.middle, traveller),
            )
        )
        order = "map after map, row by row" if step.order == "chw" else "cell by cell, through all the maps"
        where = f" at row {step.source[1]}, column {step.source[2]}" if len(step.source) == 3 else ""
        if self.maps > 1:
            where += f" of channel {self.channel_name(self.source, channel)}"
        says = [
            f"Flatten reads {order}. Where does the cell{where} go?",
            f"The cell{where} goes to place {place}, and still holds {value.spoken}. Flatten only reorders.",
        ]
        backdrop = [self.keep(first, lambda: self._maps(first)), self.keep("vector", self._vector)]
        cursor = self.output.cursor()
        return Frame(backdrop, live, [cursor._replace(shape=svg.from_beat(1, cursor.shape))], says)

    def _maps(self, first: int) -> str:
        values, parts = self.run.values(self.source), []
        for channel, panel in enumerate(self.panels, first):
            hooks = f" data-channel='{channel}' data-source='{self.source}'"
            if values.ndim == 3:
                hooks += f" data-lands='{channel * self.strides[0]} {self.strides[1]} {self.strides[2]}'"
            title = f"Channel {self.channel_name(self.source, channel)}" if self.maps > 1 else "Input"
            parts.append(panel.heading.title(title, f"bold {self.channel_colour(self.source, channel)}"))
            parts.append(panel.draw(values, channel, "source", hooks=hooks))
        return "".join(parts)

    def _vector(self) -> str:
        panel, grid = self.output, self.output.grid
        cells = panel.draw(self.values, 0, "output", hooks=panel.lands(0), style="strong")
        parts = [self.card.card("Cells that go first"), cells]
        if grid.rows > 1 or not grid.digits:
            title = f"One vector of {self.values.size:,}, wrapped into rows of {grid.columns}"
            return "".join(parts) + svg.text(grid.middle[0], grid.bottom + 20, title, "muted")
        channels = np.arange(self.values.size) // self.strides[0] % self.maps
        for place, channel in enumerate(channels.tolist()):
            cell, colour = grid.cell(0, place), self.channel_colour(self.source, channel)
            parts.append(
                svg.path(
                    svg.line((cell.x + 2, cell.bottom + 6), (cell.right - 2, cell.bottom + 6)),
                    f"wire {colour}",
                )
            )
            parts.append(svg.text(cell.middle[0], cell.bottom + 22, str(place), colour, svg.SMALL))
        return "".join(parts)
