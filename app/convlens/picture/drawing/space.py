"""The space that a picture may fill before its text would fall below the least size."""

import re
from itertools import pairwise, product
from typing import NamedTuple, TypeVar

from convlens.picture.drawing.layout import Box, column, row

# Kept clear around a picture: left and right, then above and below.
MARGIN = (18, 8)
# An arrangement that is harder to read must be this much larger to be chosen.
_PLAINER = 1.15
_SIDES = range(300, 4001)

Arrangement = TypeVar("Arrangement", bound=Box)


class Space(NamedTuple):
    """In the picture's units, in which no text is smaller than `svg.DIGITS`."""

    width: int
    height: int

    @classmethod
    def read(cls, text: str | None) -> "Space | None":
        """As the player writes it: 1620x800."""
        sides = re.fullmatch(r"([0-9]{1,6})x([0-9]{1,6})", text or "")
        return sides and cls(*(min(max(int(each), _SIDES[0]), _SIDES[-1]) for each in sides.groups()))

    def __str__(self) -> str:
        return f"{self.width}x{self.height}"

    @property
    def tall(self) -> bool:
        return self.height > self.width

    @property
    def inner_width(self) -> int:
        return self.width - 2 * MARGIN[0]

    @property
    def inner_height(self) -> int:
        return self.height - 2 * MARGIN[1]

    def size_of(self, width: float, height: float) -> tuple[int, int]:
        """A picture's size, with its margins. A small scene is centred, rather than blown up."""
        least = (440, 0) if self.tall else (900, 330)
        return round(max(width, least[0]) + 2 * MARGIN[0]), round(max(height, least[1]) + 2 * MARGIN[1])

    def holds(self, box: Box) -> bool:
        return box.width <= self.inner_width and box.height <= self.inner_height

    def best(self, *arrangements: Arrangement) -> Arrangement:
        """The one that would be drawn largest. List the plainest first."""
        scores = [
            self._score(each.width, each.height, min(rank, 1)) for rank, each in enumerate(arrangements)
        ]
        return arrangements[scores.index(max(scores))]

    def arrange(self, *boxes: Box | None, gap: float = 0, line_gap: float = 20) -> Box:
        """In order, in as many rows as draws them largest."""
        rows = self.rows_of([box for box in boxes if box], gap, line_gap)
        return column(*(row(*each, gap=gap) for each in rows), gap=line_gap)

    def rows_of(self, boxes: list[Box], gap: float, line_gap: float) -> list[list[Box]]:
        def lines(breaks: tuple[bool, ...]) -> list[list[Box]]:
            starts = [0, *(place for place, on in enumerate(breaks, 1) if on), len(boxes)]
            return [boxes[start:end] for start, end in pairwise(starts)]

        def score(rows: list[list[Box]]) -> tuple[bool, float]:
            width = max(sum(box.width + gap for box in each) - gap for each in rows)
            height = sum(max(box.height for box in each) + line_gap for each in rows) - line_gap
            return self._score(width, height, len(rows) - 1)

        return max(map(lines, product((False, True), repeat=len(boxes) - 1)), key=score)

    def _score(self, width: float, height: float, awkwardness: int) -> tuple[bool, float]:
        across, down = self.size_of(width, height)
        fits = width <= self.inner_width and height <= self.inner_height
        return fits, min(self.width / across, self.height / down) / _PLAINER**awkwardness


# A 16:9 projector or slide, a laptop, and a phone upright and on its side.
WALL, LAPTOP, UPRIGHT, SIDEWAYS = Space(1620, 800), Space(2000, 740), Space(700, 1000), Space(1340, 400)
