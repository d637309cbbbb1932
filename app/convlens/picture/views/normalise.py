"""A cell against its peers: what they have in common, and then the cell measured by that."""

from typing import cast

from convlens.engine.layer import Step
from convlens.engine.layers.normalise import Normalise, NormaliseStep
from convlens.picture.drawing import svg
from convlens.picture.drawing.card import Card, CardLine, widest_of
from convlens.picture.drawing.grid import Grid
from convlens.picture.drawing.layout import Box, row
from convlens.picture.drawing.numbers import printed, relation
from convlens.picture.drawing.panels import Titled
from convlens.picture.typeset import Typesetter
from convlens.picture.views.cellwise import CellwiseView
from convlens.words import counted, indexes


class NormaliseView(CellwiseView):
    types = Normalise.types
    beats = 3
    noun = "Normalised"
    frames_per_batch = 16

    @property
    def layer(self) -> Normalise:
        return cast(Normalise, super().layer)

    def make_card(self, side: float) -> Box:
        layer = self.layer
        self.given = self.notation_of(layer.feed.number)
        widest = max(widest_of(self.notation, self.given), "−0.0000000", key=len)
        if layer.is_local:
            self.card = Card("Damp by the neighbours", ["k + alpha × that"], widest, 6)
        else:
            self.card = Card("Normalise, then rescale", ["÷ √(var + ε)"], widest, 7)
        # The other peers of a group's cell are whole maps, and those of a vector's are on show already.
        self.peers: Titled | None = None
        if layer.spans_maps or len(self.shape) == 1:
            return self.card
        count = min(layer.count, layer.channels)
        room = (130, self.card.height - 36)
        self.strip = Grid(count, 1, self.given, room)
        self.peers = Titled(self.strip, "Peers")
        return row(self.peers, self.card, gap=24)

    def _peers(self, step: NormaliseStep) -> str:
        """The cells that it is measured against: one place, down through the channels."""
        if self.peers is None:
            return svg.group("placed", svg.around(self.panels[0].grid, "span c1"))
        first, count = step.channels[0], len(step.channels)
        cells = self.run.inputs(self.index)[0][first : first + count, step.cell[1], step.cell[2]]
        strip = self.strip.part(slice(count), slice(1))
        own = strip.cell(step.cell[0] - first, 0).outline(self.sources(step)[0].colour)
        return self.peers.title("Peers") + strip.draw(cells[:, None], "peers") + svg.group("placed", own)

    def explain(self, step: Step) -> tuple[str, str, list[str]]:
        step = cast(NormaliseStep, step)
        lines, says = (self._damped if self.layer.is_local else self._normalised)(step)
        *working, result = self.card.draw(lines)
        return self.card.backdrop(), self._peers(step) + "".join(working) + self.to_output(step, result), says

    def _damped(self, step: NormaliseStep) -> tuple[list[CardLine], list[str]]:
        given, value = self.given(step.input), self.notation(step.value)
        square, divisor = printed(step.mean_square), printed(step.divisor)
        lines = [
            CardLine("Mean square", square, 1, "muted"),
            CardLine("k + alpha × that", printed(step.offset + step.gain * step.mean_square), 1, "muted"),
            CardLine("That to the beta", divisor, 1, "muted"),
            CardLine("Cell", given, style=self.sources(step)[0].colour, total=True),
            CardLine("÷ divisor", divisor, 1),
            CardLine(relation([given, divisor, value]), value, 2, total=True, result=step.value),
        ]
        peers = indexes("channel", step.channels)
        return lines, [
            f"The cell holds {given.spoken}. Its peers lie at the same place in {peers}.",
            f"Their squares, added and divided by {step.count}, give {square.spoken}. "
            f"With k = {step.offset:g}, alpha = {step.gain:g} and beta = {step.power:g}, "
            f"the divisor is {divisor.spoken}.",
            f"The stronger {peers} at this place, the more the cell is damped: "
            f"{given.spoken} becomes {value.spoken}.",
        ]

    def _normalised(self, step: NormaliseStep) -> tuple[list[CardLine], list[str]]:
        given, value = self.given(step.input), self.notation(step.value)
        mean, normalised = (printed(each, None, self.notation.noise) for each in (step.mean, step.normalised))
        divisor, scale, shift = map(printed, (step.divisor, step.scale, step.shift))
        lines = [
            CardLine("Cell", given, style=self.sources(step)[0].colour),
            CardLine("− mean", mean, 1),
            CardLine("÷ √(var + ε)", divisor, 1),
            CardLine(relation([given, mean, divisor, normalised]), normalised, 1, total=True),
            CardLine("× scale", scale),
            CardLine("+ shift", shift),
            CardLine(relation([normalised, scale, shift, value]), value, 2, total=True, result=step.value),
        ]
        peers = f"the {counted(step.count, 'cell')} {'of' if self.peers is None else 'at this place in'} "
        peers += indexes("channel", step.channels)
        return lines, [
            f"The cell holds {given.spoken}. It is measured against {peers}.",
            f"Their mean is {mean.spoken} and their variance {printed(step.mean_square).spoken}. "
            "Both come from this input, and neither is stored.",
            f"Against {peers}, {given.spoken} becomes {normalised.spoken}, "
            f"and its channel's scale and shift make that {value.spoken}.",
        ]

    def write(self, step: Step, out: Typesetter) -> None:
        step = cast(NormaliseStep, step)
        peers = f"{counted(step.count, 'cell')} of {indexes('channel', step.channels)}"
        if self.layer.is_local:
            out.line("Mean square", out.words(f"mean square of {peers}"), step.mean_square)
            base = f"{out.number(step.offset)} + {out.product(step.gain, step.mean_square)}"
            out.line("Divisor", out.power(base, step.power), step.divisor)
            out.line("Output", out.over(out.number(step.input), out.term(step.divisor)), step.value)
            return
        out.line("Mean", out.words(f"mean of {peers}"), step.mean)
        out.line("Variance", out.words(f"variance of {peers}"), step.mean_square)
        centred = f"{out.number(step.input)} − {out.term(step.mean)}"
        out.line(
            "Normalised",
            out.over(centred, out.root(out.total([step.mean_square, step.offset]))),
            step.normalised,
        )
        out.line("Output", f"{out.product(step.normalised, step.scale)} + {out.term(step.shift)}", step.value)
