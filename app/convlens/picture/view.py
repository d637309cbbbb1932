"""What every layer's view shares: its frames, its size, and the panel for its output."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from html import escape
from math import prod
from typing import ClassVar

import numpy as np

from convlens.engine.cursor import Cursor
from convlens.engine.layer import Cell, Step
from convlens.engine.network import INPUT
from convlens.engine.run import Run
from convlens.engine.terms import ShortSum
from convlens.picture.drawing import svg
from convlens.picture.drawing.grid import Mover
from convlens.picture.drawing.layout import Box, Point, row, wrap
from convlens.picture.drawing.numbers import ROUNDING, Notation
from convlens.picture.drawing.panels import MapPanel
from convlens.picture.typeset import Typesetter
from convlens.scene.tensor import Array

# A phone's column, in the picture's units.
TALL_WIDTH = 560
# A small scene is centred in this much room rather than blown up.
_LEAST = (940, 350)
_MARGIN = 14
_LETTERS = "ABCD"
# A longer sum names its largest terms and then "the other N", so that it still closes.
MOST_TERMS = 12
HATCH = (
    "<defs><pattern id='hatch' width='7' height='7' patternUnits='userSpaceOnUse' "
    "patternTransform='rotate(45)'><path class='hatch-line' d='M3 0v7'/></pattern></defs>"
)


@dataclass(slots=True)
class Frame:
    """One cell's picture. Neighbouring frames share their backdrop, so only `live` need be redrawn."""

    backdrop: list[str]
    live: str
    movers: Sequence[Mover]
    # A sentence for each beat. The first gives no result away, and the last stands alone.
    says: list[str]


class View(ABC):
    """Lays a layer out once, then draws any of its cells.

    Its parts must not hold on to it: a cycle would keep the whole run alive after the cache drops it.
    """

    # The layer types whose steps it draws. A diagram lists none.
    types: ClassVar[tuple[str, ...]]
    beats: int
    # The panel whose rows and columns the movers follow.
    output: MapPanel
    # How many channels `focus` can choose from, when they are not all on show.
    focus_choices = 0
    frames_per_batch = 64

    def __init__(self, run: Run, cursor: Cursor, *, tall: bool = False) -> None:
        self.run, self.network, self.cursor, self.tall = run, run.network, cursor, tall
        self.index, self.focus = cursor.layer, cursor.channel
        self.values = run.values(self.index)
        self.shape = self.values.shape
        self._kept: dict[Hashable, str] = {}
        self._notations: dict[int, Notation] = {}
        self.notation = self.notation_of(self.index)
        whole = self.lay_out()
        least = (TALL_WIDTH, 0) if tall else _LEAST
        self.width = round(max(whole.width, least[0]) + 2 * _MARGIN)
        self.height = round(max(whole.height, least[1]) + 2 * _MARGIN)
        whole.place((self.width - whole.width) / 2, (self.height - whole.height) / 2)

    @abstractmethod
    def lay_out(self) -> Box:
        """Make the view's boxes, and return the one that holds them all."""

    @abstractmethod
    def draw(self, step: Step) -> Frame: ...

    def write(self, step: Step, out: Typesetter) -> None:
        """The same working as lines of text. A view with more to say than its terms writes its own."""
        terms, network = step.terms.from_cells(), self.network

        def origin(term: int) -> str:
            layer, position = terms.source(term)
            return f"{network.name(layer)}{list(self.run.cell_at(layer, position))}"

        match terms.rule:
            case "given":
                out.line("Value", out.words(f"input{list(step.cell)}"), step.value)
            case "copy":
                out.line("Output", out.words(origin(0)), step.value)
            case "function":
                out.line("Output", out.call(network.title(self.index), *terms.inputs), step.value)
            case "max":
                out.line("Output", out.largest(terms.inputs), step.value)
            case "product":
                for term, value in enumerate(terms.inputs):
                    out.line("From", out.words(origin(term)), value)
                out.line("Output", out.product(*terms.inputs), step.value)
            case "sum":
                short = self.short_sum(step)
                for term, amount in zip(short.listed, short.amounts, strict=True):
                    if terms.weights is None:
                        out.line("From", out.words(origin(term)), amount)
                    else:
                        out.line(origin(term), out.product(terms.inputs[term], terms.weights[term]), amount)
                out.close("Output", short, terms.bias, step.value)

    def short_sum(self, step: Step) -> ShortSum:
        """The terms that the stage and the text list."""
        return ShortSum.largest(step.terms.from_cells().amounts, MOST_TERMS)

    def frame(self, cell: Cell) -> Frame:
        return self.draw(self.run.step(self.index, cell))

    def svg(self, cell: Cell, beat: int | None = None, *, frame: Frame | None = None, head: str = "") -> str:
        """The whole picture of a cell at a beat, by default the last. `head` goes first inside it."""
        frame = frame or self.frame(cell)
        beat = self.beats - 1 if beat is None else beat
        hidden = "".join(f" no{later}" for later in range(beat + 1, self.beats))
        movers = "".join(mover.draw(self.output.spot(cell)) for mover in frame.movers)
        pieces = "".join(f"<g data-piece=''>{piece}</g>" for piece in frame.backdrop)
        return (
            f"<svg xmlns='http://www.w3.org/2000/svg' class='picture{hidden}' "
            f"viewBox='0 0 {self.width} {self.height}' font-size='{svg.DIGITS}' "
            f"role='img' aria-label='{escape(frame.says[beat])}'>{head}{HATCH}{pieces}"
            f"<g data-piece='' class='live'>{frame.live}</g><g data-piece=''>{movers}</g></svg>"
        )

    def place(self, cell: Cell) -> str:
        """Where the cursor is, for the transport."""
        noun = "Entry" if len(cell) == 1 else "Landing" if self.tables() else "Cell"
        count = f"{noun} {self.run.position_of(self.index, cell) + 1:,} of {prod(self.shape):,}"
        return f"{count} · #{cell[0]}" if len(cell) == 1 else f"{count} · row {cell[1]}, col {cell[2]}"

    def tables(self) -> list[dict[str, list[int]]] | None:
        """For a sliding window, each axis's geometry, from which the player marks cells."""
        return None

    def keep(self, key: Hashable, draw: Callable[[], str]) -> str:
        """Draw a piece of backdrop only once."""
        if key not in self._kept:
            self._kept[key] = draw()
        return self._kept[key]

    def notation_of(self, index: int) -> Notation:
        if index not in self._notations:
            self._notations[index] = Notation(self.run.values(index), self._noise(index))
        return self._notations[index]

    def _noise(self, index: int) -> float:
        """What cancellation can leave where the true value is 0, as in 0.1 + 0.2 − 0.3."""
        layers = self.network.layers
        if index == INPUT or self.values.dtype != np.float64 or layers[index].is_never_zero:
            return 0
        sources = (self.run.values(each).flat[:4096] for each in range(INPUT, index + 1))
        return min(ROUNDING * max(float(np.abs(each).max()) for each in sources), 1e-9)

    def across(self, *boxes: Box | None, gap: float = 0) -> Box:
        """Side by side or, on a phone, in as many rows as it takes."""
        return wrap(boxes, TALL_WIDTH, gap=min(gap, 24)) if self.tall else row(*boxes, gap=gap)

    def shown(self, index: int) -> Array:
        """A layer's values. Beside maps, a vector is one cell per map."""
        values = self.run.values(index)
        return values[:, None, None] if values.ndim < len(self.shape) else values

    def map_panel(
        self, index: int, title: str, room: Point = (440, 540), *, legend: bool = False
    ) -> MapPanel:
        heat_side = min(*room, 260 if self.tall else 400)
        shape = self.shown(index).shape
        return MapPanel(shape, self.notation_of(index), room, title, heat_side=heat_side, legend=legend)

    def shrunk(self, side: float) -> float:
        """The side of the output's heat map, where the input's would be `side`."""
        given = self.network.layers[self.index].feed.shape
        return side * min(1, max(0.5, max(self.shape[1:]) / max(given[1:])))

    def map_title(self, noun: str, channel: int, index: int | None = None) -> str:
        shape = self.shape if index is None else self.network.shape(index)
        return f"{noun} {channel + 1:,} of {shape[0]:,}" if len(shape) == 3 and shape[0] > 1 else noun

    def output_map(self, channel: int, noun: str) -> str:
        """The output panel's backdrop."""

        def draw() -> str:
            cells = self.output.draw(
                self.values, channel, "output", hooks=self.output.lands(channel), style="strong"
            )
            return self.output.heading.title(self.map_title(noun, channel), "bold") + cells

        return self.keep(("output", channel), draw)

    def channel_name(self, index: int, channel: int) -> str:
        """R, G and B for a photo, letters for a few channels, and numbers from 1 for many."""
        network = self.network
        if index == INPUT and network.blueprint.channel_names:
            return network.blueprint.channel_names[channel]
        return _LETTERS[channel] if network.shape(index)[0] <= len(_LETTERS) else str(channel + 1)

    def channel_colour(self, index: int, channel: int) -> str:
        name = self.channel_name(index, channel)
        return (
            f"c{name}"
            if name in ("R", "G", "B") and self.channel_name(index, 0) != "A"
            else f"c{channel % 4}"
        )

    def class_name(self, entry: int) -> str | None:
        return self.network.class_name(self.index, entry)


def channel_of(cell: Cell) -> int:
    return cell[0] if len(cell) == 3 else 0
