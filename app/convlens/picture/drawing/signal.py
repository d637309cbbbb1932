"""A signal: one row of cells, with its values standing above it as bars."""

from typing import Any

import numpy as np

from convlens.engine.layer import Cell
from convlens.picture.drawing import svg
from convlens.picture.drawing.grid import ANY_ROOM, CELL, Grid
from convlens.picture.drawing.layout import Box, padded
from convlens.picture.drawing.numbers import Notation
from convlens.picture.drawing.panels import MapPanel, Titled, digits_room
from convlens.scene.tensor import Array

# A small picture of a signal is this share of its width high.
TILE_HEIGHT = 0.45
_STRIP, _GAP = 22, 8
# Bars closer than this stand for several cells each, and those within the next have no gaps.
_THINNEST, _PARTED = 2, 6


def signal_room(side: float) -> tuple[float, float]:
    """The width and the bars' height for a signal, where a map would have this side."""
    return max(digits_room(side)[0], 3 * side - 400), min(0.35 * side, 130)


def bar_pixels(signals: Array, across: int, down: int) -> Array:
    """N×1×L values from −1 to 1 as N bitmaps of bars, whose pixels are −1, 0 or 1."""
    length = signals.shape[2]
    cells = (2 * np.arange(across) + 1) * length // (2 * across)
    heights, levels = signals[:, :, cells], np.linspace(1, -1, down)[:, None]
    pixels: Array = np.sign(heights) * ((levels * heights >= 0) & (np.abs(levels) <= np.abs(heights)))
    if across >= 4 * length:
        pixels[:, :, np.flatnonzero(np.diff(cells))] = 0
    return pixels


class Row(Grid):
    """Cells that are at least `pitch` wide. If they pass `width` in all, they are a strip of colour."""

    def __init__(self, columns: int, notation: Notation, width: float, pitch: float = 0) -> None:
        super().__init__(1, columns, notation, ANY_ROOM)
        pitch = max(pitch, self.cell_width)
        self.digits = columns == 1 or columns * pitch <= width
        self.across = self.cell_width = pitch if self.digits else min(width / columns, CELL)
        self.down = self.cell_height = CELL if self.digits else _STRIP
        self.width, self.height = columns * self.across, self.down


class SignalGrid(Row):
    """Its bars are `rise` high. Place `whole`, which has room for them."""

    def __init__(self, columns: int, notation: Notation, width: float, rise: float, pitch: float = 0) -> None:
        super().__init__(columns, notation, width, pitch)
        self.rise = rise

    def whole(self) -> Box:
        return padded(self, top=self.rise + _GAP)

    def draw(self, values: Array, role: str, **options: Any) -> str:
        cells = super().draw(values, role, **options)
        return self._bars(np.nan_to_num(values[0])) + cells

    def above(self, first: int, count: int, style: str) -> str:
        """The area of these cells' bars."""
        left, width = self.x + first * self.across, max(count * self.across, _THINNEST)
        return svg.path(svg.block(left, self.y - _GAP - self.rise, width, self.rise), style) if count else ""

    def veil(self, row: int, column: int) -> str:
        later = self.above(column + 1, self.columns - column - 1, "empty" if self.digits else "empty sheer")
        return super().veil(row, column) + later

    def _bars(self, values: Array) -> str:
        starts = np.arange(0, self.columns, int(np.ceil(_THINNEST / self.across)))
        highs, lows = (np.maximum(np.maximum.reduceat(each, starts), 0) for each in (values, -values))
        # Each is scaled on its own first, since their sum may overflow.
        largest = max(highs.max(), lows.max()) or 1
        highs, lows = highs / largest, lows / largest
        scale = (self.rise - 8) / (highs.max() + lows.max() or 1)
        zero = self.y - _GAP - 4 - lows.max() * scale
        inset = 0.18 * self.across if self.across >= _PARTED else 0
        lefts, widths = self.x + starts * self.across, np.diff(starts, append=self.columns) * self.across

        def bars(heights: Array, style: str) -> str:
            spans = zip(lefts.tolist(), widths.tolist(), (heights * scale).tolist(), strict=True)
            blocks = (
                svg.block(x + inset, zero, width - 2 * inset, height) for x, width, height in spans if height
            )
            return svg.path("".join(blocks), style)

        axis = svg.path(svg.line((self.x, zero), (self.right, zero)), "axis")
        parts = self.above(0, self.columns, "paper"), bars(-highs, "pos"), bars(lows, "neg"), axis
        return svg.group("gradient" if self.notation.of_gradient else "signal", *parts)


class SignalPanel(MapPanel):
    """One signal of a layer at a time. Its bars give the scale, so it has no legend."""

    grid: SignalGrid

    def __init__(self, grid: SignalGrid, longest_title: str) -> None:
        self.grid, self.heading, self._legend = grid, Titled(grid.whole(), longest_title), False
        Box.__init__(self, self.heading.width, self.heading.height)
        self.hold(self.heading, 0, 0)

    def filling(self, cell: Cell, beat: int) -> str:
        pending = svg.group(f"u{beat}", self.grid.above(cell[-1], 1, "empty")) if self.grid.digits else ""
        return super().filling(cell, beat) + pending
