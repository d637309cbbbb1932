"""Draws the overview: every layer's maps, the wires between them, the skips above them and the answers."""

from collections.abc import Callable
from dataclasses import dataclass
from html import escape
from itertools import pairwise, product
from math import sqrt
from threading import Lock

from cachetools import LRUCache, cached

from convlens.engine.cursor import Cursor
from convlens.engine.layer import Cell, Fan
from convlens.engine.network import INPUT
from convlens.engine.run import Run
from convlens.picture.answers import Answer
from convlens.picture.drawing import svg
from convlens.picture.drawing.colour import data_uri
from convlens.picture.drawing.numbers import printed
from convlens.picture.endings import Ending
from convlens.picture.overview.layout import (
    ANSWERS_WIDTH,
    ENDING_HEIGHT,
    PHOTO,
    Column,
    OverviewLayout,
)
from convlens.picture.overview.mosaic import Mosaic, largest
from convlens.picture.overview.words import LARGE, SMALL, Print
from convlens.picture.strip import thumbnail_png

_ARCS, _HEADINGS, _FOOT = 40, 58, 56
# Between crowded columns, only this many rows on each side get wires.
_WIRED_ROWS, _CROWDED_ROWS = 12, 6


@dataclass
class Addresses:
    """Where the parts of an overview lead, when it is on a page."""

    layer: Callable[[int], str]
    all_maps: Callable[[int], str]
    why: Callable[[int, Cell], str]


@dataclass
class Overview:
    """In two parts, so that a page can keep the headings in sight while the maps scroll."""

    layout: OverviewLayout
    per_layer: bool = False
    addresses: Addresses | None = None
    # False leaves each column's image for a script to fetch.
    inline: bool = True

    @property
    def head_height(self) -> int:
        return _HEADINGS + _ARCS * bool(self.layout.skips)

    @property
    def body_height(self) -> int:
        return self.layout.height + _FOOT

    def head(self) -> str:
        arcs = "".join(self._arc(source, target) for source, target in self.layout.skips)
        return arcs + "".join(self._heading(column) for column in self.layout.columns)

    def body(self) -> str:
        columns = self.layout.columns
        wires = "".join(_wires(left.mosaic, right.mosaic, right.fans) for left, right in pairwise(columns))
        best = max(self.layout.answers, key=lambda answer: answer.share, default=None)
        answers = [self._answer(slot, each, each is best) for slot, each in enumerate(self.layout.answers)]
        endings = (self._ending(*each) for each in enumerate(self.layout.endings))
        return "".join([wires, self._photo(), *map(self._column, columns), *answers, *endings])

    def _link(self, address: Callable[[Addresses], str], content: str, hooks: str) -> str:
        return (
            f"<a href='{escape(address(self.addresses))}' {hooks}>{content}</a>"
            if self.addresses
            else content
        )

    def _printed(self, draw: Callable[[Print], str]) -> str:
        """A picture that stands alone has the small print only."""
        if not self.addresses:
            return draw(SMALL)
        return "".join(svg.group(each.style, draw(each)) for each in (SMALL, LARGE))

    def _heading(self, column: Column) -> str:
        index, middle = column.mosaic.layer, self.head_height - _HEADINGS / 2

        def lines(kind: Print) -> str:
            title, shape = kind.heading(self.layout.run.network, index)
            above, below = middle - 0.55 * kind.size, middle + 0.6 * kind.size
            words = svg.text(column.middle, above, title, "bold", kind.size)
            return words + svg.text(column.middle, below, shape, "muted", kind.size)

        words = self._printed(lines)
        if self.addresses:
            width = column.heading_width + 10
            plate = svg.rect(
                column.middle - width / 2, middle - _HEADINGS / 2 + 1, width, _HEADINGS - 2, "plate", 7
            )
            words = f"<title>{escape(column.name)}</title>{plate}{words}"
        hooks = f"data-heading='{index}' tabindex='-1'"
        return self._link(lambda to: to.layer(index), words, hooks)

    def _arc(self, source: Column, target: Column) -> str:
        start, end = source.middle + 5, target.middle - 5
        top = _ARCS - min(_ARCS - 4, 13 * sqrt(target.mosaic.layer - source.mosaic.layer))
        bend = min(46, (end - start) / 2)
        outline = (
            f"M{start:.0f} {_ARCS + 2}Q{start:.0f} {top:.0f} {start + bend:.0f} {top:.0f}H{end - bend:.0f}"
            f"Q{end:.0f} {top:.0f} {end:.0f} {_ARCS + 2}m-5-5l5 5l3-6"
        )
        faint = " opacity='0.35'" if len(target.fans) > 3 else ""
        return svg.path(outline, "ray c0", f" data-skip='{source.mosaic.layer} {target.mosaic.layer}'{faint}")

    def _photo(self) -> str:
        if not self.layout.has_photo:
            return ""
        column = self.layout.column(INPUT)
        _, rows, columns = column.mosaic.shape
        width, height = (PHOTO * size / max(rows, columns) for size in (columns, rows))
        x, y = column.middle - width / 2, column.mosaic.y - height - 22
        source = data_uri(thumbnail_png(self.layout.run, Cursor(INPUT, ()), None, 128))
        place = f"x='{x:.1f}' y='{y:.1f}' width='{width:.1f}' height='{height:.1f}'"
        names = self._printed(
            lambda kind: "".join(
                svg.text(x - 13, y, name, f"bold c{name}", kind.size)
                for slot, name in enumerate(self.layout.run.network.blueprint.channel_names or "")
                for x, y in [column.mosaic.edge(slot, right=False)]
            )
        )
        return f"<image {place} preserveAspectRatio='none' href='{source}'/>{names}"

    def _column(self, column: Column) -> str:
        mosaic, index = column.mosaic, column.mosaic.layer
        values = self.layout.run.values(index)
        source = f" href='{data_uri(mosaic.png(values, per_layer=self.per_layer))}'" if self.inline else ""
        foot = self._foot(column)
        if not self.addresses:
            return mosaic.draw(source) + foot
        links = ",".join(" ".join(map(str, link)) for link in column.fans)
        named = escape(column.title if index == INPUT else f"{column.title} ({column.name})")
        hooks = f"{mosaic.hooks()} data-links='{links}' data-name='{named}'"
        return f"<g {hooks}>{mosaic.draw(source)}</g>{foot}"

    def _foot(self, column: Column) -> str:
        """How many maps are left out, and the layer's scale if they share one."""
        layout, mosaic, index = self.layout, column.mosaic, column.mosaic.layer
        foot, y = "", layout.height + 24

        def more(kind: Print) -> str:
            count = f"+{mosaic.shape[0] - len(mosaic.maps):,}"
            return svg.text(column.middle, y, count if kind.is_brief else f"{count} more", "muted", kind.size)

        def scale(kind: Print) -> str:
            limit = printed(largest(layout.run.values(index)))
            words = f"{'' if limit.exact else '≈'}±{limit.text}"
            fits = svg.text_width(words, kind.size, 400) <= max(column.width, column.heading_width) + 10
            return svg.text(column.middle, y, words, "muted", kind.size) if fits or not kind.is_brief else ""

        if not mosaic.is_whole:
            foot = self._link(
                lambda to: to.all_maps(index), self._printed(more), "data-dialog='' tabindex='-1'"
            )
            y += 22
        if self.per_layer and index < len(layout.columns) - 2 + (not layout.answers):
            foot += self._printed(scale)
        return foot

    def _ending(self, slot: int, ending: Ending) -> str:
        layout, side = self.layout, ANSWERS_WIDTH - 40
        last = layout.columns[-1]
        _, rows, columns = last.mosaic.shape
        width, height = (side * size / max(rows, columns) for size in (columns, rows))
        x = last.middle + last.width / 2 + 24 + side / 2
        y = (layout.height - height) / 2 + (slot - (len(layout.endings) - 1) / 2) * ENDING_HEIGHT
        place = f"x='{x - width / 2:.1f}' y='{y:.1f}' width='{width:.1f}' height='{height:.1f}'"

        def words(kind: Print) -> str:
            parts = [svg.text(x, y - 18, ending.title, "bold", kind.size)]
            rule = ending.rule.replace(", ", ",\n").splitlines()
            below = y + height + 18
            for number, line in enumerate(rule):
                parts.append(svg.text(x, below + number * (kind.size + 3), line, "muted", kind.size))
            below += len(rule) * (kind.size + 3)
            for at, (number, colour) in enumerate(ending.key):
                left = x + (at - len(ending.key) / 2) * 52 + 4
                parts.append(svg.path(svg.block(left, below - 6, 12, 12), "swatch", f" fill='{colour}'"))
                parts.append(svg.text(left + 15, below, str(number), "start", kind.size))
            return "".join(parts)

        image = f"<image class='heat' {place} preserveAspectRatio='none' href='{data_uri(ending.png)}'/>"
        return svg.group("ending", image, self._printed(words))

    def _answer(self, slot: int, answer: Answer, best: bool) -> str:
        mosaic = self.layout.columns[-1].mosaic
        edge, y = mosaic.edge(slot, right=True)
        x, width = edge + 14, ANSWERS_WIDTH - 8

        def words(kind: Print) -> str:
            style, above = "bold" if best else "", y - kind.size / 2
            label = kind.fitted(answer.label, width - svg.text_width(answer.figure, kind.size) - 6)
            name = svg.text(x, above, label, f"start {style}", kind.size)
            return name + svg.text(x + width, above, answer.figure, f"end {style or 'muted'}", kind.size)

        parts = [
            self._printed(words),
            svg.rect(x, y + 5, width, 7, "empty", 3.5),
            svg.rect(x, y + 5, width * abs(answer.share), 7, "neg" if answer.share < 0 else "bar", 3.5),
        ]
        if self.addresses:
            label = escape(answer.label)
            hint = f"<title>{label}, {escape(answer.figure)}: why?</title>"
            parts.insert(0, hint + svg.rect(x - 7, y - 28, width + 14, 48, "plate", 7))
        hooks = f"data-answer='{answer.entry}'"
        return self._link(lambda to: to.why(mosaic.layer, answer.cell), "".join(parts), hooks)


def overview_svg(run: Run, *, per_layer: bool = False, head: str = "") -> str:
    """The whole network as one picture that stands alone. `head` goes first inside it."""
    overview = Overview(OverviewLayout(run), per_layer)
    width, height = overview.layout.width, overview.head_height + overview.body_height
    return (
        f"<svg xmlns='http://www.w3.org/2000/svg' class='picture' viewBox='0 0 {width} {height}' "
        f"role='img' aria-label='The maps of every layer'>{head}{overview.head()}"
        f"<g transform='translate(0 {overview.head_height})'>{overview.body()}</g></svg>"
    )


# A new picture, or a stroke on the pad, changes every map but no wire.
@cached(LRUCache(512), key=lambda *parts: repr(parts), lock=Lock())
def _wires(source: Mosaic, target: Mosaic, fans: list[Fan]) -> str:
    wires = []
    for fan in (each for each in fans if each.source == source.layer):
        pairs = _wired(fan, source, target)
        wires += [
            _wire(source.edge(start, right=True), target.edge(end, right=False)) for start, end in pairs
        ]
        if not pairs:
            # The maps that a concat appends may lie beyond those on show.
            middle = source.edge(len(source.maps) // 2, right=True)
            wires.append(_wire(middle, (target.x, target.y + target.height)))
    return svg.path("".join(wires), "rule", " stroke-width='0.55'" if len(wires) > 30 else "")


def _wired(fan: Fan, source: Mosaic, target: Mosaic) -> list[tuple[int, int]]:
    """The pairs of tiles that get a wire."""
    if fan.span == 1 and fan.per > 1 and len(target.shape) == 1:
        # Flatten: each map goes to the middle of its own stretch.
        ends = ((start, fan.per * start + fan.per // 2) for start in _wired_slots(source, _WIRED_ROWS))
        return [(start, end) for start, end in ends if end < len(target.maps)]
    if fan.span == source.shape[0] > 1:
        most = _WIRED_ROWS if source.lanes == 1 and source.is_whole and target.lanes == 1 else _CROWDED_ROWS
        return list(product(_wired_slots(source, most), _wired_slots(target, most)))
    return [
        (start, end)
        for end in _wired_slots(target, _WIRED_ROWS)
        for start in fan.reads(target.maps[end], source.shape[0])[:: source.lanes][:_CROWDED_ROWS]
        if start < len(source.maps)
    ]


def _wired_slots(mosaic: Mosaic, most: int) -> list[int]:
    """The first tile of each row, or of `most` rows spread evenly."""
    count = mosaic.rows if mosaic.rows <= most * 4 // 3 else most
    return [(2 * row + 1) * mosaic.rows // (2 * count) * mosaic.lanes for row in range(count)]


def _wire(start: tuple[float, float], end: tuple[float, float]) -> str:
    across, down = round(end[0] - start[0]), round(end[1] - start[1])
    return f"M{start[0]:.0f} {start[1]:.0f}c{across // 2} 0 {across // 2} {down} {across} {down}"
