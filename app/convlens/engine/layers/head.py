"""The layers that turn maps into an answer: flatten, dense and softmax."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import Any, Literal

import numpy as np

from convlens.engine.formula import Formulas
from convlens.engine.layer import MOVE_COST, Cell, Cellwise, Fan, Learnable, SeesAll, Site, Slopes, Step
from convlens.engine.layers.weighted import Weighted
from convlens.engine.terms import Terms
from convlens.errors import SceneError
from convlens.scene.layers import DenseSpec, FlattenSpec, SoftmaxSpec
from convlens.scene.tensor import Array, Computed
from convlens.words import counted, dims

# Up to here, e to the power of a logit is a number that a reader can take in.
_LARGEST_PLAIN_LOGIT = 10


@dataclass(slots=True)
class FlattenStep(Step):
    source: Cell
    order: str
    kind: Literal["flatten"] = "flatten"


@dataclass(slots=True)
class DenseStep(Step):
    inputs: Computed
    weights: Computed
    products: Computed
    sum: float
    bias: float
    kind: Literal["dense"] = "dense"


@dataclass(slots=True)
class SoftmaxStep(Step):
    """exponents = (logits − shift) ÷ temperature. The shift is 0 unless the logits are large."""

    logits: Computed
    temperature: float
    shift: float
    exponents: Computed
    exponentials: Computed
    sum: float
    kind: Literal["softmax"] = "softmax"


class Flatten(Cellwise):
    types = ("flatten",)
    can_overflow = False

    def __init__(self, spec: FlattenSpec, site: Site) -> None:
        super().__init__(spec, site)
        given = self.feed.shape
        self.shape = (prod(given),)
        self.folded = given if len(given) == 3 else None
        # The input's axes, from the slowest to change along the vector to the fastest.
        self.order = (1, 2, 0) if self.folded and spec.order == "hwc" else tuple(range(len(given)))
        self._ordered_shape = tuple(given[axis] for axis in self.order)
        # How far one step along each of those axes moves a cell in the vector.
        self.strides = {axis: prod(self._ordered_shape[rank + 1 :]) for rank, axis in enumerate(self.order)}

    def forward(self, inputs: Sequence[Array]) -> Array:
        return inputs[0].transpose(self.order).reshape(-1)

    def fold(self, vector: Array) -> Array:
        """Put a vector's entries back where they came from."""
        return vector.reshape(self._ordered_shape).transpose(np.argsort(self.order))

    def step(self, inputs: Sequence[Array], cell: Cell, value: float) -> FlattenStep:
        ordered = np.unravel_index(cell[0], self._ordered_shape)
        source = tuple(int(ordered[self.order.index(axis)]) for axis in range(len(ordered)))
        return FlattenStep(
            cell, value, self.cells_as_terms("copy", inputs, (0, source)), source, self.spec.order
        )

    def backward(self, inputs: Sequence[Array], output: Array, gradient: Array) -> list[Array]:
        return [self.fold(gradient)]

    def slopes(self, inputs: Sequence[Array], output: Array, feed: int, cell: Cell) -> Slopes:
        return Slopes.at(self.shape, [sum(cell[axis] * step for axis, step in self.strides.items())], 1)

    def reads(self, outputs: Array) -> list[Array]:
        return [self.fold(outputs)]

    def reaches(self, inputs: Sequence[Array]) -> Array:
        return self.forward(inputs)

    def fans(self) -> list[Fan]:
        return [Fan(self.feed.number, 0, self.shape[0], self.strides[0])]


class AllToAll(SeesAll):
    """Reads a vector, or maps of one cell each, and wires every entry to every output."""

    def __init__(self, spec: Any, site: Site) -> None:
        super().__init__(spec, site)
        self.entries = self.feed.shape[0]
        if prod(self.feed.shape) != self.entries:
            raise SceneError(f"needs a vector, but {self.feed}; put a flatten layer before it")

    @property
    def step_size(self) -> int:
        return 8 + 3 * self.entries

    def reads(self, outputs: Array) -> list[Array]:
        return [np.broadcast_to(outputs.any(), self.feed.shape)]

    def reaches(self, inputs: Sequence[Array]) -> Array:
        return np.full(self.shape, inputs[0].any())

    def fans(self) -> list[Fan]:
        return [Fan(self.feed.number, 0, self.shape[0], self.shape[0], self.entries)]


class Dense(AllToAll, Weighted):
    types = ("dense",)

    def __init__(self, spec: DenseSpec, site: Site) -> None:
        super().__init__(spec, site)
        if spec.weights is not None:
            self.weight_shape = spec.weights.shape
        elif spec.units is not None:
            self.weight_shape = (spec.units, self.entries)
        else:
            raise SceneError('needs "weights", or "units" to generate them')
        if len(self.weight_shape) != 2:
            raise SceneError(f"needs weights of outputs×inputs, but has {dims(self.weight_shape)}")
        units, entries = self.weight_shape
        if entries != self.entries:
            raise SceneError(
                f"has weights for {entries} {'input' if entries == 1 else 'inputs'}, but {self.feed}"
            )
        if spec.units not in (None, units):
            raise SceneError(f'has weights for {counted(units, "unit")}, but "units" says {spec.units}')
        self.shape, self.connections = (units,), units * entries
        self.count_parameters("unit")

    @property
    def work(self) -> int:
        return MOVE_COST * self.parameters

    def forward(self, inputs: Sequence[Array]) -> Array:
        output: Array = self.weights @ inputs[0].reshape(-1)
        return output if self.bias is None else output + self.bias

    def step(self, inputs: Sequence[Array], cell: Cell, value: float) -> DenseStep:
        vector, weights, bias = inputs[0].reshape(-1), self.weights[cell[0]], self.bias_of(cell[0])
        terms = Terms("sum", vector, self.feed.number, np.arange(self.entries), weights, bias)
        products = terms.amounts
        return DenseStep(cell, value, terms, vector, weights, products, float(products.sum()), bias or 0.0)

    def backward(self, inputs: Sequence[Array], output: Array, gradient: Array) -> list[Array]:
        return [(gradient @ self.weights).reshape(self.feed.shape)]

    def slopes(self, inputs: Sequence[Array], output: Array, feed: int, cell: Cell) -> Slopes:
        return Slopes.at(self.shape, [np.arange(self.shape[0])], self.weights[:, cell[0]])

    def learnable_gradients(self, inputs: Sequence[Array], gradient: Array) -> Learnable:
        return self.with_bias(gradient[:, None] * inputs[0].reshape(-1), gradient)

    def learnable_slopes(self, inputs: Sequence[Array], name: str, cell: Cell) -> Slopes:
        return self.whole_map(cell[0], 1 if name == "bias" else inputs[0].item(cell[1]))

    def costs(self) -> Formulas:
        return self.weight_costs("outputs", "inputs", (self.entries,))


class Softmax(AllToAll):
    types = ("softmax",)
    gives_shares = is_never_zero = True

    def __init__(self, spec: SoftmaxSpec, site: Site) -> None:
        super().__init__(spec, site)
        self.shape = (self.entries,)

    def keep_tiny_values(self) -> None:
        self.dtype = np.float64

    def _exponents(self, logits: Array) -> tuple[float, Array]:
        logits = logits.astype(self.dtype, copy=False)
        top, temperature = float(logits.max()), self.spec.temperature
        shift = top if abs(top) > _LARGEST_PLAIN_LOGIT * temperature else 0.0
        exponents = (logits - shift) / temperature
        if not np.isfinite(exponents).all():
            raise SceneError("overflows: its logits are too far apart for its temperature")
        return shift, exponents

    def forward(self, inputs: Sequence[Array]) -> Array:
        exponentials: Array = np.exp(self._exponents(inputs[0].reshape(-1))[1])
        exponentials /= exponentials.sum()
        return exponentials

    def step(self, inputs: Sequence[Array], cell: Cell, value: float) -> SoftmaxStep:
        logits = inputs[0].reshape(-1)
        shift, exponents = self._exponents(logits)
        exponentials = np.exp(exponents)
        total = float(exponentials.sum())
        terms = Terms("function", logits[list(cell)], self.feed.number, np.array(cell))
        return SoftmaxStep(
            cell, value, terms, logits, self.spec.temperature, shift, exponents, exponentials, total
        )

    def backward(self, inputs: Sequence[Array], output: Array, gradient: Array) -> list[Array]:
        sent = output * (gradient - gradient @ output) / self.spec.temperature
        return [sent.reshape(self.feed.shape).astype(inputs[0].dtype, copy=False)]

    def slopes(self, inputs: Sequence[Array], output: Array, feed: int, cell: Cell) -> Slopes:
        entries = np.arange(self.entries)
        slopes = output * ((entries == cell[0]) - output[cell[0]]) / self.spec.temperature
        return Slopes.at(self.shape, [entries], slopes)
