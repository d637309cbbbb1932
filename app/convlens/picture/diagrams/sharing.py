"""Three ways to wire the same input to the same output, with their weights drawn to scale."""

from collections.abc import Iterator
from math import sqrt

from convlens.engine.counts import count
from convlens.engine.layer import Step
from convlens.picture.diagrams.base import Diagram
from convlens.picture.drawing import svg
from convlens.picture.drawing.layout import Box, Point, column, row
from convlens.picture.view import Frame
from convlens.words import counted, dims

# The sketch of each wiring is one row: this many inputs, under a window of this many.
_INPUTS, _TAPS = 7, 3


class SharingDiagram(Diagram):
    beats = 4
    caption = "Three ways to wire a layer"

    def layouts(self) -> Iterator[Box]:
        self.layer = layer = self.convolution()
        counts = count(self.run.network).layers[self.index]
        inputs, units = counts.input_units, counts.units
        self.wirings = [
            ("Dense", counts.dense_weights or 0, f"{inputs:,} inputs × {counted(units, 'unit')}"),
            (
                "Locally connected",
                layer.connections,
                f"{layer.fan_in:,} in a window × {counted(units, 'unit')}",
            ),
            (
                "Shared weights",
                counts.shared_weights or 0,
                f"{layer.fan_in:,} in a window × {counted(self.shape[0], 'filter')}",
            ),
        ]
        most = max(weights for _, weights, _ in self.wirings)
        width = max(340, *(svg.text_width(working) for _, _, working in self.wirings))
        for largest in (330, 240, 150, 90):
            self.sides = [largest * sqrt(weights / most) for _, weights, _ in self.wirings]
            self.parts = [
                (
                    Box(width, 34),
                    Box(width, 100 if largest > 90 else 70),
                    Box(largest, largest),
                    Box(width, 72),
                )
                for _ in self.sides
            ]
            # Upright, each way's square goes beside its words.
            upright = (
                row(column(title, sketch, figures, gap=8), square, gap=16)
                for title, sketch, square, figures in self.parts
            )
            yield self.space.best(
                row(*(column(*boxes, gap=14) for boxes in self.parts), gap=40), column(*upright, gap=30)
            )

    def draw(self, step: Step) -> Frame:
        dense, local, shared = (counted(weights, "weight") for _, weights, _ in self.wirings)
        bias = (
            f" With the bias, that is {counted(self.layer.parameters, 'parameter')}."
            if self.layer.has_bias
            else ""
        )
        says = [
            f"Three ways to get from {dims(self.layer.feed.shape)} to {dims(self.shape)}. "
            "How many weights does each need?",
            f"Dense: every input has its own weight to every unit, {dense} in all. Area stands for weights.",
            f"Locally connected: a unit reads only its window, with one weight per connection: {local}.",
            f"In a convolution, the same {self.layer.connections:,} connections share {shared}.{bias}",
        ]
        return Frame([self._way(number) for number in range(len(self.wirings))], "", [], says)

    def _way(self, number: int) -> str:
        (title, weights, working), side = self.wirings[number], self.sides[number]
        heading, sketch, room, figures = self.parts[number]
        x, y = room.middle
        square = svg.rect(x - side / 2, y - side / 2, side, side, "pos" if side > 8 else "dot")
        if side < 8:
            square += f"<circle class='guide' cx='{x:g}' cy='{y:g}' r='16'/>"
        return "".join(
            (
                svg.text(*heading.middle, title, "bold", 26),
                _sketch(sketch, number),
                svg.group(f"u{number + 1}", svg.text(x, y, "?", "muted bold", 48)),
                svg.from_beat(
                    number + 1,
                    square,
                    svg.text(figures.middle[0], figures.y + 20, counted(weights, "weight"), "num bold", 32),
                    svg.text(figures.middle[0], figures.bottom - 14, working, "num muted", svg.DIGITS),
                ),
            )
        )


def _sketch(box: Box, way: int) -> str:
    """Where weights are shared, wires of one colour are one weight."""

    def node(place: float, level: float) -> Point:
        return box.middle[0] + (place - (_INPUTS - 1) / 2) * 50, level

    inputs = [node(place, box.y + 10) for place in range(_INPUTS)]
    units = [node(place + (_TAPS - 1) / 2, box.bottom - 10) for place in range(_INPUTS - _TAPS + 1)]
    if way == 0:
        wires = svg.path("".join(svg.line(start, end) for start in inputs for end in units), "ray ink")
    else:
        wires = "".join(
            svg.path(
                "".join(svg.line(inputs[place + tap], end) for place, end in enumerate(units)),
                f"wire c{tap}" if way == 2 else "ray ink",
            )
            for tap in range(_TAPS)
        )
    return wires + "".join(f"<circle class='point' cx='{x:g}' cy='{y:g}' r='9'/>" for x, y in inputs + units)
