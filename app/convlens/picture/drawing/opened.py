"""Two factors and their products in numbers: all of them, or a block and the rest as one."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from convlens.engine.terms import ShortSum
from convlens.picture.drawing import svg
from convlens.picture.drawing.grid import ANY_ROOM, Grid
from convlens.picture.drawing.layout import Box, Point, padded, row
from convlens.picture.drawing.numbers import Notation, Printed, relation
from convlens.picture.drawing.panels import Sign, Titled
from convlens.scene.tensor import Array

Part = tuple[slice, slice]

# The rows and columns that may be opened, from the most detail to the least.
_PARTS = ((5, 7), (3, 4), (3, 3), (3, 2), (2, 2), (2, 1), (1, 1))
_LINE = 34


def part_shapes(whole: tuple[int, int]) -> list[tuple[int, int]]:
    """A band of a larger window would crowd out the pictures, which say more."""
    shapes = dict.fromkeys((min(rows, whole[0]), min(columns, whole[1])) for rows, columns in _PARTS)
    return [each for each in shapes if each == whole or each[0] * each[1] <= 12]


class Opened(Box):
    def __init__(
        self,
        shape: tuple[int, int],
        whole: tuple[int, int],
        notations: Sequence[Notation],
        longest_titles: tuple[str, str],
        widest_sum: str,
    ) -> None:
        self.is_whole, shown = shape == whole, shape[0] * shape[1]
        self._grids = [Grid(*shape, each, ANY_ROOM) for each in notations]
        self._titles = [*map(Titled, self._grids, (*longest_titles, "Products"))]
        self._signs = Sign(42), Sign(42)
        grids = row(self._titles[0], self._signs[0], self._titles[1], self._signs[1], self._titles[2])
        self._words = f"These {shown} + the other {whole[0] * whole[1] - shown:,}:"
        width = svg.text_width(f"{widest_sum} + ({widest_sum}) ≈ {widest_sum}", weight=500)
        self._lines = 0 if self.is_whole else 1 if width + svg.text_width(self._words) <= grids.width else 2
        box = padded(grids, bottom=_LINE * self._lines + 6)
        super().__init__(max(box.width, width if self._lines else 0), box.height)
        self.hold(box, (self.width - box.width) / 2, 0)

    def part(self, products: Array) -> Part:
        """The block with the largest products."""
        rows, columns = self._grids[0].rows, self._grids[0].columns
        sizes = sliding_window_view(np.abs(products), (rows, columns)).sum(axis=(2, 3))
        top, left = divmod(int(sizes.argmax()), sizes.shape[1])
        return slice(top, top + rows), slice(left, left + columns)

    def draw(
        self,
        wholes: Sequence[Array],
        part: Part,
        titles: tuple[str, str],
        colour: str,
        *,
        beat: int,
        target: Point,
        show: Callable[[float], Printed],
        roles: Sequence[str] = ("window", "window", "products"),
        hooks: str,
        padding: Array | None = None,
    ) -> str:
        """`wholes` holds both factors and the products, which appear on `beat` and fly to `target`."""
        paddings = None if padding is None else padding[part], None, None
        first, second, products = (
            grid.draw(
                each[part],
                role,
                limit=float(np.abs(each).max()),
                style="strong",
                padding=mask,
                hooks=hooks,
            )
            for grid, each, role, mask in zip(self._grids, wholes, roles, paddings, strict=True)
        )
        exact = all(grid.exact(each[part]) for grid, each in zip(self._grids, wholes, strict=True))
        parts = (
            self._titles[0].title(titles[0], f"bold {colour}") + first + self._grids[0].outline(colour),
            self._titles[1].title(titles[1], f"bold {colour}") + second + self._grids[1].outline(colour),
            self._titles[2].title("Products") + self._grids[2].blank(),
            self._signs[0].draw("⊙") + self._signs[1].draw("=" if exact else "≈"),
            svg.from_beat(
                beat, svg.flying(beat, target, products), self._closing(wholes[2], part, show, colour)
            ),
        )
        return "".join(parts)

    def _closing(self, products: Array, part: Part, show: Callable[[float], Printed], colour: str) -> str:
        """The block's sum and that of the others make the whole."""
        if self.is_whole:
            return ""
        listed = np.arange(products.size).reshape(products.shape)[part].ravel().tolist()
        short = ShortSum.of(products.ravel(), listed)
        these, others, total = numbers = [
            *map(show, (sum(short.amounts), short.others, float(products.sum())))
        ]
        working = f"{these.text} + {others.bracketed} {relation(numbers)} {total.text}"
        place: Point = self.middle[0], self.bottom - 14
        if self._lines == 1:
            return svg.text(*place, f"{self._words} {working}", f"strong {colour}")
        above = svg.text(place[0], place[1] - _LINE + 2, self._words, "muted")
        return above + svg.text(*place, working, f"strong {colour}")
