"""The backward pass, and the sum behind each of its cells.

One rule makes every gradient: add up, over the outputs that a number touches, each output's gradient times
its slope, which is how far that output moves with the number.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, NotRequired

import numpy as np
from typing_extensions import TypedDict

from convlens.engine.geometry import EMPTY
from convlens.engine.layer import INPUT, Cell, Learnable, Step, cell_at, position_of
from convlens.engine.loss import Loss
from convlens.engine.network import Network
from convlens.engine.terms import Terms
from convlens.scene.schema import Gradient
from convlens.scene.tensor import Array


class Reader(NamedTuple):
    """A layer that reads a tensor, as its feed of that number."""

    layer: int
    feed: int


class GradientTerm(TypedDict):
    """value = gradient × slope, for a cell of a layer's output. Another branch of a fork has no cell."""

    value: float
    layer: int
    cell: NotRequired[Cell]
    gradient: NotRequired[float]
    slope: NotRequired[float]


class ListedGradient(TypedDict):
    """A gradient's step, as REST and Python give it."""

    kind: Literal["gradient"]
    cell: Cell
    value: float
    terms: list[GradientTerm]


@dataclass(slots=True)
class GradientStep(Step):
    """The terms' inputs are gradients of `through`'s output, and their weights the slopes.

    `through` is None where the terms are the loss's own, or nothing reads the tensor. At a fork, `branches`
    holds what each other reader sends back, and the terms' bias is their total.
    """

    through: Reader | None
    branches: list[tuple[int, float]]

    def listed(self, network: Network) -> "ListedGradient":
        terms = self.terms.from_cells()
        assert terms.weights is not None
        parts = zip(terms.amounts.tolist(), terms.inputs.tolist(), terms.weights.tolist(), strict=True)
        found: list[GradientTerm] = []
        for term, (amount, gradient, slope) in enumerate(parts):
            layer, position = terms.source(term)
            cell = cell_at(network.shape(layer), position)
            found.append(
                {"value": amount, "layer": layer, "cell": cell, "gradient": gradient, "slope": slope}
            )
        branches: list[GradientTerm] = [{"value": amount, "layer": layer} for layer, amount in self.branches]
        return {"kind": "gradient", "cell": self.cell, "value": self.value, "terms": found + branches}


class Backward:
    """Carries the gradient of layer `start` back, as far as the output of layer `down_to`.

    `values` holds each layer's output, and then the input, so that a layer's index finds either.
    Without `learns`, no weight's gradient is worked out.
    """

    def __init__(
        self,
        network: Network,
        values: Sequence[Array],
        start: int,
        gradient: Array,
        *,
        down_to: int = INPUT,
        learns: bool = True,
        loss: Loss | None = None,
    ) -> None:
        self.layers, self.values, self.start, self.loss = network.layers, values, start, loss
        self._outputs = {start: gradient.astype(values[start].dtype, copy=False)}
        self._parameters: dict[int, Learnable] = {}
        for layer in reversed(self.layers[: start + 1]):
            if (arrived := self._outputs.get(layer.index)) is None:
                continue
            inputs = self._inputs(layer.index)
            if learns and layer.learns:
                self._parameters[layer.index] = layer.learnable_gradients(inputs, arrived)
            if any(feed.number >= down_to for feed in layer.feeds):
                sent = layer.backward(inputs, values[layer.index], arrived)
                for feed, part in zip(layer.feeds, sent, strict=True):
                    earlier = self._outputs.get(feed.number)
                    self._outputs[feed.number] = part if earlier is None else earlier + part

    @classmethod
    def of_loss(
        cls, network: Network, values: Sequence[Array], loss: Loss, *, down_to: int = INPUT
    ) -> "Backward":
        """Training passes `down_to=0`, since it has no use for the input's gradient."""
        return cls(network, values, loss.start, loss.gradient, down_to=down_to, loss=loss)

    def _inputs(self, index: int) -> list[Array]:
        return [self.values[feed.number] for feed in self.layers[index].feeds]

    def of_output(self, index: int) -> Array:
        """Zeros for a layer that leads nowhere."""
        if index in self._outputs:
            return self._outputs[index]
        if self.loss and index == len(self.layers) - 1:
            return self.loss.last_gradient()
        return np.zeros_like(self.values[index])

    def of_parameters(self, index: int) -> Learnable:
        learnable = self.layers[index].learnable if self.layers[index].learns else {}
        return self._parameters.get(index) or {name: np.zeros_like(each) for name, each in learnable.items()}

    def of(self, index: int, gradient: Gradient) -> Array:
        if gradient in ("weights", "bias"):
            return self.of_parameters(index)[gradient]
        return self.of_output(index if gradient == "output" else self.layers[index].feed.number)

    def arrays(self) -> list[Array]:
        """All that it has worked out."""
        return [
            *self._outputs.values(),
            *(each for own in self._parameters.values() for each in own.values()),
        ]

    def readers(self, index: int) -> list[Reader]:
        """Those that read a layer's output, and lead on to the loss."""
        return [
            Reader(layer.index, number)
            for layer in self.layers[index + 1 : self.start + 1]
            for number, feed in enumerate(layer.feeds)
            if feed.number == index and layer.index in self._outputs
        ]

    def step(self, index: int, gradient: Gradient, cell: Cell) -> GradientStep:
        value = self.of(index, gradient).item(cell) + 0.0
        if gradient in ("weights", "bias"):
            slopes = self.layers[index].learnable_slopes(self._inputs(index), gradient, cell)
            return GradientStep(cell, value, self._terms(index, *slopes), Reader(index, 0), [])
        tensor = index if gradient == "output" else self.layers[index].feed.number
        if self.loss and self.is_first(index, gradient):
            return GradientStep(cell, value, self.loss.gradient_terms(cell), None, [])
        through = self.through(index, gradient)
        if through is None:
            # A last softmax's own gradient is the loss's slope; one that leads nowhere is 0.
            position = np.full((1, 1, 1), position_of(self.values[tensor].shape, cell))
            alone = Terms("sum", np.ones(position.shape), tensor, position, np.full(position.shape, value))
            return GradientStep(cell, value, alone, None, [])
        terms = self._sent_by(through, cell)
        others = (reader for reader in self.readers(tensor) if reader != through)
        branches = [(reader.layer, float(self._sent_by(reader, cell).amounts.sum())) for reader in others]
        terms.bias = sum(amount for _, amount in branches) if branches else None
        return GradientStep(cell, value, terms, through, branches)

    def through(self, index: int, gradient: Gradient) -> Reader | None:
        """The layer whose arithmetic explains a gradient."""
        if gradient == "output":
            return next(iter(self.readers(index)), None)
        return None if self.is_first(index, gradient) else Reader(index, 0)

    def is_first(self, index: int, gradient: Gradient) -> bool:
        """True for the gradient that comes straight from the loss."""
        if not self.loss or gradient in ("weights", "bias"):
            return False
        return self.start == (index if gradient == "output" else self.layers[index].feed.number)

    def _sent_by(self, reader: Reader, cell: Cell) -> Terms:
        index = reader.layer
        slopes = self.layers[index].slopes(self._inputs(index), self.values[index], reader.feed, cell)
        return self._terms(index, *slopes)

    def _terms(self, index: int, positions: Array, slopes: Array) -> Terms:
        arrived = np.where(positions == EMPTY, 0, self.of_output(index).flat[positions])
        return Terms("sum", arrived.astype(np.float64), index, positions, slopes.astype(np.float64) + 0.0)
