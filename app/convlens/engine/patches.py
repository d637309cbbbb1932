"""The places in a picture that excite each filter most, and the part of the picture that each one sees."""

import numpy as np

from convlens.engine.counts import extents_of
from convlens.engine.extent import Extent, Extents
from convlens.engine.network import Network
from convlens.scene.tensor import Array

# Rows and columns of the input.
Crop = tuple[slice, slice]


def extents_at(network: Network, index: int) -> Extents:
    return extents_of(network.input_shape, network.layers[: index + 1])[index]


def spans(extent: Extent) -> tuple[Array, Array]:
    """For each cell along an axis, where its field starts and stops inside the input. It may be empty."""
    low, high = extent.at(np.arange(extent.cells))
    return low.clip(0, extent.input_size).astype(int), (high + 1).clip(0, extent.input_size).astype(int)


def crop_of(extents: Extents, row: int, column: int) -> Crop:
    rows, columns = (
        slice(int(starts[at]), int(stops[at]))
        for (starts, stops), at in zip(map(spans, extents), (row, column), strict=True)
    )
    return rows, columns


def peaks(maps: Array, extents: Extents, most: int) -> tuple[Array, Array]:
    """Each map's strongest cell, then the strongest whose field shares no pixel with those before, and so on.

    Gives their values and their positions in the map, each as maps × `most`. With no cell left, it is −∞.
    """
    (tops, bottoms), (lefts, rights) = map(spans, extents)
    left = np.where(np.outer(tops < bottoms, lefts < rights), maps, -np.inf)
    values, positions = np.empty((len(maps), most)), np.empty((len(maps), most), int)
    for rank in range(most):
        flat = left.reshape(len(maps), -1)
        positions[:, rank], values[:, rank] = flat.argmax(axis=1), flat.max(axis=1)
        rows, columns = np.divmod(positions[:, rank, None], maps.shape[2])
        down = (tops < bottoms[rows]) & (tops[rows] < bottoms)
        across = (lefts < rights[columns]) & (lefts[columns] < rights)
        left[down[:, :, None] & across[:, None, :]] = -np.inf
    return values, positions
