"""The loss, and the gradient with which the backward pass starts."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from convlens.engine.backward import GradientStep
from convlens.engine.cursor import Cursor
from convlens.engine.layer import Cell, Step, cell_at
from convlens.engine.loss import CrossEntropy, Loss, SquaredError
from convlens.engine.run import Run
from convlens.engine.terms import ShortSum
from convlens.picture.drawing import svg
from convlens.picture.drawing.card import Card, CardLine, closing_lines, widest_of
from convlens.picture.drawing.layout import Box, padded, row
from convlens.picture.drawing.numbers import Notation, printed, relation
from convlens.picture.drawing.panels import TITLE, Sign
from convlens.picture.drawing.plot import Plot
from convlens.picture.drawing.space import WALL, Space
from convlens.picture.gradients.base import CardView, TensorPanel, loss_figures
from convlens.picture.typeset import Typesetter
from convlens.picture.view import MAP_SIDES, Frame, View


def _loss(run: Run) -> Loss:
    loss = run.require_backward().loss
    assert loss
    return loss


def _sides(loss: Loss, side: float) -> list[TensorPanel]:
    """The answer, and what was wanted. Classes are a plain list, even where they are maps of one cell."""
    is_class = isinstance(loss, CrossEntropy)
    nouns = "Probability" if is_class else "Output", "Target"
    return [
        TensorPanel(each, Notation(each, 0 if is_class else 1e-12), side, noun)
        for each, noun in zip((loss.answer, loss.wanted), nouns, strict=True)
    ]


class LossView(View):
    """One picture for the whole of the last layer."""

    output: TensorPanel
    beats = 3
    is_still = has_working = True

    def __init__(self, run: Run, cursor: Cursor, space: Space = WALL) -> None:
        self.loss, self.figures = _loss(run), loss_figures(run)
        super().__init__(run, cursor, space)

    def place(self, cell: Cell) -> str:
        return "Cross-entropy" if isinstance(self.loss, CrossEntropy) else "Sum of squared errors"

    def layouts(self) -> Iterator[Box]:
        loss = self.loss
        for side in MAP_SIDES:
            self._signs = [Sign(50 if side > 200 else 36) for _ in range(3)]
            if isinstance(loss, SquaredError):
                yield self._lay_errors(loss, side)
                continue
            self.output = TensorPanel(loss.answer.ravel(), Notation(loss.answer), side, "Probability")
            self._plot = Plot(min(side, 380), "Loss", "Probability, 0 to 1")
            self.card = Card("Loss = −ln probability", ["probability"], "≈ 0.0000000", 2)
            yield self.space.arrange(
                self.output, row(self._signs[0], self._plot), row(self._signs[1], self.card)
            )

    def _lay_errors(self, loss: SquaredError, side: float) -> Box:
        errors = loss.answer - loss.wanted
        self._errors, self._squares = Notation(errors, 1e-12), Notation(loss.squares, 1e-12)
        self._panels = _sides(loss, side)
        self.output = TensorPanel(errors, self._errors, side, "Error")
        lines = min(9 if side > 200 else 3, Card.lines_within(self.space.inner_height) - 3)
        self._short = ShortSum.largest(loss.squares.ravel(), max(1, lines))
        labels = [f"+ ({self._errors.widest}0)²", f"+ other {self._short.left_out:,}00"]
        widest = widest_of(self._squares, Notation(np.array([loss.value])))
        self.card = Card(
            "Square and add", labels, widest, len(self._short.listed) + bool(self._short.left_out) + 1
        )
        return self.space.arrange(
            row(self._panels[0], self._signs[0], self._panels[1]),
            row(self._signs[1], self.output),
            row(self._signs[2], padded(self.card, top=TITLE if side > 200 else 0)),
        )

    def draw(self, step: Step) -> Frame:
        loss = self.loss
        return self._draw_errors(loss) if isinstance(loss, SquaredError) else self._draw_class()

    def _draw_errors(self, loss: SquaredError) -> Frame:
        short, errors = self._short, self.output.values.ravel()
        cell, value = cell_at(self.shape, short.listed[0]), printed(loss.value, None, 1e-12)
        listed = [
            CardLine(
                f"{'+ ' if line else ''}{self._errors(errors.item(at)).bracketed}²", self._squares(square), 2
            )
            for line, (at, square) in enumerate(zip(short.listed, short.amounts, strict=True))
        ]
        lines = closing_lines(listed, short, None, CardLine("=", value, 2, result=loss.value), self._squares)
        exact = relation(self._errors(each) for each in self._errors.sample)
        picture = (
            *(panel.backdrop(cell) for panel in self._panels),
            *map(Sign.draw, self._signs, ("−", exact, "→")),
            svg.group("u1", self.output.heading.title("Error", "bold"))
            + self.output.grid.blank()
            + svg.from_beat(1, self.output.backdrop(cell)),
            self.card.backdrop() + svg.from_beat(2, *self.card.draw(lines)),
        )
        says = [
            "The loss is one number for how far the output is from the target.",
            "Each cell’s error is its output less its target.",
            f"Squared, so that none cancels another, the errors add up to a loss of {value.spoken}.",
        ]
        return Frame([], "".join(picture), [], says)

    def _draw_class(self) -> Frame:
        loss, plot = self.loss, self._plot
        assert isinstance(loss, CrossEntropy)
        share, value = printed(loss.answer.item(loss.target)), printed(loss.value)
        # Even steps of loss, so that the curve is smooth where it is steep.
        losses = np.linspace(0, max(4, loss.value), 80)
        plot.fit(np.array([0, 1]), losses)
        lines = [CardLine("probability", share, 0, "c0"), CardLine("loss", value, 2, result=loss.value)]
        picture = (
            self.output.backdrop((0,)) + self.output.mark((loss.target,), "c0"),
            self._signs[0].draw("→") + self._signs[1].draw("→") + plot.axes(),
            svg.from_beat(1, plot.line(np.exp(-losses), losses))
            + svg.from_beat(2, plot.point(share.value, loss.value)),
            self.card.backdrop() + "".join(self.card.draw(lines)),
        )
        name = self.class_name(loss.target)
        right = f"“{name}”" if name else f"class {loss.target}"
        through = "" if loss.passes_softmax else " Softmax turns the scores into probabilities."
        says = [
            f"The right answer is {right}.{through} Only its probability counts.",
            "The loss is 0 when that probability is 1, and grows without end as it falls towards 0.",
            f"The network gives {right} a probability of {share.spoken}, so the loss is {value.spoken}.",
        ]
        return Frame([], "".join(picture), [], says)

    def write(self, step: Step, out: Typesetter) -> None:
        loss = self.loss
        if isinstance(loss, CrossEntropy):
            out.line("Loss", "−" + out.call("ln", loss.answer.item(loss.target)), loss.value)
            return
        for at, square in zip(self._short.listed, self._short.amounts, strict=True):
            error = self.output.values.item(at)
            out.line(f"Error {list(cell_at(self.shape, at))}", out.product(error, error), square)
        out.close("Loss", self._short, None, loss.value)


class FirstGradient(CardView):
    """(answer − target) × a factor: 2 for squared errors, and 1 ÷ temperature for a class."""

    beats = 2

    @cached_property
    def loss(self) -> Loss:
        return _loss(self.run)

    def make_parts(self, side: float) -> list[Box]:
        self._panels, self._is_class = _sides(self.loss, side), isinstance(self.loss, CrossEntropy)
        widest = widest_of(self.notation, *(panel.grid.notation for panel in self._panels))
        self._scaling = f"÷ {printed(1 / self.loss.factor).text}" if self._is_class else "× 2"
        labels = ["probability" if self._is_class else "− target", self._scaling]
        self.card = Card("From the loss", labels, widest, 3 + (self.loss.factor != 1))
        self.output = self.gradient_panel(side)
        return [row(*self._panels, gap=24)]

    def draw(self, step: Step) -> Frame:
        assert isinstance(step, GradientStep)
        loss, cell, value = self.loss, step.cell, self.notation(step.value)
        answer, wanted = (
            panel.grid.notation(each.item(cell))
            for panel, each in zip(self._panels, (loss.answer, loss.wanted), strict=True)
        )
        listed = [
            CardLine("probability" if self._is_class else "output", answer),
            CardLine("− target", wanted),
        ]
        error = Notation(np.array([step.value / loss.factor]), self.notation.noise)(step.value / loss.factor)
        total = CardLine("=", error, 1, result=step.value if loss.factor == 1 else None)
        lines = closing_lines(listed, ShortSum([], [], 0, 0), None, total, self.notation)
        if loss.factor != 1:
            lines.append(CardLine(self._scaling, value, 1, result=step.value))
        backdrop = [
            self.furniture(),
            self.output.backdrop(cell, "output", lands=True),
        ]
        backdrop += [panel.backdrop(cell, "source", lands=True) for panel in self._panels]
        rule = "A squared error’s slope is twice the error: 2 × (output − target)."
        if self._is_class:
            rule = "Each score’s gradient is simply its probability, less 1 if it is the right class."
        says = [rule, f"The gradient here is {value.spoken}. {self.verdict(value)}"]
        movers = [panel.cursor() for panel in (*self._panels, self.output)]
        return Frame(backdrop, self.landed(cell, lines, 1), movers, says)
