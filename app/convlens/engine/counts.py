"""What each layer holds and costs. Only shapes are read, so nothing runs and no weight is generated."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import prod

import numpy as np

from convlens.engine.extent import extents
from convlens.engine.geometry import EMPTY, Axis
from convlens.engine.layer import Layer, Sliding
from convlens.engine.layers.conv import Convolution
from convlens.engine.network import Network
from convlens.engine.working import Working, working
from convlens.errors import SceneError

# Far past any real network. Shapes can multiply from layer to layer until no one could print them.
_MOST_UNITS = 10**18
_LARGEST_TABLE = 100_000


@dataclass(frozen=True)
class LayerCounts:
    """`parameters` has the biases, and `connections` does not."""

    layer: Layer
    input_units: int
    units: int
    parameters: int
    connections: int
    receptive_field: tuple[int, int]
    # The input rows and columns that no window reads; None for maps too large to list them.
    unread: tuple[tuple[int, ...], tuple[int, ...]] | None
    # For a convolution, its weights and those of the two layers that it improves on.
    shared_weights: int | None
    locally_connected_weights: int | None
    dense_weights: int | None
    # Each figure with its sum, by the names of the fields here, and "size" or "rows" and "columns".
    working: dict[str, Working]


@dataclass(frozen=True)
class Counts:
    network: Network
    layers: list[LayerCounts]

    @cached_property
    def parameters(self) -> int:
        return sum(each.parameters for each in self.layers)

    @cached_property
    def connections(self) -> int:
        return sum(each.connections for each in self.layers)


def count(network: Network) -> Counts:
    """The layers before `network.fault`, if there is one."""
    for layer in network.layers:
        if prod(layer.shape) > _MOST_UNITS:
            raise network.blame(layer.index, SceneError(f"has more than {_MOST_UNITS:,} units"))
    return Counts(network, _count_layers(network))


def _count_layers(network: Network) -> list[LayerCounts]:
    seen, counted = extents(network), []
    for layer in network.layers:
        given, units = sum(prod(feed.shape) for feed in layer.feeds), prod(layer.shape)
        convolves = isinstance(layer, Convolution)
        rows, columns = seen[layer.index]
        counted.append(
            LayerCounts(
                layer,
                given,
                units,
                layer.parameters,
                layer.connections,
                (rows.size, columns.size),
                _unread_lines(layer),
                prod(layer.weight_shape) if isinstance(layer, Convolution) else None,
                layer.connections if convolves else None,
                given * units if convolves else None,
                working(layer, seen[layer.feed.number], seen[layer.index]),
            )
        )
    return counted


def _unread_lines(layer: Layer) -> tuple[tuple[int, ...], tuple[int, ...]] | None:
    if not isinstance(layer, Sliding):
        return (), ()
    if any(max(axis.extent, axis.size, axis.outputs * axis.kernel) > _LARGEST_TABLE for axis in layer.axes):
        return None
    return _unread(layer.axes[0]), _unread(layer.axes[1])


@lru_cache(maxsize=64)
def _unread(axis: Axis) -> tuple[int, ...]:
    # EMPTY lands in the spare last place.
    read = np.zeros(axis.size + 1, bool)
    read[axis.reads()] = True
    return tuple(np.flatnonzero(~read[:EMPTY]).tolist())
