"""Adding, removing, moving and wiring layers."""

from convlens.editing.draft import Draft, Fields
from convlens.engine.layers.pointwise import FUNCTIONS
from convlens.engine.network import INPUT
from convlens.errors import SceneError

ACTIVATIONS = {kind: function.title for kind, function in FUNCTIONS.items()}
POOLS = {"max_pool": "Max pool", "avg_pool": "Average pool"}
MERGES = {"add": "Add", "multiply": "Multiply", "concat": "Concat"}
MENU = {
    "Windows": {
        "conv": "Conv",
        "conv_transpose": "Transposed conv",
        **POOLS,
        "global_avg_pool": "Global average",
    },
    "Cell by cell": {**ACTIVATIONS, "batch_norm": "Batch norm"},
    "Towards an answer": {"flatten": "Flatten", "dense": "Dense", "softmax": "Softmax"},
    "Joining branches": MERGES,
}
TITLES = {kind: title for group in MENU.values() for kind, title in group.items()}


def add(draft: Draft, kind: str, after: int) -> None:
    """Insert a layer with options that fit what reaches it, as far as that is known."""
    draft.require_own_layers()
    if kind not in TITLES:
        raise SceneError(f"the layer types are {', '.join(TITLES)}")
    network, names = draft.run.network, ["input", *draft.names()]
    known = after < len(network.layers)
    shape = network.shape(after) if known else ()
    side = min(shape[1:], default=3)
    fields: Fields = {"type": kind}
    match kind:
        case "conv":
            fields |= {"filters": 1, "kernel": min(3, side), "seed": after + 2}
        case "conv_transpose":
            fields |= {"filters": 1, "kernel": 2, "stride": 2, "seed": after + 2}
        case "max_pool" | "avg_pool":
            fields["kernel"] = min(2, side)
        case "dense":
            fields |= {"units": 3, "seed": after + 2}
        case "clip":
            fields |= {"min": 0, "max": 6}
        case "add" | "multiply" | "concat":
            alike = (index for index in range(INPUT, after) if known and network.shape(index) == shape)
            fields["from"] = [names[next(alike, after) + 1], names[after + 1]]
    needs_vector = kind in ("dense", "softmax") and max(shape[1:], default=1) > 1
    insert(draft, after + 1, [{"type": "flatten"}] * needs_vector + [fields])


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
    sources[slot : slot + 1] = [name] * bool(name)
    if sources:
        draft.layer["from"] = sources


def _rewire(draft: Draft, old: str, new: str) -> bool:
    readers = [fields for fields in draft.layers if old in fields.get("from", ())]
    for fields in readers:
        fields["from"] = [new if name == old else name for name in fields["from"]]
    return bool(readers)
