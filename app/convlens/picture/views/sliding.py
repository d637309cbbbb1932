"""What convolution and pooling share: a channel on its canvas, with the window and its magnifier."""

from functools import cached_property
from typing import cast

import numpy as np

from convlens.engine.geometry import EMPTY, on_canvas
from convlens.engine.layer import Cell
from convlens.engine.signals import in_signals
from convlens.engine.sliding import Sliding
from convlens.picture.drawing import svg
from convlens.picture.drawing.grid import Grid, Mover
from convlens.picture.drawing.layout import Box, Point, padded
from convlens.picture.drawing.panels import LARGEST_HEAT, Titled, digits_room
from convlens.picture.drawing.signal import SignalGrid, signal_room
from convlens.picture.view import View
from convlens.scene.tensor import Array
from convlens.words import indexes

# A map that is narrower than its title saves no room.
_TITLE_WIDTH = 175


class SlidingView(View):
    @property
    def layer(self) -> Sliding:
        return cast(Sliding, self.network.layers[self.index])

    @property
    def kernel(self) -> tuple[int, int]:
        return self.layer.axes[0].kernel, self.layer.axes[1].kernel

    @property
    def is_signal(self) -> bool:
        return in_signals(self.network.input_shape, self.shape) and self.layer.axes[0].extent == 1

    @cached_property
    def padding(self) -> Array:
        """A mask of the canvas."""
        rows, columns = self.layer.axes
        return np.asarray((rows.own == EMPTY)[:, None] | (columns.own == EMPTY))

    def window_of(self, cell: Cell) -> tuple[slice, slice]:
        return self.layer.axes[0].window(cell[1]), self.layer.axes[1].window(cell[2])

    def shrunk(self, side: float) -> float:
        """The side of the output's heat map, where the input's would be `side`."""
        share = min(1, max(0.6, max(self.shape[1:]) / max(self.layer.plane)))
        return max(min(side, LARGEST_HEAT) * share, min(side, _TITLE_WIDTH))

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
        zeros = "added zeros" if max(axis.spread for axis in self.layer.axes) > 1 else "padding"
        if max(rows) == EMPTY or max(columns) == EMPTY:
            return f"{zeros} alone"
        where = f"{indexes('row', set(rows) - {EMPTY})}, {indexes('column', set(columns) - {EMPTY})}"
        if self.is_signal:
            where = indexes("position", set(columns) - {EMPTY})
        return f"{where} and some {zeros}" if EMPTY in rows + columns else where


class ChannelWindow:
    """A lane's input: the whole channel and, if that is a heat map, perhaps its window magnified."""

    def __init__(
        self, view: SlidingView, lane: int, side: float, magnified_room: Point | None, heat_side: float = 0
    ) -> None:
        self._view = view
        self._layer, self._lane, self._source = view.layer, lane, view.layer.feed.number
        rows, columns = self._layer.axes
        notation, heat_side = view.notation_of(self._source), heat_side or min(side, LARGEST_HEAT)
        self.canvas = Grid(rows.extent, columns.extent, notation, digits_room(side), heat_side)
        whole: Box = self.canvas
        if view.is_signal:
            self.canvas = SignalGrid(columns.extent, notation, *signal_room(side))
            whole = self.canvas.whole()
        self.panel = Titled(whole, view.channel_title(self._source, self._layer.channels - 1))
        self._magnified = self._heading = self.magnifier = None
        is_whole = view.kernel == (rows.extent, columns.extent)
        if magnified_room and not self.canvas.digits:
            magnified = Grid(*view.kernel, notation, magnified_room, heat_side)
            if magnified.digits or not is_whole:
                self._magnified, self._heading = magnified, Titled(magnified, "Window")
                self.magnifier = padded(self._heading, left=24)

    def backdrop(self, channel: int, colour: str) -> str:
        return self._view.keep(
            ("channel", self._lane, channel, colour), lambda: self._draw_backdrop(channel, colour)
        )

    def _draw_backdrop(self, channel: int, colour: str) -> str:
        view, axes = self._view, self._layer.axes
        (values,) = on_canvas(view.run.values(self._source)[channel : channel + 1], axes, self._blank)
        png = (
            None
            if self.canvas.digits
            else view.channel_photo(self._source, channel, lambda maps: on_canvas(maps, axes))
        )
        title = self.panel.title(view.channel_title(self._source, channel), f"bold {colour}")
        return (
            title
            + self.draw_canvas(values, channel, png)
            + (self._heading.title("Window") if self._heading else "")
        )

    def draw_canvas(self, values: Array, channel: int, png: bytes | None) -> str:
        padding = self._view.padding if self._view.padding.any() else None
        hooks = f" data-lane='{self._lane}' data-channel='{channel}' data-source='{self._source}'"
        return self.canvas.draw(
            values, "input", limit=self.limit(channel), style="muted", padding=padding, hooks=hooks, png=png
        )

    @property
    def _blank(self) -> float:
        """Padding holds no number where it takes no part."""
        return np.nan if self._layer.type == "max_pool" else 0

    def limit(self, channel: int) -> float | None:
        return (
            None if self.canvas.digits else float(np.abs(self._view.run.values(self._source)[channel]).max())
        )

    def under(self, cell: Cell) -> Grid:
        return self.canvas.part(*self._view.window_of(cell))

    def window_grid(self, cell: Cell) -> Grid:
        """Where the window's own numbers are drawn."""
        return self._magnified or self.under(cell)

    def window(self, cell: Cell, channel: int, values: Array, colour: str) -> str:
        padding, grid = self._view.padding[self._view.window_of(cell)], self.window_grid(cell)
        if not (grid.digits or self._magnified):
            return ""
        if np.isnan(self._blank):
            values = np.where(padding, np.nan, values)
        hooks = f" data-lane='{self._lane}'"
        cells = grid.draw(
            values, "window", limit=self.limit(channel), style="bold", padding=padding, hooks=hooks
        )
        if not self._magnified:
            return svg.group("placed", cells)
        return self.rays(cell, grid, colour) + cells + grid.outline(colour)

    def rays(self, cell: Cell, magnified: Grid, colour: str) -> str:
        """From the window to its magnified copy, if that lies beside the map."""
        under = self.under(cell)
        rays = svg.line((under.right, under.y), (magnified.x, magnified.y))
        rays += svg.line((under.right, under.bottom), (magnified.x, magnified.bottom))
        return svg.path(rays, f"placed ray {colour}") if magnified.x > self.canvas.right else ""

    def mover(self, colour: str) -> Mover:
        rows, columns = self._layer.axes
        shape = self._view.keep(("window", self._lane, colour), lambda: self.under((0, 0, 0)).outline(colour))
        return Mover(shape, self.canvas.across * columns.stride, self.canvas.down * rows.stride)
