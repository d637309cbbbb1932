"""The terms behind a cell, each tied to the earlier cell that it comes from, so that it can be followed."""

from dataclasses import dataclass
from math import prod
from typing import Literal, NamedTuple

import numpy as np

from convlens.engine.geometry import EMPTY
from convlens.engine.layer import Cell
from convlens.engine.layers.conv import ConvStep
from convlens.engine.layers.head import DenseStep, FlattenStep
from convlens.engine.layers.merge import MergeStep
from convlens.engine.layers.pool import MeanStep, PoolStep
from convlens.engine.network import INPUT
from convlens.engine.run import Run
from convlens.errors import SceneError
from convlens.scene.tensor import Array

# How the terms make the value. A "function" has one term, and the input, which is "given", has none.
Rule = Literal["sum", "max", "product", "copy", "function", "given"]
_NO_CHOICE = ("function", "copy")


class Spot(NamedTuple):
    """A cell of a layer."""

    layer: int
    cell: Cell


@dataclass(slots=True)
class Terms:
    """One entry per term in each array. Links hold a term's number, so this order never changes.

    A window's terms come by channel, row and column. Padded zeros come from no cell and are left out.
    """

    run: Run
    spot: Spot
    value: float
    rule: Rule
    layers: Array
    # In C×H×W order.
    positions: Array
    inputs: Array
    weights: Array | None = None
    bias: float = 0.0

    def __len__(self) -> int:
        return len(self.positions)

    @property
    def amounts(self) -> Array:
        inputs = self.inputs.astype(np.float64)
        return (inputs if self.weights is None else inputs * self.weights) + 0.0

    def source(self, term: int) -> Spot:
        if not 0 <= term < len(self):
            raise SceneError(f"this link is damaged: layer {self.spot.layer} has no term {term} there")
        layer = int(self.layers[term])
        return Spot(layer, self.run.cell_at(layer, int(self.positions[term])))

    def ranking(self, *, upward: bool) -> Array:
        """Term numbers. In a sum, the one that pushes furthest up, or down, comes first."""
        if self.rule == "product":
            # A gate only scales a map, so the map comes first.
            keys = np.array([prod(self.run.network.shape(layer)) for layer in self.layers.tolist()])
        else:
            keys = self.amounts if upward or self.rule == "max" else -self.amounts
        return np.argsort(-keys, kind="stable")


def terms_of(run: Run, spot: Spot) -> Terms:
    step = run.step(*spot)

    def terms(rule: Rule, layers: Array | int, positions: Array, inputs: Array) -> Terms:
        return Terms(run, spot, step.value, rule, np.broadcast_to(layers, len(positions)), positions, inputs)

    if spot.layer == INPUT:
        return terms("given", INPUT, np.empty(0, int), np.empty(0))
    layer = run.network.layers[spot.layer]
    source, given = layer.feed.number, run.values(layer.feed.number).reshape(-1)
    match step:
        case ConvStep():
            channels = step.first_channel + np.arange(len(step.kernels))
            positions, real = _under(layer.feed.shape, channels, step.rows, step.columns)
            found = terms("sum", source, positions, given[positions])
            found.weights, found.bias = step.kernels[real], step.bias
        case PoolStep():
            positions, _ = _under(layer.feed.shape, np.array(spot.cell[:1]), step.rows, step.columns)
            found = terms("max", source, positions, given[positions])
            if isinstance(step, MeanStep):
                found.rule, found.weights = "sum", np.full(len(positions), 1 / step.count)
        case DenseStep():
            found = terms("sum", source, np.arange(len(given)), given)
            found.weights, found.bias = step.weights, step.bias
        case MergeStep():
            rules: dict[str, Rule] = {"add": "sum", "multiply": "product", "concat": "copy"}
            parts = [
                (each.layer, run.position_of(each.layer, each.cell), each.value) for each in step.operands
            ]
            found = terms(rules[step.operation], *map(np.array, zip(*parts, strict=True)))
        case FlattenStep():
            positions = np.array([run.position_of(source, step.source)])
            found = terms("copy", source, positions, given[positions])
        case _:
            positions = np.array([run.position_of(*spot)])
            found = terms("function", source, positions, given[positions])
    return found


def _under(
    shape: tuple[int, ...], channels: Array, rows: list[int], columns: list[int]
) -> tuple[Array, Array]:
    """The positions of the real cells under a window, and a mask of those cells within it."""
    channel, row, column = np.meshgrid(channels, rows, columns, indexing="ij")
    real = (row != EMPTY) & (column != EMPTY)
    return (channel[real] * shape[1] + row[real]) * shape[2] + column[real], real


class Trail:
    """A way back from one cell: the terms at each stop, and which of them was followed."""

    def __init__(self, run: Run, start: Spot, choices: list[int]) -> None:
        self.run = run
        self.stops = [terms_of(run, start)]
        self.choices: list[int] = []
        for choice in choices:
            self.follow(choice)

    def follow(self, term: int) -> None:
        self.stops.append(terms_of(self.run, self.stops[-1].source(term)))
        self.choices.append(term)

    @property
    def starts_at_a_class(self) -> bool:
        network, layer = self.run.network, self.stops[0].spot.layer
        return layer == len(network.layers) - 1 and not network.fault and prod(network.shape(layer)[1:]) == 1

    def upward(self, stop: int) -> bool:
        """A class is explained by what raises its score, and any other cell by what gives it its sign."""
        is_score = self.starts_at_a_class and all(each.rule in _NO_CHOICE for each in self.stops[:stop])
        return is_score or self.stops[stop].value >= 0

    def top_term(self, stop: int) -> int | None:
        ranking = self.stops[stop].ranking(upward=self.upward(stop))
        return int(ranking[0]) if len(ranking) else None

    def follow_top_terms(self, *, to_first_sum: bool = False) -> None:
        """On to the input, or only past the layers that offer no choice."""
        while (term := self.top_term(len(self.choices))) is not None:
            if to_first_sum and self.stops[-1].rule not in _NO_CHOICE:
                return
            self.follow(term)
