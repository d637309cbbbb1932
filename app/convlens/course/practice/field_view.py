"""A receptive field on the stage: it grows by one layer a beat, from a cell back to the input."""

from itertools import pairwise
from typing import cast

import numpy as np

from convlens.engine.field import receptive_field
from convlens.engine.layer import Cell, Sliding, Step
from convlens.engine.network import INPUT, Network
from convlens.picture.drawing import svg
from convlens.picture.drawing.grid import Grid
from convlens.picture.drawing.layout import Box
from convlens.picture.drawing.numbers import Notation
from convlens.picture.drawing.panels import Titled
from convlens.picture.view import Frame, View
from convlens.words import dims

Windows = dict[int, tuple[slice, slice]]

_NO_NUMBERS = Notation(np.zeros(1))


def lattice(rows: int, columns: int, side: float) -> Grid:
    """Ruled cells that are too small for digits."""
    grid = Grid(rows, columns, _NO_NUMBERS, (columns * side, rows * side))
    grid.digits = True
    return grid


def field_windows(network: Network, index: int, cell: Cell) -> Windows:
    """The rows and columns that a cell sees in each layer, from its own back to the input."""
    windows = {}
    for layer, mask in sorted(receptive_field(network, index, cell).items(), reverse=True):
        _, rows, columns = (each.tolist() for each in np.nonzero(mask))
        windows[layer] = slice(min(rows), max(rows) + 1), slice(min(columns), max(columns) + 1)
    return windows


def steps_back(network: Network, windows: Windows) -> list[str]:
    sides = [(index, rows.stop - rows.start) for index, (rows, _) in windows.items()]
    lines = []
    for (index, cells), (_, seen) in pairwise(sides):
        layer = cast(Sliding, network.layers[index])
        axis = layer.axes[0]
        lines.append(
            f"Back through {layer.title.lower()}: "
            f"({cells} − 1) × stride {axis.stride} + kernel {axis.kernel} = {seen}"
        )
    return lines


class FieldView(View):
    def lay_out(self) -> Box:
        network = self.run.network
        self.beats = self.index + 2
        # The player reads the cursor's row and column from this; it is never drawn.
        self.output = self.map_panel(self.index, "")
        side = min(30, (260 if self.tall else 400) // network.input_shape[1])
        shapes = {index: network.shape(index) for index in range(INPUT, self.index + 1)}
        self.grids = {index: lattice(rows, columns, side) for index, (_, rows, columns) in shapes.items()}
        self.headings = {index: Titled(grid, self._title(index)) for index, grid in self.grids.items()}
        return self.across(*self.headings.values(), gap=64)

    def _title(self, index: int) -> str:
        return "Input" if index == INPUT else self.run.network.layers[index].title

    def draw(self, step: Step) -> Frame:
        network = self.run.network
        windows = field_windows(network, self.index, step.cell)
        backdrop = "".join(
            self.headings[index].title(self._title(index), "bold") + grid.blank()
            for index, grid in self.grids.items()
        )
        live, later = "", None
        for beat, (index, window) in enumerate(windows.items()):
            seen = self.grids[index].part(*window)
            parts = [
                svg.path(svg.block(seen.x, seen.y, seen.width, seen.height), "c0", " fill-opacity='.16'")
            ]
            if later and not self.tall:
                rays = svg.line((seen.right, seen.y), (later.x, later.y))
                rays += svg.line((seen.right, seen.bottom), (later.x, later.bottom))
                parts.append(svg.path(rays, "ray c0"))
            if later and seen.width > 70:
                parts.append(svg.text(*seen.middle, dims((seen.rows, seen.columns)), "bold c0"))
            live, later = live + svg.from_beat(beat, *parts, seen.outline("c0")), seen
        says = [
            "Start from one cell of the last map.",
            *(f"{each}." for each in steps_back(network, windows)),
        ]
        says[-1] += f" The cell sees {dims((seen.rows, seen.columns))} of the input."
        return Frame([backdrop], live, [], says)
