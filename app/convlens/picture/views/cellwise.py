"""What views share when each output cell comes from the same place in its sources."""

from abc import abstractmethod
from typing import NamedTuple

from convlens.engine.layer import Layer, Step
from convlens.picture.drawing import svg
from convlens.picture.drawing.grid import CELL
from convlens.picture.drawing.layout import Box, column, row
from convlens.picture.drawing.panels import Sign, Titled
from convlens.picture.view import Frame, View, channel_of


class Source(NamedTuple):
    layer: int
    channel: int
    title: str
    colour: str


class CellwiseView(View):
    """Source maps on the left, a card in the middle, and the output on the right."""

    beats = 2
    longest_source_title = "Channel 000"
    # False where the cells that are read do not keep step with the cursor.
    sources_glide = True

    @property
    def layer(self) -> Layer:
        return self.network.layers[self.index]

    @abstractmethod
    def make_card(self) -> Box: ...

    @abstractmethod
    def explain(self, step: Step) -> tuple[str, str, list[str]]:
        """The card's backdrop, its working, and a sentence for each beat."""

    def source_layers(self) -> list[int]:
        """For each panel on the left, a layer with the shape and numbers that it must fit."""
        return [self.layer.feed.number]

    def sources(self, step: Step) -> list[Source]:
        source, channel = self.layer.feed.number, channel_of(step.cell)
        several = len(self.shape) == 3 and self.shape[0] > 1
        title = f"Channel {self.channel_name(source, channel)}" if several else "Before"
        return [Source(source, channel, title, self.channel_colour(source, channel))]

    def lay_out(self) -> Box:
        layers = self.source_layers()
        room = (440, {1: 12, 2: 6}.get(len(layers), 4) * CELL)
        self.panels = [self.map_panel(layer, self.longest_source_title, room) for layer in layers]
        self.arrows = Sign(70), Sign(70)
        self.output = self.map_panel(self.index, self.map_title(self.noun, self.shape[0] - 1), legend=True)
        left = self.across(*self.panels, gap=24) if self.tall else column(*self.panels, gap=14)
        card = row(self.arrows[0], Titled(self.make_card()))
        return self.across(left, card, row(self.arrows[1], self.output.levelled()))

    @property
    def noun(self) -> str:
        return f"After {self.layer.title}"

    def draw(self, step: Step) -> Frame:
        card, working, says = self.explain(step)
        channel, sources = channel_of(step.cell), self.sources(step)
        backdrop = [
            card + "".join(arrow.draw("→") for arrow in self.arrows),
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

        return self.keep(("source", place, channel), draw)
