"""A scene opened up for one edit, beside the run that the user was looking at."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np
from pydantic import BaseModel

from convlens.engine.layers.weighted import Weighted
from convlens.engine.network import INPUT, Network, layer_names
from convlens.engine.run import Run
from convlens.engine.signals import along_signal
from convlens.errors import SceneError
from convlens.limits import LIMITS
from convlens.scene.blueprint import Blueprint
from convlens.scene.changes import index_of, key_of, lies_within
from convlens.scene.schema import Scene, SeededInput, read_scene
from convlens.scene.tensor import Array, Shape
from convlens.words import dims

Fields = dict[str, Any]

# In a larger tensor a typed cell is kept as a change, and the rest stays a seed, a photo or a stored scene.
SPELT_OUT = 256
# This many changes still fit in a link.
_MOST_CHANGES = 100


class Draft:
    """`fields` and `layers` are the scene as its JSON has it, with arrays in place of lists."""

    def __init__(self, scene: Scene, run: Run, selected: int = INPUT) -> None:
        self.run = run
        self.fields = _given(scene)
        self.fields.pop("layers", None)
        self.layers = [_given(spec) for spec in scene.layers]
        # The layer that the edit is about, and afterwards the one to show.
        self.selected = selected
        if not scene.model and len(run.network.blueprint.input.shape) == 1 < run.input.ndim:
            # A vector's sizes run along it, and must still do so once an edit has made it 1×1×L.
            for fields, spec in zip(self.layers, scene.layers, strict=True):
                fields |= _given(along_signal(spec))
        for fields, built in zip(self.layers, run.network.layers, strict=False):
            # What shorthand means depends on the input, which the edit may change.
            if isinstance(built, Weighted) and "weights" in fields:
                fields["weights"] = fields["weights"].reshape(built.weight_shape)

    def start_over(self, scene: Scene) -> None:
        self.fields = _given(scene)
        self.layers = [_given(spec) for spec in self.fields.pop("layers", [])]
        self.selected = 0

    def scene(self) -> Scene:
        return read_scene(self.fields | ({"layers": self.layers} if self.layers else {}))

    def require_own_layers(self) -> None:
        if "model" in self.fields:
            raise SceneError("these layers and weights belong to the model, so only the input can change")

    @property
    def layer(self) -> Fields:
        self.require_own_layers()
        if not 0 <= self.selected < len(self.layers):
            raise SceneError("choose a layer first")
        return self.layers[self.selected]

    def names(self) -> list[str]:
        return layer_names(self.scene().layers)

    def pin_names(self, added: Sequence[Fields] = ()) -> None:
        """Default names such as conv2 go by position, so write down those that a layer relies on."""
        used = {name for fields in (*self.layers, *added) for name in fields.get("from", ())}
        for fields, name in zip(self.layers, self.names(), strict=True):
            if name in used:
                fields["name"] = name

    def stops_at(self, index: int) -> bool:
        """Whether the layers as they are now fail by this one, on shapes alone."""
        shape = list(self.run.network.input_shape)
        return len(Network(Blueprint(SeededInput(shape=shape), self.scene().layers)).layers) <= index


def _given(model: BaseModel) -> Fields:
    named = {
        field.alias or name: getattr(model, name)
        for name, field in type(model).model_fields.items()
        if name in model.model_fields_set
    }
    return {name: value for name, value in named.items() if value is not None}


def require_editable(shape: Shape) -> None:
    LIMITS.require("edited_numbers", prod(shape), f"this would spell out {dims(shape)} = {{}} numbers")


def require_cell(index: Shape, shape: Shape) -> None:
    if not lies_within(index, shape):
        raise SceneError(f"there is no cell {key_of(index)} among these {dims(shape)} numbers")


def resized(values: Array, shape: Shape, *, repeat: bool = False) -> Array:
    """Cut at the far end, or extended there with zeros or with copies of the last."""
    require_editable(shape)
    kept = values[tuple(map(slice, shape))]
    margins = [(0, size - had) for size, had in zip(shape, kept.shape, strict=True)]
    return np.pad(kept, margins, "edge") if repeat else np.pad(kept, margins)


def along(shape: Shape, axis: int, size: int) -> Shape:
    return (*shape[:axis], size, *shape[axis:][1:])


def with_cell(values: Array, index: Shape, value: float) -> Array:
    require_cell(index, values.shape)
    require_editable(values.shape)
    values = values.astype(np.float64)
    values[index] = value
    return values


def noted_as_change(owner: Fields, shape: Shape, index: Shape, value: float) -> bool:
    """Note one cell of a large tensor. False if the tensor had better be written out."""
    require_cell(index, shape)
    changes = owner.get("changes", {}) | {key_of(index): value}
    if prod(shape) <= SPELT_OUT or len(changes) > _MOST_CHANGES:
        return False
    owner["changes"] = changes
    return True


def drop_stray_changes(owner: Fields, shape: Shape) -> None:
    changes = owner.pop("changes", {})
    if kept := {key: value for key, value in changes.items() if lies_within(index_of(key), shape)}:
        owner["changes"] = kept
