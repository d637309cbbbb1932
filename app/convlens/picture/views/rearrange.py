"""A cell that is only moved: where it comes from, and the rule that says so."""

from typing import cast

from convlens.engine.layer import Step
from convlens.engine.layers.rearrange import Rearrange, RearrangeStep
from convlens.engine.signals import in_signals
from convlens.picture.drawing import svg
from convlens.picture.drawing.card import Card, CardLine, widest_of
from convlens.picture.drawing.layout import Box
from convlens.picture.drawing.numbers import printed
from convlens.picture.views.cellwise import CellwiseView, Source
from convlens.words import counted, indexes


class RearrangeView(CellwiseView):
    types = Rearrange.types
    sources_glide = False

    @property
    def noun(self) -> str:
        return "Cropped" if self.layer.type == "crop" else "Rearranged"

    @property
    def _axes(self) -> dict[int, str]:
        if in_signals(self.network.input_shape, self.layer.feed.shape) and self.shape[1] == 1:
            return {0: "Channel", 2: "Position"}
        return {0: "Channel", 1: "Row", 2: "Column"}

    def _rules(self, cell: tuple[int, ...]) -> tuple[list[str], str]:
        """The working for each index of the cell that is copied, and the rule in words."""
        layer = cast(Rearrange, self.layer)
        (channel, row, column), by = cell, layer.factor
        if layer.type == "pixel_shuffle":
            return (
                [
                    f"{channel}×{by**2} + {row % by}×{by} + {column % by}",
                    f"{row} // {by}",
                    f"{column} // {by}",
                ],
                f"One place in {counted(by**2, 'channel')} is spread over a {by}×{by} block.",
            )
        if layer.type == "pixel_unshuffle":
            down, across = divmod(channel % by**2, by)
            return (
                [f"{channel} // {by**2}", f"{row}×{by} + {down}", f"{column}×{by} + {across}"],
                f"Each {by}×{by} block is stacked at one place in {counted(by**2, 'channel')}.",
            )
        if layer.type == "channel_shuffle":
            groups, span = layer.parts[:2]
            return (
                [f"{channel % groups}×{span} + {channel // groups}", "", ""],
                f"Channels are dealt like cards, one from each of {counted(groups, 'group')} in turn.",
            )
        if layer.type == "crop":
            starts = (each.start for each in layer.kept)
            kept = " and ".join(
                indexes(name.lower(), layer.kept[axis - 1]) for axis, name in self._axes.items() if axis
            )
            rules = (f"{start} + {at}" if start else "" for start, at in zip(starts, cell[1:], strict=True))
            return ["", *rules], f"This layer keeps {kept}, and drops the rest."
        taken = f"{counted(len(layer.taken), 'channel')}, from channel {layer.taken.start} on"
        return [f"{layer.taken.start} + {channel}", "", ""], f"This layer keeps {taken}."

    def _labels(self, cell: tuple[int, ...]) -> list[str]:
        rules = self._rules(cell)[0]
        return [f"{name}: {rules[axis]} =" if rules[axis] else name for axis, name in self._axes.items()]

    def make_card(self, side: float) -> Box:
        longest = [label.replace("1", "0") for label in self._labels(tuple(size - 1 for size in self.shape))]
        widest = max(widest_of(self.notation), str(max(self.layer.feed.shape)), key=len)
        self.card = Card("Where it comes from", longest, widest, len(longest) + 1)
        return self.card

    def sources(self, step: Step) -> list[Source]:
        source, channel = self.layer.feed.number, cast(RearrangeStep, step).source[0]
        title = self.channel_title(source, channel, "Before")
        return [Source(source, channel, title, self.channel_colour(source, channel))]

    def explain(self, step: Step) -> tuple[str, str, list[str]]:
        source, value = cast(RearrangeStep, step).source, self.notation(step.value)
        places = zip(self._labels(step.cell), (source[axis] for axis in self._axes), strict=True)
        *lines, copied = self.card.draw(
            [
                *(CardLine(label, printed(at), style="muted") for label, at in places),
                CardLine("Copied", value, 1, total=True, result=step.value),
            ]
        )
        read = svg.group("placed", self.panels[0].cell(source).outline(self.sources(step)[0].colour))
        where = ", ".join(f"{name.lower()} {source[axis]}" for axis, name in self._axes.items())
        says = [self._rules(step.cell)[1], f"Nothing is computed. This cell copies {where}: {value.spoken}."]
        return self.card.backdrop(), read + "".join(lines) + self.to_output(step, copied), says
