"""A table of values: digits on tinted cells or, when it is too large for that, a heat map."""

from functools import cache, lru_cache
from itertools import repeat
from math import inf
from typing import NamedTuple

import numpy as np

from convlens.picture.drawing import svg
from convlens.picture.drawing.colour import BEHIND_DIGITS, heat_png, strength
from convlens.picture.drawing.lattice import Lattice
from convlens.picture.drawing.layout import Box, Point
from convlens.picture.drawing.numbers import Notation, Printed, Printer, shortened
from convlens.picture.drawing.svg import at
from convlens.scene.tensor import Array

CELL = 44
# Rooms in which a grid is always in digits, and never.
ANY_ROOM, NO_ROOM = (inf, inf), (0, 0)
_CELL_MARGIN = 12
_SMALLEST_OUTLINE = 9


class Mover(NamedTuple):
    """A shape drawn at the first landing, which moves by a fixed distance per column and per row."""

    shape: str
    across: float
    down: float

    def draw(self, spot: tuple[int, int] | None = None) -> str:
        """Without a row and column, the player places it."""
        shift = (
            f" transform='translate({at(spot[1] * self.across)} {at(spot[0] * self.down)})'" if spot else ""
        )
        return f"<g data-glide='{self.across:.6g} {self.down:.6g}'{shift}>{self.shape}</g>"


class Grid(Box):
    _is_part = False

    def __init__(
        self,
        rows: int,
        columns: int,
        notation: Notation,
        room: Point,
        heat_side: float = 0,
        *,
        stretches: bool = False,
    ) -> None:
        """Digits if they fit the room; otherwise a heat map that fits it, or a square of `heat_side`."""
        self.rows, self.columns, self.notation = rows, columns, notation
        self.cell_width: float = max(CELL, round(svg.text_width(notation.widest) + _CELL_MARGIN))
        self.cell_height: float = CELL
        self.digits = rows * columns == 1 or (columns * self.cell_width <= room[0] and rows * CELL <= room[1])
        if not self.digits:
            width, height = (heat_side, heat_side) if heat_side else room
            side = min(width / columns, height / rows, CELL)
            self.cell_width, self.cell_height = max(side, 12 / columns), max(side, 12 / rows)
            if stretches:
                # A matrix is no picture, so its cells need not be square.
                self.cell_width, self.cell_height = min(width / columns, CELL), min(height / rows, CELL)
        # From one cell to the next: more than a cell's size in a dilated window.
        self.across, self.down = self.cell_width, self.cell_height
        super().__init__(columns * self.across, rows * self.down)

    def part(self, rows: slice, columns: slice) -> "Grid":
        """The cells that two slices pick, where they lie."""
        down, across = range(self.rows)[rows], range(self.columns)[columns]
        part = object.__new__(Grid)
        part.__dict__.update(self.__dict__)
        part._is_part = True
        part.x, part.y = self.corner(down.start, across.start)
        part.rows, part.columns = len(down), len(across)
        part.down, part.across = self.down * down.step, self.across * across.step
        part.width = (part.columns - 1) * part.across + self.cell_width
        part.height = (part.rows - 1) * part.down + self.cell_height
        return part

    def cell(self, row: int, column: int) -> "Grid":
        return self.part(slice(row, row + 1), slice(column, column + 1))

    @property
    def lattice(self) -> Lattice:
        cell = self.cell_width, self.cell_height
        return Lattice(self.x, self.y, self.across, self.down, *cell, self.rows, self.columns, self.digits)

    def corner(self, row: int, column: int) -> Point:
        return self.x + column * self.across, self.y + row * self.down

    def draw(
        self,
        values: Array,
        role: str,
        *,
        limit: float | None = None,
        style: str = "",
        padding: Array | None = None,
        hooks: str = "",
        png: bytes | None = None,
        mark_rounding: bool = True,
    ) -> str:
        """`role` and `hooks` tell the player what pointing at a cell means. NaN leaves a cell blank."""
        limit = self.notation.limit if limit is None else limit
        if self.digits:
            body = self._digits(values, limit, padding)
        else:
            body = self._heat(
                png or heat_png(np.nan_to_num(values), limit, of_gradient=self.notation.of_gradient), padding
            )
        is_marked = mark_rounding and "data-full" in body and not self._is_part
        rounded = svg.text(self.right + 10, self.y + 4, "≈", "muted", 18) if is_marked else ""
        return self.tagged(role, body, style=style, hooks=hooks) + rounded

    def tagged(self, role: str, body: str, *, style: str = "", hooks: str = "") -> str:
        box, style = self.lattice.hook(), f"{style} gradient" if self.notation.of_gradient else style
        return f"<g class='num {style}' data-grid='{role}' data-box='{box}'{hooks}>{body}</g>"

    def exact(self, values: Array) -> bool:
        return self.digits and all(
            _fitted(self.notation(value), self.cell_width).exact for value in values.ravel().tolist()
        )

    def blank(self, style: str = "empty") -> str:
        return self.lattice.blank(style)

    def outline(self, style: str) -> str:
        """A frame around the cells, or around each of them where dilation parts them."""
        if self.digits and not self.lattice.solid:
            taps = "".join(svg.around(self.cell(*spot), f"frame {style}", 3) for spot in self.lattice.spots())
            return svg.around(self, f"span {style}") + taps
        width, height = max(self.width, _SMALLEST_OUTLINE), max(self.height, _SMALLEST_OUTLINE)
        x, y = self.middle
        bounds = (x - width / 2, y - height / 2, width, height)
        if self.digits:
            return svg.rect(*bounds, f"frame {style}", 4)
        return svg.rect(*bounds, "halo", 1) + svg.rect(*bounds, f"frame fine {style}", 1)

    def veil(self, row: int, column: int) -> str:
        """Covers the cells after this one, which have not been computed yet."""
        return self.lattice.veil(row, column)

    def _digits(self, values: Array, limit: float, padding: Array | None) -> str:
        lattice, notation = self.lattice, self.notation
        pads = padding.ravel().tolist() if padding is not None else repeat(False)
        tints: dict[float, str] = {}
        hatched, texts = "", []
        for (square, middle), value, pad in zip(lattice.cells(), values.ravel().tolist(), pads, strict=False):
            if pad:
                hatched += square
            if value != value:
                continue
            ending, tint = _figure(
                value, notation.print, notation.decimals, notation.noise, self.cell_width, limit
            )
            if tint and not pad:
                tints[tint] = tints.get(tint, "") + square
            texts.append(f"<text {middle} class='pad'{ending}" if pad else f"<text {middle}{ending}")
        fills = "".join(_fill(tint) + cells + "'/>" for tint, cells in tints.items()) + svg.path(
            hatched, "hatch"
        )
        return f"{svg.path(lattice.area(), 'paper')}<g>{fills}</g>{lattice.rules()}{''.join(texts)}"

    def _heat(self, png: bytes, padding: Array | None) -> str:
        image = svg.image(self, png, "heat")
        return svg.path(self.lattice.area(), "paper") + image + self._margins(padding) + self.lattice.rules()

    def _margins(self, padding: Array | None) -> str:
        if padding is None:
            return ""
        ring = self.lattice.area()
        rows, columns = np.flatnonzero(~padding.all(axis=1)), np.flatnonzero(~padding.all(axis=0))
        if rows.size:
            ring += self.part(slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)).lattice.area()
        return svg.path(ring, "empty", " fill-rule='evenodd'") + svg.path(
            ring, "hatch", " fill-rule='evenodd'"
        )


def _fitted(number: Printed, width: float) -> Printed:
    """A number that is too long for its cell is rounded further, and never drawn smaller."""
    while svg.text_width(number.text) > width - 2:
        shorter = shortened(number, len(number.text) - 1)
        if len(shorter.text) >= len(number.text):
            break
        number = shorter
    return number


@lru_cache(maxsize=4096)
def _figure(
    value: float, printer: Printer, decimals: int, noise: float, width: float, limit: float
) -> tuple[str, float]:
    """The end of a cell's text element, and the cell's signed opacity."""
    shown = _fitted(printer(value, decimals, noise), width)
    tint = round(strength(value / limit) * BEHIND_DIGITS, 2) if limit and shown.text != "0" else 0
    return f"{svg.full_value(shown)}>{shown.text}</text>", tint if value > 0 else -tint


@cache
def _fill(tint: float) -> str:
    return f"<path class='{'pos' if tint > 0 else 'neg'}' fill-opacity='{abs(tint):g}' d='"
