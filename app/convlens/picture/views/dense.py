"""A dense layer: one output's connections, its weighted sum, and its weights folded back into maps."""

from collections.abc import Iterator
from typing import cast

import numpy as np

from convlens.engine.layer import Step
from convlens.engine.layers.head import Dense, DenseStep, Flatten
from convlens.engine.network import INPUT
from convlens.engine.terms import ShortSum
from convlens.picture.drawing import svg
from convlens.picture.drawing.card import Card, CardLine, closing_lines, widest_of
from convlens.picture.drawing.grid import ANY_ROOM, CELL, NO_ROOM, Grid
from convlens.picture.drawing.layout import Box, Point, column, padded, row, wrap
from convlens.picture.drawing.numbers import Notation
from convlens.picture.drawing.panels import MapPanel, Sign, Titled
from convlens.picture.view import MOST_TERMS, Frame, View
from convlens.words import counted

# The most terms in the table, and the most maps of weights.
_SIZES = (
    (MOST_TERMS, 16),
    (MOST_TERMS, 4),
    (10, 4),
    (MOST_TERMS, 0),
    (10, 0),
    (8, 0),
    (6, 0),
    (4, 0),
    (3, 0),
)


class DenseView(View):
    types = ("dense",)
    beats = 3

    def layouts(self) -> Iterator[Box]:
        self.layer = layer = cast(Dense, self.network.layers[self.index])
        given, self.weights = self.notation_of(layer.feed.number), Notation(layer.weights)
        self.signs = Sign(30), Sign(30)
        for self.terms, folded in _SIZES:
            self.ranked, side = layer.entries > self.terms, self.terms * CELL
            heat, room = min(200, 0.6 * side), (180, side)
            self.inputs = MapPanel((layer.entries,), given, side, "Inputs", heat_side=heat, room=room)
            self.output = MapPanel(
                self.shape, self.notation, side, "Outputs", heat_side=0.75 * heat, room=room
            )
            self.names = [
                self.class_name(unit) for unit in range(self.shape[0]) if self.output.grid.columns == 1
            ]
            name_room = max(
                (svg.text_width(svg.clipped(name, 10)) + 48 for name in self.names if name), default=0
            )
            wiring = row(
                self.inputs, Box(70 if self.ranked else 130, 0), padded(self.output, right=name_room)
            )

            products = given.times(self.weights)
            if self.ranked:
                # The terms on show are the largest, so the columns must fit those.
                products = Notation(
                    np.array([given.limit * self.weights.limit * share for share in (-0.37, 0.11)])
                )
            rows = min(layer.entries, self.terms)
            self.columns = [Grid(rows, 1, each, ANY_ROOM) for each in (given, self.weights, products)]
            first, second, third = self.headings = [
                *map(Titled, self.columns, ("Input", "Weight", "Product"))
            ]
            place_room = svg.text_width(f"#{layer.entries - 1}") + 10
            table = padded(row(first, self.signs[0], second, self.signs[1], third), left=place_room)

            labels = [f"+ other {layer.entries:,}" if self.ranked else "Products"]
            self.card = Card(
                "Weighted sum", labels, widest_of(self.notation, products), 2 + self.ranked + layer.has_bias
            )
            total = column(self.card, self._fold_panel(folded), gap=22)
            # On a phone, the outputs go beside the card that fills them.
            arrangements = (
                self.space.arrange(wiring, table, total, gap=40),
                column(table, row(total, wiring, gap=24), gap=16),
            )
            yield self.space.best(*arrangements)

    def _fold_panel(self, most: int) -> Titled | None:
        layers, source = self.network.layers, self.layer.feed.number
        while source != INPUT and layers[source].folded and not isinstance(layers[source], Flatten):
            source = layers[source].feed.number
        self.folded: list[Grid] = []
        shape = self.layer.feed.folded
        if not shape or shape[1:] == (1, 1) or not most:
            return None
        self.flatten = cast(Flatten, layers[source])
        room = (360 / min(shape[0], 2), 4 * CELL) if shape[0] <= 4 else NO_ROOM
        side = 160 if shape[0] <= 4 else 72
        self.folded = [Grid(shape[1], shape[2], self.weights, room, side) for _ in range(min(shape[0], most))]
        self.fold_title = "Its weights, as maps" if shape[0] <= most else f"Its weights on maps 0–{most - 1}"
        self.fold = Titled(wrap(self.folded, 375, gap=12, line_gap=12), self.fold_title)
        return self.fold

    def short_sum(self, step: Step) -> ShortSum:
        """With an input in focus, its neighbours by index take the place of the largest terms."""
        products = cast(DenseStep, step).products
        if not self.ranked or self.focus is None:
            return ShortSum.largest(products, self.terms)
        first = min(self.focus - self.focus % self.terms, self.layer.entries - self.terms)
        return ShortSum.of(products, [*range(first, first + self.terms)])

    def draw(self, step: Step) -> Frame:
        step = cast(DenseStep, step)
        (unit,) = step.cell
        short = self.short_sum(step)
        order = np.array(short.listed)
        live = (
            self._wires(step, order.tolist()) + self.output.filling(step.cell, 2) + self._table(step, order)
        )
        live += self._folded_weights(step)

        value = self.notation(step.value)
        listed = CardLine(
            f"These {len(order)}" if self.ranked else "Products", self.notation(sum(short.amounts)), 1
        )
        bias = (
            CardLine("+ bias", self.notation(step.bias), hooks=f" data-bias='{unit}'")
            if self.layer.has_bias
            else None
        )
        result = CardLine("", value, 2, result=step.value)
        *parts, total = self.card.draw(closing_lines([listed], short, bias, result, self.notation))
        live += "".join(parts) + svg.flying(2, self.output.cell(step.cell).middle, total)

        name = f"“{label}”" if (label := self.class_name(unit)) else f"output {unit}"
        products = counted(self.layer.entries, "product") + (" and the bias" if bias else "")
        added = self.notation(step.sum)
        says = [
            f"Every input is connected to {name}, each by a weight of its own.",
            f"Each input is multiplied by its weight. The products add up to {added.spoken}.",
            f"Every input counts towards {name}. The sum of {products} is {value.spoken}.",
        ]
        return Frame([self.keep("fixed", self._fixed)], live, [self.output.cursor()], says)

    def _ends(self, entry: int, unit: int) -> tuple[Point, Point]:
        start, end = self.inputs.cell((entry,)), self.output.cell((unit,))
        return (start.right, start.middle[1]), (end.x, end.middle[1])

    def _fixed(self) -> str:
        source, units = self.layer.feed.number, range(self.shape[0])
        parts = []
        if not self.ranked and self.output.grid.columns == 1:
            every = (
                svg.line(*self._ends(entry, unit)) for entry in range(self.layer.entries) for unit in units
            )
            parts.append(svg.path("".join(every), "rule"))
        vector, hooks = self.run.values(source).reshape(-1), f" data-source='{source}'"
        parts += (
            self.inputs.heading.title("Inputs", "bold"),
            self.inputs.draw(vector, 0, "source", hooks=hooks),
        )
        parts += self.output_map(0, "Outputs"), self.card.backdrop(), self.signs[0].draw("×")
        parts += (
            heading.title(words)
            for heading, words in zip(self.headings, ("Input", "Weight", "Product"), strict=True)
        )
        parts.append(self.columns[2].blank())
        for unit, name in enumerate(self.names):
            cell = self.output.cell((unit,))
            parts.append(
                svg.text(cell.right + 24, cell.middle[1], svg.clipped(name, 10), "start muted")
                if name
                else ""
            )
        return "".join(parts) + (self.fold.title(self.fold_title) if self.folded else "")

    def _wires(self, step: DenseStep, order: list[int]) -> str:
        weights = step.weights[order].tolist()
        largest = max(map(abs, weights)) or 1
        wires = (
            svg.path(
                svg.line(*self._ends(entry, step.cell[0])),
                "link " + ("up" if weight > 0 else "down" if weight < 0 else "none"),
                f" stroke-width='{1.2 + 2.6 * abs(weight) / largest:.1f}'",
            )
            for entry, weight in zip(order, weights, strict=True)
        )
        return svg.group("placed", *wires)

    def _table(self, step: DenseStep, order: np.ndarray) -> str:
        given, weights, products = self.columns
        shown = [each[order, None] for each in (step.inputs, step.weights, step.products)]
        exact = all(grid.exact(values) for grid, values in zip(self.columns, shown, strict=True))
        entries = f" data-entries='{','.join(map(str, order.tolist()))}'"
        cells = products.draw(
            shown[2], "products", limit=float(np.abs(shown[2]).max()), hooks=" data-lane='0'"
        )
        places = (
            svg.text(given.x - 9, given.cell(line, 0).middle[1], f"#{entry}", "end muted")
            for line, entry in enumerate(order.tolist())
        )
        return "".join(
            (
                *places,
                given.draw(shown[0], "window", style="strong", hooks=" data-lane='0'"),
                weights.draw(shown[1], "kernel", style="bold", hooks=f" data-lane='0'{entries}"),
                self.signs[1].draw("=" if exact else "≈"),
                svg.from_beat(1, svg.flying(1, self.card.figure(0), cells)),
            )
        )

    def _folded_weights(self, step: DenseStep) -> str:
        if not self.folded:
            return ""
        maps, limit = self.flatten.fold(step.weights), float(np.abs(step.weights).max())
        strides = self.flatten.strides
        return "".join(
            grid.draw(
                weights,
                "folded",
                limit=limit,
                hooks=f" data-votes='{channel * strides[0]} {strides[1]} {strides[2]}'",
            )
            for channel, (grid, weights) in enumerate(zip(self.folded, maps, strict=False))
        )
