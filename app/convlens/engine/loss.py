"""One number for how wrong the last layer is, and where the backward pass starts."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from convlens.engine.layer import Cell
from convlens.engine.network import Network
from convlens.engine.terms import Terms
from convlens.errors import SceneError
from convlens.scene.tensor import Array, Shape, is_vector
from convlens.words import counted, dims

# A class, or numbers in the last layer's shape.
Target = int | Array


class Loss(ABC):
    """Its gradient at layer `start` is (`answer` − `wanted`) × `factor`, whichever loss it is."""

    value: float
    start: int
    answer: Array
    wanted: Array
    factor: float

    @property
    def gradient(self) -> Array:
        gradient: Array = (self.answer - self.wanted) * self.factor
        return gradient

    def gradient_terms(self, cell: Cell) -> Terms:
        sides = np.array([self.answer[cell], -self.wanted[cell]]).reshape(1, 1, 2)
        position = np.ravel_multi_index(cell, self.answer.shape)
        return Terms(
            "sum", sides, self.start, np.full(sides.shape, position), np.full(sides.shape, self.factor)
        )

    @abstractmethod
    def last_gradient(self) -> Array:
        """The gradient of the last layer's output."""


class SquaredError(Loss):
    factor = 2.0

    def __init__(self, last: int, output: Array, target: Array) -> None:
        self.start, self.answer, self.wanted = last, output, target.reshape(output.shape)
        self.squares: Array = np.square(self.answer - self.wanted, dtype=np.float64)
        self.value = float(self.squares.sum())

    def last_gradient(self) -> Array:
        return self.gradient


class CrossEntropy(Loss):
    """Worked out from the logits, since a probability can round to 0. So it starts before a last softmax."""

    def __init__(self, start: int, logits: Array, target: int, temperature: float | None) -> None:
        self.start, self.target, self.passes_softmax = start, target, temperature is not None
        self.factor = 1 / (temperature or 1)
        exponents = logits.astype(np.float64) * self.factor
        exponents -= exponents.max()
        exponentials = np.exp(exponents)
        total = exponentials.sum()
        self.value = float(np.log(total) - exponents.item(target))
        self.answer, self.wanted = exponentials / total, np.zeros(logits.shape)
        self.wanted.flat[target] = 1

    def last_gradient(self) -> Array:
        if not self.passes_softmax:
            return self.gradient
        # −1 ÷ probability, which stops at the largest float: nothing else is worked out from it.
        least = 1 / np.finfo(np.float64).max * 2
        return self.wanted.reshape(-1) / -max(self.answer.item(self.target), least) + 0.0


def check_target(target: Target, shape: Shape) -> None:
    if isinstance(target, int):
        if not is_vector(shape):
            raise SceneError(
                f"the target is a class, but the last layer gives maps of {dims(shape)}; "
                "end with a dense layer, or give numbers in that shape"
            )
        if target >= shape[0]:
            scores = counted(shape[0], "score")
            raise SceneError(
                f"the target is class {target}, but the last layer gives {scores}, counted from 0"
            )
    elif [size for size in target.shape if size > 1] != [size for size in shape if size > 1]:
        raise SceneError(f"the target's shape is {dims(target.shape)}, but the last layer's is {dims(shape)}")


def loss_of(network: Network, values: Sequence[Array], target: Target) -> Loss:
    """`values` holds each layer's output, and then the input, so that a layer's index finds either."""
    last = len(network.layers) - 1
    if not isinstance(target, int):
        return SquaredError(last, values[last], target)
    if network.layers and (layer := network.layers[last]).gives_shares:
        return CrossEntropy(layer.feed.number, values[layer.feed.number], target, layer.spec.temperature)
    return CrossEntropy(last, values[last], target, None)
