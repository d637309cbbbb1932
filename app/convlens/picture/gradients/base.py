"""What the pictures of the backward pass share: a panel for any tensor, and a card between panels."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from math import prod

import numpy as np

from convlens.engine.backward import GradientStep
from convlens.engine.cursor import Cursor
from convlens.engine.layer import Cell, Step, cell_at, position_of
from convlens.engine.run import Run
from convlens.picture.drawing import svg
from convlens.picture.drawing.card import Card, CardLine
from convlens.picture.drawing.layout import Box, column, padded, row
from convlens.picture.drawing.numbers import ROUNDING, Notation, Printed, printed
from convlens.picture.drawing.panels import TITLE, Flow, MapPanel
from convlens.picture.drawing.space import WALL, Space
from convlens.picture.typeset import Typesetter
from convlens.picture.view import MAP_SIDES, View
from convlens.scene.tensor import Array

NOUNS = {"output": "output", "input": "input", "weights": "weight", "bias": "bias"}


def gradient_notation(values: Array) -> Notation:
    noise = min(ROUNDING * float(np.abs(values).max()), 1e-9) if values.dtype == np.float64 else 0
    return Notation(values, noise, of_gradient=True)


def loss_figures(run: Run) -> dict[str, object]:
    """What a lesson's text can quote. They print by themselves, and not in the layer's notation."""
    loss = run.require_backward().loss
    return {"loss": loss and printed(loss.value).spoken, "rate": printed(run.network.blueprint.rate).text}


class TensorPanel(MapPanel):
    """A tensor of any rank, one map at a time. Its title gets the map's indexes, if it has several."""

    def __init__(
        self, values: Array, notation: Notation, side: float, noun: str, *, legend: bool = False
    ) -> None:
        self._noun, self._maps = noun, values.shape[:-2]
        self.values = values if values.ndim == 1 else values.reshape(-1, *values.shape[-2:])
        longest, is_matrix = self._title(prod(self._maps) - 1), values.ndim == 2
        super().__init__(
            self.values.shape,
            notation,
            side,
            longest,
            legend=legend and side >= 200,
            room=(1.6 * side, side) if is_matrix else None,
            stretches=is_matrix,
        )
        self._kept: dict[tuple[int, str], str] = {}

    def _title(self, number: int) -> str:
        indexes = ",".join(map(str, cell_at(self._maps, number)))
        return f"{self._noun} {indexes}" if prod(self._maps) > 1 else self._noun

    def backdrop(
        self, cell: Cell, role: str = "shown", *, lands: bool = False, blocked: Array | None = None
    ) -> str:
        """The map that holds a cell. `blocked` marks cells of the whole tensor to hatch."""
        number = position_of(self._maps, cell[:-2])
        if (number, role) not in self._kept:
            mask = None
            if blocked is not None and self.grid.digits:
                mask = self.plane(blocked.reshape(self.values.shape), number) == 1
            hooks, style = self.lands(number) if lands else "", "strong" if role == "output" else ""
            cells = self.draw(self.values, number, role, hooks=hooks, style=style, padding=mask)
            self._kept[number, role] = self.heading.title(self._title(number), "bold") + cells
        return self._kept[number, role]

    def mark(self, cell: Cell, style: str = "ink") -> str:
        return svg.group("placed", self.cell(cell).outline(style))


class GradientView(View):
    """A picture whose cursor moves over a gradient."""

    output: TensorPanel
    has_working = True

    def __init__(self, run: Run, cursor: Cursor, space: Space = WALL) -> None:
        self.backward, self.noun = run.require_backward(), NOUNS[cursor.gradient or "output"]
        self.through = self.backward.through(cursor.layer, cursor.gradient or "output")
        super().__init__(run, cursor, space)

    def own_notation(self) -> Notation:
        return gradient_notation(self.values)

    def gradient_panel(self, side: float) -> TensorPanel:
        return TensorPanel(
            self.values, self.notation, side, f"{self.noun.capitalize()} gradient", legend=True
        )

    @property
    def tensor(self) -> int:
        """The layer whose output this is the gradient of, unless it is of a weight or a bias."""
        return self.index if self.cursor.gradient == "output" else self.network.layers[self.index].feed.number

    def place(self, cell: Cell) -> str:
        if self.cursor.gradient in ("weights", "bias"):
            return f"{self.noun.capitalize()} {', '.join(map(str, cell))}"
        return super().place(cell)

    def figures_at(self, cell: Cell) -> Mapping[str, object]:
        arrived = self.backward.of_output(self.through.layer if self.through else self.index)
        own = {"value": self.values.item(cell), "gradient": self.values, "output_gradient": arrived}
        return own | loss_figures(self.run)

    def branches_line(self, step: GradientStep, beat: int) -> CardLine | None:
        """At a fork, what the other readers send back."""
        if step.terms.bias is None:
            return None
        label = "+ other branch" if len(step.branches) == 1 else "+ other branches"
        return CardLine(label, self.notation(step.terms.bias), beat)

    def verdict(self, value: Printed) -> str:
        """What a gradient means."""
        if value.exact and value.text == "0":
            return f"A small change to this {self.noun} leaves the loss as it is."
        return f"Raising this {self.noun} {'raises' if value.value > 0 else 'lowers'} the loss."

    def write(self, step: Step, out: Typesetter) -> None:
        assert isinstance(step, GradientStep)
        terms, short = step.terms.from_cells(), self.short_sum(step)
        assert terms.weights is not None
        for term, amount in zip(short.listed, short.amounts, strict=True):
            layer, position = terms.source(term)
            origin = f"{self.network.name(layer)}{list(self.run.cell_at(layer, position))}"
            out.line(origin, out.product(terms.inputs[term], terms.weights[term]), amount)
        if len(terms) or step.branches:
            out.close("Gradient", short, terms.bias, step.value, "Other branches")
        else:
            out.line("Gradient", out.words("with no term"), step.value)


class CardView(GradientView):
    """Panels on the left, a card in the middle, and on the right the tensor that the cursor moves over."""

    @abstractmethod
    def make_parts(self, side: float) -> list[Box]:
        """Make `output` and `card` for maps of this side. Gives what stands left of the card."""

    card: Card

    def layouts(self) -> Iterator[Box]:
        for side in MAP_SIDES:
            lefts, space = self.make_parts(side), self.space
            card = padded(self.card, top=TITLE if side > 200 and not space.tall else 0)
            output = self.output if space.tall else self.output.levelled()
            ways = (row(*lefts, gap=28), column(*lefts, gap=14))[: len(lefts)]
            flows = [Flow(space, left, card, output, arrow=60 if side > 200 else 40) for left in ways]
            self.flow = space.best(*flows)
            yield self.flow

    def furniture(self) -> str:
        return self.card.backdrop() + self.flow.arrows()

    def landed(self, cell: Cell, lines: list[CardLine], beat: int) -> str:
        """The card's lines, the last of which flies to its cell on this beat."""
        *terms, total = self.card.draw(lines)
        return (
            self.output.filling(cell, beat)
            + "".join(terms)
            + svg.flying(beat, self.output.cell(cell).middle, total)
        )
