"""A stretch of one layer that the player can step through: what the walk templates render."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import orjson
from markupsafe import Markup

from convlens.engine.cursor import STEPS
from convlens.engine.layer import Cell, cell_at, position_of
from convlens.engine.route import Route
from convlens.picture.strip import StripItem, strip, thumbnail_uri
from convlens.picture.view import Frame, Piece, View

# Gives a cell other sentences, one per beat, in place of the view's own.
Narrator = Callable[[Cell, list[str]], list[str]]


@dataclass
class Walk:
    view: View
    cell: Cell
    # The address of a stop of the route, at a cell or at its first.
    address: Callable[[int, Cell | None], str]
    # Where the player fetches more frames; empty when `sent` holds them all.
    frames_url: str = ""
    beat: int | None = None
    # Stepping back leaves the landing from this beat.
    first_beat: int = 0
    # Where stepping leads from the first and the last landing.
    before: str | None = None
    after: str | None = None
    # The positions, in C×H×W order, that the cursor may take; by default all.
    within: range | None = None
    # The positions whose frames travel with the page; by default the cursor's neighbours.
    sent: Iterable[int] | None = None
    narrator: Narrator | None = None
    thumbnail: Callable[[int, int | None], str] | None = None
    # By default, the layers alone; or the whole way, for a picture of the backward pass.
    route: Route | None = None
    # The other pictures of this cell: each one's name, tab and address.
    tabs: Sequence[tuple[str, str, str]] = ()
    # The positions that Play goes round, in place of every landing.
    tour: Sequence[int] | None = None
    # The view's ways: each one's label and address, and whether that is another kind of page.
    ways: Sequence[tuple[str, str, bool]] = ()
    _frames: dict[int, Frame] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        self.run, self.layer = self.view.run, self.view.index
        cursor = self.view.cursor
        self._route = self.route or Route(self.run, goes_back=cursor.is_on_the_way_back)
        self.stop = self._route.number(cursor)
        self.position = position_of(self.view.shape, self.cell)
        self.span = self.within or self.view.span(self.cell)
        last = self.view.beats - 1
        self.shown_beat = last if self.beat is None else min(max(self.beat, self.first_beat), last)

    def frame(self, position: int) -> Frame:
        if position not in self._frames:
            cell = cell_at(self.view.shape, position)
            self._frames[position] = frame = self.view.frame(cell)
            if self.narrator:
                frame.says = self.narrator(cell, frame.says)
        return self._frames[position]

    def batch(self, positions: Iterable[int], base: int | None = None) -> dict[str, Any]:
        """Frames for the player. Each distinct piece is sent once, and as −1 if frame `base` has it."""
        known = _pieces(self.frame(base)) if base is not None else []
        numbers: dict[str, int] = {}

        def number(piece: Piece) -> Any:
            found = [
                numbers.setdefault(each, len(numbers))
                for each in ([piece] if isinstance(piece, str) else piece)
            ]
            return found[0] if isinstance(piece, str) else found

        frames = []
        for position in positions:
            cell, frame = cell_at(self.view.shape, position), self.frame(position)
            pieces = [
                -1 if known[slot : slot + 1] == [piece] else number(piece)
                for slot, piece in enumerate(_pieces(frame))
            ]
            frames.append(
                {"at": position, "place": self.view.place(cell), "says": frame.says, "pieces": pieces}
            )
        return {"pieces": list(numbers), "frames": frames}

    def neighbour(self, step: int) -> str | None:
        """The address that Previous (−1) or Next (1) leads to."""
        if self.position + step in self.span:
            return self.address(self.stop, cell_at(self.view.shape, self.position + step))
        return self.before if step < 0 else self.after

    def thumbnail_source(self, index: int, channel: int | None) -> str:
        if self.thumbnail:
            return self.thumbnail(index, channel)
        return thumbnail_uri(self.run, self._route.stops[index], channel)

    @cached_property
    def stops(self) -> list[StripItem]:
        return strip(self.run, self._route)

    @property
    def title(self) -> str:
        return self.run.network.title(self.layer)

    @property
    def sentence(self) -> str:
        return self.frame(self.position).says[self.shown_beat]

    @property
    def picture(self) -> Markup:
        return Markup(self.view.svg(self.cell, self.shown_beat, frame=self.frame(self.position)))

    @property
    def data(self) -> Markup:
        """The state as JSON that is safe inside a script element."""
        return Markup(compact_json(self.state).replace("</", "<\\/").replace("<!--", "\\u003c!--"))

    @property
    def state(self) -> dict[str, Any]:
        """All that the player needs."""
        view, near = self.view, range(self.position - 1, self.position + 3)
        return {
            "layer": self.layer,
            "stop": self.stop,
            "gradient": view.cursor.gradient,
            "shape": view.shape,
            "picture": None if view.cursor.picture == STEPS else view.cursor.picture,
            "size": (view.width, view.height),
            "columns": view.output.grid.columns,
            "beats": view.beats,
            "position": self.position,
            "beat": self.shown_beat,
            "firstBeat": self.first_beat,
            "first": self.span[0],
            "last": self.span[-1],
            "space": list(view.space),
            "hasAllDetail": view.has_all_detail,
            "before": self.before,
            "after": self.after,
            "address": self.address(self.stop, None),
            "framesUrl": self.frames_url,
            "tour": self.tour,
            "axes": view.tables(),
            "batch": self.batch(self.sent or (each for each in near if each in self.span)),
        }


def compact_json(data: object) -> str:
    return orjson.dumps(data).decode()


def _pieces(frame: Frame) -> list[Piece]:
    return [*frame.backdrop, frame.opened, frame.live, "".join(mover.draw() for mover in frame.movers)]
