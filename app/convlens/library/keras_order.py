"""Arrays that a caller gives with their channels last."""

from collections.abc import Mapping
from typing import Any, Literal

from convlens.errors import SceneError
from convlens.library.sources import is_picture_file, read_input
from convlens.scene.keeping.store import Store
from convlens.scene.pasted.channels_last import channels_first
from convlens.scene.schema import read_scene

ChannelsLast = bool | Literal["input", "weights"]


def covers(channels_last: ChannelsLast, part: str) -> bool:
    if channels_last not in (True, False, "input", "weights"):
        raise SceneError('channels_last is True, False, "input" or "weights"')
    return channels_last in (True, part)


def reordered_input(given: Any, store: Store) -> Any:
    """A picture or a seed has no order to change."""
    if isinstance(given, Mapping) or is_picture_file(given):
        return given
    values: Any = read_scene({"input": read_input(given, store)}).input
    return channels_first(values[0] if values.ndim == 4 and len(values) == 1 else values)


def reordered_layers(layers: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Keras's dense weights also expect a flatten to go place after place."""
    specs = read_scene({"input": [0], "layers": layers}).layers
    reordered = [dict(fields) for fields in layers]
    for fields, spec in zip(reordered, specs, strict=True):
        if (weights := getattr(spec, "weights", None)) is not None:
            fields["weights"] = weights.T if hasattr(spec, "units") else channels_first(weights)
        if hasattr(spec, "order"):
            fields.setdefault("order", "hwc")
    return reordered
