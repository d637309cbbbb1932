"""The boxes that views are made of: titles, signs, a layer's map and a lone number."""

from math import ceil, sqrt

import numpy as np

from convlens.engine.layer import Cell
from convlens.picture.drawing import svg
from convlens.picture.drawing.card import widest_of
from convlens.picture.drawing.colour import BEHIND_DIGITS, strength
from convlens.picture.drawing.grid import CELL, Grid, Mover
from convlens.picture.drawing.layout import Box, Point, column, padded, row
from convlens.picture.drawing.numbers import Notation, printed, shortened
from convlens.picture.drawing.space import Space
from convlens.scene.tensor import Array, Shape

TITLE = 36
LEGEND = 34
LARGEST_HEAT = 420
_SWATCH, _SWATCHES = 10, 4
_DROP = 44


def digits_room(side: float) -> Point:
    """Numbers are wider than they are high."""
    return 1.2 * side, side


class Titled(Box):
    """A box under a title. `longest` reserves the title's width."""

    def __init__(self, content: Box, longest: str = "") -> None:
        super().__init__(max(content.width, svg.text_width(longest)), TITLE + content.height)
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


class Flow(Box):
    """Boxes with an arrow from each to the next, in as many rows as draws them largest."""

    def __init__(self, space: Space, *boxes: Box, arrow: float = 46) -> None:
        self._arrows: list[Sign | Box] = []
        lines: list[Box] = []
        for first, *rest in space.rows_of([*boxes], arrow, _DROP):
            signs = [Sign(arrow) for _ in rest]
            self._arrows += *signs, Box(0, _DROP)
            lines += row(first, *map(row, signs, rest)), self._arrows[-1]
        self._arrows.pop()
        whole = column(*lines[:-1])
        super().__init__(whole.width, whole.height)
        self.hold(whole, 0, 0)

    def arrows(self, *, is_blocked: bool = False) -> str:
        """A barrier can stand in place of the last."""
        drawn = []
        for box in self._arrows:
            across, down = "⊣⊥" if is_blocked and box is self._arrows[-1] else "→↓"
            drawn.append(box.draw(across) if isinstance(box, Sign) else svg.sign(box.middle, down))
        return "".join(drawn)


class MapPanel(Box):
    """One map of a layer at a time, or the whole of a vector, folded into rows if it is long."""

    def __init__(
        self,
        shape: Shape,
        notation: Notation,
        side: float,
        longest_title: str,
        *,
        heat_side: float = 0,
        legend: bool = False,
        columns: int = 0,
        room: Point | None = None,
        stretches: bool = False,
    ) -> None:
        """Digits if they fit about `side`, or else `room`; otherwise a heat map."""
        if len(shape) == 1:
            columns = columns or (1 if shape[0] * CELL <= side else ceil(sqrt(shape[0])))
            plane = (ceil(shape[0] / columns), columns)
        else:
            plane = (shape[1], shape[2])
        self.grid = Grid(
            *plane,
            notation,
            room or digits_room(side),
            heat_side or min(side, LARGEST_HEAT),
            stretches=stretches,
        )
        self.heading = Titled(self.grid, longest_title)
        self._legend = legend
        whole = padded(self.heading, bottom=LEGEND if legend else 0)
        scale = (
            _scale(notation.limit) if self.grid.digits else max(_scale(notation.limit), "±0.0000", key=len)
        )
        super().__init__(max(whole.width, 100 + svg.text_width(scale) if legend else 0), whole.height)
        self.hold(whole, (self.width - whole.width) / 2, 0)

    def levelled(self) -> Box:
        """With room above to match the legend, so that the map lines up with its neighbours."""
        return padded(self, top=LEGEND if self._legend else 0)

    def spot(self, cell: Cell) -> tuple[int, int]:
        return divmod(cell[0], self.grid.columns) if len(cell) == 1 else (cell[-2], cell[-1])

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
        padding: Array | None = None,
    ) -> str:
        limit = self.limit(values, channel) if limit is None else limit
        cells = self.grid.draw(
            self.plane(values, channel), role, limit=limit, hooks=hooks, style=style, padding=padding
        )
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
        words, width = _scale(limit), (2 * _SWATCHES + 1) * _SWATCH
        x, y = self.middle[0] - (width + 8 + svg.text_width(words, weight=400)) / 2, self.bottom - 12
        most = BEHIND_DIGITS if self.grid.digits else 1
        swatches = (
            svg.path(
                svg.block(x + (step + _SWATCHES) * _SWATCH, y - 6, _SWATCH, 12),
                "pos" if step > 0 else "neg",
                f" fill-opacity='{strength(step / _SWATCHES) * most:.2f}'",
            )
            for step in range(-_SWATCHES, _SWATCHES + 1)
        )
        edge = svg.path(svg.block(x, y - 6, width, 12), "rule")
        return svg.group(
            "legend gradient" if self.grid.notation.of_gradient else "legend",
            *swatches,
            edge,
            svg.text(x + width + 8, y, words, "muted start"),
        )


def _scale(limit: float) -> str:
    return "±" + shortened(printed(float(f"{limit or 1:.3g}")), 6).text


def value_box(notation: Notation) -> Box:
    """Room for one large number."""
    return Box(max(96, round(svg.text_width(widest_of(notation))) + 20), 80)
