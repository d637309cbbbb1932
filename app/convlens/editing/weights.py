"""Edits to the weights and biases of the selected convolution or dense layer.

Every layer's weights are handled by filter: F × slices × rows × columns, or units × inputs.
A cell of a flipped kernel is named by where it is drawn.
"""

import zlib
from dataclasses import dataclass
from math import prod

import numpy as np

from convlens.editing.draft import (
    Draft,
    Fields,
    along,
    noted_as_change,
    require_cell,
    require_editable,
    resized,
    with_cell,
)
from convlens.engine.geometry import pair
from convlens.engine.layers.conv import Conv, Convolution
from convlens.engine.layers.head import Flatten
from convlens.engine.layers.weighted import Weighted
from convlens.engine.network import INPUT, Network
from convlens.engine.seeded import seeded_weights
from convlens.errors import SceneError
from convlens.scene.changes import index_of, lies_within, with_changes
from convlens.scene.layers import SPECS
from convlens.scene.tensor import Array, Shape

PRESETS = {
    "Identity": np.array([[0, 0, 0], [0, 1, 0], [0, 0, 0]]),
    "Blur": np.array([[1, 2, 1], [2, 4, 2], [1, 2, 1]]) / 16,
    "Sharpen": np.array([[0, -1, 0], [-1, 5, -1], [0, -1, 0]]),
    "Emboss": np.array([[-2, -1, 0], [-1, 1, 1], [0, 1, 2]]),
    "Sobel x": np.array([[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]]),
    "Sobel y": np.array([[-1, -2, -1], [0, 0, 0], [1, 2, 1]]),
    "Laplacian": np.array([[0, 1, 0], [1, -4, 1], [0, 1, 0]]),
}
_GENERATORS = ("filters", "kernel", "units", "seed", "seeded_bias", "changes")
OWN_FIELDS = ("weights", "bias", *_GENERATORS)


def has_weights(kind: str) -> bool:
    return "weights" in SPECS[kind].model_fields


@dataclass
class Weights:
    """One layer's weights. A layer past a fault is not built, and has only those that were given."""

    fields: Fields
    built: Weighted | None
    network: Network

    @classmethod
    def of(cls, draft: Draft, index: int | None = None) -> "Weights":
        fields = draft.layer if index is None else draft.layers[index]
        if not has_weights(fields["type"]):
            raise SceneError("this layer has no weights")
        index, layers = draft.selected if index is None else index, draft.run.network.layers
        built = layers[index] if index < len(layers) else None
        return cls(fields, built if isinstance(built, Weighted) else None, draft.run.network)

    @property
    def dense(self) -> bool:
        return "units" in SPECS[self.fields["type"]].model_fields

    @property
    def by_channel(self) -> bool:
        """A transposed convolution stores its weights by channel."""
        return bool(self.fields["type"] == "conv_transpose")

    @property
    def groups(self) -> int:
        return int(self.fields.get("groups", 1))

    @property
    def turned(self) -> bool:
        return isinstance(self.built, Convolution) and self.built.turned

    @property
    def seeded(self) -> bool:
        return "weights" not in self.fields

    @property
    def has_bias(self) -> bool:
        return (self.seeded and self.fields.get("seeded_bias", True)) or "bias" in self.fields

    @property
    def shape(self) -> Shape:
        """Generated weights that nothing reaches yet count as having one slice."""
        if not self.seeded:
            return tuple(self.regrouped(self._given()).shape)
        fan_in = self.built.fan_in if self.built else 0
        if self.dense:
            return (self.fields.get("units", 1), fan_in or 1)
        kernel = pair(self.fields.get("kernel", 1))
        return (self.fields.get("filters", 1), fan_in // prod(kernel) or 1, *kernel)

    def read(self) -> Array:
        if not self.seeded:
            given, changes = self._given(), self.fields.get("changes", {})
            fitting = {
                key: value for key, value in changes.items() if lies_within(index_of(key), given.shape)
            }
            return self.regrouped(with_changes(given, fitting))
        return self.regrouped(self._require_built().weights)

    def write(self, values: Array) -> None:
        require_editable(values.shape)
        if self.seeded and self.built and self.built.has_bias:
            self.fields["bias"] = self.built.bias
        for field in _GENERATORS:
            self.fields.pop(field, None)
        groups = self.groups
        if self.by_channel and len(values) % groups:
            raise SceneError(f"this layer has {groups} groups, so its filters come in multiples of {groups}")
        self.fields["weights"] = self.regrouped(values)
        self.fit_bias()

    def fit_bias(self) -> None:
        if "bias" in self.fields:
            self.fields["bias"] = resized(self.fields["bias"].reshape(-1), self.shape[:1])

    def resize(self, axis: int, size: int) -> None:
        if self.seeded and not (self.built and "changes" in self.fields):
            shape = along(self.shape, axis, size)
            self.fields |= {"units": size} if self.dense else {"filters": shape[0], "kernel": list(shape[2:])}
            self.fit_bias()
        else:
            values = self.read()
            # A new slice starts as a copy, so that a kernel made for grey works on every colour.
            self.write(resized(values, along(values.shape, axis, size), repeat=axis == 1 and not self.dense))

    def as_drawn(self, values: Array) -> Array:
        """This goes either way."""
        return values[..., ::-1, ::-1] if self.turned else values

    def entries_as_maps(self) -> Array | None:
        """For a dense layer after a flatten, the entry that each cell of the maps became."""
        if not self.built or not self.built.feed.folded:
            return None
        source = self.network.layers[self.built.feed.number]
        while not isinstance(source, Flatten):
            source = self.network.layers[source.feed.number]
        return source.fold(np.arange(self.built.fan_in))

    def stored_index(self, index: Shape) -> Shape:
        built, shape = self._require_built(), self.shape
        require_cell(index, shape)
        if self.turned:
            index = (*index[:2], shape[2] - 1 - index[2], shape[3] - 1 - index[3])
        if not self.by_channel:
            return index
        groups = self.groups
        channels, per_group = built.weight_shape[:2]
        group, within = divmod(index[0], per_group)
        return (group * channels // groups + index[1], within, *index[2:])

    def bias(self) -> Array:
        given = self._require_built().bias if self.seeded else self.fields.get("bias")
        return np.zeros(self.shape[0]) if given is None else given.reshape(-1)

    def _given(self) -> Array:
        given: Array = self.fields["weights"]
        if self.dense:
            return given.reshape(len(np.atleast_1d(given)), -1)
        return given.reshape((1,) * (4 - given.ndim) + given.shape)

    def regrouped(self, values: Array) -> Array:
        """From the stored order to one by filter, or back."""
        if not self.by_channel:
            return values
        groups = 1 if len(values) % self.groups else self.groups
        swapped = values.reshape(groups, -1, *values.shape[1:]).swapaxes(1, 2)
        return swapped.reshape(-1, *swapped.shape[2:])

    def _require_built(self) -> Weighted:
        if not self.built:
            raise SceneError(
                "this layer's weights depend on what reaches it, so mend the network up to here first"
            )
        return self.built


def set_cell(draft: Draft, index: Shape, value: float) -> None:
    weights = Weights.of(draft)
    built = weights.built
    if not (built and noted_as_change(draft.layer, built.weight_shape, weights.stored_index(index), value)):
        weights.write(weights.as_drawn(with_cell(weights.as_drawn(weights.read()), index, value)))


def set_bias(draft: Draft, first: Shape, values: Array) -> None:
    """One bias, or a row of them from `first` on."""
    bias = Weights.of(draft).bias().astype(np.float64)
    require_cell(first, bias.shape)
    if first[0] + values.size > bias.size:
        raise SceneError(
            f"{values.size} biases do not fit here: the layer has {bias.size}, one for each output"
        )
    bias[first[0] :][: values.size] = values.reshape(-1)
    draft.layer["bias"] = bias


def add_bias(draft: Draft, earlier: Array | None) -> None:
    """`earlier` is what the bias was before it was taken away."""
    weights = Weights.of(draft)
    draft.layer["bias"] = weights.bias() if earlier is None else earlier
    weights.fit_bias()


def drop_bias(draft: Draft) -> None:
    weights = Weights.of(draft)
    weights.write(weights.read())
    draft.layer.pop("bias", None)


def use_preset(draft: Draft, name: str, filter_index: int) -> None:
    """Give every slice of one filter the preset, in the middle of a larger kernel."""
    weights = Weights.of(draft)
    if name not in PRESETS or weights.dense:
        raise SceneError(f"a convolution has the presets {', '.join(PRESETS)}")
    values = weights.read()
    rows, columns = (max(3, size) for size in values.shape[2:])
    values = resized(values, (*values.shape[:2], rows, columns)).astype(np.float64)
    chosen = values[min(filter_index, len(values) - 1)]
    chosen[:] = 0
    chosen[:, (rows - 3) // 2 :, (columns - 3) // 2 :][:, :3, :3] = PRESETS[name]
    weights.write(values)


def clear(draft: Draft) -> None:
    weights = Weights.of(draft)
    weights.write(np.zeros_like(weights.read()))


def randomise(draft: Draft, seed: int | None) -> str:
    """A given bias stays, and so does the lack of one."""
    weights, fields = Weights.of(draft), draft.layer
    shape = weights.shape
    if not weights.has_bias:
        # A seed in the scene would bring a bias along, so these are written out and the seed is only told.
        now = weights.read()
        seed = zlib.crc32(now.tobytes()) % 100_000 if seed is None else seed
        weights.write(weights.regrouped(seeded_weights(weights.regrouped(now).shape, seed, prod(shape[1:]))))
        return f"Drew the weights from seed {seed}."
    seed = fields.get("seed", 0) + 1 if seed is None else seed
    for field in ("weights", *_GENERATORS):
        fields.pop(field, None)
    fields |= {"units": shape[0]} if weights.dense else {"filters": shape[0], "kernel": list(shape[2:])}
    fields["seed"] = seed
    return ""


def follow_input(draft: Draft, shape: Shape, *, shrink: bool = False) -> None:
    """Give each convolution on the input a slice per channel. Only with `shrink` may it lose any."""
    for built in draft.run.network.layers[: len(draft.layers)]:
        if isinstance(built, Conv) and built.feed.number == INPUT and built.groups == 1 and len(shape) == 3:
            weights = Weights.of(draft, built.index)
            if not weights.seeded and (shape[0] > built.slices or (shrink and shape[0] < built.slices)):
                weights.resize(1, shape[0])
