"""The parts of the board. Their sizes depend on shapes alone, so nothing moves while the numbers change."""

from collections.abc import Sequence
from copy import copy
from math import ceil

import numpy as np

from convlens.picture.drawing import svg
from convlens.picture.drawing.grid import NO_ROOM, Grid
from convlens.picture.drawing.layout import Box, column, padded, row
from convlens.picture.drawing.numbers import Notation
from convlens.picture.drawing.panels import Titled
from convlens.scene.tensor import Array, Shape
from convlens.training.data import Example

_GAP = 18
# Stands for any number that a cell may come to hold.
_CHANGING = np.array([-10 / 3])
# From here on, no way of writing a number fits a cell.
_TOO_LONG = 1e99


def planes_of(values: Array) -> Array:
    """Maps, a filter's slices, a matrix, or a vector as one column."""
    return values.reshape(-1, *values.shape[-2:]) if values.ndim > 1 else values[None, :, None]


class Tiles(Titled):
    """The first planes of a tensor in up to two rows: as numbers if they fit, and otherwise as heat maps."""

    def __init__(
        self,
        noun: str,
        like: Array,
        height: float,
        most: int,
        *,
        fixed: bool = False,
        of_gradient: bool = False,
    ) -> None:
        """`like` has the tensor's shape and, if they are `fixed`, its values too."""
        planes = planes_of(like)
        shown = min(most, len(planes))
        self._words = noun if shown == len(planes) else f"{noun}, {shown} of {len(planes)}"
        lanes = ceil(shown / 2)
        side = height if shown == 1 else (height - _GAP) / 2
        room = (1.9 * side, side) if lanes == 1 else NO_ROOM
        notation = Notation(like if fixed else _CHANGING, of_gradient=of_gradient)
        self.grids = [Grid(planes.shape[1], planes.shape[2], notation, room, side) for _ in range(shown)]
        rows = (row(*self.grids[first : first + lanes], gap=_GAP) for first in range(0, shown, lanes))
        super().__init__(column(*rows, gap=_GAP), self._words)

    def draw(self, values: Array, *, least: float = 0, style: str = "", apart: bool = False) -> str:
        """Full colour is for the largest value, or for `least` until some value passes that.

        `apart` gives each heat map a scale of its own.
        """
        planes = planes_of(values)[: len(self.grids)]
        limit = max(least, float(np.abs(planes).max()))
        grids = self.grids if limit < _TOO_LONG else map(_as_heat, self.grids)
        is_apart = apart and not self.grids[0].digits
        cells = (
            grid.draw(
                plane,
                "map",
                limit=max(least, abs(plane).max()) if is_apart else limit,
                style=style,
                mark_rounding=False,
            )
            + svg.around(grid, "axis")
            for grid, plane in zip(grids, planes, strict=True)
        )
        drawn = "".join(cells)
        return self.title(f"{self._words} ≈" if "data-full" in drawn else self._words, "bold") + drawn


def _as_heat(grid: Grid) -> Grid:
    heat = copy(grid)
    heat.digits = False
    return heat


class Bars(Titled):
    """Each class's probability. The right class is green."""

    _COLUMN, _LINE = 26, 64

    def __init__(self, names: Sequence[str], height: float) -> None:
        self._names = [svg.clipped(name, 10) for name in names]
        self._upright = 4 < len(names) <= 10 and all(len(name) == 1 for name in names)
        self._lines = min(len(names), max(2, int(height // self._LINE)))
        if self._upright:
            area = Box(max(self._COLUMN, height / 7) * len(names), height)
        else:
            area = Box(max(230, height * 0.8), self._lines * self._LINE)
        super().__init__(area, "Answer")

    def draw(self, shares: Array, target: int) -> str:
        area, parts = self.content, [self.title("Answer", "bold")]
        ranked = sorted(np.argsort(-shares).tolist(), key=lambda entry: entry != target)
        for place, entry in enumerate(range(len(shares)) if self._upright else sorted(ranked[: self._lines])):
            share, name = float(shares[entry]), self._names[entry]
            fill, style = ("cG", "cG bold") if entry == target else ("bar", "muted")
            if self._upright:
                pitch, tall = area.width / len(shares), area.height - 32
                x = area.x + place * pitch + 3
                parts += (
                    svg.rect(x, area.y, pitch - 6, tall, "empty"),
                    svg.rect(x, area.y + tall * (1 - share), pitch - 6, tall * share, fill),
                    svg.text(x + pitch / 2 - 3, area.bottom - 12, name, style),
                )
            else:
                y = area.y + place * self._LINE
                parts += (
                    svg.text(area.x, y + 16, name, f"start {style}"),
                    svg.text(area.right, y + 16, f"{share:.0%}", f"num end {style}"),
                    svg.rect(area.x, y + 34, area.width, 20, "empty"),
                    svg.rect(area.x, y + 34, area.width * share, 20, fill),
                )
        return "".join(parts)


class Samples(Titled):
    """Held-out examples, each over the answer that it gets."""

    _WORDS = "Held out, and read as"

    def __init__(self, samples: list[Example], labels: list[str], side: float, rows: int) -> None:
        self._samples, self._labels = samples, labels
        plane: Shape = samples[0].input.shape[1:]
        self._grids = [Grid(plane[0], plane[1], Notation(_CHANGING), NO_ROOM, side) for _ in samples]
        spare = max(0, max(map(svg.text_width, labels)) - side) / 2
        tiles = [padded(grid, left=spare, right=spare, bottom=34) for grid in self._grids]
        lanes = ceil(len(tiles) / rows)
        lines = (row(*tiles[first : first + lanes], gap=8) for first in range(0, len(tiles), lanes))
        super().__init__(column(*lines, gap=4), self._WORDS)

    def draw(self, guesses: list[int], chosen: int | None) -> str:
        parts = [self.title(self._WORDS, "bold")]
        for index, (grid, sample, guess) in enumerate(zip(self._grids, self._samples, guesses, strict=True)):
            # A wrong answer is struck out, so that colour is not the only sign.
            style, extra = (
                ("cG bold", "") if guess == sample.target else ("cR", " text-decoration='line-through'")
            )
            parts += (
                grid.draw(sample.input[0], "map", limit=1, hooks=f" data-sample='{index}'"),
                grid.outline("ink") if index == chosen else "",
                svg.text(grid.middle[0], grid.bottom + 18, self._labels[guess], style, extra=extra),
            )
        return "".join(parts)
