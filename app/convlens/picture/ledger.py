"""A cell's terms as a ranked list that still closes, and small pictures of where cells lie."""

from dataclasses import dataclass

import numpy as np

from convlens.engine.field import receptive_field
from convlens.engine.layers.head import Flatten
from convlens.engine.layers.pool import Pool
from convlens.engine.network import INPUT
from convlens.engine.run import Run
from convlens.engine.terms import Spot, Terms, terms_of
from convlens.picture.answers import class_label, has_answers, percent
from convlens.picture.drawing.colour import data_uri
from convlens.picture.drawing.numbers import Printed, decimals_for, printed, relation
from convlens.picture.overview.mosaic import is_vector
from convlens.picture.strip import thumbnail_png
from convlens.words import counted

_FOR, _AGAINST = 6, 3


@dataclass(slots=True)
class Sight:
    """A cell, named for a reader. `shown` is the cell of a map that it stands for, if there is one."""

    spot: Spot
    title: str
    name: str
    where: str
    figure: str
    shown: Spot | None
    # The rows and columns of that map; empty if the cell stands for all of it.
    plane: tuple[int, ...]


def sight_of(run: Run, spot: Spot) -> Sight:
    network, value = run.network, run.values(spot.layer).item(spot.cell) + 0.0
    layer = None if spot.layer == INPUT else network.layers[spot.layer]
    origin = terms_of(run, spot).source(0) if isinstance(layer, Flatten) else spot
    shape = network.shape(origin.layer)
    if _is_class(run, spot.layer):
        where = class_label(run, spot.cell[0])
        where = f"“{where}”" if where.isdigit() else where
    elif is_vector(shape):
        where = f"Map {origin.cell[0] + 1}" if len(shape) == 3 else f"Entry {origin.cell[0]}"
    else:
        channel, row, column = origin.cell
        names = network.blueprint.channel_names if origin.layer == INPUT else None
        named = f"{names[channel]}, row" if names else f"Map {channel + 1}, row" if shape[0] > 1 else "Row"
        where = f"{named} {row}, col {column}"
    figure = percent(value) if layer and layer.type == "softmax" else printed(value).marked
    shown, plane = (None, ()) if is_vector(shape) else (origin, shape[1:])
    if not shown and origin.layer != INPUT and isinstance(pool := network.layers[origin.layer], Pool):
        shown = Spot(pool.feed.number, origin.cell)
    return Sight(
        spot, *((layer.title, layer.name) if layer else ("Input", "input")), where, figure, shown, plane
    )


def _is_class(run: Run, index: int) -> bool:
    """True for the last layer, and for those that hand their entries on to it one for one."""
    later = run.network.layers[index + 1 :]
    return (
        has_answers(run)
        and index != INPUT
        and run.values(index).size == run.outputs[-1].size
        and not any(layer.connections for layer in later)
    )


@dataclass(slots=True)
class Line:
    term: int
    sight: Sight
    # "input × weight", for a term that is a product.
    factors: str
    amount: Printed
    # The bar's length, from −1 to 1.
    share: float


class Ledger:
    """One page of a sum's strongest terms for and against. The rest are one line, so the sum closes."""

    def __init__(self, terms: Terms, *, upward: bool, page: int = 0, chosen: int | None = None) -> None:
        self.terms, self.chosen, self.rule = terms, chosen, terms.rule
        self._amounts = amounts = terms.amounts
        self._longest = float(np.abs(amounts).max(initial=0)) or 1
        ranking = terms.ranking(upward=upward)
        opposes = (amounts[ranking] < 0 if upward else amounts[ranking] > 0) & (terms.rule == "sum")
        sides = (ranking[~opposes], ranking[opposes][::-1])
        # A short list is shown whole, and with nothing against, the list for takes its lines.
        whole = len(terms) <= _FOR + _AGAINST + 1 or not opposes.any()
        sizes = (_FOR + _AGAINST + (len(terms) == _FOR + _AGAINST + 1),) * 2 if whole else (_FOR, _AGAINST)
        self.pages = max(1, *(-(-len(side) // size) for side, size in zip(sides, sizes, strict=True)))
        self.page = min(page, self.pages - 1)
        listed = [side[self.page * size :][:size].tolist() for side, size in zip(sides, sizes, strict=True)]
        if chosen is not None and not any(chosen in each for each in listed):
            listed[chosen in sides[1]].append(chosen)
        # One number of decimals, so that the column can be added up by eye.
        self._decimals = decimals_for(float(np.abs(amounts[listed[0] + listed[1]]).max(initial=0)) or 1)
        headings = ("Pushing it up", "Pulling it down")[:: 1 if upward else -1]
        self.groups = [
            (heading, [self._line(term) for term in each])
            for heading, each in zip(headings, listed, strict=True)
            if each
        ]
        others = np.delete(amounts, np.array(listed[0] + listed[1], int))
        self.other_count, self.others = len(others), self._printed(float(others.sum()))
        self.bias, self.total = self._printed(terms.bias), self._printed(terms.value)
        shown = [line.amount for _, lines in self.groups for line in lines]
        self.relation = relation([*shown, self.others, self.bias, self.total])

    @property
    def lead(self) -> str:
        """How the value comes from the lines below."""
        count, total = len(self.terms), self.total.spoken
        if self.rule == "sum":
            return f"The sum of {counted(count, 'term')}{' and a bias' * bool(self.terms.bias)} is {total}."
        return {
            "max": f"The largest of {counted(count, 'cell')} wins: {total}.",
            "product": f"The product of {counted(count, 'cell')} is {total}.",
            "copy": "This layer only moves the number. It comes from:",
            "function": f"This layer turns the number below into {total}.",
            "given": "This is the input, where every trail ends.",
        }[self.rule]

    def _printed(self, value: float) -> Printed:
        return printed(value + 0.0, self._decimals if self.rule in ("sum", "max") else None)

    def _line(self, term: int) -> Line:
        terms, amount, factors = self.terms, float(self._amounts[term]), ""
        if terms.weights is not None:
            given = (float(each[term]) + 0.0 for each in (terms.inputs, terms.weights))
            pair = [printed(number, decimals_for(abs(number))) for number in given]
            factors = "≈ " * (relation(pair) != "=") + " × ".join(number.text for number in pair)
            if len(terms.spot.cell) == 1:
                # As the stage numbers a dense layer's inputs.
                factors = f"#{term}: {factors}"
        return Line(
            term,
            sight_of(terms.run, terms.source(term)),
            factors,
            self._printed(amount),
            amount / self._longest,
        )


@dataclass(slots=True)
class Field:
    """The input as a picture, and the box (left, top, width, height) around all that a cell can see."""

    source: str
    plane: tuple[int, ...]
    box: tuple[int, int, int, int]


def field_of(run: Run, spot: Spot) -> Field | None:
    shape = run.network.input_shape
    if is_vector(shape):
        return None
    seen = receptive_field(run.network, *spot)[INPUT]
    rows, columns = (np.flatnonzero(seen.any(axis=others)).tolist() for others in ((0, 2), (0, 1)))
    box = (
        (columns[0], rows[0], columns[-1] - columns[0] + 1, rows[-1] - rows[0] + 1) if rows else (0, 0, 0, 0)
    )
    is_photo = run.network.blueprint.pixels is not None
    return Field(data_uri(thumbnail_png(run, INPUT, None if is_photo else 0, 112)), shape[1:], box)
