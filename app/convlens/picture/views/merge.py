"""Where branches meet: add, multiply and concat."""

from typing import cast

from convlens.engine.layer import Step
from convlens.engine.layers.merge import Concat, MergeStep
from convlens.picture.drawing import svg
from convlens.picture.drawing.card import Card, CardLine, widest_of
from convlens.picture.drawing.layout import Box
from convlens.picture.drawing.numbers import relation
from convlens.picture.view import channel_of
from convlens.picture.views.cellwise import CellwiseView, Source

_MOST_MAPS = 3


class _MergeView(CellwiseView):
    def _short(self, name: str) -> str:
        """A phone has room for less of a name."""
        return svg.clipped_name(name, 18 if self.space.width > 1500 else 12)


class CombineView(_MergeView):
    types = ("add", "multiply")

    @property
    def noun(self) -> str:
        return "Sum" if self.layer.type == "add" else "Product"

    def source_layers(self) -> list[int]:
        return [feed.number for feed in self.layer.feeds[:_MOST_MAPS]]

    def source_titles(self) -> list[str]:
        return [self._short(feed.name) for feed in self.layer.feeds[:_MOST_MAPS]]

    def sources(self, step: Step) -> list[Source]:
        return [
            Source(
                operand.layer,
                operand.cell[0] if len(self.shape) == 3 else 0,
                self._short(operand.name),
                f"c{place}",
            )
            for place, operand in enumerate(cast(MergeStep, step).operands[:_MOST_MAPS])
        ]

    def make_card(self, side: float) -> Box:
        feeds = self.layer.feeds
        widest = widest_of(self.notation, *map(self.notation_of, self.source_layers()))
        self.card = Card(
            self.layer.title,
            [f"+ {self._short(feed.name)}" for feed in feeds],
            widest,
            len(feeds) + 1,
        )
        return self.card

    def explain(self, step: Step) -> tuple[str, str, list[str]]:
        operands, value = cast(MergeStep, step).operands, self.notation(step.value)
        symbol = "+" if self.layer.type == "add" else "×"
        terms = [self.notation_of(operand.layer)(operand.value) for operand in operands]
        lines = [
            CardLine(
                (f"{symbol} " if place else "") + self._short(operand.name),
                term,
                style=f"c{place}",
            )
            for place, (operand, term) in enumerate(zip(operands, terms, strict=True))
        ]
        sign = relation([*terms, value])
        *parts, result = self.card.draw([*lines, CardLine(sign, value, 1, total=True, result=step.value)])
        stretched = next((feed for feed in self.layer.feeds if feed.shape != self.shape), None)
        meet = "The branches meet cell by cell"
        if stretched:
            meet = f"Each value of {stretched.name} serves many cells"
        working = f" {symbol} ".join(
            f"({term.text})" if term.value < 0 and place else term.text for place, term in enumerate(terms)
        )
        says = [f"{meet}. There are no weights here.", f"{meet}: {working} {sign} {value.text}."]
        return self.card.backdrop(), "".join(parts) + self.to_output(step, result), says


class ConcatView(_MergeView):
    types = ("concat",)
    noun = "Stacked map"

    def source_layers(self) -> list[int]:
        return [self.index]

    def sources(self, step: Step) -> list[Source]:
        (origin,) = cast(MergeStep, step).operands
        return [Source(origin.layer, channel_of(origin.cell), self._title(origin.name, origin.cell[0]), "c0")]

    def source_titles(self) -> list[str]:
        return [
            max((self._title(feed.name, feed.shape[0] - 1) for feed in self.layer.feeds), key=svg.text_width)
        ]

    def _title(self, name: str, channel: int) -> str:
        return self._short(name) + (f", map {channel}" if len(self.shape) == 3 else "")

    def make_card(self, side: float) -> Box:
        starts = cast(Concat, self.layer).starts
        self.spans = [
            f"{start}{f'–{end - 1}' if end > start + 1 else ''}: {self._short(feed.name)}"
            for feed, start, end in zip(self.layer.feeds, starts, starts[1:], strict=False)
        ]
        self.listed = min(len(self.spans), 8, Card.lines_within(self.space.inner_height))
        self.card = Card("One after another", self.spans, widest_of(self.notation), self.listed)
        return self.card

    def explain(self, step: Step) -> tuple[str, str, list[str]]:
        (origin,) = cast(MergeStep, step).operands
        current = sum(start <= step.cell[0] for start in cast(Concat, self.layer).starts) - 1
        first, value = max(0, current - self.listed + 1), self.notation(step.value)
        lines = [
            CardLine(span, value, style="c0", result=step.value)
            if place == current
            else CardLine(span, None, style="muted")
            for place, span in enumerate(self.spans[first : first + self.listed], first)
        ]
        noun = "map" if len(step.cell) == 3 else "entry"
        stacks = "Concat stacks its sources and computes nothing."
        comes = f"Its {noun} {step.cell[0]} is {noun} {origin.cell[0]} of {origin.name}"
        says = [f"{stacks} {comes}.", f"{stacks} {comes}, so this cell is still {value.spoken}."]
        return (
            self.card.backdrop(),
            self.to_output(step, "".join(self.card.draw(lines))),
            says,
        )
