"""What every layer type provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from convlens.engine.geometry import Axes, Axis, gather
from convlens.errors import SceneError
from convlens.scene.tensor import Array, Shape
from convlens.words import counted, dims

Cell = tuple[int, ...]

# Moving a cell through memory takes about as long as this many multiply-adds in a matrix product.
MOVE_COST = 32


class Feed(NamedTuple):
    """An earlier layer, or the input, as the layer that reads it sees it."""

    number: int
    name: str
    shape: Shape
    # The maps behind a flattened vector.
    folded: Shape | None = None

    def __str__(self) -> str:
        size = f"{dims(self.folded)} = {prod(self.shape)}" if self.folded else dims(self.shape)
        return f"the input is {size}" if self.number < 0 else f"{self.name} gives {size}"


class Site(NamedTuple):
    """A layer's place in its network."""

    number: int
    name: str
    feeds: tuple[Feed, ...]
    dtype: DTypeLike


@dataclass(slots=True)
class Step:
    cell: Cell
    value: float


class Layer(ABC):
    """Built from shapes alone: a constructor checks, raises SceneError and allocates nothing large.

    A constructor's message continues the layer's label, as in "has 3 biases for 2 filters".
    """

    shape: Shape
    title: str
    parameters = 0
    connections = 0
    folded: Shape | None = None
    merges = False
    # False when finite inputs can only give finite outputs, which saves a pass over them.
    can_overflow = True

    def __init__(self, spec: Any, site: Site) -> None:
        self.spec = spec
        self.type: str = spec.type
        self.index, self.name, self.feeds, self.dtype = site
        if self.merges and len(self.feeds) < 2:
            raise SceneError('needs "from" to name two or more layers')
        if not self.merges and len(self.feeds) != 1:
            raise SceneError(f'reads one layer, but "from" names {len(self.feeds)}')
        self.feed = self.feeds[0]

    @property
    def work(self) -> int:
        """The cost of `forward`, in multiply-adds."""
        return self.connections + MOVE_COST * prod(self.shape) * len(self.feeds)

    @abstractmethod
    def forward(self, inputs: Sequence[Array]) -> Array:
        """The whole output."""

    @abstractmethod
    def step(self, inputs: Sequence[Array], cell: Cell, value: float) -> Step:
        """The terms behind one cell, whose value `forward` gave."""

    @property
    def step_size(self) -> int:
        """About how many numbers one step holds."""
        return 8 + 4 * len(self.feeds)

    def keep_tiny_values(self) -> None:  # noqa: B027
        """Called when a logarithm reads this layer, and so would show where it rounds to 0."""

    def reads(self, outputs: Array) -> list[Array]:
        """For each feed, a mask of the cells that the marked outputs are wired to."""
        return [outputs]

    def reaches(self, inputs: Sequence[Array]) -> Array:
        """A mask of the outputs wired to any marked input."""
        return inputs[0]


class Sliding(Layer):
    """A layer whose window slides over maps. Channels mix within each of its groups."""

    axes: Axes
    groups: int

    def __init__(self, spec: Any, site: Site) -> None:
        super().__init__(spec, site)
        if len(self.feed.shape) != 3:
            raise SceneError(f"needs maps of rows and columns, but {self.feed}, a vector")
        self.channels, self.plane = self.feed.shape[0], self.feed.shape[1:]

    @property
    def taps(self) -> int:
        return self.axes[0].kernel * self.axes[1].kernel

    @property
    def canvas_cells(self) -> int:
        return self.channels * self.axes[0].extent * self.axes[1].extent

    def under(self, maps: Array, row: int, column: int) -> tuple[Array, list[int], list[int]]:
        """The windows of one landing, and the input rows and columns that they read."""
        rows, columns = self.axes
        down, across = rows.source[rows.window(row)], columns.source[columns.window(column)]
        return gather(maps, down, across), down.tolist(), across.tolist()

    def reads(self, outputs: Array) -> list[Array]:
        return [self._carry(outputs, Axis.inputs_of, self.feed.shape)]

    def reaches(self, inputs: Sequence[Array]) -> Array:
        return self._carry(inputs[0], Axis.outputs_of, self.shape)

    def _carry(self, mask: Array, along: Callable[[Axis, Array], Array], shape: Shape) -> Array:
        planes = distinct_channels(mask)
        if len(planes) > 1:
            planes = np.asarray(planes.reshape(self.groups, -1, *mask.shape[1:]).any(axis=1))
        # Each pass runs over whole blocks of memory, which is why its axis is moved to the front.
        across = along(self.axes[1], planes.transpose(2, 0, 1).copy())
        planes = along(self.axes[0], across.transpose(2, 1, 0).copy()).swapaxes(0, 1)
        if len(planes) == 1:
            return np.broadcast_to(planes, shape)
        return planes.repeat(shape[0] // self.groups, axis=0)


def distinct_channels(mask: Array) -> Array:
    """A mask that is the same in every channel is kept as a broadcast, so only one need be worked on."""
    return mask if mask.strides[0] else mask[:1]


def check_per_channel(values: Array | None, count: int, field: str, noun: str) -> None:
    if values is not None and (values.ndim > 1 or values.size != count):
        given = dims(values.shape) if values.ndim > 1 else values.size
        raise SceneError(f"has {given} {field} value{'s' * (given != 1)} for {counted(count, noun)}")
