"""Folds a network's layers into few enough stations to be drawn side by side."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from convlens.engine.layer import Cellwise, Layer
from convlens.engine.layers.weighted import Weighted
from convlens.engine.network import INPUT, Network
from convlens.engine.sliding import Sliding
from convlens.scene.layers import KINDS
from convlens.scene.tensor import Shape, is_vector
from convlens.words import dims

Role = Literal["input", "conv", "pool", "block", "dense", "plain"]

_MOST_ONE_BY_ONE, _MOST_UNFOLDED = 10, 16
_MOST_SLABS = 5
_SHORT_TITLES = {"global_avg_pool": "Average", "avg_pool": "Avg pool", "conv_transpose": "Transposed"}


def short_title(layer: Layer) -> str:
    return _SHORT_TITLES.get(layer.type, KINDS[layer.type].title)


@dataclass(frozen=True)
class Slab:
    """One volume: a layer or a block, with whatever then works on it cell by cell."""

    layers: tuple[Layer, ...]
    shape: Shape
    role: Role

    @property
    def indexes(self) -> range:
        return range(self.layers[0].index, self.layers[-1].index + 1) if self.layers else range(INPUT, 0)

    @property
    def title(self) -> str:
        if self.role in ("input", "block"):
            return self.role.capitalize()
        return short_title(self.layers[0])


@dataclass(frozen=True)
class Station:
    """Slabs that stand together, over one column of words."""

    slabs: tuple[Slab, ...]

    @property
    def layers(self) -> list[Layer]:
        return [layer for slab in self.slabs for layer in slab.layers]

    @property
    def indexes(self) -> range:
        return range(self.slabs[0].indexes.start, self.slabs[-1].indexes.stop)

    @property
    def drawn(self) -> tuple[Slab, ...]:
        """Of a long run, the first and the last few."""
        many = len(self.slabs) > _MOST_SLABS
        return (self.slabs[0], *self.slabs[1 - _MOST_SLABS :]) if many else self.slabs

    @property
    def title(self) -> str:
        after_pool = len(self.slabs) > 1 and self.slabs[0].role == "pool" != self.slabs[1].role
        titles = Counter(slab.title for slab in self.slabs[after_pool:])
        if len(titles) > 1:
            return f"{len(self.layers):,} layers"
        [(title, times)] = titles.items()
        return (f"Pool, {title.lower()}" if after_pool else title) + (f" ×{times}" if times > 1 else "")

    @property
    def shape(self) -> Shape:
        return self.slabs[-1].shape

    @property
    def kernels(self) -> str:
        return self._of_windows(lambda layer: dims(axis.kernel for axis in layer.axes))

    @property
    def strides(self) -> str:
        return self._of_windows(lambda layer: dims(dict.fromkeys(axis.stride for axis in layer.axes)))

    @property
    def parameters(self) -> int:
        return sum(layer.parameters for layer in self.layers)

    @property
    def connections(self) -> int:
        return sum(layer.connections for layer in self.layers)

    def _of_windows(self, words: Callable[[Sliding], str]) -> str:
        distinct = dict.fromkeys(words(layer) for layer in self.layers if isinstance(layer, Sliding))
        return ", ".join(distinct) if len(distinct) <= 2 else "mixed"


def foldings(network: Network) -> Iterator[list[Station]]:
    """From a station for every layer, through blocks and stages, down to just two."""
    start = Station((Slab((), network.input_shape, "input"),))
    if len(network.layers) <= _MOST_ONE_BY_ONE:
        yield [start, *(Station((_slab([layer]),)) for layer in network.layers)]
    slabs = list(_slabs(network.layers))
    yield [start, *(Station((slab,)) for slab in slabs)]
    yield [start, *_runs(slabs, lambda slab: (slab.title, slab.shape))]
    stations = _runs(slabs, lambda slab: slab.shape[1:])
    yield [start, *stations]
    if len(stations) > _MOST_UNFOLDED:
        size = -(-len(stations) // _MOST_UNFOLDED)
        stations = [_joined(stations[at : at + size]) for at in range(0, len(stations), size)]
    while len(stations) > 1:
        # Those with the least to tell go together first.
        weights = [each.parameters / _total(stations, "parameters") for each in stations]
        works = [each.connections / _total(stations, "connections") for each in stations]
        at = min(range(len(stations) - 1), key=lambda at: sum(weights[at : at + 2] + works[at : at + 2]))
        stations = [*stations[:at], _joined(stations[at : at + 2]), *stations[at + 2 :]]
        yield [start, *stations]


def _total(stations: Sequence[Station], count: str) -> int:
    return sum(getattr(each, count) for each in stations) or 1


def _joined(stations: Sequence[Station]) -> Station:
    return Station(tuple(slab for each in stations for slab in each.slabs))


def _runs(slabs: Sequence[Slab], alike: Callable[[Slab], Hashable]) -> list[Station]:
    """Each vector stays alone, since one dense layer can hold most of a network's parameters."""
    runs = groupby(slabs, lambda slab: slab.indexes if is_vector(slab.shape) else alike(slab))
    return [Station(tuple(run)) for _, run in runs]


def _slabs(layers: Sequence[Layer]) -> Iterator[Slab]:
    """A block ends where no later layer reaches back into it."""
    last_reader = {feed.number: layer.index for layer in layers for feed in layer.feeds}
    parts: list[list[Layer]] = []
    open_until, start = INPUT, 0
    for layer in layers:
        open_until = max(open_until, last_reader.get(layer.index - 1, INPUT))
        if open_until <= layer.index:
            part, start = list(layers[start : layer.index + 1]), layer.index + 1
            if parts and len(part) == 1 and _rides_along(layer):
                parts[-1] += part
            else:
                parts.append(part)
    return map(_slab, parts)


def _rides_along(layer: Layer) -> bool:
    return bool(layer.folded) or layer.gives_shares or (isinstance(layer, Cellwise) and not layer.merges)


def _slab(layers: Sequence[Layer]) -> Slab:
    first, last = layers[0], layers[-1]
    role: Role = "plain"
    if any(layer.merges for layer in layers[1:]):
        role = "block"
    elif isinstance(first, Weighted):
        role = "conv" if isinstance(first, Sliding) else "dense"
    elif isinstance(first, Sliding) or first.type.endswith("pool"):
        role = "pool"
    flattened = len(layers) > 1 and next((layer.folded for layer in layers if layer.folded), None)
    return Slab(tuple(layers), flattened or last.shape, role)
