"""A row of stations: their volumes on one axis, over a table of what each is and costs."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from convlens.picture.drawing import svg
from convlens.picture.drawing.layout import Box, row
from convlens.picture.volumes.solids import Scale, Stack
from convlens.picture.volumes.stations import Station
from convlens.words import dims

LINE = 36
_GAP, _MOST_SPARE = 18, 70
# Above the volumes, for the arcs of skips, and below them.
ABOVE, BELOW = 22, 14
_LONGEST_WORDS = 17
_PREFIXES = ((10**12, "T"), (10**9, "G"), (10**6, "M"), (10**3, "k"))


class Line(NamedTuple):
    heading: str
    words: Callable[[Station], str]
    style: str = ""
    beat: int = 0
    # For a count, what its tint measures.
    amount: Callable[[Station], int] | None = None


def brief(count: int) -> str:
    """Exact up to six figures, and then to three."""
    if count < 10**6:
        return f"{count:,}"
    unit, prefix = next(each for each in _PREFIXES if count >= each[0])
    figures = float(f"{count / unit:.3g}")
    return f"{'' if figures * unit == count else '≈'}{figures:,g}{prefix}"


def _count(heading: str, amount: Callable[[Station], int], style: str, beat: int) -> Line:
    return Line(
        heading, lambda station: brief(amount(station)) if amount(station) else "", style, beat, amount
    )


TITLE = Line("", lambda station: station.title, "bold")
SHAPE = Line("Output", lambda station: dims(station.shape))
WINDOWS = (Line("Kernel", lambda each: each.kernels), Line("Stride", lambda each: each.strides))
COUNTS = (
    _count("Parameters", lambda station: station.parameters, "c0", 1),
    _count("Multiply-adds", lambda station: station.connections, "c1", 2),
)


def column_width(station: Station, stack: Stack, lines: Sequence[Line]) -> float:
    words = (svg.text_width(_words(line, station), weight=700 if line is TITLE else 500) for line in lines)
    return max(stack.width, *words) + _GAP


def _words(line: Line, station: Station) -> str:
    return svg.clipped(line.words(station), _LONGEST_WORDS)


class Band(Box):
    """`spread` is a width that its columns may widen towards."""

    def __init__(
        self, stations: Sequence[Station], scale: Scale, lines: Sequence[Line], *, headed: bool, spread: float
    ) -> None:
        self.stations, self.lines, self.headed = stations, lines, headed
        self.stacks = [Stack(station, scale) for station in stations]
        self._tallest = max(stack.height for stack in self.stacks)
        height = ABOVE + self._tallest + BELOW + LINE * len(lines)
        # The longer headings run on under the input, which has no counts.
        headings = svg.text_width(SHAPE.heading, weight=400) if headed else 0
        widths = [column_width(*each, lines) for each in zip(stations, self.stacks, strict=True)]
        spare = min(_MOST_SPARE, max(0, (spread - headings - sum(widths)) // len(widths)))
        self.columns = [Box(width + spare, height) for width in widths]
        for column, stack in zip(self.columns, self.stacks, strict=True):
            column.hold(stack, (column.width - stack.width) / 2, ABOVE + (self._tallest - stack.height) / 2)
        whole = row(Box(headings, height), *self.columns)
        super().__init__(whole.width, height)
        self.hold(whole, 0, 0)

    @property
    def axis(self) -> float:
        return self.y + ABOVE + self._tallest / 2

    def table(self, everyone: Sequence[Station], beat: int) -> str:
        """The lines that appear on this beat. A count's tint is its share of the largest among `everyone`."""
        parts = []
        for place, line in enumerate(self.lines):
            if line.beat != beat:
                continue
            y = self.bottom - LINE * (len(self.lines) - place - 0.5)
            if self.headed and line.heading:
                parts.append(svg.text(self.x, y, line.heading, f"start {line.style or 'muted'}"))
                parts.append(svg.path(svg.line((self.x, y - LINE / 2), (self.right, y - LINE / 2)), "rule"))
            most = max(map(line.amount, everyone)) if line.amount else 0
            for station, column in zip(self.stations, self.columns, strict=True):
                if not (words := _words(line, station)):
                    continue
                style, full = line.style, ""
                if line.amount:
                    cell = svg.block(column.x + 3, y - LINE / 2 + 3, column.width - 6, LINE - 6)
                    opacity = 0.03 + 0.45 * line.amount(station) / most
                    parts.append(svg.path(cell, line.style, f" fill-opacity='{opacity:.2f}'"))
                    style, full = "strong", f" data-full='{line.amount(station):,}'"
                parts.append(svg.text(column.middle[0], y, words, style, extra=full))
        return "".join(parts)
