"""A pooling window, and its winner or its mean."""

from typing import cast

from convlens.engine.geometry import EMPTY
from convlens.engine.layer import Step
from convlens.engine.layers.pool import MaxStep, MeanStep
from convlens.picture.drawing import svg
from convlens.picture.drawing.grid import CELL
from convlens.picture.drawing.layout import Box, row
from convlens.picture.drawing.numbers import printed, relation
from convlens.picture.drawing.panels import Card, CardLine, MapPanel, Sign, Titled, value_box, widest_of
from convlens.picture.typeset import Typesetter
from convlens.picture.view import Frame
from convlens.picture.views.sliding import ChannelWindow, SlidingView
from convlens.words import counted


class PoolView(SlidingView):
    types = ("max_pool", "avg_pool", "global_avg_pool")

    def lay_out(self) -> Box:
        side = 260 if self.tall else 400
        self.input = ChannelWindow(self, 0, (560, 12 * CELL), side)
        self.takes_max = self.layer.type == "max_pool"
        self.beats = 2 if self.takes_max else 3
        widest = widest_of(self.notation)
        self.winner = value_box(self.notation)
        self.card = Card("Mean", ["÷ cells"], f"0{widest}0", 3)
        self.middle = Titled(self.winner, "Largest") if self.takes_max else Titled(self.card)
        self.arrows = Sign(76), Sign(76)
        title, room = self.map_title("Pooled map", self.shape[0] - 1), (440, 12 * CELL)
        self.output = MapPanel(
            self.shape, self.notation, room, title, heat_side=self.shrunk(side), legend=True
        )
        output = row(self.arrows[1], self.output.levelled())
        return self.across(
            self.input.panel, self.input.magnifier_box, row(self.arrows[0], self.middle), output
        )

    def draw(self, step: Step) -> Frame:
        pooled = cast(MaxStep | MeanStep, step)
        cell, channel = step.cell, step.cell[0]
        colour = self.channel_colour(self.layer.feed.number, channel)
        fixed = "".join(arrow.draw("→") for arrow in self.arrows)
        if isinstance(pooled, MaxStep):
            fixed += self.middle.title("Largest") + svg.around(self.winner, f"frame solid {colour}", 10)
            working, says = self._largest(pooled, colour)
        else:
            fixed += self.card.card("Mean")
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
