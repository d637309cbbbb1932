"""A landing of a convolution: a lane per channel, then the sum, the bias and the activation."""

from typing import cast
from weakref import proxy

import numpy as np

from convlens.engine.layer import Step
from convlens.engine.layers.conv import Convolution, ConvStep
from convlens.engine.layers.pointwise import Activation
from convlens.engine.terms import ShortSum
from convlens.picture.drawing import svg
from convlens.picture.drawing.grid import CELL, Grid
from convlens.picture.drawing.layout import Box, column, padded, row
from convlens.picture.drawing.numbers import Notation, Printed, printed
from convlens.picture.drawing.panels import (
    LEGEND,
    Card,
    CardLine,
    MapPanel,
    Sign,
    Titled,
    closing_lines,
    widest_of,
)
from convlens.picture.typeset import Typesetter
from convlens.picture.view import Frame
from convlens.picture.views.sliding import WINDOW_ROOM, ChannelWindow, SlidingView
from convlens.words import counted

# More channels than this become a ranking.
_MOST_LANES = 4
_RANKED_LINES = 6
# By the number of lanes: the most rows of digits in a map, and the side of a heat map.
_MAP_ROOM = {1: (12, 380), 2: (8, 280), 3: (7, 196), 4: (5, 150)}


class Lane:
    """One channel's share of a landing: window ⊙ slice = products → sum."""

    def __init__(self, view: "ConvView", number: int) -> None:
        self._view: ConvView = proxy(view)
        self._number = number
        most_rows, heat_side = _MAP_ROOM[view.lane_count]
        self.input = ChannelWindow(view, number, (540, most_rows * CELL), heat_side)
        kernel = view.layer.axes[0].kernel, view.layer.axes[1].kernel
        self._kernel = Grid(*kernel, view.weights, WINDOW_ROOM, heat_side)
        self._products = Grid(*kernel, view.products, WINDOW_ROOM, heat_side)
        self.sum = Box(max(80, round(svg.text_width(view.widest, 29)) + 22), 68)
        self._titles = Titled(self._kernel, "Slice A"), Titled(self._products, "Products"), Titled(self.sum)
        self._signs = [Sign(58 if view.roomy else 44) for _ in range(3)]
        stages = (row(sign, titled) for sign, titled in zip(self._signs, self._titles, strict=True))
        self.box = view.across(self.input.panel, self.input.magnifier_box, *stages)

    def backdrop(self, step: ConvStep, slot: int, colour: str) -> str:
        return self._view.keep(
            ("slice", self._number, step.cell[0], slot), lambda: self._draw_backdrop(step, slot, colour)
        )

    def _draw_backdrop(self, step: ConvStep, slot: int, colour: str) -> str:
        view, (kernel, products, total) = self._view, self._titles
        name = "Kernel" if view.layer.slices == 1 else f"Slice {view.name_of(step, slot)}"
        turned = view.layer.turned
        hooks = f" data-lane='{self._number}' data-slice='{slot}'"
        return "".join(
            (
                self._signs[0].draw("⊙"),
                kernel.title("Flipped" if turned else name, f"bold {colour}"),
                self._kernel.draw(step.kernels[slot], "kernel", style="bold", hooks=hooks),
                self._kernel.outline(colour),
                products.title("Products"),
                self._products.blank(),
                self._signs[2].draw("→"),
                total.title("Sum"),
                svg.around(self.sum, f"frame solid {colour}", 10),
            )
        )

    def live(self, step: ConvStep, slot: int, colour: str, beat: int) -> tuple[str, str]:
        """The working, and the subtotal apart from it."""
        view, products = self._view, step.products[slot]
        window = self.input.window(step.cell, step.first_channel + slot, step.windows[slot], colour)
        exact = (
            self._products.exact(products)
            and self._kernel.exact(step.kernels[slot])
            and self.input.window_grid(step.cell).exact(step.windows[slot])
        )
        # Among many channels, most products are far below the largest possible.
        limit = float(np.abs(products).max()) if view.ranked else None
        cells = self._products.draw(products, "products", limit=limit, hooks=f" data-lane='{self._number}'")
        working = svg.from_beat(beat, svg.flying(beat, self.sum.middle, cells))
        total = svg.number(
            self.sum.middle, view.subtotal(step, slot), f"bold {colour}", 32, self.sum.width - 16
        )
        subtotal = f"<g class='b{beat} late' data-subtotal='{step.first_channel + slot}'>{total}</g>"
        return window + self._signs[1].draw("=" if exact else "≈") + working, subtotal


class ConvView(SlidingView):
    types = ("conv", "conv_transpose")

    @property
    def layer(self) -> Convolution:
        return cast(Convolution, super().layer)

    def lay_out(self) -> Box:
        layer, network = self.layer, self.network
        self.ranked = layer.slices > _MOST_LANES
        self.lane_count = (3 if layer.axes[0].kernel <= 3 else 2) if self.ranked else layer.slices
        self.focus_choices = layer.slices if self.ranked else 0
        self.weights = Notation(layer.weights)
        self.products = self.notation_of(layer.feed.number).times(self.weights)
        self.widest = max(widest_of(self.notation), widest_of(self.products), key=len)
        readers = (each for each in network.layers[self.index + 1 :] if each.feed.number == self.index)
        self.activation = next((each for each in readers if isinstance(each, Activation)), None)
        # Whole numbers leave width to spare.
        self.roomy = len(self.products.widest) <= 3 and not self.tall
        self.lanes = [Lane(self, number) for number in range(self.lane_count)]
        self.card = self._make_card()
        self.sum_beat = self.lane_count + (layer.slices > 1 or layer.has_bias)
        self.beats = self.sum_beat + 1 + bool(self.activation)

        room, side = ((400, 7 * CELL), 250) if self.activation else ((440, 12 * CELL), 340)
        heat_side = self.shrunk(side)
        title = self.map_title("Feature map", self.shape[0] - 1)
        self.output = MapPanel(self.shape, self.notation, room, title, heat_side=heat_side, legend=True)
        self.after = None
        if self.activation:
            notation = self.notation_of(self.activation.index)
            fits = (999, 999) if self.output.grid.digits else (0, 0)
            self.after = MapPanel(
                self.shape, notation, fits, f"After {self.activation.title}", heat_side=heat_side
            )
        lanes = column(*(lane.box for lane in self.lanes), gap=28 if self.tall else 12)
        if self.tall:
            after = self.after and padded(self.after, bottom=LEGEND)
            return column(lanes, self.card, self.across(self.output, after, gap=24), gap=28)
        wires = Box(84 if self.roomy else 50, 0) if self.card else None
        return row(
            lanes,
            wires,
            self.card,
            Box(60 if self.roomy else 28, 0),
            column(self.output, self.after, gap=16),
        )

    def _make_card(self) -> Card | None:
        layer = self.layer
        if layer.slices == 1 and not layer.has_bias and not self.activation:
            return None
        labels = ["+ bias" if layer.has_bias else "+ B", self.activation.title if self.activation else ""]
        if self.ranked:
            labels.append(f"+ other {layer.slices:,}")
        listed = min(layer.slices, _RANKED_LINES + 1)
        adds = layer.slices > 1 or layer.has_bias
        return Card(
            self._card_title, labels, self.widest, listed + layer.has_bias + adds + bool(self.activation)
        )

    @property
    def _card_title(self) -> str:
        if self.activation and self.layer.slices == 1 and not self.layer.has_bias:
            return f"Then {self.activation.title}"
        return (
            f"Add, then {self.activation.title}"
            if self.activation and self.activation.type == "relu"
            else "Add"
        )

    def name_of(self, step: ConvStep, slot: int) -> str:
        return self.channel_name(self.layer.feed.number, step.first_channel + slot)

    def subtotal(self, step: ConvStep, slot: int) -> Printed:
        return self._term(float(step.sums[slot]))

    def _term(self, value: float) -> Printed:
        """Many small subtotals need a digit more than their total does."""
        return (
            printed(value, min(4, self.notation.decimals + 1), self.notation.noise)
            if self.ranked
            else self.notation(value)
        )

    def short_sum(self, step: Step) -> ShortSum:
        """The slices on the card; the first few also get a lane."""
        sums = cast(ConvStep, step).sums
        if not self.ranked:
            return ShortSum.largest(sums, len(sums))
        # "The other 1" would take the same line as the channel itself.
        return ShortSum.ranked(
            sums, len(sums) if len(sums) == _RANKED_LINES + 1 else _RANKED_LINES, self.focus
        )

    def write(self, step: Step, out: Typesetter) -> None:
        step, short, several = cast(ConvStep, step), self.short_sum(step), self.layer.channels > 1
        alone = self.layer.slices == 1 and not step.bias
        for slot, subtotal in zip(short.listed, short.amounts, strict=True):
            name, products = self.name_of(step, slot), step.products[slot]
            out.matrices(
                f"Channel {name}" if several else "Products", step.windows[slot], step.kernels[slot], products
            )
            label = "Output" if alone else f"Sum {name}" if several else "Sum"
            out.line(label, out.cells(products, "product"), step.value if alone else subtotal)
        if not alone:
            out.close("Output", short, step.bias, step.value)
        if after := self.activation:
            out.line(
                after.title, out.call(after.title, step.value), self.run.values(after.index).item(step.cell)
            )

    def draw(self, step: Step) -> Frame:
        step = cast(ConvStep, step)
        cell, short, source = step.cell, self.short_sum(step), self.layer.feed.number
        order = short.listed
        colours = [
            f"c{lane}" if self.ranked else self.channel_colour(source, step.first_channel + slot)
            for lane, slot in enumerate(order[: self.lane_count])
        ]
        backdrop, movers = [self._outputs(cell[0])], [self.output.cursor()]
        live: list[str] = []
        for number, (lane, slot, colour) in enumerate(zip(self.lanes, order, colours, strict=False)):
            backdrop += (
                lane.input.backdrop(step.first_channel + slot, colour),
                lane.backdrop(step, slot, colour),
            )
            working, subtotal = lane.live(step, slot, colour, number + 1)
            if not self.card:
                subtotal = svg.flying(
                    self.sum_beat, self.output.cell(cell).middle, svg.result(step.value, subtotal)
                )
            live += working, subtotal
            movers.append(lane.input.mover(colour))
        live.append(self.output.filling(cell, self.sum_beat))
        result = None
        if self.activation and self.after:
            result = self.notation_of(self.activation.index)(
                self.run.values(self.activation.index).item(cell)
            )
            live.append(self.after.filling(cell, self.beats - 1))
            movers.append(self.after.cursor())
        if self.card:
            live.append(self._add_up(self.card, step, short, colours, result))
        return Frame(backdrop, "".join(live), movers, self._says(step, order, result))

    def _outputs(self, channel: int) -> str:
        def draw() -> str:
            parts = [self.output_map(channel, "Feature map")]
            if self.activation and self.after:
                # ReLU keeps its input's scale, so that it is seen to remove one hue and nothing else.
                limit = self.output.limit(self.values, channel) if "relu" in self.activation.type else None
                after, hooks = self.run.values(self.activation.index), self.after.lands(channel)
                parts.append(self.after.heading.title(f"After {self.activation.title}", "bold"))
                parts.append(
                    self.after.draw(after, channel, "after", hooks=hooks, limit=limit, style="strong")
                )
            return "".join(parts) + (self.card.card(self._card_title) if self.card else "")

        return self.keep(("outputs", channel), draw)

    def _add_up(
        self, card: Card, step: ConvStep, short: ShortSum, colours: list[str], result: Printed | None
    ) -> str:
        layer, lines = self.layer, []
        for place, slot in enumerate(short.listed):
            name = "Sum" if layer.channels == 1 else self.name_of(step, slot)
            name = f"ch {name}" if name.isdigit() else name
            in_lane = place < len(colours)
            beat, colour = (place + 1, colours[place]) if in_lane else (self.sum_beat, "")
            lines.append(CardLine(f"+ {name}" if place else name, self.subtotal(step, slot), beat, colour))
        bias = CardLine("+ bias", self._term(step.bias), hooks=f" data-bias='{step.cell[0]}'")
        if layer.slices > 1 or layer.has_bias:
            total = CardLine("", self.notation(step.value), self.sum_beat)
            lines = closing_lines(lines, short, bias if layer.has_bias else None, total, self._term)
        total_line = len(lines) - 1
        lines[total_line] = lines[total_line]._replace(result=step.value)
        if self.activation:
            lines.append(CardLine(self.activation.title, result, self.beats - 1))
        parts = card.draw(lines)
        parts[total_line] = svg.flying(self.sum_beat, self.output.cell(step.cell).middle, parts[total_line])
        if self.after:
            parts[-1] = svg.flying(self.beats - 1, self.after.cell(step.cell).middle, parts[-1])
        if not self.tall:
            for place, (lane, colour) in enumerate(zip(self.lanes, colours, strict=True)):
                wire = svg.curve((lane.sum.right, lane.sum.middle[1]), (card.x, card.level(place)))
                parts.append(svg.path(wire, f"wire b{place + 1} {colour}"))
        return "".join(parts)

    def _says(self, step: ConvStep, order: list[int], result: Printed | None) -> list[str]:
        layer, value = self.layer, self.notation(step.value)
        lands = f"The window lands on {self.covers(step.rows, step.columns)}."
        if layer.type == "conv_transpose":
            lands = f"The input is spread out with zeros, and the kernel is flipped. {lands}"
        says = [lands]
        for slot in order[: self.lane_count]:
            who = "Each" if layer.channels == 1 else f"Channel {self.name_of(step, slot)}: each"
            total = self.subtotal(step, slot).spoken
            adds = f"The {layer.taps} products add up to {total}" if layer.taps > 1 else f"That gives {total}"
            says.append(f"{who} cell in the window is multiplied by its weight. {adds}.")
        if layer.slices > 1:
            slices = "Both slices" if layer.slices == 2 else f"All {layer.slices} slices"
            summary = (
                f"{slices} land on the same spot. Their sums{' and one bias' if layer.has_bias else ''} give"
            )
        else:
            own = (
                f"This filter reads channel {self.name_of(step, 0)} alone. Its"
                if layer.channels > 1
                else "The"
            )
            verb = "give" if layer.has_bias or layer.taps > 1 else "gives"
            summary = (
                f"{own} {counted(layer.taps, 'product')}{' and the bias' if layer.has_bias else ''} {verb}"
            )
        summary += f" {value.spoken}"
        if self.sum_beat > self.lane_count:
            says.append(f"{summary}.")
        if self.activation and result:
            acts = "let it through" if result.value == value.value else f"make it {result.spoken}"
            says.append(f"{summary}, and only then does {self.activation.title} {acts}.")
        return says
