"""Softmax: logits, exponentials, their sum, and the shares as bars."""

from collections.abc import Iterator
from typing import cast

from convlens.engine.layer import Step
from convlens.engine.layers.head import SoftmaxStep
from convlens.engine.terms import ShortSum
from convlens.picture.answers import percent
from convlens.picture.drawing import svg
from convlens.picture.drawing.grid import ANY_ROOM, CELL, Grid, Mover
from convlens.picture.drawing.layout import Box, column, padded, row
from convlens.picture.drawing.numbers import Notation, Printed, printed, relation
from convlens.picture.drawing.panels import TITLE, MapPanel, Sign, Titled
from convlens.picture.typeset import Typesetter
from convlens.picture.view import Frame, View

# The most lines, the length of the bars, the letters of a name, and whether the exponents get a column.
_SIZES = (
    (12, 440, 22, True),
    (9, 440, 22, True),
    (9, 260, 14, True),
    (6, 260, 14, True),
    (12, 0, 9, True),
    (12, 0, 9, False),
    (9, 0, 9, True),
    (9, 0, 9, False),
    (4, 260, 14, True),
    (4, 0, 9, False),
    (3, 0, 6, False),
)


def _each_alone(value: float, _decimals: int | None, _noise: float) -> Printed:
    """Exponentials and shares differ by powers of ten, so each keeps its own significant digits."""
    # These are never truly 0, so a 0 is one that underflowed.
    return printed(value) if value else Printed("0", False, value)


class SoftmaxView(View):
    types = ("softmax",)
    beats = 4

    def layouts(self) -> Iterator[Box]:
        step = cast(SoftmaxStep, self.run.step(self.index, (0,)))
        for lines, bars, self.letters, with_exponents in _SIZES:
            self.ranked = self.shape[0] > lines
            self.ranking = ShortSum.ranked(step.exponentials, lines).listed
            yield self._table_of(step, len(self.ranking), bars, with_exponents)

    def _table_of(self, step: SoftmaxStep, lines: int, bars: int, with_exponents: bool) -> Box:
        source = self.network.layers[self.index].feed.number
        self.parts = [("logits", "Logit", self.notation_of(source))]
        if with_exponents and (step.shift or step.temperature != 1):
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
        self.grids = [Grid(lines, 1, notation, ANY_ROOM) for _, _, notation in self.parts]
        self.headings = [
            Titled(grid, f"{title} ≈") for grid, (_, title, _) in zip(self.grids, self.parts, strict=True)
        ]
        shares = Notation(self.values, printer=_each_alone)
        self.output = MapPanel((lines,), shares, lines * CELL, "Probability ≈", room=ANY_ROOM)
        self.arrows = [Sign(70 if bars > 300 else 44) for _ in self.grids]
        self.bars = Box(bars, lines * CELL)
        # Any entry may take a ranking's last line.
        names = [*map(self._name, range(self.shape[0]) if self.class_name(0) else (self.shape[0] - 1,))]
        name_room = max(*map(svg.text_width, names), svg.text_width(f"other {self.shape[0]:,}") - 70) + 16
        stages = (box for pair in zip(self.headings, self.arrows, strict=True) for box in pair)
        table = padded(
            row(*stages, self.output, Box(30 if bars else 0, 0), Titled(self.bars)), left=name_room
        )
        # A long table has no height to spare, so its working goes beside the sum.
        self.beneath = not bars or (lines <= 6 and self.space.height > 500)
        self.footer = Box(0, CELL * (1 + self.ranked) + 8)
        self.equation = Box(500, 52) if self.beneath else Box(0, 0)
        return column(table, self.footer, self.equation)

    def _name(self, entry: int) -> str:
        return svg.clipped(self.class_name(entry) or f"#{entry}", self.letters)

    def short_sum(self, step: Step) -> ShortSum:
        """The largest exponentials, and always the entry's own."""
        entries, (own,) = list(range(self.shape[0])), step.cell
        if self.ranked:
            entries = [*self.ranking[:-1], self.ranking[-1] if own in self.ranking else own]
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
        working = f"{exponential.text} ÷ {total.text} {relation([exponential, total, share])}"
        before, after = svg.text_width(working, 26, 500), svg.text_width(share.text, 28) + 10
        x, y = self.equation.middle[0] + (before - after) / 2, self.equation.middle[1]
        if not self.beneath:
            x, y = self.bars.right - after, self.footer.bottom - 26
        figure = svg.result(step.value, svg.number((x + 10, y), share, "start bold", 28, after, share.text))
        live = svg.from_beat(3, svg.text(x, y, working, "num end strong", 26), figure)
        # In a ranking, an entry's line does not follow from its index, so the frame cannot glide.
        live += svg.group("placed", frame) if self.ranked else ""
        movers = [] if self.ranked else [Mover(frame, 0, CELL)]
        name = f"“{label}”" if (label := self.class_name(entry)) else f"entry {entry}"
        shifted = (
            " Taking the largest logit from all of them first changes no probability." if step.shift else ""
        )
        spoken = percent(step.value).replace("≈", "about ")
        says = [
            f"Logits are scores of any size and sign. The one for {name} is {logit.spoken}.",
            f"The exponential makes each one positive: {exponential.spoken} for {name}.{shifted}",
            f"The exponentials add up to {total.spoken}.",
            f"The probability of {name} is its exponential's share of the sum: {spoken}. All add up to 1.",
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
        title = "Probability" if grid.exact(shares) else "Probability ≈"
        parts += self.output.heading.title(title, "bold"), grid.blank()
        parts.append(svg.from_beat(3, grid.draw(shares, "output", style="bold", mark_rounding=False)))
        parts += (self._line(line, entry) for line, entry in enumerate(entries))
        return "".join(parts) + self._sum(step, short)

    def _line(self, line: int, entry: int) -> str:
        start, share = self.grids[0].cell(line, 0), float(self.values[entry])
        level, length = start.middle[1], share * (self.bars.width - 112)
        bar = svg.rect(self.bars.x, level - 13, max(length, 1.5), 26, "bar", 3)
        figure = svg.text(self.bars.x + length + 10, level, percent(share), "num start strong", svg.DIGITS)
        start.cell_width = start.across = start.width = self.bars.right - start.x
        return "".join(
            (
                svg.text(start.x - 14, level, self._name(entry), "end muted"),
                svg.from_beat(3, bar, figure) if self.bars.width else "",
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
            parts.append(svg.text(x - 76, y, label, "end muted"))
            parts.append(svg.from_beat(beat, svg.number((x, y), printed(value), "bold", 26, grid.width + 40)))
            y += CELL
        return "".join(parts)
