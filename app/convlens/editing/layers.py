"""Adding, removing, moving and wiring layers."""

from convlens.editing.draft import Draft, Fields
from convlens.engine.network import INPUT
from convlens.engine.signals import in_signals, sizes_along
from convlens.errors import SceneError
from convlens.scene.layers import BRANCHES, KINDS, SPECS


def merges(kind: str) -> bool:
    return KINDS[kind].group == BRANCHES


def add(draft: Draft, kind: str) -> None:
    """Append a layer. If it does not fit as it starts, other options or a layer before it may make it."""
    draft.require_own_layers()
    if kind not in KINDS:
        raise SceneError(f"the layer types are {', '.join(KINDS)}")
    network, names, last = draft.run.network, ["input", *draft.names()], len(draft.layers) - 1
    shape = network.shape(last) if last < len(network.layers) else ()
    fields: Fields = {"type": kind, **KINDS[kind].start}
    if in_signals(network.input_shape, shape):
        fields |= sizes_along(kind, fields)
    if "seed" in SPECS[kind].model_fields:
        fields["seed"] = last + 2
    if merges(kind):
        alike = (index for index in range(INPUT, last) if shape and network.shape(index) == shape)
        fields["from"] = [names[next(alike, last) + 1], names[-1]]
    ways = [[fields], [{"type": "flatten"}, fields]]
    if "kernel" in fields:
        ways.append([fields | {"kernel": min(shape[1:], default=1)}])
    if "groups" in fields:
        ways.append([fields | {"groups": 1}])
    if kind == "pixel_shuffle" and shape:
        ways.append([{"type": "conv", "filters": 4 * shape[0], "kernel": 1, "seed": last + 2}, fields])
    for added in (*ways, [fields]):
        del draft.layers[last + 1 :]
        insert(draft, last + 1, added)
        if not draft.stops_at(draft.selected):
            break


def insert(draft: Draft, index: int, layers: list[Fields]) -> None:
    draft.pin_names(layers)
    draft.layers[index:index] = layers
    draft.selected = index + len(layers) - 1


def remove(draft: Draft) -> None:
    """Whatever named this layer now reads what it read."""
    gone, index = draft.layer, draft.selected
    names = ["input", *draft.names()]
    draft.pin_names()
    heir = gone.get("from", [names[index]])[0]
    if _rewire(draft, names[index + 1], heir) and heir in names[1:]:
        draft.layers[names.index(heir) - 1]["name"] = heir
    del draft.layers[index]
    draft.selected = index - 1 if index or not draft.layers else 0


def move(draft: Draft, by: int) -> None:
    moved = draft.layer
    draft.pin_names()
    del draft.layers[draft.selected]
    draft.selected = max(0, min(len(draft.layers), draft.selected + by))
    draft.layers.insert(draft.selected, moved)


def rename(draft: Draft, name: str) -> None:
    fields, names = draft.layer, draft.names()
    old = names.pop(draft.selected)
    if name in ("input", *names):
        raise SceneError(f'the name "{name}" is taken')
    draft.pin_names()
    fields.pop("name", None)
    if name:
        fields["name"] = name
    _rewire(draft, old, draft.names()[draft.selected])


def set_source(draft: Draft, slot: int, name: str) -> None:
    """Choose one of the layers that this one reads. No name takes that one away."""
    sources = list(draft.layer.pop("from", []))
    sources[slot : slot + 1] = [name] if name else []
    if sources:
        draft.layer["from"] = sources


def _rewire(draft: Draft, old: str, new: str) -> bool:
    readers = [fields for fields in draft.layers if old in fields.get("from", ())]
    for fields in readers:
        fields["from"] = [new if name == old else name for name in fields["from"]]
    return bool(readers)
