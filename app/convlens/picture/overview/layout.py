"""Where everything goes in the overview: a column for each layer, and the pages of one layer's maps."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from math import ceil, sqrt

from convlens.engine.layer import Fan
from convlens.engine.network import INPUT
from convlens.engine.run import Run
from convlens.engine.signals import is_signal
from convlens.picture.answers import Answer, top_answers
from convlens.picture.drawing.signal import TILE_HEIGHT
from convlens.picture.endings import Ending, endings
from convlens.picture.overview.mosaic import Mosaic, tile_shares
from convlens.picture.overview.words import LARGE, SMALL
from convlens.scene.tensor import Shape, is_vector

HEIGHT = 640
PHOTO = 92
ANSWERS_WIDTH = 220
ENDING_HEIGHT = 300
_ALL_MAPS_WIDTH = 960

# A network may be this much wider than its spread and still be shown whole. The stylesheets count on it.
_ONE_SCREEN = 1.135
_COMFORTABLE_WIDTH = 1440
_MARGIN, _BETWEEN_HEADINGS = 14, 12
_LEAST_HEIGHT = 160
_GAP, _WIDEST_GAP = 24, 130
# More room where every map is wired to every other.
_FAN = 20
_SMALLEST_TILE, _USUAL_TILE, _LARGEST_TILE = 15, 57, 150
# How much of a full lane is maps rather than gaps.
_TILE_SHARE = 0.9
_MOST_ANSWERS = 10
_MOST_ENTRIES = 32_768
_LONE_CELLS = 24


@dataclass(slots=True)
class Column:
    mosaic: Mosaic
    title: str
    name: str
    fans: list[Fan]
    # Of its maps, and of its heading.
    width: float
    heading_width: float
    middle: float = 0

    @property
    def wire_room(self) -> int:
        return _FAN if any(fan.span > 1 or 1 < fan.per == fan.maps for fan in self.fans) else 0

    def least_distance(self, following: "Column") -> float:
        """From middle to middle, so that neither their maps nor their headings touch."""
        maps = (self.width + following.width) / 2 + _GAP + following.wire_room
        return max(maps, (self.heading_width + following.heading_width) / 2 + _BETWEEN_HEADINGS)


class OverviewLayout:
    """`spread` is the width that a short network is spread across."""

    def __init__(self, run: Run, spread: int = _COMFORTABLE_WIDTH) -> None:
        self.run, network = run, run.network
        shapes = [network.shape(index) for index in range(INPUT, len(network.layers))]
        maps = [shape for shape in shapes if not is_vector(shape)]
        self._longest = max((max(shape[1:]) for shape in maps), default=1)
        self._room = max(80, 0.6 * spread / len(shapes))
        # As large as lets each layer's maps stand in one lane, unless that would be too small to read.
        in_one_lane = (
            _TILE_SHARE * HEIGHT / shape[0] / self._shrink(shape) / (TILE_HEIGHT if is_signal(shape) else 1)
            for shape in maps
        )
        self._side = max(_USUAL_TILE, min(self._room, _LARGEST_TILE, *in_one_lane))
        self.answers: list[Answer] = top_answers(run, _MOST_ANSWERS)
        if len(self.answers) == shapes[-1][0]:
            self.answers.sort(key=lambda answer: answer.entry)
        self.has_photo = network.blueprint.pixels is not None and shapes[0][0] > 1
        self._spread = spread

    @cached_property
    def endings(self) -> list[Ending]:
        return endings(self.run)

    @cached_property
    def _placed(self) -> tuple[list[Column], int, int]:
        columns = [self._column(index) for index in range(INPUT, len(self.run.network.layers))]
        photo = 2 * (PHOTO + 24) * self.has_photo
        height = ceil(
            max(
                _LEAST_HEIGHT,
                ENDING_HEIGHT * len(self.endings),
                columns[0].mosaic.height + photo,
                *(each.mosaic.height for each in columns),
            )
        )
        return columns, self._place(columns, height), height

    @property
    def columns(self) -> list[Column]:
        return self._placed[0]

    @property
    def width(self) -> int:
        return self._placed[1]

    @property
    def height(self) -> int:
        return self._placed[2]

    def column(self, index: int) -> Column:
        return self.columns[index - INPUT]

    @property
    def fits(self) -> bool:
        """True if the overview can be shown whole; a wider one scrolls."""
        return self.width <= _ONE_SCREEN * self._spread

    @cached_property
    def skips(self) -> list[tuple[Column, Column]]:
        """Each connection that passes over a column."""
        return [
            (self.column(source), column)
            for column in self.columns
            for source in dict.fromkeys(fan.source for fan in column.fans)
            if source != column.mosaic.layer - 1
        ]

    def mosaic(self, index: int) -> Mosaic:
        """One layer's tiles, not yet placed, without the cost of laying out the rest."""
        shape = self.run.network.shape(index)
        if self.answers and index == len(self.run.network.layers) - 1:
            return _cells(index, shape, [answer.entry for answer in self.answers])
        return _vector(index, shape) if is_vector(shape) else self._maps(index, shape)

    def _column(self, index: int) -> Column:
        network, mosaic = self.run.network, self.mosaic(index)
        fans = [] if index == INPUT else network.layers[index].fans()
        width = max(mosaic.width, 44, PHOTO * (index == INPUT and self.has_photo))
        heading_width = max(each.heading_width(network, index) for each in (SMALL, LARGE))
        return Column(mosaic, network.title(index), network.name(index), fans, width, heading_width)

    def _shrink(self, shape: Shape) -> float:
        """Between true scale and none, so that deep maps shrink and are still seen."""
        return float((max(shape[1:]) / self._longest) ** 0.42)

    def _maps(self, index: int, shape: Shape) -> Mosaic:
        side = max(_SMALLEST_TILE, self._side * self._shrink(shape))
        if index == INPUT and shape[0] == 1:
            side = max(side, PHOTO)
        gap = max(3, side / 12)
        height, width = (side * share for share in tile_shares(shape))
        room = HEIGHT - 2 * (PHOTO + 24) * (index == INPUT and self.has_photo)
        if self.has_photo and index == INPUT and shape[0] * (height + gap) > room:
            side, height = (each * (room / shape[0] - gap) / height for each in (side, height))
        most_rows = int(HEIGHT // (height + gap))
        lanes = min(ceil(shape[0] / most_rows), max(1, int((self._room + 24) // (width + gap))))
        shown = min(shape[0], most_rows * lanes)
        # One lane is spread out, so that a map stays level with itself from layer to layer.
        step = max(height + gap, min(room / shown, self._side * 1.4)) if lanes == 1 else height + gap
        return Mosaic.of(index, shape, range(shown), lanes=lanes, side=side, gap=gap, step=step)

    def _place(self, columns: list[Column], height: int) -> int:
        first, last = columns[0], columns[-1]
        beside = last.width / 2 + ANSWERS_WIDTH if self.answers or self.endings else 0
        left, right = (max(each.width, each.heading_width) / 2 + _MARGIN for each in (first, last))
        pitches = [one.least_distance(other) for one, other in pairwise(columns)]
        taken = left + sum(pitches) + max(right, beside + _MARGIN)
        spare = max(0, self._spread - taken)
        extra = min(_WIDEST_GAP - _GAP, spare / max(1, len(pitches)))
        x = left + (spare - extra * len(pitches)) / 2
        for column, pitch in zip(columns, (*pitches, 0), strict=True):
            mosaic, column.middle = column.mosaic, round(x)
            mosaic.x, mosaic.y = column.middle - mosaic.width / 2, 8 + (height - mosaic.height) / 2
            x += pitch + extra
        return max(self._spread, ceil(taken))


def all_maps(index: int, shape: Shape) -> Mosaic:
    """The first page of all of one layer's maps."""
    lanes = 40 if is_vector(shape) else 8 if shape[0] <= 64 or max(shape[1:]) > 64 else 16
    gap = 3 if is_vector(shape) else 6
    side = (_ALL_MAPS_WIDTH - 8) / lanes - gap
    step = side * tile_shares(shape)[0] + gap
    maps = range(min(shape[0], lanes * (10 if is_vector(shape) else 4)))
    mosaic = Mosaic.of(index, shape, maps, lanes=lanes, side=side, gap=gap, step=step)
    mosaic.x = mosaic.y = 4
    return mosaic


def _cells(index: int, shape: Shape, entries: list[int] | range) -> Mosaic:
    step = min(HEIGHT / len(entries), 64)
    return Mosaic.of(index, shape, entries, lanes=1, side=min(22, step - 4), gap=4, step=step)


def _vector(index: int, shape: Shape) -> Mosaic:
    """A long vector wraps like text, into a ribbon."""
    if shape[0] <= _LONE_CELLS:
        return _cells(index, shape, range(shape[0]))
    shown = min(shape[0], _MOST_ENTRIES)
    lanes = ceil(sqrt(shown / 22))
    side = min(20, (HEIGHT - 8) / ceil(shown / lanes))
    return Mosaic.of(index, shape, range(shown), lanes=lanes, side=side, gap=0, step=side)
