"""Which cells are wired to which, through any number of layers."""

import numpy as np

from convlens.engine.layer import Cell, distinct_channels
from convlens.engine.network import Network
from convlens.scene.tensor import Array


def receptive_field(network: Network, index: int, cell: Cell) -> dict[int, Array]:
    """Masks of the cells that one cell is wired to, for its own layer and each earlier one on its paths.

    Masks may be read-only.
    """
    masks = {index: _only(network, index, cell)}
    for layer in reversed(network.layers[: index + 1]):
        if layer.index in masks:
            for feed, mask in zip(layer.feeds, layer.reads(masks[layer.index]), strict=True):
                masks[feed.number] = _union(masks[feed.number], mask) if feed.number in masks else mask
    return masks


def reach(network: Network, index: int, cell: Cell) -> dict[int, Array]:
    """Masks of the cells that one cell feeds, for its own layer and each later one on its paths."""
    masks = {index: _only(network, index, cell)}
    for layer in network.layers[index + 1 :]:
        if any(feed.number in masks for feed in layer.feeds):
            given = [masks.get(feed.number, np.zeros(feed.shape, bool)) for feed in layer.feeds]
            masks[layer.index] = layer.reaches(given)
    return masks


def _union(first: Array, second: Array) -> Array:
    return np.broadcast_to(distinct_channels(first) | distinct_channels(second), first.shape)


def _only(network: Network, index: int, cell: Cell) -> Array:
    mask = np.zeros(network.shape(index), bool)
    mask[cell] = True
    return mask
