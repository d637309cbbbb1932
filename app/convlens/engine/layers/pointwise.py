"""Layers that change each cell on its own: activations and batch norm."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import erfc, pi, sqrt
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from convlens.engine.formula import Formula, Formulas
from convlens.engine.layer import Cell, Cellwise, Learnable, Site, Slopes, Step, check_per_channel
from convlens.errors import SceneError
from convlens.scene.layers import BatchNormSpec, ClipSpec
from convlens.scene.tensor import Array

# The constants of GELU's estimate, and a size past which its gate is wholly open or shut.
_GELU_STEEP, _GELU_CUBIC, _GELU_FLAT = sqrt(8 / pi), 0.044715, 40


def _sigmoid(x: Array) -> Array:
    small = np.exp(-np.abs(x))
    return np.where(x >= 0, 1, small) / (1 + small)  # type: ignore[no-any-return]


def _log(x: Array) -> Array:
    if (least := x.min()) <= 0:
        raise SceneError(f"takes the logarithm of {least:g}, which has none")
    return np.log(x)


def _gelu_gate(x: Array, spec: Any) -> Array:
    """The share of x that passes: the normal distribution's area up to x, or an estimate of it."""
    if spec.approximate == "tanh":
        x = np.clip(x, -_GELU_FLAT, _GELU_FLAT)
        return _sigmoid(_GELU_STEEP * (x + _GELU_CUBIC * x * x * x))
    # NumPy has no error function.
    scaled = np.ravel(x).astype(np.float64) / -sqrt(2)
    return np.fromiter(map(erfc, scaled.data), np.float64, scaled.size).reshape(np.shape(x)) / 2


def _gelu_slope(x: Array, y: Array, spec: Any) -> Array:
    x = np.clip(x, -_GELU_FLAT, _GELU_FLAT)
    gate = _gelu_gate(x, spec)
    if spec.approximate == "tanh":
        rise = gate * (1 - gate) * _GELU_STEEP * (1 + 3 * _GELU_CUBIC * x * x)
    else:
        rise = np.exp(-x * x / 2) / sqrt(2 * pi)
    slope: Array = gate + x * rise
    return slope


def _clip_slope(x: Array, y: Array, spec: Any) -> Array:
    low, high = -np.inf if spec.min is None else spec.min, np.inf if spec.max is None else spec.max
    inside: Array = (x > low) & (x < high)
    return inside


class _Function(NamedTuple):
    """`slope` takes the input, the output and the spec. At a corner it is what PyTorch takes."""

    of: Callable[[Array, Any], Array]
    slope: Callable[[Array, Array, Any], Array]


_FUNCTIONS = {
    "relu": _Function(lambda x, _: np.maximum(x, 0), lambda x, y, _: x > 0),
    "leaky_relu": _Function(
        lambda x, spec: np.where(x >= 0, x, x * spec.slope), lambda x, y, spec: np.where(x > 0, 1, spec.slope)
    ),
    "sigmoid": _Function(lambda x, _: _sigmoid(x), lambda x, y, _: y * _sigmoid(-x)),
    "tanh": _Function(lambda x, _: np.tanh(x), lambda x, y, _: 1 - y * y),
    "silu": _Function(lambda x, _: x * _sigmoid(x), lambda x, y, _: y + _sigmoid(x) * (1 - y)),
    "hard_swish": _Function(
        lambda x, _: x * (np.clip(x + 3, 0, 6) / 6), lambda x, y, _: np.where(abs(x) < 3, x / 3 + 0.5, x > 0)
    ),
    "hard_sigmoid": _Function(
        lambda x, spec: np.clip(x * spec.slope + spec.offset, 0, 1),
        lambda x, y, spec: ((y > 0) & (y < 1)) * spec.slope,
    ),
    "gelu": _Function(lambda x, spec: x * _gelu_gate(x, spec), _gelu_slope),
    "elu": _Function(
        lambda x, spec: np.where(x > 0, x, spec.alpha * np.expm1(np.minimum(x, 0))),
        lambda x, y, spec: np.where(x > 0, 1, y + spec.alpha),
    ),
    "log": _Function(lambda x, _: _log(x), lambda x, y, _: 1 / x),
    "clip": _Function(lambda x, spec: np.clip(x, spec.min, spec.max), _clip_slope),
}


@dataclass(slots=True)
class ActivationStep(Step):
    function: str
    input: float
    kind: Literal["activation"] = "activation"


@dataclass(slots=True)
class BatchNormStep(Step):
    """normalised = (input − mean) ÷ deviation, and value = normalised × scale + shift."""

    input: float
    mean: float
    variance: float
    epsilon: float
    deviation: float
    normalised: float
    scale: float
    shift: float
    kind: Literal["batch_norm"] = "batch_norm"


class Activation(Cellwise):
    types: ClassVar[tuple[str, ...]] = tuple(_FUNCTIONS)

    def __init__(self, spec: Any, site: Site) -> None:
        super().__init__(spec, site)
        if (
            isinstance(spec, ClipSpec)
            and spec.min is not None
            and spec.max is not None
            and spec.min > spec.max
        ):
            raise SceneError(f"has min {spec.min:g} above max {spec.max:g}")
        self.shape, self.folded = self.feed.shape, self.feed.folded
        self.can_overflow, self.needs_tiny_values = spec.type != "relu", spec.type == "log"
        self.is_never_zero = spec.type == "sigmoid"

    @property
    def work(self) -> int:
        return super().work * (32 if self.type == "gelu" else 1)

    def leak(self, channel: int) -> float | None:
        """The slope below zero, of a ReLU that has one."""
        return self.spec.slope if self.type == "leaky_relu" else None

    def curve(self, given: Array, channel: int) -> Array:
        """What these numbers would become in one channel."""
        return self.forward([given])

    def forward(self, inputs: Sequence[Array]) -> Array:
        return _FUNCTIONS[self.type].of(inputs[0], self.spec).astype(self.dtype, copy=False)

    def step(self, inputs: Sequence[Array], cell: Cell, value: float) -> ActivationStep:
        terms = self.cells_as_terms("function", inputs, (0, cell))
        return ActivationStep(cell, value, terms, self.type, terms.inputs.item())

    def backward(self, inputs: Sequence[Array], output: Array, gradient: Array) -> list[Array]:
        sent = gradient * _FUNCTIONS[self.type].slope(inputs[0], output, self.spec)
        return [sent.astype(inputs[0].dtype, copy=False)]

    def slopes(self, inputs: Sequence[Array], output: Array, feed: int, cell: Cell) -> Slopes:
        return Slopes.at(
            self.shape, cell, _FUNCTIONS[self.type].slope(inputs[0][cell], output[cell], self.spec)
        )


class BatchNorm(Cellwise):
    types = ("batch_norm",)

    def __init__(self, spec: BatchNormSpec, site: Site) -> None:
        super().__init__(spec, site)
        self.shape = self.feed.shape
        for field in ("mean", "variance", "scale", "shift"):
            values = getattr(spec, field)
            if values is not None and values.ndim:
                check_per_channel(values, self.shape[0], field, "channel")
        if spec.variance is not None and ((least := spec.variance.min()) < 0 or least + spec.epsilon == 0):
            raise SceneError(f"has variance {least:g}; it cannot be negative, or 0 when epsilon is 0")
        self.parameters = 2 * self.shape[0]
        # A model's multiplication or addition by one number per channel arrives so, and has no statistics.
        self.normalises = spec.variance is not None or spec.epsilon != 0
        if not self.normalises:
            shifts = spec.mean is not None or spec.shift is not None
            self.title = "Shift" if spec.scale is None else "Scale and shift" if shifts else "Scale"

    def statistics(self) -> list[Array]:
        """Mean, variance, scale and shift, one of each per channel."""
        spec = self.spec
        return [
            np.full(self.shape[0], default if given is None else given, self.dtype)
            for given, default in ((spec.mean, 0), (spec.variance, 1), (spec.scale, 1), (spec.shift, 0))
        ]

    def _by_channel(self) -> list[Array]:
        """Mean, deviation, scale and shift, shaped to meet the maps."""
        column = (-1,) + (1,) * (len(self.shape) - 1)
        mean, variance, scale, shift = (each.reshape(column) for each in self.statistics())
        return [mean, np.sqrt(variance + self.spec.epsilon), scale, shift]

    def forward(self, inputs: Sequence[Array]) -> Array:
        mean, deviation, scale, shift = self._by_channel()
        output: Array = inputs[0] - mean
        output /= deviation
        output *= scale
        output += shift
        return output

    def step(self, inputs: Sequence[Array], cell: Cell, value: float) -> BatchNormStep:
        mean, variance, scale, shift = (float(each[cell[0]]) for each in self.statistics())
        terms = self.cells_as_terms("function", inputs, (0, cell))
        given, epsilon = terms.inputs.item(), self.spec.epsilon
        deviation = (variance + epsilon) ** 0.5
        normalised = (given - mean) / deviation
        return BatchNormStep(
            cell, value, terms, given, mean, variance, epsilon, deviation, normalised, scale, shift
        )

    def backward(self, inputs: Sequence[Array], output: Array, gradient: Array) -> list[Array]:
        """The mean and the variance are fixed, as in PyTorch's eval mode."""
        _, deviation, scale, _ = self._by_channel()
        return [gradient * (scale / deviation)]

    def slopes(self, inputs: Sequence[Array], output: Array, feed: int, cell: Cell) -> Slopes:
        _, deviation, scale, _ = (each.item(cell[0]) for each in self._by_channel())
        return Slopes.at(self.shape, cell, scale / deviation)

    @property
    def learnable(self) -> Learnable:
        return dict(zip(("weights", "bias"), self.statistics()[2:], strict=True))

    def learnable_gradients(self, inputs: Sequence[Array], gradient: Array) -> Learnable:
        mean, deviation, *_ = self._by_channel()
        arrived, centred = (each.reshape(self.shape[0], -1) for each in (gradient, inputs[0] - mean))
        return {"weights": np.vecdot(arrived, centred) / deviation.reshape(-1), "bias": arrived.sum(axis=1)}

    def learnable_slopes(self, inputs: Sequence[Array], name: str, cell: Cell) -> Slopes:
        mean, deviation, *_ = (each.item(cell[0]) for each in self._by_channel())
        return self.whole_map(cell[0], 1 if name == "bias" else (inputs[0][cell[0]] - mean) / deviation)

    def learn(self, values: Learnable) -> None:
        self.spec = self.spec.model_copy(update={"scale": values["weights"], "shift": values["bias"]})

    def costs(self) -> Formulas:
        return {
            "parameters": Formula.product(
                "Parameters", "a scale and a shift for each channel", 2, self.shape[0]
            )
        }
