"""A convolution as one matrix product: each window is a column, and each filter a row.

The columns stand above the result and the rows beside it, so a cell lies where its row and column cross.
"""

from collections.abc import Iterator
from itertools import count
from math import prod
from typing import NamedTuple, cast

import numpy as np

from convlens.engine.cursor import Cursor
from convlens.engine.geometry import EMPTY, on_canvas
from convlens.engine.layer import Cell, Step
from convlens.engine.layers.conv import Conv, ConvStep
from convlens.engine.network import INPUT, Network
from convlens.engine.terms import ShortSum
from convlens.picture.diagrams.products import ProductsDiagram
from convlens.picture.drawing import svg
from convlens.picture.drawing.grid import ANY_ROOM, CELL, NO_ROOM, Grid, Mover
from convlens.picture.drawing.layout import Box, Point, column, padded, row
from convlens.picture.drawing.numbers import Notation
from convlens.picture.drawing.panels import TITLE, Titled
from convlens.picture.view import Frame
from convlens.scene.tensor import Array
from convlens.words import counted, dims, indexes


class _Detail(NamedTuple):
    """The most columns, filters and products on show; and without numbers, the length of a column."""

    columns: int
    filters: int
    listed: int
    length: int = 0


_DETAILS = (
    *(
        _Detail(*each)
        for each in ((16, 4, 9), (12, 3, 9), (9, 3, 9), (9, 3, 4), (6, 2, 4), (4, 2, 4), (4, 2, 2))
    ),
    *(_Detail(*each) for each in ((48, 12, 8, 400), (32, 8, 4, 300), (32, 6, 3, 220), (24, 4, 2, 150))),
)
_HEAT_CELL, _GAP, _MOST_CHANNELS = 11, 26, 3
_WINDOW, _FILTER = "c0", "c1"


class Im2colDiagram(ProductsDiagram):
    beats = 4
    tab = caption = "Matrix"

    @classmethod
    def suits(cls, network: Network, cursor: Cursor) -> bool:
        return cursor.layer != INPUT and isinstance(network.layers[cursor.layer], Conv)

    def layouts(self) -> Iterator[Box]:
        self.read(layer := self.convolution())
        terms, self.per_group = layer.fan_in, self.shape[0] // layer.groups
        self.positions, canvas = prod(self.shape[1:]), [axis.extent for axis in layer.axes]
        for detail in _DETAILS:
            columns, filters = min(detail.columns, self.positions), min(detail.filters, self.per_group)
            if detail.length:
                across, down = (
                    min(CELL, _HEAT_CELL * most / shown)
                    for most, shown in zip(detail, (columns, filters), strict=False)
                )
                along = each = min(detail.length / terms, CELL)
                room: Point = NO_ROOM
            else:
                widths = [
                    Grid(1, 1, show, ANY_ROOM).across for show in (self.weights, self.given, self.notation)
                ]
                along, across, down, each, room = widths[0], max(widths[1:]), CELL, CELL, ANY_ROOM
            self.columns = _table(terms, columns, self.given, (across, each), room)
            self.rows = _table(filters, terms, self.weights, (along, down), room)
            self.result = _table(filters, columns, self.notation, (across, down), room)
            # As many channels as can stand beside their part of the columns.
            lanes = layer.slices if layer.slices <= min(_MOST_CHANNELS, self.columns.height // 130) else 1
            side = max(150 // lanes, min(self.rows.width, (self.columns.height + TITLE) / lanes - TITLE) - 10)
            longest = self.channel_title(self.source, layer.channels - 1)
            self.canvases = [
                Titled(Grid(canvas[0], canvas[1], self.given, (side * 1.1, side), side), longest)
                for _ in range(lanes)
            ]
            self.titles = (
                Titled(self.columns, self._columns_title(self.positions - 1).replace("1", "0")),
                Titled(self.rows, "Filters as rows"),
                Titled(self.result, "Output"),
            )
            self.listed = min(detail.listed, terms)
            card = self.make_card("Column × row", self.listed, terms)
            yield self.space.arrange(self._crossed(), card, gap=48, line_gap=_GAP)

    def _crossed(self) -> Box:
        given, (columns, rows, result) = column(*self.canvases, gap=8), self.titles
        spare = columns.height - given.height
        left = column(padded(given, bottom=max(0, spare)), rows, gap=_GAP / 2)
        return row(left, column(padded(columns, top=max(0, -spare)), result, gap=_GAP / 2), gap=_GAP + 10)

    def _page(self, position: int) -> range:
        """The last page overlaps the one before it, so that it is full."""
        shown = self.columns.columns
        first = min(position - position % shown, self.positions - shown)
        return range(first, first + shown)

    def _filters(self, own: int) -> range:
        shown, (group, within) = self.rows.rows, divmod(own, self.per_group)
        first = group * self.per_group + min(within - within % shown, self.per_group - shown)
        return range(first, first + shown)

    def _columns_title(self, position: int) -> str:
        page = self._page(position)
        return "Windows as columns" if len(page) == self.positions else f"Windows {page[0]}–{page[-1]}"

    def _spot(self, cell: Cell) -> tuple[int, int]:
        position = cell[1] * self.shape[2] + cell[2]
        return self._filters(cell[0]).index(cell[0]), self._page(position).index(position)

    def lands_at(self, cell: Cell) -> Point:
        return self.result.cell(*self._spot(cell)).middle

    def draw(self, step: Step) -> Frame:
        step = cast(ConvStep, step)
        position, (down, across) = step.cell[1] * self.shape[2] + step.cell[2], self._spot(step.cell)
        page, filters, first = self._page(position), self._filters(step.cell[0]), step.first_channel
        backdrop = [
            self.keep(("input", first), lambda: "".join(map(self._input, self.canvases, count(first)))),
            self.card.backdrop(),
            self.keep(("columns", first, page), lambda: self._columns(first, page)),
            self.keep(("rows", filters), lambda: self._rows(filters)),
            self.keep(("result", filters, page), lambda: self._result(filters, page)),
        ]
        own_column, own_row = self.columns.part(slice(None), slice(across, across + 1)), self._row(down)
        cell = self.result.cell(down, across)
        guides = (
            svg.path(
                svg.line((cell.middle[0], own_column.bottom), (cell.middle[0], self.result.y - TITLE + 2)),
                f"ray {_WINDOW}",
            ),
            svg.path(
                svg.line((own_row.right, cell.middle[1]), (self.result.x, cell.middle[1])), f"ray {_FILTER}"
            ),
        )
        marks = svg.from_beat(1, own_column.outline(_WINDOW)) + svg.from_beat(
            2, own_row.outline(_FILTER), *guides
        )
        listed = ShortSum.largest(step.products.ravel(), self.listed).listed
        live = self.until_the_sum(cell) + svg.group("placed", marks, cell.outline("ink"))
        live += self.working(step, listed, [""] * len(listed), np.ones(step.products.shape, bool))
        return Frame(backdrop, live, [*map(self._window, self.canvases)], self._says(step, position))

    def _row(self, number: int) -> Grid:
        return self.rows.part(slice(number, number + 1), slice(None))

    def _window(self, panel: Titled) -> Mover:
        canvas, (rows, columns) = cast(Grid, panel.content), self.layer.axes
        outline = canvas.part(rows.window(0), columns.window(0)).outline(_WINDOW)
        return Mover(outline, canvas.across * columns.stride, canvas.down * rows.stride)

    def _input(self, panel: Titled, channel: int) -> str:
        rows, columns = self.layer.axes
        (values,) = on_canvas(self.run.values(self.source)[channel : channel + 1], self.layer.axes)
        padding = (rows.own == EMPTY)[:, None] | (columns.own == EMPTY)
        photo = self.channel_photo(self.source, channel, lambda maps: on_canvas(maps, self.layer.axes))
        cells = cast(Grid, panel.content).draw(
            values, "source", padding=padding if padding.any() else None, png=photo
        )
        return panel.title(self.channel_title(self.source, channel), "bold") + cells

    def _columns(self, channel: int, page: range) -> str:
        maps, channels = self.run.values(self.source), range(channel, channel + self.layer.slices)
        windows = [self.layer.under("sum", maps, channels, *divmod(at, self.shape[2]))[0] for at in page]
        values = np.stack([each.inputs.ravel() for each in windows], axis=1)
        padding = np.stack([each.positions.ravel() == EMPTY for each in windows], axis=1)
        cells = self._cells(self.columns, values, "columns", padding if self.columns.digits else None)
        # Each channel's window lies under the one before.
        starts = range(self.layer.taps, self.layer.fan_in, self.layer.taps) if self.layer.slices <= 8 else ()
        lines = "".join(
            f"M{self.columns.x} {self.columns.corner(at, 0)[1]:.1f}h{self.columns.width:.1f}" for at in starts
        )
        return (
            self.titles[0].title(self._columns_title(page[0]), f"bold {_WINDOW}")
            + cells
            + svg.path(lines, "sign")
        )

    def _rows(self, filters: range) -> str:
        values = self.layer.kernels[filters.start : filters.stop].reshape(len(filters), -1)
        title = "Filters as rows" if len(filters) == self.shape[0] else indexes("Filter", filters)
        return self.titles[1].title(title, f"bold {_FILTER}") + self._cells(self.rows, values, "rows")

    def _result(self, filters: range, page: range) -> str:
        values = self.values.reshape(self.shape[0], -1)[filters.start : filters.stop, page.start : page.stop]
        hooks = f" data-lands='{filters.start * self.positions + page.start} {self.positions} 1'"
        return self.titles[2].title("Output", "bold") + self._cells(
            self.result, values, "output", hooks=hooks
        )

    @staticmethod
    def _cells(grid: Grid, values: Array, role: str, padding: Array | None = None, hooks: str = "") -> str:
        limit = None if grid.digits else float(abs(values).max())
        return grid.draw(values, role, limit=limit, padding=padding, hooks=hooks)

    def _says(self, step: ConvStep, position: int) -> list[str]:
        layer, value = self.layer, self.notation(step.value).spoken
        window = dims(step.windows.shape[layer.slices == 1 :])
        sizes = f"{dims((self.per_group, layer.fan_in))} times {dims((layer.fan_in, self.positions))}"
        whole = "Each group" if layer.groups > 1 else "The whole layer"
        return [
            f"The window covers {window} cells at position {position}, counted row by row.",
            f"Unrolled, its {counted(layer.fan_in, 'number')} make column {position}: this is im2col.",
            f"Filter {step.cell[0]}, unrolled in the same order, is a row of another matrix.",
            f"That row times column {position}{', with the bias,' if layer.has_bias else ''} gives {value}. "
            f"{whole} is one matrix product: {sizes}.",
        ]


def _table(rows: int, columns: int, notation: Notation, cell: Point, room: Point) -> Grid:
    """A grid with cells of a given size, so that it lines up with its neighbours."""
    grid = Grid(rows, columns, notation, room, CELL)
    grid.digits = room == ANY_ROOM
    grid.across, grid.down = grid.cell_width, grid.cell_height = cell
    grid.width, grid.height = columns * grid.across, rows * grid.down
    return grid
