"""Softmax: logits, exponentials, their sum, and the shares as bars."""

from typing import cast

from convlens.engine.layer import Step
from convlens.engine.layers.head import SoftmaxStep
from convlens.engine.terms import ShortSum
from convlens.picture.answers import percent
from convlens.picture.drawing import svg
from convlens.picture.drawing.grid import CELL, Grid, Mover
from convlens.picture.drawing.layout import Box, column, padded, row
from convlens.picture.drawing.numbers import Notation, Printed, printed, relation
from convlens.picture.drawing.panels import LONGEST_COLUMN, TITLE, MapPanel, Sign, Titled
from convlens.picture.typeset import Typesetter
from convlens.picture.view import Frame, View

_RANKED = 8
_ROOM = (400, LONGEST_COLUMN * CELL)


def _each_alone(value: float, _decimals: int | None, _noise: float) -> Printed:
    """Exponentials and shares differ by powers of ten, so each keeps its own significant digits."""
    # These are never truly 0, so a 0 is one that underflowed.
    return printed(value) if value else Printed("0", False, value)


class SoftmaxView(View):
    types = ("softmax",)
    beats = 4

    def lay_out(self) -> Box:
        step = cast(SoftmaxStep, self.run.step(self.index, (0,)))
        self.ranked = self.shape[0] > LONGEST_COLUMN
        self.ranking = ShortSum.ranked(step.exponentials, _RANKED + 1).listed
        lines = _RANKED + 1 if self.ranked else self.shape[0]
        source = self.network.layers[self.index].feed.number
        self.parts = [("logits", "Logit", self.notation_of(source))]
        if step.shift or step.temperature != 1:
            change = f"− {printed(step.shift).text} " if step.shift else ""
            change += f"÷ {printed(step.temperature).text}" if step.temperature != 1 else ""
            self.parts.append(
                (
                    "exponents",
                    change.strip().replace("− −", "+ "),
                    Notation(step.exponents, self.parts[0][2].noise),
                )
            )
        self.parts.append(("exponentials", "exp", Notation(step.exponentials, printer=_each_alone)))
        self.grids = [Grid(lines, 1, notation, _ROOM) for _, _, notation in self.parts]
        self.headings = [
            Titled(grid, f"{title} ≈") for grid, (_, title, _) in zip(self.grids, self.parts, strict=True)
        ]
        self.output = MapPanel((lines,), Notation(self.values, printer=_each_alone), _ROOM, "Share ≈")
        self.arrows = [Sign(44 if self.tall else 70) for _ in self.grids]
        self.bars = Box(220 if self.tall else 440, lines * CELL)
        entries = self.ranking if self.ranked else range(lines)
        self.name_room = max(svg.text_width(self._name(entry), svg.LABEL) for entry in entries) + 16
        if self.ranked:
            self.name_room = max(self.name_room, svg.text_width("other 0000", svg.LABEL))
        stages = (box for pair in zip(self.headings, self.arrows, strict=True) for box in pair)
        self.table = padded(row(*stages, self.output, Box(30, 0), Titled(self.bars)), left=self.name_room)
        # A long table has no height to spare, so its working goes beside the sum.
        self.beneath = self.tall or lines <= 6
        self.footer, self.equation = Box(0, CELL * (1 + self.ranked) + 8), Box(0, 64 if self.beneath else 0)
        return column(self.table, self.footer, self.equation)

    def _name(self, entry: int) -> str:
        return svg.clipped(self.class_name(entry) or f"#{entry}", 9 if self.tall else 22)

    def short_sum(self, step: Step) -> ShortSum:
        """The largest exponentials, and always the entry's own."""
        entries, (own,) = list(range(self.shape[0])), step.cell
        if self.ranked:
            entries = [*self.ranking[:_RANKED], self.ranking[-1] if own in self.ranking else own]
        return ShortSum.of(cast(SoftmaxStep, step).exponentials, entries)

    def write(self, step: Step, out: Typesetter) -> None:
        step, short = cast(SoftmaxStep, step), self.short_sum(step)
        for entry, exponential in zip(short.listed, short.amounts, strict=True):
            power = out.number(step.logits[entry])
            if step.shift:
                power += f" − {out.term(step.shift)}"
            if step.temperature != 1:
                power = out.over(power, out.number(step.temperature))
            out.line(self.class_name(entry) or f"Entry {entry}", out.exp(power), exponential)
        out.close("Sum", short, None, step.sum)
        out.line(
            "Output", out.over(out.number(step.exponentials[step.cell]), out.number(step.sum)), step.value
        )

    def draw(self, step: Step) -> Frame:
        step, short, (entry,) = cast(SoftmaxStep, step), self.short_sum(step), step.cell
        entries = short.listed
        first, last = self.grids[0], self.output.grid
        top = first.y + (CELL * entries.index(entry) if self.ranked else 0)
        frame = svg.rect(first.x, top, last.right - first.x, CELL, "frame ink", 6)
        logit = self.parts[0][2](float(step.logits[entry]))
        exponential, share = (
            self.parts[-1][2](float(value)) for value in (step.exponentials[entry], step.value)
        )
        total = printed(step.sum)
        x, y = self.equation.middle if self.beneath else (self.bars.middle[0] - 30, self.footer.bottom - 34)
        working = f"{exponential.text} ÷ {total.text} {relation([exponential, total, share])}"
        x += (svg.text_width(working, 30, 500) - svg.text_width(share.text, 32)) / 2
        figure = svg.result(step.value, svg.number((x + 10, y + 8), share, "start bold", 32, 200, share.text))
        live = svg.from_beat(3, svg.text(x, y + 8, working, "num end strong", 30), figure)
        # In a ranking, an entry's line does not follow from its index, so the frame cannot glide.
        live += svg.group("placed", frame) if self.ranked else ""
        movers = [] if self.ranked else [Mover(frame, 0, CELL)]
        name = f"“{label}”" if (label := self.class_name(entry)) else f"entry {entry}"
        shifted = " Taking the largest logit from all of them first changes no share." if step.shift else ""
        spoken = percent(step.value).replace("≈", "about ")
        says = [
            f"Logits are scores of any size and sign. The one for {name} is {logit.spoken}.",
            f"The exponential makes each one positive: {exponential.spoken} for {name}.{shifted}",
            f"The exponentials add up to {total.spoken}.",
            f"The share of {name} is its exponential over their sum: {spoken}. All shares add up to 1.",
        ]
        return Frame([self.keep(entries[-1], lambda: self._table(step, short))], live, movers, says)

    def _table(self, step: SoftmaxStep, short: ShortSum) -> str:
        entries = short.listed
        parts = [
            svg.sign((arrow.middle[0], self.headings[0].y + TITLE / 2 - 4), "→") for arrow in self.arrows
        ]
        for place, (grid, heading, (field, title, _)) in enumerate(
            zip(self.grids, self.headings, self.parts, strict=True)
        ):
            values = getattr(step, field)[entries, None]
            cells = grid.draw(values, field, style="strong", mark_rounding=False)
            parts += (
                heading.title(title if grid.exact(values) else f"{title} ≈", "bold"),
                grid.blank(),
                svg.from_beat(min(place, 1), cells),
            )
        shares, grid = self.values[entries, None], self.output.grid
        parts += self.output.heading.title("Share" if grid.exact(shares) else "Share ≈", "bold"), grid.blank()
        parts.append(svg.from_beat(3, grid.draw(shares, "output", style="bold", mark_rounding=False)))
        parts += (self._line(line, entry) for line, entry in enumerate(entries))
        return "".join(parts) + self._sum(step, short)

    def _line(self, line: int, entry: int) -> str:
        start, share = self.grids[0].cell(line, 0), float(self.values[entry])
        level, length = start.middle[1], share * (self.bars.width - 118)
        bar = svg.rect(self.bars.x, level - 13, max(length, 1.5), 26, "bar", 3)
        figure = svg.text(self.bars.x + length + 10, level, percent(share), "num start strong", svg.DIGITS)
        start.cell_width = start.across = start.width = self.bars.right - start.x
        return "".join(
            (
                svg.text(start.x - 14, level, self._name(entry), "end muted"),
                svg.from_beat(3, bar, figure),
                start.tagged("line", "", hooks=f" data-lands='{entry} 0 0'"),
            )
        )

    def _sum(self, step: SoftmaxStep, short: ShortSum) -> str:
        grid, parts = self.grids[-1], []
        x, y = grid.middle[0], grid.bottom + CELL / 2 + 4
        lines = [("Sum", step.sum, 2)]
        if short.left_out:
            lines.insert(0, (f"other {short.left_out:,}", short.others, 1))
        for label, value, beat in lines:
            parts.append(svg.text(grid.x - 22, y, label, "end muted"))
            parts.append(svg.from_beat(beat, svg.number((x, y), printed(value), "bold", 26, grid.width + 40)))
            y += CELL
        return "".join(parts)
