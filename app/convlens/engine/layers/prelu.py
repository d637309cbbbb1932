"""PReLU: a leaky ReLU that learns its slope, one for each channel."""

from collections.abc import Sequence

import numpy as np

from convlens.engine.formula import Formula, Formulas
from convlens.engine.layer import Cell, Learnable, Site, Slopes, check_per_channel
from convlens.engine.layers.pointwise import Activation
from convlens.scene.layers import PreluSpec
from convlens.scene.tensor import Array


class Prelu(Activation):
    types = ("prelu",)

    def __init__(self, spec: PreluSpec, site: Site) -> None:
        super().__init__(spec, site)
        self.parameters = self.shape[0]
        if spec.slope is not None and spec.slope.ndim:
            check_per_channel(spec.slope, self.shape[0], "slope", "channel")

    @property
    def leaks(self) -> Array:
        """Each channel's slope below zero, shaped to meet the maps."""
        leaks = np.full(self.shape[0], 0.25 if self.spec.slope is None else self.spec.slope, self.dtype)
        return leaks.reshape((-1,) + (1,) * (len(self.shape) - 1))

    def leak(self, channel: int) -> float:
        return float(self.leaks.item(channel))

    def curve(self, given: Array, channel: int) -> Array:
        return np.where(given >= 0, given, given * self.leak(channel))

    def forward(self, inputs: Sequence[Array]) -> Array:
        return np.where(inputs[0] >= 0, inputs[0], inputs[0] * self.leaks)

    def backward(self, inputs: Sequence[Array], output: Array, gradient: Array) -> list[Array]:
        return [np.where(inputs[0] > 0, gradient, gradient * self.leaks)]

    def slopes(self, inputs: Sequence[Array], output: Array, feed: int, cell: Cell) -> Slopes:
        return Slopes.at(self.shape, cell, 1 if inputs[0][cell] > 0 else self.leak(cell[0]))

    @property
    def learnable(self) -> Learnable:
        return {"weights": self.leaks.reshape(-1)}

    def learnable_gradients(self, inputs: Sequence[Array], gradient: Array) -> Learnable:
        return {"weights": (gradient * np.minimum(inputs[0], 0)).reshape(self.shape[0], -1).sum(axis=1)}

    def learnable_slopes(self, inputs: Sequence[Array], name: str, cell: Cell) -> Slopes:
        return self.whole_map(cell[0], np.minimum(inputs[0][cell[0]], 0))

    def learn(self, values: Learnable) -> None:
        self.spec = self.spec.model_copy(update={"slope": values["weights"]})

    def costs(self) -> Formulas:
        return {"parameters": Formula.product("Parameters", "a slope for each channel", self.shape[0])}
