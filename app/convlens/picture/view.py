"""What every picture shares: its frames, the detail that suits its space, and the panel for its output."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from types import MappingProxyType
from typing import ClassVar, NamedTuple

import numpy as np

from convlens.engine.cursor import Cursor
from convlens.engine.layer import Cell, Step, position_of
from convlens.engine.network import INPUT, Network
from convlens.engine.run import Run
from convlens.engine.signals import in_signals
from convlens.engine.terms import ShortSum
from convlens.picture.drawing import svg
from convlens.picture.drawing.colour import photo_png
from convlens.picture.drawing.grid import Mover
from convlens.picture.drawing.layout import Box
from convlens.picture.drawing.numbers import ROUNDING, Notation
from convlens.picture.drawing.panels import MapPanel
from convlens.picture.drawing.signal import SignalGrid, SignalPanel, signal_room
from convlens.picture.drawing.space import WALL, Space
from convlens.picture.typeset import Typesetter
from convlens.scene.tensor import Array, Shape

# The sides that a map is tried at, from the most detail to the least.
MAP_SIDES = (540, 440, 340, 260, 200, 140, 100)
# A longer sum names its largest terms and then "the other N", so that it still closes.
MOST_TERMS = 12
HATCH = (
    "<defs><pattern id='hatch' width='7' height='7' patternUnits='userSpaceOnUse' "
    "patternTransform='rotate(45)'><path class='hatch-line' d='M3 0v7'/></pattern></defs>"
)

# Markup, or a list with other markup for each beat.
Piece = str | list[str]


@dataclass(slots=True)
class Frame:
    """One cell's picture. Neighbouring frames share their backdrop, so only the rest need be redrawn."""

    backdrop: Sequence[Piece]
    live: str
    movers: Sequence[Mover]
    # A sentence for each beat. The first gives no result away, and the last stands alone.
    says: list[str]
    # Where there is no space for all the numbers, those that each beat opens.
    opened: Piece = ""


class Way(NamedTuple):
    """Where a part of a picture leads. The part carries its number in `ways`, as data-way."""

    label: str
    cursor: Cursor
    # A gallery's sample picture, to take the input's place.
    sample: int | None = None


class View(ABC):
    """Lays a layer out once, then draws any of its cells.

    Its parts get a weak proxy of it: a cycle would keep the whole run alive after the cache drops it.
    """

    # The layer types whose steps it draws. A diagram lists none.
    types: ClassVar[tuple[str, ...]]
    # The same in every space, since links and lessons name beats.
    beats: int
    # The panel whose rows and columns the movers follow.
    output: MapPanel
    # How many channels `focus` can choose from, when they are not all on show.
    focus_choices = 0
    frames_per_batch = 64
    # By name, figures of its own that a lesson's text can quote.
    figures: Mapping[str, object] = MappingProxyType({})
    # True for a picture that stays on the cursor's cell.
    is_still = False
    # False where the text of a step is that of the layer's own picture.
    has_working = False
    # False if it reads shapes alone, and so can be given a `DryRun`.
    needs_run = True
    # Its name beside the stage, where it `suits` the cursor.
    tab = ""

    @classmethod
    def suits(cls, network: Network, cursor: Cursor) -> bool:
        return False

    def __init__(self, run: Run, cursor: Cursor, space: Space = WALL) -> None:
        self.run, self.network, self.cursor, self.space = run, run.network, cursor, space
        self.index, self.focus = cursor.layer, cursor.channel
        self.values = run.values_at(cursor)
        self.shape = self.values.shape
        self._kept: dict[Hashable, str] = {}
        self._notations: dict[int, Notation] = {}
        self.notation = self.own_notation()
        for tried, whole in enumerate(self.layouts()):
            self.has_all_detail = not tried
            if space.holds(whole):
                break
        self.width, self.height = space.size_of(whole.width, whole.height)
        whole.place((self.width - whole.width) / 2, (self.height - whole.height) / 2)

    @abstractmethod
    def layouts(self) -> Iterator[Box]:
        """Make the view's boxes and yield the one that holds them all; then again, with less detail.

        The first that fits the space is drawn. If none does, the last is, and the stage scrolls.
        """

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

    def span(self, cell: Cell) -> range:
        """The positions that a cursor on this cell can step through."""
        position = position_of(self.shape, cell)
        return range(position, position + 1) if self.is_still else range(self.values.size)

    def beside(self, cell: Cell, direction: int) -> Cell | None:
        """For a still picture, the cell that Previous (−1) or Next (1) opens before it leaves the layer."""
        return None

    def ways(self, cell: Cell) -> list[Way]:
        return []

    def step(self, cell: Cell) -> Step:
        return self.run.step_at(self.cursor._replace(cell=cell))

    def frame(self, cell: Cell) -> Frame:
        return self.draw(self.step(cell))

    def svg(self, cell: Cell, beat: int | None = None, *, frame: Frame | None = None) -> str:
        """The whole picture of a cell at a beat, by default the last."""
        frame = frame or self.frame(cell)
        beat = self.beats - 1 if beat is None else beat
        hidden = "".join(f" no{later}" for later in range(beat + 1, self.beats))
        movers = "".join(mover.draw(self.output.spot(cell)) for mover in frame.movers)
        pieces = [
            *((each, "") for each in frame.backdrop),
            (frame.opened, "live"),
            (frame.live, "live"),
            (movers, ""),
        ]
        groups = (
            f"<g data-piece='' class='{style}'>{each if isinstance(each, str) else each[beat]}</g>"
            for each, style in pieces
        )
        return (
            f"<svg xmlns='http://www.w3.org/2000/svg' class='picture{hidden}' "
            f"viewBox='0 0 {self.width} {self.height}' font-size='{svg.DIGITS}' "
            f"role='img' aria-label='{escape(frame.says[beat])}'>{HATCH}{''.join(groups)}</svg>"
        )

    def place(self, cell: Cell) -> str:
        """Where the cursor is, for the transport."""
        if len(cell) == 1:
            return f"Entry {cell[0]}"
        if in_signals(self.network.input_shape, self.shape):
            return f"Map {cell[0]} · position {cell[2]}" if self.shape[0] > 1 else f"Position {cell[2]}"
        return (
            f"Map {cell[0]} · row {cell[1]}, col {cell[2]}"
            if self.shape[0] > 1
            else f"Row {cell[1]}, col {cell[2]}"
        )

    def tables(self) -> list[dict[str, list[int]]] | None:
        """For a sliding window, each axis's geometry, from which the player marks cells."""
        return None

    def keep(self, key: Hashable, draw: Callable[[], str]) -> str:
        """Draw a piece of backdrop only once."""
        if key not in self._kept:
            self._kept[key] = draw()
        return self._kept[key]

    def figures_at(self, cell: Cell) -> Mapping[str, object]:
        return self.figures

    def own_notation(self) -> Notation:
        return self.notation_of(self.index)

    def notation_of(self, index: int) -> Notation:
        if index not in self._notations:
            self._notations[index] = Notation(self.run.values(index), self._noise(index))
        return self._notations[index]

    def _noise(self, index: int) -> float:
        """What cancellation can leave where the true value is 0, as in 0.1 + 0.2 − 0.3."""
        if index == INPUT or self.values.dtype != np.float64 or self.network.layers[index].is_never_zero:
            return 0
        sources = (self.run.values(each).flat[:4096] for each in range(INPUT, index + 1))
        return min(ROUNDING * max(float(np.abs(each).max()) for each in sources), 1e-9)

    def shown(self, index: int) -> Array:
        """A layer's values. Beside maps, a vector is one cell per map."""
        values = self.run.values(index)
        return values[:, None, None] if values.ndim < len(self.shape) else values

    def map_panel(self, index: int, title: str, side: float, *, legend: bool = False) -> MapPanel:
        shape, notation = self.shown(index).shape, self.notation_of(index)
        return self._signal_panel(shape, notation, side, title) or MapPanel(
            shape, notation, side, title, legend=legend
        )

    def _signal_panel(self, shape: Shape, notation: Notation, side: float, title: str) -> MapPanel | None:
        if not (in_signals(self.network.input_shape, shape) and shape[2] > 1):
            return None
        return SignalPanel(SignalGrid(shape[2], notation, *signal_room(side)), title)

    def output_panel(self, noun: str, side: float, heat_side: float = 0) -> MapPanel:
        """The legend goes once maps are small."""
        title = self.map_title(noun, self.shape[0] - 1)
        return self._signal_panel(self.shape, self.notation, side, title) or MapPanel(
            self.shape, self.notation, side, title, heat_side=heat_side, legend=side >= 200
        )

    def map_title(self, noun: str, channel: int) -> str:
        if len(self.shape) < 3 or self.shape[0] == 1:
            return noun
        return f"{noun} {channel}" if noun.endswith("map") else f"{noun}, map {channel}"

    def output_map(self, channel: int, noun: str) -> str:
        """The output panel's backdrop."""

        def draw() -> str:
            cells = self.output.draw(
                self.values, channel, "output", hooks=self.output.lands(channel), style="strong"
            )
            return self.output.heading.title(self.map_title(noun, channel), "bold") + cells

        return self.keep(("output", channel), draw)

    def channel_name(self, index: int, channel: int) -> str:
        """R, G or B for a photo's colours, and otherwise the index."""
        names = self.network.blueprint.channel_names
        return names[channel] if index == INPUT and names else str(channel)

    def channel_title(self, index: int, channel: int, alone: str = "Input") -> str:
        shape = self.network.shape(index)
        return f"Channel {self.channel_name(index, channel)}" if len(shape) == 3 and shape[0] > 1 else alone

    def channel_colour(self, index: int, channel: int) -> str:
        name = self.channel_name(index, channel)
        return f"c{channel % 4}" if name.isdigit() else f"c{name}"

    def channel_photo(
        self, index: int, channel: int, laid: Callable[[Array], Array] = np.asarray
    ) -> bytes | None:
        """One colour of the input's picture, tinted, if it has one. `laid` may pad it."""
        pixels, name = self.network.blueprint.pixels, self.channel_name(index, channel)
        if index != INPUT or pixels is None:
            return None
        return photo_png(laid(pixels[max(0, "RGB".find(name))][None])[0], name)

    def class_name(self, entry: int) -> str | None:
        return self.network.class_name(self.index, entry)


def channel_of(cell: Cell) -> int:
    return cell[0] if len(cell) == 3 else 0
