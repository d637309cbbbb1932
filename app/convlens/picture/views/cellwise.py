"""What views share when each output cell comes from the same place in its sources."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

from convlens.engine.layer import Layer, Step
from convlens.picture.drawing import svg
from convlens.picture.drawing.layout import Box, column, padded, row
from convlens.picture.drawing.panels import TITLE, Flow
from convlens.picture.view import MAP_SIDES, Frame, View, channel_of


class Source(NamedTuple):
    layer: int
    channel: int
    title: str
    colour: str


class CellwiseView(View):
    """Source maps on the left, a card in the middle, and the output on the right."""

    beats = 2
    # False where the cells that are read do not keep step with the cursor.
    sources_glide = True

    @property
    def layer(self) -> Layer:
        return self.network.layers[self.index]

    @abstractmethod
    def make_card(self, side: float) -> Box:
        """`side` is that of the maps beside it."""

    @abstractmethod
    def explain(self, step: Step) -> tuple[str, str, list[str]]:
        """The card's backdrop, its working, and a sentence for each beat."""

    def source_layers(self) -> list[int]:
        """For each panel on the left, a layer with the shape and numbers that it must fit."""
        return [self.layer.feed.number]

    def sources(self, step: Step) -> list[Source]:
        source, channel = self.layer.feed.number, channel_of(step.cell)
        title = self.channel_title(source, channel, "Before")
        return [Source(source, channel, title, self.channel_colour(source, channel))]

    def source_titles(self) -> list[str]:
        """The longest that each panel on the left may have."""
        return [self.channel_title(self.layer.feed.number, self.layer.feed.shape[0] - 1, "Before")]

    def layouts(self) -> Iterator[Box]:
        layers, space = self.source_layers(), self.space
        for side in MAP_SIDES:
            self.panels = [
                self.map_panel(*each, side) for each in zip(layers, self.source_titles(), strict=True)
            ]
            self.output = self.output_panel(self.noun, side)
            card = padded(self.make_card(side), top=TITLE if side > 200 and not space.tall else 0)
            output = self.output if space.tall else self.output.levelled()
            lefts = (column(*self.panels, gap=12), row(*self.panels, gap=24))[: len(layers)]
            flows = (Flow(space, left, card, output, arrow=60 if side > 200 else 44) for left in lefts)
            self.flow = space.best(*flows)
            yield self.flow

    @property
    def noun(self) -> str:
        return f"After {self.layer.title}"

    def draw(self, step: Step) -> Frame:
        card, working, says = self.explain(step)
        channel, sources = channel_of(step.cell), self.sources(step)
        backdrop = [
            card + self.flow.arrows(),
            self.output_map(channel, self.noun),
        ]
        backdrop += [self._source_map(place, source, channel) for place, source in enumerate(sources)]
        movers = [
            panel.cursor(source.colour)
            for panel, source in zip(self.panels, sources, strict=True)
            if self.sources_glide
        ]
        live = self.output.filling(step.cell, self.beats - 1) + working
        return Frame(backdrop, live, [*movers, self.output.cursor()], says)

    def to_output(self, step: Step, part: str) -> str:
        return svg.flying(self.beats - 1, self.output.cell(step.cell).middle, part)

    def _source_map(self, place: int, source: Source, channel: int) -> str:
        def draw() -> str:
            panel, values = self.panels[place], self.shown(source.layer)
            hooks = f" data-channel='{source.channel}' data-source='{source.layer}'"
            if (panel.grid.rows, panel.grid.columns) == (self.output.grid.rows, self.output.grid.columns):
                hooks += panel.lands(channel)
            title = panel.heading.title(source.title, f"bold {source.colour}")
            return title + panel.draw(values, source.channel, "source", hooks=hooks)

        return self.keep(("source", place, source.channel, channel), draw)
