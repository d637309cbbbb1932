"""Heat maps over the input: Grad-CAM, whose cells are sums, the gradient, and occlusion."""

from collections.abc import Iterator, Mapping

import numpy as np

from convlens.engine.cursor import Cursor
from convlens.engine.evidence import GradCam, checked_class, occlusion, patch_size, saliency
from convlens.engine.layer import Cell, Step
from convlens.engine.network import INPUT
from convlens.engine.run import Run
from convlens.engine.terms import ShortSum
from convlens.picture.answers import class_title
from convlens.picture.diagrams.base import Diagram, Squares
from convlens.picture.drawing import svg
from convlens.picture.drawing.card import Card, CardLine, closing_lines, widest_of
from convlens.picture.drawing.colour import glow_png, heat_png, photo_png
from convlens.picture.drawing.grid import Mover
from convlens.picture.drawing.layout import Box, padded, row
from convlens.picture.drawing.numbers import Notation, printed, shortened
from convlens.picture.drawing.panels import TITLE, Titled
from convlens.picture.drawing.space import WALL, Space
from convlens.picture.typeset import Typesetter
from convlens.picture.view import Frame
from convlens.scene.tensor import Array
from convlens.words import counted, dims

_SIDES = (640, 560, 480, 400, 320, 250, 190, 130)
# What a gradient's few wild pixels would otherwise wash out.
_BRIGHTEST = 99.5


def input_png(run: Run) -> bytes:
    """Numbers that are no picture are drawn from black to white."""
    pixels = run.network.blueprint.pixels
    if pixels is None:
        plane = run.input.mean(axis=0)
        return photo_png(np.interp(plane, (plane.min(), plane.max()), (0, 255)).astype(np.uint8))
    return photo_png(pixels if len(pixels) == 3 else pixels[0])


class HeatDiagram(Diagram):
    """The input, and the same with a glow where the evidence lay."""

    beats = 2
    is_still = True
    heat: Array
    # The value that glows fully.
    peak: float

    def __init__(self, run: Run, cursor: Cursor, space: Space = WALL) -> None:
        self.answer = checked_class(run, cursor.for_class)
        self.name = f"“{svg.clipped(class_title(run, self.answer), 22)}”"
        self.figures = {"answer": class_title(run, self.answer)}
        super().__init__(run, cursor, space)

    def measure(self) -> None:
        """Set `heat` and `peak`."""
        raise NotImplementedError

    def says(self) -> list[str]:
        raise NotImplementedError

    def panel(self, side: float, title: str) -> Titled:
        """With the heat's cells, in the input's proportions."""
        grid, plane = Squares(self.heat.shape, 1), self.network.input_shape[1:]
        grid.height, grid.width = (max(24, side * each / max(plane)) for each in plane)
        grid.down = grid.cell_height = grid.height / grid.rows
        grid.across = grid.cell_width = grid.width / grid.columns
        return Titled(grid, title)

    def layouts(self) -> Iterator[Box]:
        self.measure()
        for side in _SIDES:
            self.plain, self.lit = self.panel(side, "Input"), self.panel(side, self.title)
            yield self.space.arrange(self.plain, self.lit, gap=48)

    @property
    def title(self) -> str:
        return f"Evidence for {self.name}"

    def photo(self, panel: Titled) -> str:
        return svg.around(panel.content, "paper") + svg.image(
            panel.content, input_png(self.run), self._blocks
        )

    @property
    def _blocks(self) -> str:
        """A small input keeps its square pixels."""
        return "heat" if max(self.network.input_shape[1:]) < 100 else ""

    def glow(self) -> str:
        return svg.image(self.lit.content, glow_png(self.heat / (self.peak or 1)))

    def draw(self, step: Step) -> Frame:
        picture = self.plain.title("Input", "bold") + self.photo(self.plain)
        picture += self.lit.title(self.title, "bold") + self.photo(self.lit) + svg.from_beat(1, self.glow())
        return Frame([picture], "", [], self.says())


class SaliencyDiagram(HeatDiagram):
    caption = "Gradient"

    def measure(self) -> None:
        self.heat = saliency(self.run, self.answer)
        self.peak = float(np.percentile(self.heat, _BRIGHTEST) or self.heat.max())

    def says(self) -> list[str]:
        return [
            f"The backward pass can carry the score of {self.name} all the way back to the pixels.",
            f"The brightest pixels are those where a tiny change would move the score of {self.name} most.",
        ]


class OcclusionDiagram(HeatDiagram):
    caption = "Occlusion"

    def measure(self) -> None:
        self.heat = occlusion(self.run, self.answer)
        self.peak = max(0.0, float(self.heat.max()))

    def says(self) -> list[str]:
        outcome = f"Covering the brightest part costs {self.name} {printed(self.peak).spoken} of its score."
        return [
            f"A {dims(patch_size(self.network))} patch covers each part in turn, and the network runs again.",
            outcome if self.peak else f"No patch lowers the score of {self.name}.",
        ]


class GradCamDiagram(HeatDiagram):
    """Its cursor moves over the rows and columns of one map, whichever that is."""

    beats, is_still, has_working = 3, False, True

    def span(self, cell: Cell) -> range:
        return range(cell[0] * self.heat.size, (cell[0] + 1) * self.heat.size)

    def place(self, cell: Cell) -> str:
        return f"Row {cell[1]}, col {cell[2]}"

    def step(self, cell: Cell) -> Step:
        step = self.cam.step(*cell[1:])
        step.cell = cell
        return step

    def figures_at(self, cell: Cell) -> Mapping[str, object]:
        return {**self.figures, "value": printed(self.heat.item(cell[1:])).spoken}

    def layouts(self) -> Iterator[Box]:
        self.cam = GradCam(self.run, self.answer, self.index)
        self.heat, self.peak = self.cam.values, float(self.cam.values.max())
        self._weights, self._sums = Notation(self.cam.weights), Notation(self.cam.sums)
        self._amounts = self.notation.times(self._weights)
        for side in _SIDES:
            thumbnail = 62 if side > 320 else 40
            lines = max(1, min(len(self.cam.maps), 5, int((side + TITLE - 190) // (thumbnail + 10))))
            self._thumbnails = [Squares((1, 1), thumbnail) for _ in range(lines)]
            self._factors = [
                Box(svg.text_width("−00.00 × (−0.0000)") if side > 250 else 0, 0) for _ in range(lines)
            ]
            pictures = [row(*pair, gap=12) for pair in zip(self._thumbnails, self._factors, strict=True)]
            labels = [f"+ map {len(self.cam.maps) - 1}", f"+ other {len(self.cam.maps):,}"]
            extra = 2 + (len(self.cam.maps) > lines)
            self.card = Card(
                "map × its weight", labels, widest_of(self._sums, self._amounts), lines + extra, pictures
            )
            self.lit = self.panel(side, self.title)
            yield self.space.arrange(self.lit, padded(self.card, top=TITLE), gap=48)

    def _listed(self, step: Step) -> ShortSum:
        return ShortSum.ranked(step.terms.amounts, len(self._thumbnails))

    def draw(self, step: Step) -> Frame:
        short, (_, down, across) = self._listed(step), step.cell
        grid, value = self.lit.content, self.heat.item(down, across)
        assert isinstance(grid, Squares)
        listed = [
            CardLine(f"{'+ ' if line else ''}map {number}", self._amounts(amount), 1)
            for line, (number, amount) in enumerate(zip(short.listed, short.amounts, strict=True))
        ]
        lines = closing_lines(listed, short, None, CardLine("=", self._sums(step.value), 2), self._sums)
        lines.append(CardLine("ReLU", self._sums(value), 2, result=value))
        live = "".join(self.card.draw(lines)) + "".join(
            self._term(*each, step.cell) for each in enumerate(short.listed)
        )
        hooks = f" data-lands='{self.span(step.cell).start} {grid.columns} 1'"
        lit = self.keep(
            hooks,
            lambda: grid.tagged("output", self.photo(self.lit) + svg.from_beat(2, self.glow()), hooks=hooks),
        )
        layer = "the input" if self.index == INPUT else svg.clipped_name(self.network.name(self.index))
        maps = counted(len(self.cam.maps), "map")
        says = [
            f"Grad-CAM weighs each of the {maps} of {layer} by its mean gradient for {self.name}.",
            "At this place, each map’s value is multiplied by that map’s weight.",
            f"Bright places speak for {self.name}. At this one, the {maps} give {self._sums(value).spoken}.",
        ]
        mover = Mover(grid.cell(0, 0).outline("ink"), grid.across, grid.down)
        return Frame([self.lit.title(self.title, "bold") + self.card.backdrop(), lit], live, [mover], says)

    def _term(self, line: int, number: int, cell: Cell) -> str:
        """A map as a small picture with the place ringed, and its two factors."""
        box, factors, values = self._thumbnails[line], self._factors[line], self.cam.maps[number]
        y, x = ((at + 0.5) / size * box.width for at, size in zip(cell[1:], values.shape, strict=True))
        ring = f"<circle class='ring' cx='{box.x + x:.0f}' cy='{box.y + y:.0f}' r='6'/>"
        picture = (
            svg.image(box, heat_png(values, side=32), "heat")
            + svg.around(box, "rule")
            + svg.group("placed", ring)
        )
        if not factors.width:
            return picture
        own, weight = (
            shortened(self.notation(values.item(cell[1:])), 6),
            shortened(self._weights(self.cam.weights.item(number)), 7),
        )
        return picture + svg.text(factors.x, factors.y, f"{own.text} × {weight.bracketed}", "start muted")

    def write(self, step: Step, out: Typesetter) -> None:
        short = ShortSum.largest(step.terms.amounts, 12)
        for number, amount in zip(short.listed, short.amounts, strict=True):
            out.line(
                f"Map {number}", out.product(step.terms.inputs[number], self.cam.weights[number]), amount
            )
        out.close("Sum", short, None, step.value)
        out.line("Heat", out.call("ReLU", step.value), max(step.value, 0))
