"""What a weight's gradient is for: a nudge that tests it, and an update that follows it."""

from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np

from convlens.engine.cursor import Cursor
from convlens.engine.layer import Cell, Step
from convlens.engine.learning import loss_after_update, nudged_loss
from convlens.engine.network import Network
from convlens.engine.terms import ShortSum
from convlens.picture.drawing import svg
from convlens.picture.drawing.card import Card, CardLine, closing_lines, widest_of
from convlens.picture.drawing.layout import Box, row
from convlens.picture.drawing.numbers import Notation, Printed, printed, shortened
from convlens.picture.drawing.panels import Sign
from convlens.picture.drawing.plot import Plot
from convlens.picture.gradients.base import CardView, GradientView, TensorPanel
from convlens.picture.typeset import Typesetter
from convlens.picture.view import MAP_SIDES, Frame
from convlens.scene.tensor import Array

_WIDEST_LOSS = "≈ −0.00000000"
# Each point of a nudge's curve takes a forward pass, and so does each frame. In multiply-adds:
_MOST_FOR_A_CURVE, _MOST_TO_STEP = 1e6, 5e8
_POINTS = 25


def _precise(value: float, digits: int = 6) -> Printed:
    """Two losses may differ only in their fifth digit."""
    short = printed(value, None, 1e-12 * min(1, abs(value)))
    if short.exact or not 1e-3 <= abs(value) < 10**digits:
        return short
    return Printed(f"{value:#.{digits}g}".replace("-", "−").rstrip("."), False, value)


class OfWeights(GradientView):
    @classmethod
    def suits(cls, network: Network, cursor: Cursor) -> bool:
        return cursor.gradient in ("weights", "bias")

    @property
    def weights(self) -> Array:
        return self.network.layers[self.index].learnable[str(self.cursor.gradient)]

    @cached_property
    def weights_notation(self) -> Notation:
        return Notation(self.weights)

    @property
    def plural(self) -> str:
        return "Weights" if self.noun == "weight" else "Biases"

    @property
    def loss(self) -> float:
        assert self.backward.loss
        return self.backward.loss.value


class UpdateView(OfWeights, CardView):
    beats, tab = 3, "Update"

    @cached_property
    def _moved(self) -> tuple[Array, Notation, Notation]:
        """The new weights and their notation, and that of the moves."""
        with np.errstate(over="ignore"):
            moves = np.nan_to_num(-self.network.blueprint.rate * self.values)
        new = np.nan_to_num(self.weights + moves)
        return new, Notation(new, 1e-12), Notation(moves, self.notation.noise)

    def make_parts(self, side: float) -> list[Box]:
        new, notation, moves = self._moved
        self._rate, self._letters = printed(self.network.blueprint.rate), max(5, len(self.notation.widest))
        self._panels = (
            TensorPanel(self.weights, self.weights_notation, side, self.plural),
            TensorPanel(self.values, self.notation, side, "Gradient"),
        )
        self.output = TensorPanel(new, notation, side, "Updated")
        label = f"− {self._rate.text} × ({'0' * self._letters})"
        widest = max(widest_of(notation, moves, self.weights_notation), _WIDEST_LOSS, key=len)
        self.card = Card(f"{self.noun} − rate × gradient", [label, "loss before"], widest, 5)
        return [*self._panels]

    def draw(self, step: Step) -> Frame:
        cell, (new, notation, moves), after = step.cell, self._moved, loss_after_update(self.run)
        old, value = self.weights_notation(self.weights.item(cell)), notation(new.item(cell))
        if not value.exact:
            # A small step would round away.
            old, value = _precise(old.value, 4) if not old.exact else old, _precise(value.value, 4)
        gradient = shortened(self.notation(step.value), self._letters)
        move = moves(-self.network.blueprint.rate * step.value + 0.0)
        listed = [CardLine(self.noun, old), CardLine(f"− {self._rate.text} × {gradient.bracketed}", move, 1)]
        lines = closing_lines(
            listed, ShortSum([], [], 0, 0), None, CardLine("=", value, 1, result=value.value), notation
        )
        lines.append(CardLine("loss before", _precise(self.loss), 0, "muted"))
        lines.append(CardLine("loss after", None if after is None else _precise(after), 2, "muted"))
        drawn = self.card.draw(lines)
        drawn[2] = svg.flying(1, self.output.cell(cell).middle, drawn[2])
        backdrop = [
            self.furniture(),
            self.output.backdrop(cell, "output", lands=True),
        ]
        backdrop += [panel.backdrop(cell, "source", lands=True) for panel in self._panels]
        says = [
            f"The gradient points uphill, so each {self.noun} steps the other way. The rate sets how far.",
            f"This {self.noun} goes from {old.spoken} to {value.spoken}.",
            f"This {self.noun} becomes {value.spoken}. Once they have all moved, {self._outcome(after)}",
        ]
        movers = [panel.cursor() for panel in (*self._panels, self.output)]
        return Frame(backdrop, self.output.filling(cell, 1) + "".join(drawn), movers, says)

    def figures_at(self, cell: Cell) -> Mapping[str, object]:
        after = loss_after_update(self.run)
        return {**super().figures_at(cell), "loss_after": None if after is None else printed(after).spoken}

    def _outcome(self, after: float | None) -> str:
        if after is None:
            return "the numbers overflow: the rate is far too high."
        if after == self.loss:
            return "the loss is as it was."
        change = f"from {_precise(self.loss).spoken} to {_precise(after).spoken}"
        return (
            f"the loss falls {change}."
            if after < self.loss
            else f"the loss rises {change}: the step overshoots."
        )

    def write(self, step: Step, out: Typesetter) -> None:
        weight, rate = self.weights.item(step.cell), self.network.blueprint.rate
        working = f"{out.number(weight)} − {out.product(rate, step.value)}"
        out.line("Updated", working, self._moved[0].item(step.cell))


class NudgeView(OfWeights):
    beats, tab, frames_per_batch = 4, "Nudge", 4

    @property
    def is_still(self) -> bool:  # type: ignore[override]
        return self.network.work > _MOST_TO_STEP

    @property
    def nudge(self) -> float:
        return 0.01 if self.weights_notation.limit >= 1 else 0.001

    def layouts(self) -> Iterator[Box]:
        for side in MAP_SIDES:
            self.output = TensorPanel(self.weights, self.weights_notation, side, self.plural)
            has_curve = self.network.work <= _MOST_FOR_A_CURVE and side > 100
            self._plot = Plot(min(side, 400), "Loss", f"This {self.noun}") if has_curve else None
            self.card = Card(f"Nudge by {self.nudge}", ["− loss before"], _WIDEST_LOSS, 5)
            self._arrow = Sign(50)
            yield self.space.arrange(self.output, self._plot, row(self._arrow, self.card), gap=36)

    def _nudged(self, cell: Cell, nudge: float) -> float | None:
        return nudged_loss(self.run, self.index, str(self.cursor.gradient), cell, nudge)

    def draw(self, step: Step) -> Frame:
        after, gradient = self._nudged(step.cell, self.nudge), _precise(step.value, 4)
        lines = [CardLine("loss after", None), CardLine("− loss before", _precise(self.loss))]
        says = [f"Add {self.nudge} to this {self.noun} alone, and run again. Which way will the loss go?"]
        says += ["The network cannot be run with that nudge."] * 3
        if after is not None:
            change, slope = _precise(after - self.loss, 4), _precise((after - self.loss) / self.nudge, 4)
            lines[0] = CardLine("loss after", _precise(after), 1)
            lines += [CardLine("change", change, 1, total=True), CardLine(f"÷ {self.nudge}", slope, 2, "c0")]
            is_close = abs(slope.value - step.value) <= 0.1 * abs(step.value) + 1e-3 * self.notation.limit
            says[1:] = [
                f"The loss changes by {change.spoken}.",
                f"That is a slope of {slope.spoken}: so much loss for each unit of {self.noun}.",
                f"The nudge finds a slope of {slope.spoken}, and the backward pass {gradient.spoken}. "
                + (
                    "The gradient is that slope."
                    if is_close
                    else "They differ as the loss bends within the nudge."
                ),
            ]
        lines.append(CardLine("gradient", gradient, 3, "c0", result=step.value))
        fixed = self.card.backdrop() + self._arrow.draw("→") + (self._plot.axes() if self._plot else "")
        live = "".join(self.card.draw(lines)) + (self._curve(self._plot, step) if self._plot else "")
        return Frame(
            [fixed, self.output.backdrop(step.cell, "source", lands=True)], live, [self.output.cursor()], says
        )

    def _curve(self, plot: Plot, step: Step) -> str:
        """The loss over a wider stretch of this weight, with the gradient as its tangent."""
        nudges = np.linspace(-1, 1, _POINTS) * (self.weights_notation.limit or 1)
        losses = np.array([self._nudged(step.cell, each) for each in nudges.tolist()], float)
        nudges, losses = nudges[np.isfinite(losses)], losses[np.isfinite(losses)]
        ends = nudges[[0, -1]] / 2.5
        tangent = self.loss + step.value * ends
        plot.fit(nudges, np.append(losses, tangent))
        lines = svg.from_beat(1, plot.line(nudges, losses)) + svg.from_beat(
            2, plot.line(ends, tangent, "wire c0 hollow")
        )
        return svg.group("placed", lines, plot.point(0, self.loss))

    def write(self, step: Step, out: Typesetter) -> None:
        if (after := self._nudged(step.cell, self.nudge)) is not None:
            change = after - self.loss
            out.line("Slope", out.over(out.number(change), out.number(self.nudge)), change / self.nudge)
        super().write(step, out)
