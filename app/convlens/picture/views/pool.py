"""A pooling window, and its winner or its mean."""

from collections.abc import Iterator
from typing import cast
from weakref import proxy

from convlens.engine.geometry import EMPTY
from convlens.engine.layer import Step
from convlens.engine.layers.pool import MaxStep, MeanStep
from convlens.picture.drawing import svg
from convlens.picture.drawing.card import Card, CardLine, widest_of
from convlens.picture.drawing.grid import CELL
from convlens.picture.drawing.layout import Box, row
from convlens.picture.drawing.numbers import printed, relation
from convlens.picture.drawing.panels import Flow, Titled, value_box
from convlens.picture.typeset import Typesetter
from convlens.picture.view import MAP_SIDES, Frame
from convlens.picture.views.sliding import ChannelWindow, SlidingView
from convlens.words import counted


class PoolView(SlidingView):
    types = ("max_pool", "avg_pool", "global_avg_pool")

    def layouts(self) -> Iterator[Box]:
        self.takes_max = self.layer.type == "max_pool"
        self.beats = 2 if self.takes_max else 3
        self.winner = value_box(self.notation)
        self.card = Card("Mean", ["÷ cells"], f"{widest_of(self.notation)}00", 3)
        self.middle = Titled(self.winner, "Largest") if self.takes_max else Titled(self.card)
        for side in MAP_SIDES:
            self.input = ChannelWindow(proxy(self), 0, side, (1.5 * side, min(side, 7 * CELL)))
            self.output = self.output_panel("Pooled map", side, self.shrunk(side))
            boxes = row(self.input.panel, self.input.magnifier), self.middle, self.output.levelled()
            self.flow = Flow(self.space, *boxes, arrow=70 if side > 200 else 44)
            yield self.flow

    def draw(self, step: Step) -> Frame:
        pooled = cast(MaxStep | MeanStep, step)
        cell, channel = step.cell, step.cell[0]
        colour = self.channel_colour(self.layer.feed.number, channel)
        fixed = self.flow.arrows()
        if isinstance(pooled, MaxStep):
            fixed += self.middle.title("Largest") + svg.around(self.winner, f"frame solid {colour}", 10)
            working, says = self._largest(pooled, colour)
        else:
            fixed += self.card.backdrop()
            working, says = self._mean(pooled)
        backdrop = [self.input.backdrop(channel, colour), self.output_map(channel, "Pooled map"), fixed]
        window = self.input.window(cell, channel, pooled.window, colour)
        if not self.takes_max:
            window = svg.flying(1, self.card.figure(0), window)
        live = window + self.output.filling(cell, self.beats - 1) + working
        lands = f"The window covers {self.covers(pooled.rows, pooled.columns)}."
        return Frame(backdrop, live, [self.input.mover(colour), self.output.cursor()], [lands, *says])

    def write(self, step: Step, out: Typesetter) -> None:
        if isinstance(step, MeanStep):
            out.line("Sum", out.cells(step.window, "cell"), step.sum)
            out.line("Output", out.over(out.number(step.sum), str(step.count)), step.value)
        else:
            super().write(step, out)

    def _largest(self, step: MaxStep, colour: str) -> tuple[str, list[str]]:
        value, best = self.notation(step.value), self.input.window_grid(step.cell).cell(*step.winner)
        ring = svg.rect(best.x + 4, best.y + 4, max(best.width - 8, 4), max(best.height - 8, 4), "ring", 18)
        figure = svg.number(self.winner.middle, value, f"bold {colour}", 36, self.winner.width - 14)
        working = svg.from_beat(
            1,
            f"<g class='placed' data-winner='{step.winner[0]},{step.winner[1]}'>{ring}</g>",
            svg.flying(1, self.output.cell(step.cell).middle, svg.result(step.value, figure)),
        )
        cells = len(step.terms.from_cells())
        note = " Padding never wins." if cells < step.window.size else ""
        return working, [
            f"Max pooling keeps the largest of the window's {counted(cells, 'value')}: {value.spoken}.{note}"
        ]

    def _mean(self, step: MeanStep) -> tuple[str, list[str]]:
        total, value = self.notation_of(self.layer.feed.number)(step.sum), self.notation(step.value)
        lines = [
            CardLine("Sum", total, 1),
            CardLine("÷ cells", printed(step.count)),
            CardLine(relation([total, value]), value, 2, total=True, result=step.value),
        ]
        *terms, result = self.card.draw(lines)
        note = ""
        if EMPTY in step.rows + step.columns:
            counts = getattr(self.layer.spec, "count_include_pad", True) and step.count == step.window.size
            note = " Padding counts as zeros." if counts else " Not every cell of the window counts."
        adds = f"The window adds up to {total.spoken}"
        says = [
            f"{adds}.",
            f"{adds}. Shared among {counted(step.count, 'cell')}, that is {value.spoken}.{note}",
        ]
        return "".join(terms) + svg.flying(2, self.output.cell(step.cell).middle, result), says
