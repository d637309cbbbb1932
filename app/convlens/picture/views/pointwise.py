"""An activation as a point on its curve, and batch norm as a short calculation."""

from typing import cast

import numpy as np

from convlens.engine.layer import Step
from convlens.engine.layers.pointwise import Activation, ActivationStep, BatchNorm, BatchNormStep
from convlens.picture.drawing import svg
from convlens.picture.drawing.card import Card, CardLine, widest_of
from convlens.picture.drawing.layout import Box, Point
from convlens.picture.drawing.numbers import Printed, printed, relation
from convlens.picture.typeset import Typesetter
from convlens.picture.views.cellwise import CellwiseView
from convlens.scene.tensor import Array

_PLOT_INSET = 26
_FORMULA_HEIGHT = 72


class ActivationView(CellwiseView):
    types = (*Activation.types, "prelu")

    @property
    def layer(self) -> Activation:
        return cast(Activation, super().layer)

    def make_card(self, side: float) -> Box:
        self.given = self.notation_of(self.layer.feed.number)
        longest = self._formula(Printed(widest_of(self.given), True, -1), 0)
        longest += f" = {widest_of(self.notation)}{'000' if self.layer.type == 'prelu' else ''}"
        self.card = Box(max(300, round(svg.text_width(longest)) + 10), 340 if side > 200 else 250)
        # Wide enough to show the bend, however small this layer's values are.
        self.reach = max(self.given.limit, 1 if "relu" in self.layer.type else 4)
        self.inputs = np.linspace(-1, 1, 81) * self.reach
        if self.layer.type == "log":
            self.inputs = np.geomspace(min(self.run.inputs(self.index)[0].min(), 0.1), self.reach, 81)
        # One scale for all channels, so that their curves can be compared.
        leaks = self.layer.learnable.get("weights", np.zeros(1))
        channels = {int(leaks.argmin()), int(leaks.argmax())}
        outputs = np.array([self._curve(channel) for channel in channels])
        self.top = max(float(np.abs(outputs).max()), self.notation.limit) or 1
        self.floor = min(float(outputs.min()) / self.top, -0.2)
        return self.card

    def _curve(self, channel: int) -> Array:
        with np.errstate(all="ignore"):
            return np.nan_to_num(self.layer.curve(self.inputs, channel))

    def _formula(self, given: Printed, channel: int) -> str:
        if self.layer.type == "relu":
            return f"max(0, {given.text})"
        if given.value < 0 and (leak := self.layer.leak(channel)) is not None:
            return f"{given.text} × {printed(leak).text}"
        name = " ".join(word if "LU" in word else word.lower() for word in self.layer.title.split())
        return f"{'log' if self.layer.type == 'log' else name}({given.text})"

    def _point(self, x: float, y: float) -> Point:
        card = self.card
        height = card.height - _FORMULA_HEIGHT - _PLOT_INSET
        return (
            card.middle[0] + x / self.reach * (card.width / 2 - _PLOT_INSET),
            card.y + _PLOT_INSET + (1 - y / self.top) / (1 - self.floor) * height,
        )

    def _plot(self, channel: int) -> str:
        axes = svg.line(self._point(-self.reach, 0), self._point(self.reach, 0))
        axes += svg.line(self._point(0, self.floor * self.top), self._point(0, self.top))
        points = map(self._point, self.inputs.tolist(), self._curve(channel).tolist())
        curve = "M" + "L".join(f"{x:.1f} {y:.1f}" for x, y in points)
        return svg.around(self.card, "card", 12) + svg.path(axes, "axis") + svg.path(curve, "curve")

    def explain(self, step: Step) -> tuple[str, str, list[str]]:
        step = cast(ActivationStep, step)
        given, value = self.given(step.input), self.notation(step.value)
        channel = step.cell[0]
        leak = self.layer.leak(channel)
        x, y = self._point(step.input, step.value)
        guides = svg.line(self._point(step.input, 0), (x, y)) + svg.line((x, y), self._point(0, step.value))
        dot = f"<circle class='point' cx='{x:.1f}' cy='{y:.1f}' r='8'/>"
        terms = [given, value, *([] if leak is None else [printed(leak)])]
        # However the cell was rounded, a negative one gives exactly 0.
        sign = "=" if self.layer.type == "relu" and step.input < 0 else relation(terms)
        formula = f"{self._formula(given, channel)} {sign}"
        level = self.card.bottom - _FORMULA_HEIGHT / 2
        size = min(
            28, max(svg.DIGITS, int((self.card.width - 30) / svg.text_width(f"{formula} {value.text}", 1)))
        )
        split = (
            self.card.middle[0]
            + (svg.text_width(formula, size, 500) - svg.text_width(value.text, size) - 9) / 2
        )
        figure = svg.number((split + 9, level), value, "start bold", size, self.card.width, value.text)
        working = (
            svg.number((split, level), given, "end strong", size, self.card.width, formula)
            + svg.from_beat(1, svg.group("placed", svg.path(guides, "guide"), dot))
            + svg.from_beat(1, self.to_output(step, svg.result(step.value, figure)))
        )
        arrives = f"{self.layer.title} looks at one cell at a time. This one holds {given.spoken}."
        return (
            self.keep(("plot", leak), lambda: self._plot(channel)),
            working,
            [arrives, self._outcome(given, value)],
        )

    def _outcome(self, given: Printed, value: Printed) -> str:
        title = self.layer.title
        if "relu" not in self.layer.type:
            return f"{title} turns {given.spoken} into {value.spoken}, whatever the cells around it hold."
        if given.value < 0 and given.text != "0":
            return f"The cell holds {given.spoken}, which is below zero, so {title} makes it {value.spoken}."
        return f"The cell holds {given.spoken}, which is not below zero, so {title} lets it through."


class BatchNormView(CellwiseView):
    types = ("batch_norm",)
    beats = 3

    @property
    def normalises(self) -> bool:
        return cast(BatchNorm, self.layer).normalises

    @property
    def noun(self) -> str:
        return f"After {self.layer.title.lower()}"

    def make_card(self, side: float) -> Box:
        widest = max(
            widest_of(self.notation, self.notation_of(self.layer.feed.number)), "−0.0000000", key=len
        )
        if self.normalises:
            self.card = Card("Normalise, then rescale", ["÷ √(var + ε)"], widest, 7)
        else:
            self.card = Card(self.layer.title, ["− offset"], widest, 4 + (self.layer.spec.mean is not None))
        return self.card

    def explain(self, step: Step) -> tuple[str, str, list[str]]:
        step = cast(BatchNormStep, step)
        given, value = self.notation_of(self.layer.feed.number)(step.input), self.notation(step.value)
        mean, deviation, scale, shift = map(printed, (step.mean, step.deviation, step.scale, step.shift))
        if not self.normalises:
            return self._rescaled(step, given, value)
        normalised = printed(step.normalised, None, self.notation.noise)
        *lines, result = self.card.draw(
            [
                CardLine("Cell", given, style=self.sources(step)[0].colour),
                CardLine("− mean", mean),
                CardLine("÷ √(var + ε)", deviation),
                CardLine(relation([given, mean, deviation, normalised]), normalised, 1, total=True),
                CardLine("× scale", scale),
                CardLine("+ shift", shift),
                CardLine(
                    relation([normalised, scale, shift, value]), value, 2, total=True, result=step.value
                ),
            ]
        )
        says = [
            f"The cell holds {given.spoken}. Its channel has one stored mean, variance, scale and shift.",
            f"Less the mean and divided by the deviation, {given.spoken} becomes {normalised.spoken}.",
            f"The channel's mean and deviation turn {given.spoken} into {normalised.spoken}, "
            f"and its scale and shift make that {value.spoken}.",
        ]
        return self.card.backdrop(), "".join(lines) + self.to_output(step, result), says

    def _rescaled(self, step: BatchNormStep, given: Printed, value: Printed) -> tuple[str, str, list[str]]:
        offset, scale, shift = map(printed, (step.mean, step.scale, step.shift))
        has_offset = self.layer.spec.mean is not None
        *lines, result = self.card.draw(
            [
                CardLine("Cell", given, style=self.sources(step)[0].colour),
                *([CardLine("− offset", offset, 1)] if has_offset else []),
                CardLine("× scale", scale, 1),
                CardLine("+ shift", shift, 1),
                CardLine(
                    relation([given, offset, scale, shift, value]), value, 2, total=True, result=step.value
                ),
            ]
        )
        loses = f"loses {offset.spoken}, " if has_offset else ""
        says = [
            f"The cell holds {given.spoken}. Every cell of its channel is treated alike.",
            f"It {loses}is multiplied by {scale.spoken}, and has {shift.spoken} added.",
            f"The channel's scale and shift turn {given.spoken} into {value.spoken}.",
        ]
        return self.card.backdrop(), "".join(lines) + self.to_output(step, result), says

    def write(self, step: Step, out: Typesetter) -> None:
        step = cast(BatchNormStep, step)
        centred = f"{out.number(step.input)} − {out.term(step.mean)}"
        if self.normalises:
            deviation = out.root(out.total([step.variance, step.epsilon]))
            out.line("Normalised", out.over(centred, deviation), step.normalised)
        elif step.mean:
            out.line("Less the offset", centred, step.normalised)
        out.line("Output", f"{out.product(step.normalised, step.scale)} + {out.term(step.shift)}", step.value)
