"""The input itself, where every chain of sums ends."""

import numpy as np

from convlens.engine.geometry import EMPTY, gather
from convlens.engine.layer import Step
from convlens.engine.network import INPUT
from convlens.picture.drawing import svg
from convlens.picture.drawing.colour import photo_png
from convlens.picture.drawing.grid import CELL, Grid
from convlens.picture.drawing.layout import Box, Point, column
from convlens.picture.drawing.panels import MapPanel, Titled, value_box
from convlens.picture.view import Frame, View, channel_of

_MOST_MAPS = 4
_MAGNIFIED = 5


class InputView(View):
    beats = 1

    def lay_out(self) -> Box:
        self.maps = self.shape[0] if len(self.shape) == 3 else 1
        count = min(self.maps, _MOST_MAPS)
        room: Point = (540 if self.tall else min(800, 1150 / count), 12 * CELL)
        side = 260 if self.tall else min(460, 930 / count)
        self.panels = [
            MapPanel(self.shape, self.notation, room, "Channel 000", heat_side=side) for _ in range(count)
        ]
        self.output = self.panels[0]
        self.magnifier = None
        if not self.output.grid.digits and len(self.shape) == 3:
            self.magnifier = Grid(_MAGNIFIED, _MAGNIFIED, self.notation, (999, 999), 300)
        self.chosen = Titled(value_box(self.notation), "This cell")
        self.nearby = Titled(self.magnifier) if self.magnifier else None
        return self.across(*self.panels, column(self.chosen, self.nearby, gap=16), gap=44)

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
                    (np.arange(_MAGNIFIED) + cell[axis] - _MAGNIFIED // 2, self.shape[axis])
                    for axis in (1, 2)
                )
            )
            (around,) = gather(self.values[channel : channel + 1], rows, columns, np.nan)
            live += self.nearby.title("Around it") + self.magnifier.draw(around, "around")
            live += self.magnifier.cell(_MAGNIFIED // 2, _MAGNIFIED // 2).outline(colour)
        where = f"Row {cell[1]}, column {cell[2]}" if len(cell) == 3 else f"Entry {cell[0]}"
        if self.maps > 1:
            where += f" of channel {self.channel_name(INPUT, channel)}"
        says = [f"{where} holds {value.spoken}. The input is given: every later number comes from it."]
        backdrop = [self.keep(first, lambda: self._maps(first))]
        return Frame(backdrop, live, [self.panels[channel - first].cursor(colour)], says)

    def _maps(self, first: int) -> str:
        pixels, parts = self.network.blueprint.pixels, []
        for channel, panel in enumerate(self.panels, first):
            name = self.channel_name(INPUT, channel)
            png = None if pixels is None else photo_png(pixels[channel], name if len(pixels) == 3 else "")
            hooks = f"{panel.lands(channel)} data-channel='{channel}' data-source='{INPUT}'"
            title = f"Channel {name}" if self.maps > 1 else "Input"
            parts.append(panel.heading.title(title, f"bold {self.channel_colour(INPUT, channel)}"))
            parts.append(panel.grid.draw(panel.plane(self.values, channel), "output", hooks=hooks, png=png))
        return "".join(parts)
