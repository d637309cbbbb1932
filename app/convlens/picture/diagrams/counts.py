"""A convolution's inputs, kernels and maps as empty cells, beside the sums that count them."""

from collections.abc import Iterator

from convlens.engine.counts import count
from convlens.engine.layer import Step
from convlens.picture.diagrams.base import Diagram, Squares
from convlens.picture.drawing import svg
from convlens.picture.drawing.layout import Box, column, row
from convlens.picture.drawing.panels import Sign, Titled
from convlens.picture.view import Frame
from convlens.words import counted

# The most maps drawn, their side, and whether each sum has its rule in words.
_SIZES = ((4, 126, True), (4, 100, True), (4, 70, True), (4, 70, False), (2, 70, False))
_COUNTS = ("input_units", "units", "parameters", "connections")
_INSET = 22


class CountsDiagram(Diagram):
    beats = len(_COUNTS)
    caption = "Counts"

    def layouts(self) -> Iterator[Box]:
        self.layer = self.convolution()
        working = count(self.run.network).layers[self.index].working
        self.lines = [working[name] for name in _COUNTS]
        for most, length, self.ruled in _SIZES:
            yield self._laid_out(most, length)

    def _laid_out(self, most: int, length: int) -> Box:
        layer = self.layer
        side = length / max(*layer.plane, *self.shape[1:])
        kernel, filters = layer.weight_shape[2:], range(min(self.shape[0], most))
        tap = min(side, 0.47 * length / max(kernel))
        self.inputs = [Squares(layer.plane, side) for _ in range(min(layer.channels, most))]
        self.maps = [Squares(self.shape[1:], side) for _ in filters]
        self.slices = [[Squares(kernel, tap) for _ in range(min(layer.slices, most))] for _ in filters]
        self.biases = [Squares((1, 1), tap) if layer.has_bias else None for _ in filters]
        kernels = (
            row(*slices, bias, Box(0, each.height), gap=8)
            for slices, bias, each in zip(self.slices, self.biases, self.maps, strict=True)
        )
        self.names = [
            counted(layer.channels, "channel"),
            counted(self.shape[0], "filter"),
            counted(self.shape[0], "map"),
        ]
        stacks = column(*self.inputs, gap=14), column(*kernels, gap=14), column(*self.maps, gap=14)
        self.stacks = [Titled(*each) for each in zip(stacks, self.names, strict=True)]
        self.signs = [Sign(64 if length > 100 else 36) for _ in range(2)]
        widths = (
            max(
                svg.text_width(f"{line.label}  {line.sum}"),
                svg.text_width(line.rule if self.ruled else "", weight=400),
            )
            for line in self.lines
        )
        self.line = 96 if self.ruled else 64
        self.card = Box(max(widths) + 2 * _INSET + 16, len(self.lines) * self.line + 12)
        pictures = row(self.stacks[0], self.signs[0], self.stacks[1], self.signs[1], self.stacks[2])
        return self.space.arrange(pictures, self.card, gap=48)

    def draw(self, step: Step) -> Frame:
        given, units, parameters, connections = (line.result for line in self.lines)
        bias = ", and one bias" if self.layer.has_bias else ""
        says = [
            f"The input has {given} cells. How many units, parameters and connections follow from it?",
            f"Each filter makes one map, with a unit for every landing: {units} units.",
            f"Each filter holds {counted(self.layer.fan_in, 'weight')}{bias}: {parameters} parameters.",
            f"Each unit is a sum of {counted(self.layer.fan_in, 'product')}: {connections} connections.",
        ]
        return Frame([self._pictures(), self._sums()], "", [], says)

    def _pictures(self) -> str:
        parts = [stack.title(name, "bold") for stack, name in zip(self.stacks, self.names, strict=True)]
        parts += self.signs[0].draw("⊙"), self.signs[1].draw("→")
        for channel, squares in enumerate(self.inputs):
            parts += squares.tinted(f"c{channel}"), squares.rules()
        for slices, bias, squares in zip(self.slices, self.biases, self.maps, strict=True):
            parts += svg.from_beat(1, squares.tinted()), squares.rules()
            for channel, each in enumerate(slices):
                parts += svg.from_beat(2, each.tinted(f"c{channel}", 0.35)), each.rules(f"ray c{channel}")
            if bias:
                parts += svg.from_beat(2, bias.tinted("muted", 0.5)), bias.rules("ray ink")
        # One unit's connections: the window that it reads in every channel.
        rows, columns = self.layer.axes
        if not (rows.before or columns.before) and rows.span <= rows.size and columns.span <= columns.size:
            windows = (
                squares.part(rows.window(0), columns.window(0)).outline(f"c{channel}")
                for channel, squares in enumerate(self.inputs[: self.layer.slices])
            )
            parts.append(svg.from_beat(3, *windows, self.maps[0].cell(0, 0).outline("ink")))
        return "".join(parts)

    def _sums(self) -> str:
        left, right = self.card.x + _INSET, self.card.right - _INSET
        parts = [svg.around(self.card, "card", 12)]
        for beat, line in enumerate(self.lines):
            top = self.card.y + 6 + beat * self.line
            parts += (
                svg.path(svg.line((left, top), (right, top)), "rule") if beat else "",
                svg.text(left, top + 33, line.label, "start strong", svg.DIGITS),
                svg.group(f"u{beat}", svg.text(right, top + 33, "?", "end muted bold", 28)) if beat else "",
                svg.from_beat(
                    beat,
                    svg.text(right, top + 33, line.sum, "num end bold"),
                    svg.text(right, top + 70, line.rule, "end muted") if self.ruled else "",
                ),
            )
        return "".join(parts)
