"""What every layer type provides."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from math import prod
from typing import Annotated, Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import DTypeLike
from pydantic import Field, GetPydanticSchema

from convlens.engine.extent import Extent, Extents
from convlens.engine.formula import Formulas
from convlens.engine.geometry import EMPTY
from convlens.engine.terms import Rule, Terms
from convlens.errors import SceneError
from convlens.scene.layers import KINDS
from convlens.scene.tensor import Array, Shape
from convlens.words import counted, dims

# The index that stands for the input wherever a layer's index is expected.
INPUT = -1

Cell = tuple[int, ...]
# A layer's "weights" and "bias", or their gradients, shaped as PyTorch's.
Learnable = dict[str, Array]
# The rows, and the columns, of its input that a layer never reads.
Unread = tuple[tuple[int, ...], tuple[int, ...]]
# Keeps a step's field out of the REST API's replies.
UNSENT = GetPydanticSchema(lambda _, schema: schema(Any)), Field(exclude=True)

# Moving a cell through memory takes about as long as this many multiply-adds in a matrix product.
MOVE_COST = 32


def cell_at(shape: Shape, position: int) -> Cell:
    """The cell at a position in C×H×W order."""
    cell = []
    for size in reversed(shape):
        position, at = divmod(position, size)
        cell.append(at)
    return tuple(reversed(cell))


def position_of(shape: Shape, cell: Cell) -> int:
    position = 0
    for at, size in zip(cell, shape, strict=True):
        position = position * size + at
    return position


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


class Fan(NamedTuple):
    """Which maps read which: `maps` of them from `first` on, each run of `per` reading the next `span`.

    The first run reads from the source's map `start`.
    """

    source: int
    first: int
    maps: int
    per: int = 1
    span: int = 1
    start: int = 0

    def reads(self, own_map: int, source_maps: int) -> range:
        start = self.start + (own_map - self.first) // self.per * self.span % source_maps
        return range(start, start + self.span if 0 <= own_map - self.first < self.maps else start)


class Slopes(NamedTuple):
    """The outputs that one number touches, and how far each moves with it, as maps × rows × columns.

    `positions` are in C×H×W order, and EMPTY where a window has a place that no output fills.
    """

    positions: Array
    values: Array

    @classmethod
    def at(cls, shape: Shape, outputs: Sequence[Any], values: Any) -> "Slopes":
        """`outputs` has an index or a list of them for each axis of `shape`; all their crossings count."""
        crossed = np.ix_(*map(np.atleast_1d, outputs))
        positions = np.ravel_multi_index(crossed, shape, mode="clip")
        positions = np.where(reduce(np.minimum, crossed) < 0, EMPTY, positions)
        values = np.broadcast_to(values, positions.shape)
        drawn = (*positions.shape, 1, 1)[:3]
        return cls(positions.reshape(drawn), values.reshape(drawn))


@dataclass(slots=True)
class Step:
    """A cell, its value and its terms. A subclass adds a `kind`, and names the parts for the REST API."""

    cell: Cell
    value: float
    terms: Annotated[Terms, *UNSENT]


class Layer(ABC):
    """Built from shapes alone: a constructor checks, raises SceneError and allocates nothing large.

    A constructor's message continues the layer's label, as in "has 3 biases for 2 filters".
    """

    # The layer types that this class runs.
    types: ClassVar[tuple[str, ...]]
    shape: Shape
    parameters = 0
    connections = 0
    folded: Shape | None = None
    merges = False
    # False when finite inputs can only give finite outputs, which saves a pass over them.
    can_overflow = True
    # True for a layer that would show where its input has rounded to 0, as a logarithm does.
    needs_tiny_values = False
    # True if its outputs are probabilities that add up to 1.
    gives_shares = False
    # True if even the tiniest output is real, and no rounding error.
    is_never_zero = False

    def __init__(self, spec: Any, site: Site) -> None:
        self.spec = spec
        self.type: str = spec.type
        self.title = KINDS[spec.type].title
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

    @abstractmethod
    def backward(self, inputs: Sequence[Array], output: Array, gradient: Array) -> list[Array]:
        """The gradient of each feed, given that of the output. It changes none of its arguments."""

    @abstractmethod
    def slopes(self, inputs: Sequence[Array], output: Array, feed: int, cell: Cell) -> Slopes:
        """The terms behind one cell of a feed's gradient."""

    @property
    def learns(self) -> bool:
        """False for a frozen layer too, whose parameters have no gradients."""
        return self.parameters > 0 and not self.spec.frozen

    @property
    def learnable(self) -> Learnable:
        """A layer with `parameters` gives them here, and has the four methods below."""
        return {}

    @property
    def learnable_shapes(self) -> dict[str, Shape]:
        return {name: each.shape for name, each in self.learnable.items()}

    def learnable_gradients(self, inputs: Sequence[Array], gradient: Array) -> Learnable:
        raise NotImplementedError

    def learnable_slopes(self, inputs: Sequence[Array], name: str, cell: Cell) -> Slopes:
        raise NotImplementedError

    def learn(self, values: Learnable) -> None:
        """Take these in place of its own, whose arrays stay as they were."""
        raise NotImplementedError

    def learned_spec(self) -> Any:
        """Its spec, with what it has learned written in."""
        return self.spec

    def whole_map(self, number: int, slopes: Any) -> Slopes:
        """For a number that touches every cell of one map."""
        return Slopes.at(self.shape, (number, *map(np.arange, self.shape[1:])), slopes)

    @abstractmethod
    def reads(self, outputs: Array) -> list[Array]:
        """For each feed, a mask of the cells that the marked outputs are wired to."""

    @abstractmethod
    def reaches(self, inputs: Sequence[Array]) -> Array:
        """A mask of the outputs wired to any marked input."""

    @abstractmethod
    def sees(self, given: Sequence[Extent], direction: int) -> Extent:
        """The input rows (direction 0) or columns (1) that its cells see, given what each feed's do."""

    @abstractmethod
    def fans(self) -> list[Fan]:
        """Which of its maps read which maps of each feed."""

    def sizes(self) -> Formulas:
        """How its rows and columns come about, if they differ from its input's."""
        return {}

    def costs(self) -> Formulas:
        """How its parameters and connections come about, if it has any."""
        return {}

    def field_rule(self, before: Extents, seen: Extents) -> tuple[str, str]:
        """How its receptive field comes about, in words and, if there is a short sum, in numbers."""
        return "the most that any one cell sees", ""

    def unread(self) -> Unread | None:
        """None for maps too large to tell."""
        return (), ()

    @property
    def step_size(self) -> int:
        """About how many numbers one step holds."""
        return 8 + 4 * len(self.feeds)

    def keep_tiny_values(self) -> None:  # noqa: B027
        """Called when a layer that needs them reads this one."""

    def check_limits(self) -> None:  # noqa: B027
        """Refuse working memory past a limit. The network checks the output's size."""

    def require_maps(self) -> tuple[int, Shape]:
        """The input's channels, and its rows and columns."""
        if len(self.feed.shape) != 3:
            raise SceneError(f"needs maps of rows and columns, but {self.feed}, a vector")
        return self.feed.shape[0], self.feed.shape[1:]

    def cells_as_terms(self, rule: Rule, inputs: Sequence[Array], *cells: tuple[int, Cell]) -> Terms:
        """Each cell comes with the number of its feed, counted from 0."""
        values = np.array([inputs[feed][cell] for feed, cell in cells])
        positions = np.array([np.ravel_multi_index(cell, self.feeds[feed].shape) for feed, cell in cells])
        return Terms(rule, values, np.array([self.feeds[feed].number for feed, _ in cells]), positions)


class Cellwise(Layer):
    """A layer whose cells each come from the same row and column of what it reads."""

    def reads(self, outputs: Array) -> list[Array]:
        return [outputs]

    def reaches(self, inputs: Sequence[Array]) -> Array:
        return inputs[0]

    def sees(self, given: Sequence[Extent], direction: int) -> Extent:
        return reduce(Extent.joined, given)

    def fans(self) -> list[Fan]:
        return [Fan(feed.number, 0, self.shape[0]) for feed in self.feeds]

    def field_rule(self, before: Extents, seen: Extents) -> tuple[str, str]:
        return "what its branches see together" if self.merges else "as in the layer that it reads", ""


class SeesAll(Layer):
    """A layer whose cells each read every row and column."""

    def sees(self, given: Sequence[Extent], direction: int) -> Extent:
        return given[0].whole()

    def sizes(self) -> Formulas:
        return {}

    def field_rule(self, before: Extents, seen: Extents) -> tuple[str, str]:
        return "every part of the input that is read at all", ""


def distinct_channels(mask: Array) -> Array:
    """A mask that is the same in every channel is kept as a broadcast, so only one need be worked on."""
    return mask if mask.strides[0] else mask[:1]


def check_per_channel(values: Array | None, count: int, field: str, noun: str) -> None:
    if values is not None and (values.ndim > 1 or values.size != count):
        given = dims(values.shape) if values.ndim > 1 else values.size
        raise SceneError(
            f"has {given} {field} {'value' if given == 1 else 'values'} for {counted(count, noun)}"
        )
