"""What convolution and pooling share: a channel on its canvas, with the window and its magnifier."""

from typing import cast
from weakref import proxy

import numpy as np

from convlens.engine.geometry import EMPTY, on_canvas
from convlens.engine.layer import Cell
from convlens.engine.network import INPUT
from convlens.engine.sliding import Sliding
from convlens.picture.drawing import svg
from convlens.picture.drawing.colour import photo_png
from convlens.picture.drawing.grid import Grid, Mover
from convlens.picture.drawing.layout import Box, Point, padded
from convlens.picture.drawing.panels import Titled
from convlens.picture.view import View
from convlens.scene.tensor import Array

# The largest window that is still shown as digits.
WINDOW_ROOM = (640, 7 * 44)


class SlidingView(View):
    @property
    def layer(self) -> Sliding:
        return cast(Sliding, self.network.layers[self.index])

    def tables(self) -> list[dict[str, list[int]]]:
        return [
            {
                "starts": [axis.window(output).start for output in range(axis.outputs)],
                "offsets": [axis.tap(tap).start for tap in range(axis.kernel)],
                "source": axis.source.tolist(),
            }
            for axis in self.layer.axes
        ]

    def covers(self, rows: list[int], columns: list[int]) -> str:
        """Where a window lies, in words."""
        if max(rows) == EMPTY or max(columns) == EMPTY:
            return "padding alone"
        where = f"{_indexes('row', rows)}, {_indexes('column', columns)}"
        is_spread = self.layer.axes[0].spread * self.layer.axes[1].spread > 1
        if EMPTY in rows + columns:
            return f"{where} and some {'added zeros' if is_spread else 'padding'}"
        return where


class ChannelWindow:
    """A lane's input: the whole channel and, if that is a heat map, the window magnified beside it."""

    def __init__(self, view: SlidingView, lane: int, room: Point, heat_side: float) -> None:
        self._view: SlidingView = proxy(view)
        self._layer, self._lane = view.layer, lane
        self._source = self._layer.feed.number
        rows, columns = self._layer.axes
        notation = view.notation_of(self._source)
        self.canvas = Grid(rows.extent, columns.extent, notation, room, heat_side)
        self.panel = Titled(self.canvas, self.title(self._layer.channels - 1))
        self._padding = (rows.own == EMPTY)[:, None] | (columns.own == EMPTY)
        self.magnifier: Titled | None = None
        self.magnifier_box: Box | None = None
        magnified = Grid(rows.kernel, columns.kernel, notation, WINDOW_ROOM, heat_side)
        if not self.canvas.digits and (rows.kernel, columns.kernel) != (rows.extent, columns.extent):
            self.magnifier = Titled(magnified, "Window")
            self.magnifier_box = padded(self.magnifier, left=24)
        self._magnified = magnified

    def title(self, channel: int) -> str:
        if self._layer.channels == 1:
            return "Input"
        return f"Channel {self._view.channel_name(self._source, channel)}"

    def backdrop(self, channel: int, colour: str) -> str:
        return self._view.keep(("channel", self._lane, channel), lambda: self._draw_backdrop(channel, colour))

    def _draw_backdrop(self, channel: int, colour: str) -> str:
        run, axes = self._view.run, self._layer.axes
        blank = np.nan if self._layer.type == "max_pool" else 0
        (values,) = on_canvas(run.values(self._source)[channel : channel + 1], axes, blank)
        png, pixels = None, run.network.blueprint.pixels
        if self._source == INPUT and pixels is not None and not self.canvas.digits:
            tint = self._view.channel_name(INPUT, channel) if len(pixels) == 3 else ""
            png = photo_png(on_canvas(pixels[channel : channel + 1], axes)[0], tint)
        cells = self.canvas.draw(
            values,
            "input",
            limit=self._limit(channel),
            style="muted",
            padding=self._padding if self._padding.any() else None,
            hooks=f" data-lane='{self._lane}' data-channel='{channel}' data-source='{self._source}'",
            png=png,
        )
        magnifier = self.magnifier.title("Window") if self.magnifier else ""
        return self.panel.title(self.title(channel), f"bold {colour}") + cells + magnifier

    def _limit(self, channel: int) -> float | None:
        return (
            None if self.canvas.digits else float(np.abs(self._view.run.values(self._source)[channel]).max())
        )

    def under(self, cell: Cell) -> Grid:
        rows, columns = self._layer.axes
        return self.canvas.part(rows.window(cell[1]), columns.window(cell[2]))

    def window_grid(self, cell: Cell) -> Grid:
        """Where the window's own numbers are drawn."""
        return self._magnified if self.magnifier else self.under(cell)

    def window(self, cell: Cell, channel: int, values: Array, colour: str) -> str:
        rows, columns = self._layer.axes
        padding = self._padding[rows.window(cell[1]), columns.window(cell[2])]
        if self._layer.type == "max_pool":
            values = np.where(padding, np.nan, values)
        grid = self.window_grid(cell)
        if not (grid.digits or self.magnifier):
            return ""
        hooks, limit = f" data-lane='{self._lane}'", self._limit(channel)
        cells = grid.draw(values, "window", limit=limit, style="bold", padding=padding, hooks=hooks)
        if not self.magnifier:
            return svg.group("placed", cells)
        under = self.under(cell)
        rays = svg.line((under.right, under.y), (grid.x, grid.y))
        rays += svg.line((under.right, under.bottom), (grid.x, grid.bottom))
        return svg.path(rays, f"placed ray {colour}") + cells + grid.outline(colour)

    def mover(self, colour: str) -> Mover:
        rows, columns = self._layer.axes
        shape = self._view.keep(("window", self._lane, colour), lambda: self.under((0, 0, 0)).outline(colour))
        return Mover(shape, self.canvas.across * columns.stride, self.canvas.down * rows.stride)


def _indexes(noun: str, indexes: list[int]) -> str:
    read = sorted(set(indexes) - {EMPTY})
    if len(read) == 1:
        return f"{noun} {read[0]}"
    if read[-1] - read[0] < len(read) or len(read) > 4:
        return f"{noun}s {read[0]}–{read[-1]}"
    return f"{noun}s {', '.join(map(str, read[:-1]))} and {read[-1]}"
