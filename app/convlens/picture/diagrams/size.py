"""The size formula with its numbers filled in, under the landings that it counts."""

from collections.abc import Iterator

from convlens.engine.geometry import EMPTY, Axis
from convlens.engine.layer import Step
from convlens.engine.signals import is_signal
from convlens.picture.diagrams.base import Diagram, Squares
from convlens.picture.drawing import svg
from convlens.picture.drawing.grid import CELL
from convlens.picture.drawing.layout import Box, column, row, wrap
from convlens.picture.drawing.panels import Sign, Titled
from convlens.picture.view import Frame
from convlens.words import counted, dims

_FLOOR = {"⌊": "M{x} {y}m4 -20v40h9", "⌋": "M{x} {y}m-4 -20v40h-9"}


class SizeDiagram(Diagram):
    beats = 3
    caption = "Output size"

    def layouts(self) -> Iterator[Box]:
        self.axes = rows, columns = self.convolution().axes
        self._is_signal = is_signal(self.network.input_shape) and rows.extent == 1
        self._worked = self.axes[1:] if self._is_signal else self.axes
        for length, size in ((352, 34), (260, 30), (180, svg.DIGITS), (130, svg.DIGITS)):
            side = min(CELL, length / max(rows.extent, columns.extent))
            self.canvas, self.map = (
                Squares((rows.extent, columns.extent), side),
                Squares(self.shape[1:], side),
            )
            self.titles = Titled(self.canvas, "Input 000×000"), Titled(self.map, "Output 000×000")
            self.arrow = Sign(110 if length > 300 and not self.space.tall else 44)
            self.formulas = [_SizeRule(axis, size) for axis in dict.fromkeys(self._worked)]
            formulas = column(*(wrap(each.boxes, self.space.inner_width) for each in self.formulas), gap=16)
            yield self.space.arrange(
                row(self.titles[0], self.arrow, self.titles[1]), formulas, gap=40, line_gap=24
            )

    def draw(self, step: Step) -> Frame:
        columns, worked = self.axes[1], self._worked
        given, made = dims(axis.size for axis in worked), dims(axis.outputs for axis in worked)
        output = self.titles[1].title(f"Output {made}", "bold") + self.map.tinted() + self.map.rules()
        backdrop = [
            self.titles[0].title(f"Input {given}", "bold") + self._canvas() + self.arrow.draw("→"),
            svg.group("u2", svg.text(*self.map.middle, "?", "muted bold", 48)) + svg.from_beat(2, output),
            svg.from_beat(1, *(formula.draw() for formula in self.formulas)),
        ]
        span, moves = dims(axis.span for axis in worked), columns.outputs - 1
        says = [
            f"The window spans {span} of a {given} input. How often does it fit?",
            f"Along a row it has {counted(columns.padded - columns.span, 'cell')} of room: "
            f"{counted(moves, 'move')} of {columns.stride}. Each dot is a landing's top left corner.",
            f"{counted(moves, 'move')} and the first landing make {columns.outputs} across: {made}.",
        ]
        if self._is_signal:
            says = [
                f"The window spans {span} of the signal’s {given} positions. How often does it fit?",
                f"It has {counted(columns.padded - columns.span, 'position')} of room: "
                f"{counted(moves, 'move')} of {columns.stride}. Each dot is where a landing starts.",
                f"{counted(moves, 'move')} and the first landing make a length of {made}.",
            ]
        return Frame(backdrop, "", [], says)

    def _canvas(self) -> str:
        canvas, (rows, columns) = self.canvas, self.axes
        own = ((axis.own != EMPTY).nonzero()[0].tolist() for axis in self.axes)
        read = (axis.places().ravel().tolist() for axis in self.axes)
        shaded = canvas.blocks(*read) if canvas.digits else ""
        radius = min(5, canvas.across / 4)
        dots = "".join(
            f"M{svg.at(x)} {svg.at(y)}h0"
            for line in range(rows.outputs if canvas.digits else 0)
            for col in range(columns.outputs)
            for x, y in [canvas.cell(line * rows.stride, col * columns.stride).middle]
        )
        last = canvas.part(rows.window(0), columns.window(columns.outputs - 1))
        return "".join(
            (
                svg.around(canvas, "hatch"),
                svg.path(canvas.blocks(*own), "paper"),
                svg.from_beat(1, svg.path(shaded, "pos", " fill-opacity='0.14'")),
                canvas.rules(),
                svg.from_beat(
                    1, svg.path(dots, "link up", f" stroke-width='{svg.at(2 * radius)}'"), last.outline("c1")
                ),
                canvas.part(rows.window(0), columns.window(0)).outline("c0"),
            )
        )


class _SizeRule:
    """One axis's formula, with each number's meaning beneath it."""

    def __init__(self, axis: Axis, size: int) -> None:
        padding = f"2×{axis.before}" if axis.before == axis.after else f"{axis.before}+{axis.after}"
        self.terms = [
            ("⌊", "", ""),
            ("(", "", ""),
            (str(axis.size), "input", "bold"),
            ("+", "", ""),
            (padding, "padding", "bold"),
            ("−", "", ""),
            (str(axis.span), "span" if axis.dilation > 1 else "kernel", "bold c0"),
            (")", "", ""),
            ("÷", "", ""),
            (str(axis.stride), "stride", "bold c1"),
            ("⌋", "", ""),
            ("+ 1", "first", ""),
            ("=", "", ""),
            (str(axis.outputs), "output", "bold b2"),
        ]
        self.size = size
        self.boxes = [
            Box(max(svg.text_width(words, size), svg.text_width(name, weight=400)) + size // 5, 76)
            for words, name, _ in self.terms
        ]

    def draw(self) -> str:
        parts = []
        for box, (words, name, style) in zip(self.boxes, self.terms, strict=True):
            x, y = round(box.middle[0]), box.y + 22
            if words in _FLOOR:
                # Drawn, because many fonts lack the signs for rounding down.
                parts.append(svg.path(_FLOOR[words].format(x=x - (4 if words == "⌊" else -4), y=y), "sign"))
            else:
                parts.append(svg.text(x, y, words, f"num {style}", self.size))
            if name:
                parts.append(svg.text(x, box.bottom - 12, name, "muted"))
        return "".join(parts)
