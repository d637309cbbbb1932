"""Upsampling: the input cells that an output cell lies among, and the share that each has."""

from typing import cast

from convlens.engine.layer import Step
from convlens.engine.layers.upsample import UpsampleStep
from convlens.engine.signals import in_signals
from convlens.picture.drawing import svg
from convlens.picture.drawing.card import Card, CardLine, closing_lines, widest_of
from convlens.picture.drawing.layout import Box
from convlens.picture.drawing.numbers import printed, shortened
from convlens.picture.views.cellwise import CellwiseView
from convlens.words import indexes


class UpsampleView(CellwiseView):
    types = ("upsample",)
    noun = "Upsampled"
    sources_glide = False

    def make_card(self, side: float) -> Box:
        self.given, blends = self.notation_of(self.layer.feed.number), self.layer.spec.mode == "bilinear"
        self.heading = "Share × cell" if blends else "Nearest cell"
        longest = f"+ 0.0000 × ({self.given.widest}0)" if blends else "Copied"
        self.card = Card(self.heading, [longest], widest_of(self.notation), 5 if blends else 1)
        return self.card

    def explain(self, step: Step) -> tuple[str, str, list[str]]:
        step, value = cast(UpsampleStep, step), self.notation(step.value)
        rows, columns = (slice(each[0], each[-1] + 1) for each in (step.rows, step.columns))
        read = svg.group(
            "placed", self.panels[0].grid.part(rows, columns).outline(self.sources(step)[0].colour)
        )
        where = f"{indexes('row', step.rows)}, {indexes('column', step.columns)}"
        if in_signals(self.network.input_shape, self.shape):
            where = indexes("position", step.columns)
        lines = [CardLine("Copied", value, 1, result=step.value)]
        says = [
            f"This cell lies on {where} of the input.",
            f"It copies {where} of the input: {value.spoken}.",
        ]
        if step.window.size > 1:
            short = self.short_sum(step)
            products: list[CardLine] = []
            for share, cell, amount in zip(step.weights.flat, step.window.flat, short.amounts, strict=True):
                figure = shortened(self.given(float(cell)), len(self.given.widest) + 1).text
                label = (
                    f"{shortened(printed(float(share), 3), 6).text} × {f'({figure})' if cell < 0 else figure}"
                )
                products.append(CardLine(f"+ {label}" if products else label, self.notation(amount), 1))
            lines = closing_lines(products, short, None, lines[0], self.notation)
            says = [
                f"This cell lies between {where} of the input.",
                f"The nearer a cell, the larger its share. The shares add up to 1, and give {value.spoken}.",
            ]
        *terms, total = self.card.draw(lines)
        return self.card.backdrop(), read + "".join(terms) + self.to_output(step, total), says
