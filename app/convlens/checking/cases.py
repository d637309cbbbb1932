"""What a function is tried on. Each case adds one thing, so the first to fail is the clue."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from convlens.engine.layer import Layer
from convlens.engine.network import Network
from convlens.engine.run import Run
from convlens.scene.blueprint import Blueprint
from convlens.scene.layers import SPECS
from convlens.scene.tensor import Array, Shape


@dataclass(frozen=True)
class Case:
    """One layer, as its fields in the scene format, on one input."""

    x: Array
    fields: dict[str, Any]
    # What is new in it. Continues "The first case to fail has".
    news: str = ""
    # Of the output, for a backward pass.
    gradient: Array | None = None

    def but(self, **fields: Any) -> Self:
        return replace(self, fields=self.fields | fields)

    def network(self) -> Network:
        spec: Any = SPECS[self.fields["type"]].model_validate(self.fields)
        network = Network(Blueprint(self.x, [spec]))
        network.require_whole()
        return network

    def layer(self) -> Layer:
        return self.network().layers[0]

    def output(self) -> Array:
        run = Run(self.network())
        run.network.require_whole()
        return run.outputs[0]

    def input_gradient(self) -> Array:
        return self.layer().backward([self.x], self.output(), np.asarray(self.gradient))[0]

    def weights_gradient(self) -> Array:
        return self.layer().learnable_gradients([self.x], np.asarray(self.gradient))["weights"]

    def bias_gradient(self) -> Array:
        return self.layer().learnable_gradients([self.x], np.asarray(self.gradient))["bias"]


# What is new, the input's shape, the filters, the kernel, the stride and the padding.
_CONVOLUTIONS = (
    ("one channel and one filter", (1, 3, 3), 1, (2, 2), 1, 0),
    ("an input that is not square", (1, 3, 4), 1, (2, 2), 1, 0),
    ("two channels", (2, 3, 3), 1, (2, 2), 1, 0),
    ("two filters", (1, 3, 3), 2, (2, 2), 1, 0),
    ("a stride of 2", (1, 4, 4), 1, (2, 2), 2, 0),
    ("padding", (1, 3, 3), 1, (2, 2), 1, 1),
    ("a stride that leaves cells over", (1, 5, 5), 1, (2, 2), 2, 0),
    ("a kernel that is not square", (1, 4, 4), 1, (2, 3), 1, 0),
    ("fractions", (1, 3, 3), 1, (2, 2), 1, 0),
    ("a 1×1 kernel", (2, 2, 3), 3, (1, 1), 1, 0),
    ("channels, filters, a stride and padding at once", (3, 5, 6), 2, (3, 3), 2, 1),
    ("a stride of 3 and padding of 2", (2, 7, 6), 3, (4, 3), 3, 2),
)
# What is new, the input's shape, the window, the stride and the padding.
_POOLS = (
    ("one channel", (1, 4, 4), 2, 2, 0),
    ("an input that is not square", (1, 4, 6), 2, 2, 0),
    ("two channels", (2, 4, 4), 2, 2, 0),
    ("only negative numbers", (1, 4, 4), 2, 2, 0),
    ("windows that overlap", (1, 3, 4), 2, 1, 0),
    ("a stride that leaves cells over", (1, 5, 5), 2, 2, 0),
    ("fractions", (1, 4, 4), 2, 2, 0),
    ("a window of 3 and a stride of 2", (3, 7, 8), 3, 2, 0),
    ("padding", (1, 4, 4), 2, 2, 1),
    ("padding around negative numbers", (2, 5, 6), 3, 2, 1),
)


def convolutions() -> list[Case]:
    cases = []
    for seed, (news, shape, filters, kernel, stride, padding) in enumerate(_CONVOLUTIONS):
        # This generator's numbers are the same in every NumPy.
        random = np.random.RandomState(seed)
        weights, bias = _numbers(random, (filters, shape[0], *kernel), 3), _numbers(random, (filters,), 3)
        fields = {"type": "conv", "weights": weights, "bias": bias, "stride": stride, "padding": padding}
        case = Case(_input(random, shape, news, 4), fields, news)
        cases.append(replace(case, gradient=_numbers(random, case.layer().shape, 3)))
    return cases


def pools(kind: str, *, padded: bool) -> list[Case]:
    return [
        Case(
            _input(np.random.RandomState(seed), shape, news, 9),
            {"type": kind, "kernel": size, "stride": stride, "padding": padding},
            news,
        )
        for seed, (news, shape, size, stride, padding) in enumerate(_POOLS)
        if padded or not padding
    ]


def _input(random: np.random.RandomState, shape: Shape, news: str, largest: int) -> Array:
    values = _numbers(random, shape, largest)
    return values / 4 if news == "fractions" else -np.abs(values) if "negative" in news else values


def _numbers(random: np.random.RandomState, shape: Shape, largest: int) -> Array:
    """Signed, never 0 and seldom repeated, so that no flip, swap or missing term can hide."""
    choices = np.r_[-largest:0, 1 : largest + 1].astype(np.float64)
    size = int(np.prod(shape))
    rounds = [random.permutation(choices) for _ in range(-(-size // len(choices)))]
    return np.concatenate(rounds)[:size].reshape(shape)
