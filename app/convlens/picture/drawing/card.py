"""A card of labelled numbers, set out as a sum is on paper."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from convlens.engine.terms import ShortSum
from convlens.picture.drawing import svg
from convlens.picture.drawing.layout import Box, Point
from convlens.picture.drawing.numbers import Notation, Printed, relation

_LINE, _BIG, _MARK = 42, 28, 23
_HEAD, _FOOT, _INSET = 54, 10, 18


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
    def __init__(
        self, title: str, labels: Sequence[str], widest: str, lines: int, pictures: Sequence[Box] = ()
    ) -> None:
        """The first lines each hold one of `pictures`, between the first of `labels` and their number."""
        self._title, widths = title, [svg.text_width(each) for each in labels]
        left = max([*widths, *(widths[0] + 14 + each.width for each in pictures)])
        width = max(left + 18 + svg.text_width(widest), svg.text_width(title)) + 2 * _INSET
        self._heights = [*(each.height + 10 for each in pictures), *[_LINE] * (lines - len(pictures))]
        super().__init__(round(width), _HEAD + sum(self._heights) + _FOOT)
        self._room = self.width - 2 * _INSET - left - 12
        for line, each in enumerate(pictures):
            self.hold(each, _INSET + widths[0] + 14, self.level(line) - each.height / 2)

    @staticmethod
    def lines_within(height: float) -> int:
        return int((height - _HEAD - _FOOT) // _LINE)

    def level(self, line: int) -> float:
        return self.y + _HEAD + sum(self._heights[:line]) + self._heights[line] / 2

    def figure(self, line: int) -> Point:
        """About where a line's number is."""
        return self.right - _INSET - 16, self.level(line)

    def backdrop(self) -> str:
        return svg.around(self, "card", 12) + svg.text(self.middle[0], self.y + 29, self._title, "muted")

    def draw(self, lines: Sequence[CardLine]) -> list[str]:
        """The numbers share one size, and the signs of those that are rounded stand in a column."""
        marks = [bool(line.number and not line.number.exact and not _is_relation(line)) for line in lines]
        ems = max((svg.text_width(line.number.text, 1) for line in lines if line.number), default=1)
        size = max(svg.DIGITS, min(_BIG, int((self._room - _MARK * any(marks)) / ems)))
        # A long exact number, which needs no sign, may reach past the column.
        rounded = (line.number for line, mark in zip(lines, marks, strict=True) if mark)
        inset = max((svg.text_width(each.text, size) for each in rounded if each), default=0)
        return [
            self._line(index, line, size, inset if mark else None)
            for index, (line, mark) in enumerate(zip(lines, marks, strict=True))
        ]

    def _line(self, index: int, line: CardLine, size: int, mark_inset: float | None) -> str:
        left, right, y = self.x + _INSET, self.right - _INSET, self.level(index)
        label = svg.text(left, y, line.label, f"start strong {line.style}")
        if line.total:
            label += svg.path(svg.line((left - 4, y - _LINE / 2), (right + 4, y - _LINE / 2)), "sign")
        if line.number is None:
            return label
        figure = svg.number(
            (right, y), line.number, f"end bold {line.style}", size, self.width, line.number.text
        )
        if line.result is not None:
            figure = svg.result(line.result, figure)
        if mark_inset is not None:
            figure += svg.text(right - mark_inset - 7, y, "≈", "end muted")
        return f"{label}<g class='b{line.beat}'{line.hooks}>{figure}</g>"


def _is_relation(line: CardLine) -> bool:
    return line.total and line.label[:1] in "=≈"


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
        lines.append(
            CardLine(f"+ other {terms.left_out:,}", show(terms.others), (listed or [total])[-1].beat, "muted")
        )
    if bias:
        lines.append(bias)
    sign = relation(line.number for line in (*lines, total) if line.number)
    return [*lines, total._replace(label=sign, total=True)]


def widest_of(*notations: Notation) -> str:
    """Room at the least size for any sum of such values. One that is shorter is drawn larger."""
    widest = max((each(value).marked for each in notations for value in each.sample), key=len)
    # Any decimal may happen to be exact, and is then printed in full.
    return max(f"−{widest}0", "" if all(each.is_whole for each in notations) else "−0.000000", key=len)
