"""The boxes that views are made of: titles, a layer's map, and the card that adds things up."""

from collections.abc import Callable, Sequence
from math import ceil, sqrt
from typing import NamedTuple

import numpy as np

from convlens.engine.layer import Cell
from convlens.engine.terms import ShortSum
from convlens.picture.drawing import svg
from convlens.picture.drawing.colour import BEHIND_DIGITS, strength
from convlens.picture.drawing.grid import Grid, Mover
from convlens.picture.drawing.layout import Box, Point, padded
from convlens.picture.drawing.numbers import Notation, Printed, printed, relation
from convlens.scene.tensor import Array, Shape

TITLE = 36
LEGEND = 34
# A vector up to this long is one column, with every entry in sight.
LONGEST_COLUMN = 12

_LINE = 42
_BIG = 28
_INSET = 18


class Titled(Box):
    """A box under a title. `longest` reserves the title's width."""

    def __init__(self, content: Box, longest: str = "") -> None:
        super().__init__(max(content.width, svg.text_width(longest, svg.LABEL)), TITLE + content.height)
        self.content = content
        self.hold(content, (self.width - content.width) / 2, TITLE)

    def title(self, words: str, style: str = "muted") -> str:
        return svg.text(self.middle[0], self.y + TITLE / 2 - 4, words, style)


class Sign(Box):
    """An operator between titled boxes, level with their contents."""

    def __init__(self, width: float = 46) -> None:
        super().__init__(width, TITLE + 30)

    def draw(self, symbol: str) -> str:
        return svg.sign((self.middle[0], self.middle[1] + TITLE / 2), symbol)


class MapPanel(Box):
    """One map of a layer at a time, or the whole of a vector, folded into rows if it is long."""

    def __init__(
        self,
        shape: Shape,
        notation: Notation,
        room: Point,
        longest_title: str,
        *,
        heat_side: float = 0,
        legend: bool = False,
        columns: int = 0,
    ) -> None:
        if len(shape) == 1:
            columns = columns or (1 if shape[0] <= LONGEST_COLUMN else ceil(sqrt(shape[0])))
            plane = (ceil(shape[0] / columns), columns)
        else:
            plane = (shape[1], shape[2])
        self.grid = Grid(*plane, notation, room, heat_side)
        self.heading = Titled(self.grid, longest_title)
        self._legend = legend
        whole = padded(self.heading, bottom=LEGEND if legend else 0)
        super().__init__(max(whole.width, 190 if legend else 0), whole.height)
        self.hold(whole, (self.width - whole.width) / 2, 0)

    def levelled(self) -> Box:
        """With room above to match the legend, so that the map lines up with its neighbours."""
        return padded(self, top=LEGEND if self._legend else 0)

    def spot(self, cell: Cell) -> tuple[int, int]:
        return divmod(cell[0], self.grid.columns) if len(cell) == 1 else (cell[1], cell[2])

    def cell(self, cell: Cell) -> Grid:
        return self.grid.cell(*self.spot(cell))

    def plane(self, values: Array, channel: int) -> Array:
        if values.ndim == 3:
            return np.asarray(values[channel])
        spare = self.grid.rows * self.grid.columns - values.size
        return np.append(values, np.full(spare, np.nan)).reshape(self.grid.rows, -1)

    def limit(self, values: Array, channel: int) -> float:
        """Digits share their layer's scale. A heat map has only colour to go by, so it uses all of it."""
        return (
            self.grid.notation.limit
            if self.grid.digits
            else float(np.nanmax(abs(self.plane(values, channel))))
        )

    def lands(self, channel: int) -> str:
        """The hook that makes pointing at a cell move the cursor to the same place in the output."""
        return f" data-lands='{channel * self.grid.rows * self.grid.columns} {self.grid.columns} 1'"

    def draw(
        self,
        values: Array,
        channel: int,
        role: str,
        *,
        hooks: str = "",
        limit: float | None = None,
        style: str = "",
    ) -> str:
        limit = self.limit(values, channel) if limit is None else limit
        cells = self.grid.draw(self.plane(values, channel), role, limit=limit, hooks=hooks, style=style)
        return cells + (self.legend(limit) if self._legend else "")

    def filling(self, cell: Cell, beat: int) -> str:
        """Hides the cells still to come, and this one until its beat."""
        pending = svg.group(f"u{beat}", self.cell(cell).blank()) if self.grid.digits else ""
        return svg.group("placed", self.grid.veil(*self.spot(cell)), pending)

    def cursor(self, style: str = "ink") -> Mover:
        grid = self.grid
        return Mover(
            grid.cell(0, 0).outline(style), grid.across * (grid.columns > 1), grid.down * (grid.rows > 1)
        )

    def legend(self, limit: float) -> str:
        (x, _), y, steps, swatch = self.middle, self.bottom - 10, 4, 10
        most = BEHIND_DIGITS if self.grid.digits else 1
        half = (steps + 0.5) * swatch
        swatches = (
            svg.path(
                svg.block(x + (step - 0.5) * swatch, y - 5, swatch, 10),
                "pos" if step > 0 else "neg",
                f" fill-opacity='{strength(step / steps) * most:.2f}'",
            )
            for step in range(-steps, steps + 1)
        )
        end = printed(float(f"{limit or 1:.3g}")).text
        return svg.group(
            "legend",
            *swatches,
            svg.path(svg.block(x - half, y - 5, 2 * half, 10), "rule"),
            svg.text(x - half - 6, y, f"−{end}", "muted end", 15),
            svg.text(x + half + 6, y, end, "muted start", 15),
        )


class CardLine(NamedTuple):
    label: str
    number: Printed | None
    beat: int = 0
    style: str = ""
    # A total has a rule above it, and its label says whether it is exact.
    total: bool = False
    hooks: str = ""
    # The step's value, on the line that shows it.
    result: float | None = None


class Card(Box):
    """A card of labelled numbers, set out as a sum is on paper."""

    def __init__(self, title: str, labels: Sequence[str], widest: str, lines: int) -> None:
        self._room = svg.text_width(widest, _BIG) + 8
        label = max(svg.text_width(each) for each in labels)
        width = max(label + self._room + 22, svg.text_width(title, svg.LABEL)) + 2 * _INSET
        super().__init__(round(width), 54 + lines * _LINE + 10)
        self._room = self.width - 2 * _INSET - label - 10

    def level(self, line: int) -> float:
        return self.y + 54 + (line + 0.5) * _LINE

    def figure(self, line: int) -> Point:
        """About where a line's number is."""
        return self.right - _INSET - 16, self.level(line)

    def card(self, title: str) -> str:
        return svg.around(self, "card", 12) + svg.text(self.middle[0], self.y + 29, title, "muted")

    def draw(self, lines: Sequence[CardLine]) -> list[str]:
        return [self._line(index, line) for index, line in enumerate(lines)]

    def _line(self, index: int, line: CardLine) -> str:
        left, right, y = self.x + _INSET, self.right - _INSET, self.level(index)
        label = svg.text(left, y, line.label, f"start strong {line.style}", svg.DIGITS)
        top = y - _LINE / 2
        rule = svg.path(svg.line((left - 4, top), (right + 4, top)), "sign") if line.total else ""
        if line.number is None:
            return rule + label
        words = line.number.text if line.label[:1] in "=≈" and line.total else line.number.marked
        figure = svg.number((right, y), line.number, f"end bold {line.style}", _BIG, self._room, words)
        if line.result is not None:
            figure = svg.result(line.result, figure)
        return f"{rule}{label}<g class='b{line.beat}'{line.hooks}>{figure}</g>"


def closing_lines(
    listed: list[CardLine],
    terms: ShortSum,
    bias: CardLine | None,
    total: CardLine,
    show: Callable[[float], Printed],
) -> list[CardLine]:
    """The listed terms, then the others, the bias and the total, whose label says whether it is exact."""
    lines = list(listed)
    if terms.left_out:
        lines.append(CardLine(f"+ other {terms.left_out:,}", show(terms.others), listed[-1].beat, "muted"))
    if bias:
        lines.append(bias)
    sign = relation(line.number for line in (*lines, total) if line.number)
    return [*lines, total._replace(label=sign, total=True)]


def widest_of(*notations: Notation) -> str:
    """Room for any value of these notations, with its ≈ if it needs one."""
    return max((each(value).marked for each in notations for value in each.sample), key=len)


def value_box(notation: Notation) -> Box:
    """Room for one large number."""
    return Box(max(96, round(svg.text_width(widest_of(notation), 34)) + 28), 80)
