"""A cell's terms as a ranked list that still closes, each with the cell that it comes from."""

from dataclasses import dataclass

import numpy as np

from convlens.engine.cursor import Cursor
from convlens.engine.network import INPUT
from convlens.engine.run import Run
from convlens.engine.signals import in_signals
from convlens.engine.terms import ShortSum
from convlens.engine.trail import TrailStop
from convlens.picture.answers import class_title, figure_of
from convlens.picture.drawing.numbers import Printed, decimals_for, printed, relation
from convlens.scene.tensor import is_vector
from convlens.words import counted

_FOR, _AGAINST = 6, 3


class NamedCell:
    """A cell in a reader's words. `shown` is the cell of a map that it stands for, if there is one."""

    def __init__(self, run: Run, cursor: Cursor) -> None:
        network, origin = run.network, cursor
        self.title, self.name = network.title(cursor.layer), network.name(cursor.layer)
        self.figure = figure_of(run, cursor.layer, run.values(cursor.layer).item(cursor.cell))
        self.shown: Cursor | None = cursor
        if is_vector(network.shape(cursor.layer)):
            stop = TrailStop(run, cursor)
            source = stop.source(0) if len(stop.terms) else cursor
            self.shown = None if is_vector(network.shape(source.layer)) else source
            # Flatten's entry is still one cell of a map, and global pooling's stands for a whole map.
            origin = source if self.shown and stop.terms.rule == "copy" else cursor
        shape = network.shape(origin.layer)
        # The rows and columns of the map on show; empty if the cell stands for all of it.
        self.plane = () if is_vector(shape) else shape[1:]
        if cursor.layer in network.class_layers:
            label = class_title(run, cursor.cell[0])
            self.where = f"“{label}”" if label.isdigit() else label
        elif is_vector(shape):
            self.where = f"Map {origin.cell[0]}" if len(shape) == 3 else f"Entry {origin.cell[0]}"
        else:
            channel, row, column = origin.cell
            names = network.blueprint.channel_names if origin.layer == INPUT else None
            named = f"{names[channel]}, row" if names else f"Map {channel}, row" if shape[0] > 1 else "Row"
            self.where = f"{named} {row}, col {column}"
            if in_signals(network.input_shape, shape):
                self.where = f"Map {channel}, position {column}" if shape[0] > 1 else f"Position {column}"


@dataclass(slots=True)
class LedgerLine:
    term: int
    source: NamedCell
    # "input × weight", for a term that is a product.
    factors: str
    amount: Printed
    # The bar's length, from −1 to 1.
    share: float


class Ledger:
    """One page of a sum's strongest terms for and against. The rest are one line, so the sum closes."""

    def __init__(self, stop: TrailStop, *, page: int = 0, chosen: int | None = None) -> None:
        self.stop, self.terms, self.chosen, self.rule = stop, stop.terms, chosen, stop.terms.rule
        self._amounts = amounts = stop.terms.amounts
        self._longest = float(np.abs(amounts).max(initial=0)) or 1
        ranking = stop.ranking()
        opposes = (amounts[ranking] < 0 if stop.upward else amounts[ranking] > 0) & (self.rule == "sum")
        sides = (ranking[~opposes], ranking[opposes][::-1])
        # A short list is shown whole, and with nothing against, the list for takes its lines.
        lines = len(amounts) if len(amounts) == _FOR + _AGAINST + 1 else _FOR + _AGAINST
        sizes = (lines, lines) if len(amounts) <= lines or not opposes.any() else (_FOR, _AGAINST)
        self.pages = max(1, *(-(-len(side) // size) for side, size in zip(sides, sizes, strict=True)))
        self.page = min(page, self.pages - 1)
        listed = [side[self.page * size :][:size].tolist() for side, size in zip(sides, sizes, strict=True)]
        if chosen is not None and not any(chosen in each for each in listed):
            listed[chosen in sides[1]].append(chosen)
        short = ShortSum.of(amounts, listed[0] + listed[1])
        # One number of decimals, so that the column can be added up by eye.
        self._decimals = decimals_for(max(map(abs, short.amounts), default=0) or 1)
        headings = ("Pushing it up", "Pulling it down")[:: 1 if stop.upward else -1]
        self.groups = [
            (heading, [*map(self._line, each)])
            for heading, each in zip(headings, listed, strict=True)
            if each
        ]
        self.other_count = short.left_out
        self.others, self.bias, self.total = map(
            self._printed, (short.others, stop.terms.bias or 0, stop.value)
        )
        self.relation = relation([*map(self._printed, short.amounts), self.others, self.bias, self.total])

    @property
    def lead(self) -> str:
        """How the value comes from the lines below."""
        count, total = len(self.terms), self.total.spoken
        bias = " and a bias" if self.terms.bias else ""
        return {
            "sum": f"The sum of {counted(count, 'term')}{bias} is {total}.",
            "max": f"The largest of {counted(count, 'cell')} wins: {total}.",
            "product": f"The product of {counted(count, 'cell')} is {total}.",
            "copy": "This layer only moves the number. It comes from:",
            "function": f"This layer turns the number below into {total}.",
            "given": "This is the input, where every trail ends.",
        }[self.rule]

    def _printed(self, value: float) -> Printed:
        return printed(value + 0.0, self._decimals if self.rule in ("sum", "max") else None)

    def _line(self, term: int) -> LedgerLine:
        terms, amount, factors = self.terms, float(self._amounts[term]), ""
        if terms.weights is not None:
            given = (float(each[term]) + 0.0 for each in (terms.inputs, terms.weights))
            pair = [printed(number, decimals_for(abs(number))) for number in given]
            factors = f"{relation(pair)} {pair[0].text} × {pair[1].text}".removeprefix("= ")
            if len(self.stop.cursor.cell) == 1:
                # As the stage numbers a dense layer's inputs.
                factors = f"#{term}: {factors}"
        source = NamedCell(self.stop.run, self.stop.source(term))
        return LedgerLine(term, source, factors, self._printed(amount), amount / self._longest)
