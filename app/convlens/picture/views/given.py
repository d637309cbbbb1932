"""The input itself, where every chain of sums ends."""

from collections.abc import Iterator

import numpy as np

from convlens.engine.geometry import EMPTY, gather
from convlens.engine.layer import Step
from convlens.engine.network import INPUT
from convlens.engine.signals import is_signal
from convlens.picture.drawing import svg
from convlens.picture.drawing.grid import ANY_ROOM, Grid
from convlens.picture.drawing.layout import Box, column, row
from convlens.picture.drawing.panels import Titled, value_box
from convlens.picture.view import Frame, View, channel_of

# A map's side, the most maps, and the side of the magnifier in cells.
_SIZES = ((540, 4, 5), (440, 4, 5), (320, 4, 5), (260, 3, 3), (320, 1, 3), (200, 1, 3))


class InputView(View):
    beats = 1

    def layouts(self) -> Iterator[Box]:
        self.maps = self.shape[0] if len(self.shape) == 3 else 1
        self.chosen = Titled(value_box(self.notation), "This cell")
        title = self.channel_title(INPUT, self.maps - 1)
        for side, count, near in _SIZES:
            self.panels = [self.map_panel(INPUT, title, side) for _ in range(min(self.maps, count))]
            self.output = self.panels[0]
            is_heat = not self.output.grid.digits and len(self.shape) == 3 and not is_signal(self.shape)
            self.magnifier = Grid(near, near, self.notation, ANY_ROOM) if is_heat else None
            self.nearby = Titled(self.magnifier, "Around it") if self.magnifier else None
            asides = column(self.chosen, self.nearby, gap=16), row(self.chosen, self.nearby, gap=30)
            yield self.space.best(*(self.space.arrange(*self.panels, each, gap=40) for each in asides))

    def draw(self, step: Step) -> Frame:
        cell, channel = step.cell, channel_of(step.cell)
        first = min(channel - channel % len(self.panels), self.maps - len(self.panels))
        colour, value, box = (
            self.channel_colour(INPUT, channel),
            self.notation(step.value),
            self.chosen.content,
        )
        live = self.chosen.title("This cell") + svg.around(box, f"frame solid {colour}", 10)
        live += svg.result(step.value, svg.number(box.middle, value, f"bold {colour}", 36, box.width - 14))
        if self.magnifier and self.nearby:
            rows, columns = (
                np.where((near >= 0) & (near < size), near, EMPTY)
                for near, size in (
                    (np.arange(self.magnifier.rows) + cell[axis] - self.magnifier.rows // 2, self.shape[axis])
                    for axis in (1, 2)
                )
            )
            (around,) = gather(self.values[channel : channel + 1], rows, columns, np.nan)
            live += self.nearby.title("Around it") + self.magnifier.draw(around, "around")
            live += self.magnifier.cell(self.magnifier.rows // 2, self.magnifier.rows // 2).outline(colour)
        where = f"Row {cell[1]}, column {cell[2]}" if len(cell) == 3 else f"Entry {cell[0]}"
        if is_signal(self.shape):
            where = f"Position {cell[2]}"
        if self.maps > 1:
            where += f" of channel {self.channel_name(INPUT, channel)}"
        says = [f"{where} holds {value.spoken}. The input is given: every later number comes from it."]
        backdrop = [self.keep(first, lambda: self._maps(first))]
        return Frame(backdrop, live, [self.panels[channel - first].cursor(colour)], says)

    def _maps(self, first: int) -> str:
        parts = []
        for channel, panel in enumerate(self.panels, first):
            png = None if panel.grid.digits else self.channel_photo(INPUT, channel)
            hooks = f"{panel.lands(channel)} data-channel='{channel}' data-source='{INPUT}'"
            title = self.channel_title(INPUT, channel)
            parts.append(panel.heading.title(title, f"bold {self.channel_colour(INPUT, channel)}"))
            parts.append(panel.grid.draw(panel.plane(self.values, channel), "output", hooks=hooks, png=png))
        return "".join(parts)
