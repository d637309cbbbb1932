"""What each layer holds and costs. Only shapes are read, so nothing runs and no weight is generated."""

from dataclasses import dataclass
from functools import cached_property
from math import prod

from convlens.engine.extent import Extents, input_extents
from convlens.engine.formula import Formula, Formulas, joined
from convlens.engine.layer import Layer
from convlens.engine.network import INPUT, Network
from convlens.engine.signals import is_signal
from convlens.errors import SceneError
from convlens.scene.tensor import Shape
from convlens.words import dims

# Far past any real network. Shapes can multiply from layer to layer until no one could print them.
_MOST_UNITS = 10**18


class LayerCounts:
    """`parameters` has the biases, and `connections` does not."""

    def __init__(self, layer: Layer, seen_before: Extents, seen: Extents, *, is_signal: bool) -> None:
        self.is_signal = is_signal
        self.layer, self.parameters, self.connections = layer, layer.parameters, layer.connections
        self.input_units, self.units = sum(prod(feed.shape) for feed in layer.feeds), prod(layer.shape)
        self.receptive_field = seen[0].size, seen[1].size
        self.unread = layer.unread()
        rule, numbers = layer.field_rule(seen_before, seen)
        if any(each.size > each.input_size for each in seen):
            rule += "; larger than the input, since it takes in padding"
        field = Formula("Receptive field", rule, numbers, dims(self.receptive_field))
        self.working = self._sizes() | self._units() | layer.costs() | {"receptive_field": field}
        # For a convolution, its weights and those of the two layers that it improves on.
        self.shared_weights, self.locally_connected_weights, self.dense_weights = (
            int(self.working[name].value) if name in self.working else None
            for name in ("shared_weights", "locally_connected_weights", "dense_weights")
        )

    def _sizes(self) -> Formulas:
        sizes = self.layer.sizes()
        if self.is_signal and "columns" in sizes:
            return {"size": sizes["columns"]._replace(label="Output length")}
        return sizes

    def _product(self, label: str, first: str, shape: tuple[int, ...]) -> Formula:
        if len(shape) < 3:
            return Formula.product(label, "entries", *shape)
        if self.is_signal:
            return Formula.product(label, f"{first} × length", shape[0], shape[2])
        return Formula.product(label, f"{first} × rows × columns", *shape)

    def _units(self) -> Formulas:
        shape, (first, *others) = self.layer.shape, [feed.shape for feed in self.layer.feeds]
        given = self._product("Input units", "channels", first)
        if others:
            sizes = joined(map(prod, (first, *others)), " + ")
            given = Formula("Input units", "of every branch", sizes, self.input_units)
        return {"input_units": given, "units": self._product("Hidden units", "maps", shape)}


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
    seen, counted = extents_of(network.input_shape, network.layers), []
    for layer in network.layers:
        shapes = (shape for shape in (layer.feed.shape, layer.shape) if len(shape) == 3)
        along = is_signal(network.input_shape) and all(shape[1] == 1 for shape in shapes)
        counted.append(LayerCounts(layer, seen[layer.feed.number], seen[layer.index], is_signal=along))
    return Counts(network, counted)


def extents_of(input_shape: Shape, layers: list[Layer]) -> dict[int, Extents]:
    """What the cells of the input, and of each of these layers, see."""
    seen = {INPUT: input_extents(input_shape)}
    for layer in layers:
        rows, columns = (layer.sees([seen[feed.number][way] for feed in layer.feeds], way) for way in (0, 1))
        seen[layer.index] = rows, columns
    return seen
