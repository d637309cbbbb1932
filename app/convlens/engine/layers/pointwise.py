"""Layers that change each cell on its own: activations and batch norm."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from convlens.engine.formula import Formula, Formulas
from convlens.engine.layer import Cell, Cellwise, Site, Step, check_per_channel
from convlens.errors import SceneError
from convlens.scene.layers import BatchNormSpec, ClipSpec
from convlens.scene.tensor import Array


def _sigmoid(x: Array) -> Array:
    small = np.exp(-np.abs(x))
    return np.where(x >= 0, 1, small) / (1 + small)  # type: ignore[no-any-return]


def _log(x: Array) -> Array:
    if (least := x.min()) <= 0:
        raise SceneError(f"takes the logarithm of {least:g}, which has none")
    return np.log(x)


_FUNCTIONS: dict[str, Callable[[Array, Any], Array]] = {
    "relu": lambda x, _: np.maximum(x, 0),
    "leaky_relu": lambda x, spec: np.where(x >= 0, x, x * spec.slope),
    "sigmoid": lambda x, _: _sigmoid(x),
    "tanh": lambda x, _: np.tanh(x),
    "silu": lambda x, _: x * _sigmoid(x),
    "hard_swish": lambda x, _: x * (np.clip(x + 3, 0, 6) / 6),
    "hard_sigmoid": lambda x, spec: np.clip(x * spec.slope + spec.offset, 0, 1),
    "log": lambda x, _: _log(x),
    "clip": lambda x, spec: np.clip(x, spec.min, spec.max),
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
    types = tuple(_FUNCTIONS)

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

    def forward(self, inputs: Sequence[Array]) -> Array:
        return _FUNCTIONS[self.type](inputs[0], self.spec).astype(self.dtype, copy=False)

    def step(self, inputs: Sequence[Array], cell: Cell, value: float) -> ActivationStep:
        terms = self.cells_as_terms("function", inputs, (0, cell))
        return ActivationStep(cell, value, terms, self.type, terms.inputs.item())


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

    def statistics(self) -> list[Array]:
        """Mean, variance, scale and shift, one of each per channel."""
        spec = self.spec
        return [
            np.full(self.shape[0], default if given is None else given, self.dtype)
            for given, default in ((spec.mean, 0), (spec.variance, 1), (spec.scale, 1), (spec.shift, 0))
        ]

    def forward(self, inputs: Sequence[Array]) -> Array:
        column = (-1,) + (1,) * (len(self.shape) - 1)
        mean, variance, scale, shift = (each.reshape(column) for each in self.statistics())
        output: Array = inputs[0] - mean
        output /= np.sqrt(variance + self.spec.epsilon)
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

    def costs(self) -> Formulas:
        return {
            "parameters": Formula.product(
                "Parameters", "a scale and a shift for each channel", 2, self.shape[0]
            )
        }
