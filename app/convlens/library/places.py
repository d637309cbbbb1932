"""Finds the layer and the cell that a caller means."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from convlens.engine.cursor import Cursor
from convlens.engine.network import INPUT, Network
from convlens.errors import SceneError
from convlens.words import counted

# A name, "input", or an index, which counts from the end if it is below zero.
LayerKey = int | str
CellKey = int | Sequence[int]


def layer_index(network: Network, layer: LayerKey) -> int:
    names = [each.name for each in network.layers]
    if not isinstance(layer, str):
        index = operator.index(layer)
        if index >= 0:
            return index
        network.require_whole()
        if index < -len(names):
            raise SceneError(f"there is no layer {index}: the scene has {counted(len(names), 'layer')}")
        return index + len(names)
    name = network.blueprint.aliases.get(layer, layer)
    if name == "input":
        return INPUT
    if name not in names:
        network.require_whole()
        known = ", ".join(["input", *names[:12]]) + (", …" if len(names) > 12 else "")
        raise SceneError(f'no layer is called "{layer}"; the names are {known}')
    return names.index(name)


def cursor_at(
    network: Network, index: int | None, cell: CellKey | None, place: dict[str, Any], **shown: Any
) -> Cursor:
    """What is not given comes from `place`, the cursor of a link or file, if that is on the same layer."""
    if min(shown.get("beat") or 0, shown.get("channel") or 0) < 0:
        raise SceneError("a beat or a channel is counted from 0")
    fields = {"layer": place.get("layer") if index is None else index}
    if cell is not None:
        shown["cell"] = [operator.index(each) for each in np.atleast_1d(cell).tolist()]
    elif fields["layer"] == place.get("layer") and shown.get("gradient") in (None, place.get("gradient")):
        fields = place
    given = {name: value for name, value in shown.items() if value is not None}
    return Cursor.on(network, **fields | given)
