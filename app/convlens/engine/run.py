"""A forward pass that keeps every layer's output, and the backward pass if its scene has a target."""

from math import prod
from typing import Any

import numpy as np

from convlens.engine.backward import Backward
from convlens.engine.cursor import Cursor
from convlens.engine.layer import Cell, Step, cell_at, position_of
from convlens.engine.loss import Loss, Target, check_target, loss_of
from convlens.engine.network import INPUT, Network
from convlens.engine.seeded import seeded_input
from convlens.engine.terms import Terms
from convlens.errors import SceneError
from convlens.scene.changes import with_changes
from convlens.scene.schema import SeededInput
from convlens.scene.tensor import Array

# The player counts positions in floats.
_MOST_PLANNED = 2**53


class Run:
    """Runs as far as it can. A layer that fails ends the network there, as `network.fault`.

    With `given`, it runs that input in place of the scene's, forwards only, and trusts the network's size.
    """

    has_values = True

    def __init__(self, network: Network, given: Array | None = None) -> None:
        if given is None:
            network.trim_to_limits()
        self.network, self.outputs = network, list[Array]()
        self.backward: Backward | None = None
        # By name, what is slow to work out from this run, and so is kept with it.
        self.derived: dict[str, Any] = {}
        with np.errstate(all="ignore"):
            self.input: Array = self._own_input() if given is None else given
            for layer in network.layers:
                try:
                    output = layer.forward(self.inputs(layer.index))
                    self.outputs.append(require_finite(output) if layer.can_overflow else output)
                except SceneError as error:
                    network.stop_at(layer.index, error)
                    break
            if given is None and network.blueprint.target is not None and not network.fault:
                try:
                    self.backward = self._back_from(network.blueprint.target)
                except SceneError as error:
                    network.fault = error

    def _own_input(self) -> Array:
        blueprint, shape = self.network.blueprint, self.network.input_shape
        given = blueprint.input
        if isinstance(given, SeededInput):
            given = seeded_input(shape, given.seed)
        values = with_changes(given.reshape(shape), blueprint.changes).astype(blueprint.dtype, copy=False)
        if values.dtype != given.dtype or blueprint.preprocess:
            require_finite(values, "the input overflows")
        return values

    def _back_from(self, target: Target) -> Backward:
        check_target(target, self.network.shape(len(self.outputs) - 1))
        loss = self.loss(target)
        require_finite(np.array(loss.value), "the loss overflows")
        backward = Backward.of_loss(self.network, self.tensors, loss)
        for gradient in backward.arrays():
            require_finite(gradient, "a gradient overflows")
        return backward

    @property
    def tensors(self) -> list[Array]:
        """Each layer's output and then the input, so that a layer's index, or INPUT, finds its own."""
        return [*self.outputs, self.input]

    def loss(self, target: Target) -> Loss:
        return loss_of(self.network, self.tensors, target)

    def require_backward(self) -> Backward:
        if not self.backward:
            self.network.require_whole()
            raise SceneError('gradients need a "target": a class, or numbers for the last layer to match')
        return self.backward

    def values(self, index: int) -> Array:
        """A layer's output, or the input for INPUT."""
        return self.input if index == INPUT else self.outputs[index]

    def inputs(self, index: int) -> list[Array]:
        return [self.values(feed.number) for feed in self.network.layers[index].feeds]

    def step(self, index: int, cell: Cell) -> Step:
        value = self.values(index).item(cell) + 0.0  # Adding zero turns −0 into 0.
        if index == INPUT:
            return Step(cell, value, Terms("given", np.empty(0), INPUT, np.empty(0, int)))
        return self.network.layers[index].step(self.inputs(index), cell, value)

    def values_at(self, cursor: Cursor) -> Array:
        """The tensor that a cursor moves over: an output, or a gradient."""
        if cursor.gradient:
            return self.require_backward().of(cursor.layer, cursor.gradient)
        return self.values(cursor.layer)

    def step_at(self, cursor: Cursor) -> Step:
        if cursor.gradient:
            return self.require_backward().step(cursor.layer, cursor.gradient, cursor.cell)
        return self.step(cursor.layer, cursor.cell)

    def cell_at(self, index: int, position: int) -> Cell:
        return cell_at(self.network.shape(index), position)

    def position_of(self, index: int, cell: Cell) -> int:
        return position_of(self.network.shape(index), cell)

    @property
    def nbytes(self) -> int:
        """The memory that keeping this run holds on to, weights included."""
        weights = sum(layer.parameters for layer in self.network.layers) * self.input.itemsize
        gradients = self.backward.arrays() if self.backward else []
        return weights + sum(each.nbytes for each in self.tensors + gradients)


class DryRun(Run):
    """A run for a picture that reads shapes alone. Its zeros take no room, so no limit cuts it short."""

    has_values = False

    def __init__(self, network: Network) -> None:
        self.network, self.backward, self.derived = network, None, {}
        shapes = [network.shape(index) for index in range(INPUT, len(network.layers))]
        if max(map(prod, shapes)) > _MOST_PLANNED:
            raise SceneError("this network has too many cells in one layer to be drawn")
        self.input, *self.outputs = (np.broadcast_to(np.int8(0), shape) for shape in shapes)

    def step(self, index: int, cell: Cell) -> Step:
        raise SceneError("this picture shows shapes alone, so it has no sum to write out")


def require_finite(values: Array, complaint: str = "overflows") -> Array:
    if np.count_nonzero(np.isfinite(values)) < values.size:
        largest = float(np.finfo(values.dtype).max)
        raise SceneError(f"{complaint}: a value passes ±{largest:.1e}, the largest {values.dtype}")
    return values
