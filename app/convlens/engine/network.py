"""The graph of a scene, worked out from shapes alone."""

from collections.abc import Sequence
from copy import copy
from math import prod

from convlens.engine.catalogue import LAYER_TYPES
from convlens.engine.layer import INPUT, MOVE_COST, Cell, Feed, Layer, Site
from convlens.engine.signals import along_signal, is_signal, sizes_along, slides_first
from convlens.errors import SceneError
from convlens.limits import LIMITS
from convlens.scene.blueprint import Blueprint
from convlens.scene.changes import check_changes
from convlens.scene.layers import LayerSpec
from convlens.scene.tensor import Shape, is_vector
from convlens.words import counted, dims, layer_label

__all__ = ["INPUT", "Network", "layer_names"]

# The backward pass costs about two forward ones.
_WITH_BACKWARD = 3


class Network:
    """Holds the layers up to the first that cannot be built; `fault` says why that one cannot."""

    def __init__(self, blueprint: Blueprint) -> None:
        self.blueprint = blueprint
        shape, specs = tuple(blueprint.input.shape), blueprint.layers
        if len(shape) == 1 and slides_first(specs):
            shape, specs = (1, *shape), [along_signal(spec) for spec in specs]
        self.input_shape = _input_shape(shape)
        check_changes(blueprint.changes, self.input_shape, "the input")
        self.layers: list[Layer] = []
        self.fault = blueprint.fault
        # The cost of a run up to the input's end, and up to each layer's.
        self._work_so_far = [MOVE_COST * prod(self.input_shape)]
        previous = Feed(INPUT, "input", self.input_shape)
        feeds = {"input": previous}
        for index, (spec, name) in enumerate(zip(specs, layer_names(specs), strict=True)):
            site = None
            try:
                if name in feeds:
                    raise SceneError("has a name that is already taken")
                sources = tuple(_find(each, feeds) for each in spec.sources) if spec.sources else (previous,)
                site = Site(index, name, sources, blueprint.dtype)
                layer = LAYER_TYPES[spec.type](spec, site)
            except SceneError as error:
                self.fault = self.blame(index, self._advised(error, spec, site) if site else error)
                break
            if layer.needs_tiny_values and layer.feed.number != INPUT:
                self.layers[layer.feed.number].keep_tiny_values()
            self.layers.append(layer)
            self._work_so_far.append(self._work_so_far[-1] + layer.work)
            feeds[name] = previous = Feed(index, name, layer.shape, layer.folded)

    def blame(self, index: int, error: SceneError) -> SceneError:
        spec = self.blueprint.layers[index]
        return SceneError(f"{layer_label(index, spec.type, spec.name)} {error}", layer=index)

    def _advised(self, error: SceneError, spec: LayerSpec, site: Site) -> SceneError:
        """Says what to write, if a layer fails only because one number counts for a signal's row too."""
        sizes = sizes_along(spec.type, dict(spec))
        if not (sizes and is_signal(self.input_shape)):
            return error
        try:
            LAYER_TYPES[spec.type](along_signal(spec), site)
        except SceneError:
            return error
        written = ", ".join(f'"{name}": [{across}, {along:g}]' for name, (across, along) in sizes.items())
        return SceneError(f"{error}; one number counts for rows too, so along a signal write {written}")

    def require_whole(self) -> None:
        if self.fault:
            raise SceneError(str(self.fault), layer=self.fault.layer)

    def shape(self, index: int) -> Shape:
        return self.input_shape if index == INPUT else self.layers[index].shape

    def title(self, index: int) -> str:
        return "Input" if index == INPUT else self.layers[index].title

    def name(self, index: int) -> str:
        return "input" if index == INPUT else self.layers[index].name

    @property
    def class_layers(self) -> list[int]:
        """The last layer, if it gives a number for each class, then those that hand it theirs one for one."""
        shape = self.layers[-1].shape if self.layers and not self.fault else None
        if not shape or not is_vector(shape) or shape == (1, 1, 1):
            return []
        found = [len(self.layers) - 1]
        while found[-1] != INPUT and not (layer := self.layers[found[-1]]).connections:
            if layer.merges or prod(layer.feed.shape) != shape[0]:
                break
            found.append(layer.feed.number)
        return found

    @property
    def classes(self) -> int | None:
        return self.layers[-1].shape[0] if self.class_layers else None

    def class_name(self, index: int, entry: int) -> str | None:
        """An entry's label, if its layer holds the classes and the scene names them all."""
        labels = self.blueprint.labels
        is_named = labels and len(labels) == self.shape(index)[0] and index in self.class_layers
        return labels[entry] if labels and is_named else None

    def check_layer(self, index: int) -> None:
        if not INPUT <= index < len(self.layers):
            self.require_whole()
            layers = counted(len(self.layers), "layer")
            raise SceneError(f"there is no layer {index}: the scene has {layers}, counted from 0")

    def check_cell(self, index: int, cell: Sequence[int], gradient: str | None = None) -> Cell:
        shape = self.shape_of(index, gradient)
        if len(cell) != len(shape) or not all(0 <= at < size for at, size in zip(cell, shape, strict=True)):
            owner = f"the {gradient} gradient of {self._label(index)}" if gradient else self._label(index)
            raise SceneError(
                f"{owner} has no cell {list(cell)}: its shape is {dims(shape)}, counted from 0", layer=index
            )
        return tuple(cell)

    def shape_of(self, index: int, gradient: str | None) -> Shape:
        """That of a layer's output, or of the tensor that one of its gradients is of."""
        self.check_layer(index)
        if gradient in (None, "output"):
            return self.shape(index)
        if index != INPUT and gradient == "input":
            return self.layers[index].feed.shape
        if index == INPUT or gradient not in (shapes := self.layers[index].learnable_shapes):
            raise SceneError(f"{self._label(index)} has no {gradient}", layer=index)
        if not self.layers[index].learns:
            raise SceneError(f"{self._label(index)} is frozen, so only its input has a gradient", layer=index)
        return shapes[str(gradient)]

    def _label(self, index: int) -> str:
        return "the input" if index == INPUT else layer_label(index, self.layers[index].type)

    @property
    def work(self) -> int:
        return self._work_so_far[len(self.layers)] * (1 if self.blueprint.target is None else _WITH_BACKWARD)

    def copy(self) -> "Network":
        """One whose layers can learn, and leave these as they are."""
        twin = copy(self)
        twin.layers = [copy(layer) for layer in self.layers]
        return twin

    def up_to(self, index: int) -> "Network":
        """A copy that ends with this layer."""
        twin = self.copy()
        twin.layers, twin.fault = twin.layers[: index + 1], None
        return twin

    def trim_to_limits(self) -> None:
        """Stop at the first layer that would take a run past a limit, before anything is allocated."""
        cells, weights = prod(self.input_shape), 0
        LIMITS.require("cells", cells, "the input has {} cells")
        LIMITS.require("side", max(self.input_shape[1:], default=0), "the input is {} cells long on one side")
        for layer in self.layers:
            cells, weights = cells + prod(layer.shape), weights + layer.parameters
            work = self._work_so_far[layer.index + 1]
            try:
                layer.check_limits()
                LIMITS.require("cells", cells, "brings the scene to {} cells")
                LIMITS.require("weights", weights, "brings the scene to {} weights")
                LIMITS.require("work", work, "brings the scene to the work of {} multiply-adds")
            except SceneError as error:
                self.stop_at(layer.index, error)
                return

    def stop_at(self, index: int, error: SceneError) -> None:
        self.fault = self.blame(index, error)
        del self.layers[index:]


def _input_shape(shape: Shape) -> Shape:
    if not 1 <= len(shape) <= 3:
        given = dims(shape) or "a single number"
        raise SceneError(f"the input must be a vector, H×W or C×H×W, but it is {given}")
    return (1, *shape) if len(shape) == 2 else shape


def layer_names(specs: Sequence[LayerSpec]) -> list[str]:
    """Unnamed layers are called conv, conv2, conv3 and so on."""
    taken = {spec.name for spec in specs}
    numbers: dict[str, int] = {}
    names = []
    for spec in specs:
        name = spec.name
        while name is None or (spec.name is None and name in taken):
            number = numbers[spec.type] = numbers.get(spec.type, 0) + 1
            name = f"{spec.type}{number if number > 1 else ''}"
        names.append(name)
    return names


def _find(name: str, feeds: dict[str, Feed]) -> Feed:
    if name not in feeds:
        known = ", ".join(list(feeds)[-8:])
        raise SceneError(f'reads from "{name}", but no earlier layer has that name; the latest are {known}')
    return feeds[name]
