"""A forward pass that keeps every layer's output."""

import numpy as np

from convlens.engine.layer import Cell, Step
from convlens.engine.network import INPUT, Network
from convlens.engine.seeded import seeded_input
from convlens.engine.terms import Terms
from convlens.errors import SceneError
from convlens.scene.changes import with_changes
from convlens.scene.schema import SeededInput
from convlens.scene.tensor import Array


class Run:
    """Runs as far as it can. A layer that fails ends the network there, as `network.fault`."""

    def __init__(self, network: Network) -> None:
        network.trim_to_limits()
        self.network = network
        given = network.blueprint.input
        if isinstance(given, SeededInput):
            given = seeded_input(network.input_shape, given.seed)
        self.outputs: list[Array] = []
        with np.errstate(all="ignore"):
            changed = with_changes(given.reshape(network.input_shape), network.blueprint.changes)
            self.input: Array = changed.astype(network.blueprint.dtype, copy=False)
            if self.input.dtype != given.dtype or network.blueprint.preprocess:
                require_finite(self.input, "the input overflows")
            for layer in network.layers:
                try:
                    output = layer.forward(self.inputs(layer.index))
                    self.outputs.append(require_finite(output) if layer.can_overflow else output)
                except SceneError as error:
                    network.stop_at(layer.index, error)
                    break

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

    def cell_at(self, index: int, position: int) -> Cell:
        """The cell at a position in C×H×W order."""
        cell = []
        for size in reversed(self.network.shape(index)):
            position, at = divmod(position, size)
            cell.append(at)
        return tuple(reversed(cell))

    def position_of(self, index: int, cell: Cell) -> int:
        return int(np.ravel_multi_index(cell, self.network.shape(index)))

    @property
    def nbytes(self) -> int:
        """The memory that keeping this run holds on to, weights included."""
        weights = sum(layer.parameters for layer in self.network.layers) * self.input.itemsize
        return weights + self.input.nbytes + sum(output.nbytes for output in self.outputs)


def require_finite(values: Array, complaint: str = "overflows") -> Array:
    if np.count_nonzero(np.isfinite(values)) < values.size:
        largest = float(np.finfo(values.dtype).max)
        raise SceneError(f"{complaint}: a value passes ±{largest:.1e}, the largest {values.dtype}")
    return values
