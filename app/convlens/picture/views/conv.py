"""A landing of a convolution: each channel's products, then the sum, the bias and the activation."""

from collections.abc import Iterator, Sequence
from typing import cast
from weakref import proxy

from convlens.engine.layer import Step
from convlens.engine.layers.conv import Convolution, ConvStep
from convlens.engine.layers.pointwise import Activation
from convlens.engine.terms import ShortSum
from convlens.picture.drawing import svg
from convlens.picture.drawing.card import Card, CardLine, closing_lines, widest_of
from convlens.picture.drawing.layout import Box, column, padded, row
from convlens.picture.drawing.numbers import Notation, Printed, printed
from convlens.picture.drawing.panels import MapPanel
from convlens.picture.typeset import Typesetter
from convlens.picture.view import Frame
from convlens.picture.views.conv_focus import Focus
from convlens.picture.views.conv_lanes import Lanes
from convlens.picture.views.conv_signal import SignalLanes
from convlens.picture.views.sliding import SlidingView
from convlens.words import counted

# More channels than this become a ranking.
_MOST_LANES = 4


class ConvView(SlidingView):
    """The card and the maps are its own. `Lanes` draws the channels if they fit, and `Focus` if not."""

    types = ("conv", "conv_transpose")

    @property
    def layer(self) -> Convolution:
        return cast(Convolution, super().layer)

    def layouts(self) -> Iterator[Box]:
        layer = self.layer
        self.ranked, self.adds = layer.slices > _MOST_LANES, layer.slices > 1 or layer.has_bias
        # The channels that get a beat each.
        self.lane_count = (3 if layer.axes[0].kernel <= 3 else 2) if self.ranked else layer.slices
        self.given, self.weights = self.notation_of(layer.feed.number), Notation(layer.weights)
        self.products = self.given.times(self.weights)
        self.widest = widest_of(self.notation, self.products)
        readers = (each for each in self.network.layers[self.index + 1 :] if each.feed.number == self.index)
        self.activation = next((each for each in readers if isinstance(each, Activation)), None)
        # Whole numbers leave width to spare.
        self.roomy = len(self.products.widest) <= 3 and self.space.width > 1500
        self.sum_beat = self.lane_count + self.adds
        self.beats = self.sum_beat + 1 + bool(self.activation)
        self.card: Card | None = None
        self._listed = self.lane_count
        self._last_name = self.channel_name(layer.feed.number, layer.channels - 1)
        self.longest_slice_title = self._slice_title(self._last_name)
        self.focus_choices = layer.slices if self.ranked else 0
        for kind in (SignalLanes, Lanes, Focus) if self.is_signal else (Lanes, Focus):
            self._channels: SignalLanes | Lanes | Focus = kind(proxy(self))
            yield from self._channels.layouts()

    def make_card(self, listed: int, pictures: Sequence[Box] = ()) -> Card:
        """Of many channels it lists `listed`, or else those that have a beat."""
        layer, after = self.layer, self.activation
        listed = max(listed, self.lane_count)
        # "The other 1" would take the same line as the channel itself.
        self._listed = (
            layer.slices if layer.slices <= listed + 1 and not pictures else min(listed, layer.slices)
        )
        others = layer.slices > self._listed
        labels = [
            f"+ {self._label(self._last_name)}",
            "+ bias" if layer.has_bias else "",
            after.title if after else "",
        ]
        labels.append(f"+ other {layer.slices:,}" if others else "")
        title = (
            f"Then {after.title}"
            if after and not self.adds
            else "Add, then ReLU"
            if after and after.type == "relu"
            else "Add"
        )
        lines = self._listed + others + layer.has_bias + self.adds + bool(after)
        self.card = Card(title, labels, self.widest, lines, pictures)
        return self.card

    def make_maps(self, side: float, *, after: bool) -> list[Box]:
        """The feature map and perhaps the activation's, one above the other and then side by side."""
        self.output = self.output_panel("Feature map", side, self.shrunk(side))
        self.after: MapPanel | None = None
        if not (self.activation and after):
            return [self.output]
        notation, title = self.notation_of(self.activation.index), f"After {self.activation.title}"
        # Both are in digits, or neither is.
        fits = 2 * side if self.output.grid.digits else 0
        self.after = MapPanel(self.shape, notation, fits, title, heat_side=self.shrunk(side))
        level = padded(self.after, bottom=self.output.height - self.after.height)
        return [column(self.output, self.after, gap=12), row(self.output, level, gap=28)]

    def name_of(self, step: ConvStep, slot: int) -> str:
        return self.channel_name(self.layer.feed.number, step.first_channel + slot)

    def _label(self, name: str) -> str:
        return "Sum" if self.layer.channels == 1 else f"ch {name}" if name.isdigit() else name

    def slice_title(self, step: ConvStep, slot: int) -> str:
        return self._slice_title(self.name_of(step, slot))

    def _slice_title(self, name: str) -> str:
        return "Flipped" if self.layer.turned else "Kernel" if self.layer.slices == 1 else f"Slice {name}"

    def term(self, value: float) -> Printed:
        """Many small subtotals need a digit more than their total does."""
        if self.ranked:
            return printed(float(value), min(4, self.notation.decimals + 1), self.notation.noise)
        return self.notation(float(value))

    def short_sum(self, step: Step) -> ShortSum:
        """The slices on the card; the first few also get a beat."""
        sums = cast(ConvStep, step).sums
        return (
            ShortSum.ranked(sums, self._listed, self.focus)
            if self.ranked
            else ShortSum.largest(sums, len(sums))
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
        step, short, cell = cast(ConvStep, step), self.short_sum(step), step.cell
        lanes = [
            (
                slot,
                f"c{lane}"
                if self.ranked
                else self.channel_colour(self.layer.feed.number, step.first_channel + slot),
            )
            for lane, slot in enumerate(short.listed[: self.lane_count])
        ]
        frame, result = self._channels.draw(step, lanes), None
        frame.backdrop = [self.keep(("outputs", cell[0]), lambda: self._outputs(cell[0])), *frame.backdrop]
        frame.live += self.output.filling(cell, self.sum_beat)
        frame.movers = [self.output.cursor(), *frame.movers]
        if self.activation:
            result = self.notation_of(self.activation.index)(
                self.run.values(self.activation.index).item(cell)
            )
        if self.after:
            frame.live += self.after.filling(cell, self.beats - 1)
            frame.movers.append(self.after.cursor())
        if self.card:
            frame.live += self._add_up(self.card, step, short, [colour for _, colour in lanes], result)
        frame.says = self._says(step, short.listed, result)
        return frame

    def _outputs(self, channel: int) -> str:
        parts = [self.output_map(channel, "Feature map"), self.card.backdrop() if self.card else ""]
        if self.activation and self.after:
            # ReLU keeps its input's scale, so that it is seen to remove one hue and nothing else.
            limit = self.output.limit(self.values, channel) if "relu" in self.activation.type else None
            after, hooks = self.run.values(self.activation.index), self.after.lands(channel)
            parts.append(self.after.heading.title(f"After {self.activation.title}", "bold"))
            parts.append(self.after.draw(after, channel, "after", hooks=hooks, limit=limit, style="strong"))
        return "".join(parts)

    def _add_up(
        self, card: Card, step: ConvStep, short: ShortSum, colours: list[str], result: Printed | None
    ) -> str:
        lines = []
        for place, (slot, subtotal) in enumerate(zip(short.listed, short.amounts, strict=True)):
            name = self._label(self.name_of(step, slot))
            beat, colour = (place + 1, colours[place]) if place < len(colours) else (self.sum_beat, "")
            lines.append(CardLine(f"+ {name}" if place else name, self.term(subtotal), beat, colour))
        if self.adds:
            bias = CardLine("+ bias", self.term(step.bias), hooks=f" data-bias='{step.cell[0]}'")
            total = CardLine("", self.notation(step.value), self.sum_beat)
            lines = closing_lines(lines, short, bias if self.layer.has_bias else None, total, self.term)
        total_line = len(lines) - 1
        lines[total_line] = lines[total_line]._replace(result=step.value)
        if self.activation:
            lines.append(CardLine(self.activation.title, result, self.beats - 1))
        parts = card.draw(lines)
        parts[total_line] = svg.flying(self.sum_beat, self.output.cell(step.cell).middle, parts[total_line])
        if self.after:
            parts[-1] = svg.flying(self.beats - 1, self.after.cell(step.cell).middle, parts[-1])
        return "".join(parts)

    def _says(self, step: ConvStep, order: list[int], result: Printed | None) -> list[str]:
        layer, value = self.layer, self.notation(step.value)
        lands = f"The window lands on {self.covers(step.rows, step.columns)}."
        if layer.type == "conv_transpose":
            lands = f"The input is spread out with zeros, and the kernel is flipped. {lands}"
        says = [lands]
        for slot in order[: self.lane_count]:
            who = "" if layer.channels == 1 else f"Channel {self.name_of(step, slot)}: "
            total = self.term(step.sums[slot]).spoken
            adds = f"The {layer.taps} products add up to {total}" if layer.taps > 1 else f"That gives {total}"
            says.append(f"{who}⊙ multiplies each cell by the weight on it. {adds}.")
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
