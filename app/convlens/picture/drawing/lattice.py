"""Where a grid's cells lie. Frames draw the same few shapes over and over, so their markup is kept."""

from functools import lru_cache
from typing import NamedTuple

from convlens.picture.drawing import svg
from convlens.picture.drawing.svg import at

_kept = lru_cache(maxsize=1024)


class Lattice(NamedTuple):
    x: float
    y: float
    across: float
    down: float
    cell_width: float
    cell_height: float
    rows: int
    columns: int
    digits: bool

    @property
    def solid(self) -> bool:
        """False for a dilated window, which has holes."""
        return (self.across, self.down) == (self.cell_width, self.cell_height)

    def spots(self) -> list[tuple[int, int]]:
        return [(row, column) for row in range(self.rows) for column in range(self.columns)]

    @_kept
    def hook(self) -> str:
        """The value of data-box."""
        return " ".join(f"{size:.6g}" for size in self[:-1])

    @_kept
    def cells(self) -> list[tuple[str, str]]:
        """Each cell's outline as part of a path, and the position of its text."""
        width, height = self.cell_width, self.cell_height
        corners = ((self.x + column * self.across, self.y + row * self.down) for row, column in self.spots())
        return [
            (svg.block(x, y, width, height), f"x='{at(x + width / 2)}' y='{at(y + height / 2 + 8)}'")
            for x, y in corners
        ]

    @_kept
    def area(self) -> str:
        if self.solid:
            return svg.block(self.x, self.y, self.columns * self.across, self.rows * self.down)
        return "".join(square for square, _ in self.cells())

    @_kept
    def rules(self) -> str:
        rules = self.area()
        if self.digits and self.solid:
            x, y, width, height = map(at, (self.x, self.y, self.columns * self.across, self.rows * self.down))
            rules += "".join(f"M{x} {self.y + row * self.down:g}h{width}" for row in range(1, self.rows))
            rules += "".join(
                f"M{self.x + col * self.across:g} {y}v{height}" for col in range(1, self.columns)
            )
        return svg.path(rules, "rule")

    def blank(self, style: str = "empty") -> str:
        return svg.path(self.area(), style) + self.rules()

    @_kept
    def veil(self, row: int, column: int) -> str:
        top = self.y + row * self.down
        rest_of_row = self._replace(
            x=self.x + (column + 1) * self.across, y=top, rows=1, columns=self.columns - column - 1
        )
        rows_below = self._replace(y=top + self.down, rows=self.rows - row - 1)
        parts = (part.blank() for part in (rest_of_row, rows_below) if part.rows and part.columns)
        return svg.group("veil" if self.digits else "veil sheer", *parts)
