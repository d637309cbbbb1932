"""What the other ways of drawing a convolution share: a cursor that moves, and a card of its products."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from convlens.engine.layer import Cell
from convlens.engine.layers.conv import Convolution, ConvStep
from convlens.engine.terms import ShortSum
from convlens.picture.diagrams.base import Diagram
from convlens.picture.drawing import svg
from convlens.picture.drawing.card import Card, CardLine, closing_lines, widest_of
from convlens.picture.drawing.grid import Grid
from convlens.picture.drawing.layout import Point
from convlens.picture.drawing.numbers import Notation, shortened
from convlens.picture.view import View
from convlens.scene.tensor import Array


class ProductsDiagram(Diagram):
    layer: Convolution

    def place(self, cell: Cell) -> str:
        return View.place(self, cell)

    def read(self, layer: Convolution) -> None:
        """Call before laying out."""
        self.layer, self.source = layer, layer.feed.number
        self.given, self.weights = self.notation_of(self.source), Notation(layer.weights)
        self.products = self.given.times(self.weights)

    def make_card(self, title: str, listed: int, terms: int) -> Card:
        """With lines for so many of at most `terms` products."""
        longest = [f"+ ({self.given.widest}0) × ({self.weights.widest}0)", f"+ other {terms:,}"]
        lines = listed + (terms > listed) + self.layer.has_bias + 1
        self.card = Card(title, longest, widest_of(self.notation, self.products), lines)
        return self.card

    def working(self, step: ConvStep, listed: Sequence[int], colours: Sequence[str], counted: Array) -> str:
        """The `listed` terms, then the others that are `counted`, the bias and the total."""
        amounts, beat = step.products.ravel(), self.beats - 1
        rest = np.setdiff1d(np.flatnonzero(counted), listed)
        short = ShortSum([*listed], amounts[[*listed]].tolist(), len(rest), float(amounts[rest].sum()))
        lines: list[CardLine] = []
        for term, colour in zip(listed, colours, strict=True):
            pairs = (self.given, step.windows.item(term)), (self.weights, step.kernels.item(term))
            figures = (shortened(show(value), len(show.widest) + 1).text for show, value in pairs)
            label = " × ".join(f"({each})" if each[0] == "−" else each for each in figures)
            lines.append(
                CardLine(f"+ {label}" if lines else label, self.products(amounts.item(term)), beat, colour)
            )
        bias = CardLine("+ bias", self.notation(step.bias), beat) if self.layer.has_bias else None
        total = CardLine("", self.notation(step.value), beat, result=step.value)
        *terms, result = self.card.draw(closing_lines(lines, short, bias, total, self.products))
        return svg.from_beat(beat - 1, *terms) + svg.flying(beat, self.lands_at(step.cell), result)

    @abstractmethod
    def lands_at(self, cell: Cell) -> Point:
        """Where the total flies to."""

    def until_the_sum(self, cell: Grid) -> str:
        return svg.group(f"placed u{self.beats - 1}", cell.blank()) if cell.digits else ""
