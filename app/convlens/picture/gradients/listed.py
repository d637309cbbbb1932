"""Any gradient, as a list: the gradient of each output that the number touches, times its slope."""

from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from convlens.engine.backward import GradientStep
from convlens.engine.layer import Cell, Layer, Step, cell_at
from convlens.engine.layers.pointwise import BatchNorm
from convlens.engine.layers.pool import MaxStep
from convlens.engine.terms import ShortSum, Terms
from convlens.picture.drawing import svg
from convlens.picture.drawing.card import Card, CardLine, closing_lines, widest_of
from convlens.picture.drawing.layout import Box
from convlens.picture.drawing.numbers import Notation, shortened
from convlens.picture.gradients.base import CardView, TensorPanel, gradient_notation
from convlens.picture.view import Frame
from convlens.words import counted


class _Story(NamedTuple):
    """How a layer type words the chain rule. `shows` names the panel from which its slopes come."""

    why: str
    slope: str = "slope"
    shows: Literal["forward", "weights", "inputs", ""] = ""
    # Why nothing passes, for a layer whose slopes are 1 or 0.
    blocks: str = ""
    passes: str = ""


_CHAIN_RULE = _Story(
    "Each output that this number touches sends back its gradient × how far it moves with the number."
)
_BIAS = _Story("A bias is added to every cell of its output, so it takes the sum of their gradients.")
_BY_SLOPE = _Story(
    "The gradient that arrives is multiplied by the function’s slope at this input.", shows="forward"
)
_SPREAD = _Story("An average hands its gradient out in equal shares to the cells of its window.", "share")
# By layer type and tensor. Any other is told as the plain chain rule, which is true of all.
_STORIES = {
    ("relu", "input"): _Story(
        "ReLU passes the gradient where its input was above 0, and blocks it elsewhere.",
        shows="forward",
        blocks="This input was not above 0, so ReLU blocks the gradient.",
        passes="This input was above 0, so ReLU passes the gradient",
    ),
    ("max_pool", "input"): _Story(
        "Max pooling sends a window’s whole gradient to the cell that won it, and none to the others.",
        shows="forward",
        blocks="This cell won no window, so no gradient reaches it.",
        passes="This cell won, so the gradient is routed to it",
    ),
    ("avg_pool", "input"): _SPREAD,
    ("global_avg_pool", "input"): _SPREAD,
    ("dense", "input"): _Story(
        "This input feeds the outputs through a column of weights. Each sends back gradient × weight.",
        "weight",
        "weights",
    ),
    ("dense", "weights"): _Story(
        "This weight joins one input to one output, so it takes that output’s gradient × that input.",
        "input",
        "inputs",
    ),
    ("flatten", "input"): _Story(
        "Flatten only moved the numbers, so each gradient goes back to its own place."
    ),
    ("concat", "input"): _Story("Concat only stacked the maps, so each branch takes back its own."),
    ("add", "input"): _Story("A sum copies its gradient to every branch."),
    ("multiply", "input"): _Story("A factor takes the product’s gradient × the other factors.", "others"),
    ("batch_norm", "input"): _Story("Batch norm multiplies by scale ÷ deviation, and so does its gradient."),
    ("scale", "input"): _Story("The cell was multiplied by its channel’s scale, and so is its gradient."),
    ("scale", "weights"): _Story("The scale multiplies every cell of its map."),
    ("crop", "input"): _Story(
        "A cell that was kept takes its gradient back. One that was dropped gets none."
    ),
    ("batch_norm", "weights"): _Story("The scale multiplies every normalised cell of its map."),
}


class ListedView(CardView):
    @cached_property
    def layer(self) -> Layer:
        return self.network.layers[self.through.layer if self.through else self.index]

    @cached_property
    def story(self) -> _Story:
        tensor = "input" if self.cursor.gradient == "output" else str(self.cursor.gradient)
        if not self.through:
            return _Story("This is the slope of the loss itself, with no layer in between.")
        by_slope = tensor == "input" and self._first_terms[0].size == 1 and self._is_function
        fallback = _BY_SLOPE if by_slope else _CHAIN_RULE
        kind = "scale" if isinstance(self.layer, BatchNorm) and not self.layer.normalises else self.layer.type
        return _BIAS if tensor == "bias" else _STORIES.get((kind, tensor), fallback)

    @property
    def _is_function(self) -> bool:
        return self.run.step(self.layer.index, (0,) * len(self.layer.shape)).terms.rule == "function"

    @cached_property
    def _samples(self) -> list[GradientStep]:
        """A few cells size the card. One with more terms lists the largest."""
        size, middle = self.values.size, [side // 2 for side in self.shape]
        cells = {cell_at(self.shape, at) for at in (0, size // 3, size - 1)}
        cells |= {tuple(max(0, at - back) for at in middle) for back in (0, 1)}
        return [self.step(cell) for cell in sorted(cells)]

    @cached_property
    def _first_terms(self) -> tuple[np.ndarray, ...]:
        """The slopes of the sample with the most terms, and those of all the samples."""
        slopes = [np.asarray(each.terms.weights).ravel() for each in self._samples]
        return max(slopes, key=len), np.concatenate(slopes)

    def step(self, cell: Cell) -> GradientStep:
        return self.backward.step(self.index, self.cursor.gradient or "output", cell)

    @property
    def beats(self) -> int:  # type: ignore[override]
        return 2 if self._first_terms[0].size == 1 else 3

    @cached_property
    def _arrived(self) -> Notation:
        return gradient_notation(self.backward.of_output(self.layer.index))

    @cached_property
    def _slopes(self) -> Notation:
        if self.story.shows == "weights":
            return Notation(self.layer.learnable["weights"])
        if self.story.shows == "inputs":
            return self.notation_of(self.layer.feed.number)
        return Notation(self._first_terms[1].astype(self.values.dtype))

    @cached_property
    def _blocked(self) -> np.ndarray | None:
        if not self.story.blocks:
            return None
        index = self.layer.index
        (passed,) = self.layer.backward(
            self.run.inputs(index), self.run.values(index), np.ones(self.layer.shape)
        )
        return np.asarray(passed == 0)

    def make_parts(self, side: float) -> list[Box]:
        most, is_forked = self._first_terms[0].size, self._samples[0].terms.bias is not None
        lines = min(
            8 if side > 260 else 5 if side > 140 else 3, Card.lines_within(self.space.inner_height) - 3
        )
        self._listed = max(1, most if most <= lines + 1 else lines)
        self._letters = max(5, len(self._arrived.widest)), max(4, len(self._slopes.widest))
        labels = ["+ other branches" if is_forked else "", "gradient", f"× {self.story.slope}", "+ other 000"]
        if most > 1:
            labels.append(f"+ {self._arrived.widest:0>5} × ({self._slopes.widest:0>4})")
        title = (
            "Chain rule"
            if most == 1
            else "Add up"
            if self.story is _BIAS
            else f"gradient × {self.story.slope}"
        )
        widest = widest_of(self.notation, self._arrived, self._slopes)
        self.card = Card(title, labels, widest, max(2, self._listed + (most > self._listed)) + is_forked + 1)
        self.output = self.gradient_panel(side)
        arrived = self.backward.of_output(self.layer.index)
        self._from = TensorPanel(
            arrived, self._arrived, side, "Output gradient" if self.noun != "output" else "Arrives"
        )
        self._source = self._source_panel(side) if side > 100 else None
        return [each for each in (self._from, self._source) if each]

    def _source_panel(self, side: float) -> TensorPanel | None:
        if self.story.shows == "weights":
            return TensorPanel(self.layer.learnable["weights"], self._slopes, side, "Weights")
        if not self.story.shows:
            return None
        layer = self.tensor if self.story.shows == "forward" else self.layer.feed.number
        values = self.run.values(layer)
        return TensorPanel(
            values if self.story.shows == "forward" else values.ravel(),
            self.notation_of(layer),
            side,
            "Input",
        )

    def draw(self, step: Step) -> Frame:
        assert isinstance(step, GradientStep)
        terms, last, value = step.terms.from_cells(), self.beats - 1, self.notation(step.value)
        room = self._listed + (self._first_terms[0].size > self._listed)
        short = ShortSum.largest(terms.amounts, room if len(terms) <= room else max(1, room - 1))
        outputs = [cell_at(self.layer.shape, terms.positions.item(term)) for term in short.listed]
        shown = (
            outputs[0]
            if outputs
            else (min(step.cell[0], self.layer.shape[0] - 1), 0, 0)[: len(self.layer.shape)]
        )
        marks = [self._from.mark(cell, "c0") for cell in outputs if cell[:-2] == shown[:-2]]
        is_blocked = bool(self.story.blocks) and not np.any(terms.weights)
        total = CardLine("=", value, last, result=step.value)
        lines = self._lines(terms, short, outputs, self.branches_line(step, last), total)
        backdrop = [self.card.backdrop(), self._from.backdrop(shown)]
        backdrop.append(
            self.output.backdrop(
                step.cell, "output", lands=True, blocked=None if step.branches else self._blocked
            )
        )
        movers = [self.output.cursor()]
        if self._source:
            source, mark = self._draw_source(self._source, step.cell, outputs)
            backdrop.append(source)
            marks.append(mark)
            movers += [self._source.cursor()] if self.story.shows == "forward" else []
        gate = self.flow.arrows()
        if is_blocked and not step.branches:
            # The barrier is the answer, so it waits for the last beat.
            barrier = svg.from_beat(last, self.flow.arrows(is_blocked=True))
            gate = svg.group("placed", svg.group(f"u{last}", gate), barrier)
        says = [
            self.story.why,
            f"This number touches {counted(len(terms), 'output')}, with one term for each.",
        ][:last]
        outcome = self._outcome(step, len(terms), is_blocked)
        says.append(outcome if self.story.blocks else f"{outcome} {self.verdict(value)}")
        return Frame(backdrop, "".join(marks) + gate + self.landed(step.cell, lines, last), movers, says)

    def _lines(
        self, terms: Terms, short: ShortSum, outputs: list[Cell], branches: CardLine | None, total: CardLine
    ) -> list[CardLine]:
        assert terms.weights is not None
        if len(terms) <= 1:
            arrived, slope = (terms.inputs.item(), terms.weights.item()) if len(terms) else (0.0, 0.0)
            listed = [
                CardLine("gradient", self._arrived(arrived), style="c0"),
                CardLine(
                    f"× {self.story.slope}", self._slopes(slope), total.beat if self.story.blocks else 0
                ),
            ]
            return closing_lines(listed, short, branches, total, self.notation)
        listed = []
        for term, amount, cell in zip(short.listed, short.amounts, outputs, strict=True):
            factors = self._arrived(terms.inputs.item(term)), self._slopes(terms.weights.item(term))
            arrived_text, slope_text = map(shortened, factors, self._letters)
            label = f"{arrived_text.bracketed if listed else arrived_text.text} × {slope_text.bracketed}"
            if self.story is _BIAS:
                label = f"at {cell[-2]}, {cell[-1]}"
            listed.append(
                CardLine(f"+ {label}" if listed else label, self.notation(amount), min(1, total.beat))
            )
        return closing_lines(listed, short, branches, total, self.notation)

    def _draw_source(self, panel: TensorPanel, cell: Cell, outputs: list[Cell]) -> tuple[str, str]:
        if self.story.shows == "weights":
            return panel.backdrop((0, 0)), panel.grid.part(slice(None), slice(cell[0], cell[0] + 1)).outline(
                "ink"
            )
        if self.story.shows == "inputs":
            return panel.backdrop(cell[1:]), panel.mark(cell[1:])
        marks = ""
        for window in (self.run.step(self.layer.index, each) for each in outputs):
            if isinstance(window, MaxStep):
                rows, columns = ([at for at in each if at >= 0] for each in (window.rows, window.columns))
                under = panel.grid.part(slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1))
                marks += under.outline("c0")
        return panel.backdrop(cell, "source", lands=True), svg.group("placed", marks)

    def _outcome(self, step: GradientStep, terms: int, is_blocked: bool) -> str:
        value = self.notation(step.value).spoken
        if step.branches:
            return f"This number forks, so what every branch sends back adds up: {value}."
        if is_blocked:
            return self.story.blocks
        if self.story.passes:
            return f"{self.story.passes}: {value}."
        return f"The {terms:,} terms add up to {value}." if terms > 1 else f"The gradient here is {value}."
