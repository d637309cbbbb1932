"""One edit as the page describes it, and what it does to a scene."""

from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, Field

from convlens.editing import inputs, layers, learning, weights
from convlens.editing.draft import Draft, require_cell
from convlens.editing.fixes import apply_fix
from convlens.editing.options import read_whole, set_option, shown
from convlens.editing.pasting import Paste
from convlens.editing.weights import Weights
from convlens.errors import SceneError
from convlens.scene.changes import Index, index_of
from convlens.scene.keeping.store import Store
from convlens.scene.pasted import parse_number, read_pasted
from convlens.scene.photos.images import store_image
from convlens.scene.schema import read_scene
from convlens.scene.tensor import Array, Shape, to_lists

BLANK = read_scene(
    {"input": np.zeros((1, 5, 5)), "layers": [{"type": "conv", "weights": np.zeros((1, 1, 3, 3))}]}
)
# More numbers than this are no use in a text box.
MOST_AS_TEXT = 5000

Tensor = Literal["input", "weights", "bias"]
Small = Annotated[int, Field(ge=-10_000, le=10_000)]


class Target(BaseModel):
    """A tensor of the input or the selected layer, or with `index` one cell of it."""

    tensor: Tensor = "input"
    index: Index | None = None

    @property
    def at(self) -> Shape | None:
        return index_of(self.index) if self.index else None


class Edit(Target):
    """What was typed, pasted or dropped travels beside this, as bytes."""

    do: Literal[
        "show", "new", "open", "title",
        "set", "paste", "resize", "clear", "random", "shift", "photo", "preset", "bias", "no_bias",
        "add", "remove", "move", "rename", "source", "option", "fix",
        "target", "rate", "learn",
    ]  # fmt: skip
    # An option's name.
    name: str = ""
    # An axis to resize, or a place in a layer's list of sources.
    slot: int = Field(0, ge=0, le=1000)
    # A step from the present value, so that quick clicks add up.
    by: Small | None = None
    size: int | None = Field(None, ge=1)
    grey: bool | None = None
    # As in a Paste.
    on_map: bool = False
    channels_last: bool | None = None
    cut: bool | None = None


def apply(edit: Edit, content: bytes, draft: Draft, store: Store, filter_index: int = 0) -> str:
    """Returns a note for the user, where the stage alone does not say what happened."""
    text = "" if edit.do in ("open", "paste", "photo") else content.decode(errors="replace")
    on_input = edit.tensor == "input"
    match edit.do:
        case "new":
            draft.start_over(BLANK)
        case "open":
            draft.start_over(read_scene(content.decode("utf-8-sig", errors="replace")))
        case "title":
            draft.fields["title"] = text.strip() or None
        case "set":
            _set(edit, draft, parse_number(text) if text.strip() else 0)
        case "paste":
            return _paste(edit, draft, content, filter_index)
        case "resize":
            _resize(edit, text, draft, store)
        case "clear":
            (inputs if on_input else weights).clear(draft)
        case "random":
            seed = read_whole(text, "A seed", 0) if text.strip() else None
            if not on_input:
                return weights.randomise(draft, seed)
            inputs.randomise(draft, seed)
        case "shift":
            inputs.shift(draft, text, store)
        case "photo" if draft.fields.keys() & {"model", "preprocess"}:
            return inputs.fit_photo(draft, content, store)
        case "photo":
            inputs.use_photo(draft, *store_image(content, store, size=edit.size, grey=edit.grey))
        case "preset":
            weights.use_preset(draft, text, filter_index)
        case "bias":
            weights.add_bias(draft, read_pasted(content).values if content else None)
        case "no_bias":
            weights.drop_bias(draft)
        case "add":
            layers.add(draft, text)
        case "remove":
            layers.remove(draft)
        case "move":
            layers.move(draft, edit.by or 0)
        case "rename":
            layers.rename(draft, text.strip())
        case "source":
            layers.set_source(draft, edit.slot, text)
        case "option":
            set_option(draft, edit.name, text, edit.by)
        case "fix":
            apply_fix(draft, text)
        case "target":
            learning.set_target(draft, text, is_class=edit.name == "class")
        case "rate":
            learning.set_rate(draft, text)
        case "learn":
            return learning.update(draft)
    return ""


def _set(edit: Edit, draft: Draft, value: float) -> None:
    if edit.tensor == "bias":
        weights.set_bias(draft, edit.at or (), np.array(value))
    else:
        (inputs if edit.tensor == "input" else weights).set_cell(draft, edit.at or (), value)


def _paste(edit: Edit, draft: Draft, content: bytes, filter_index: int) -> str:
    pasted, paste = read_pasted(content), Paste(draft, edit.at, edit.on_map, edit.channels_last, edit.cut)
    match edit.tensor:
        case "input":
            words = paste.into_input(pasted.values)
        case "weights":
            words = paste.into_weights(pasted.values, filter_index)
        case "bias":
            words = paste.into_bias(pasted.values)
    left_out = f" Left out: {'; '.join(pasted.left_out)}." if pasted.left_out else ""
    return f"Pasted {words}.{left_out}"


def _resize(edit: Edit, text: str, draft: Draft, store: Store) -> None:
    layer = None if edit.tensor == "input" else Weights.of(draft)
    shape = layer.shape if layer else draft.run.input.shape
    if edit.slot >= len(shape):
        raise SceneError("these numbers have no such axis")
    # Filters come a group at a time.
    step = layer.groups if layer and edit.slot == 0 else 1
    size = read_whole(text, "A size") if edit.by is None else max(step, shape[edit.slot] + edit.by * step)
    if layer:
        layer.resize(edit.slot, size)
    else:
        inputs.resize(draft, edit.slot, size, store)


def as_text(target: Target, draft: Draft) -> str:
    """A cell or a whole tensor at full precision, in a form that can be pasted back."""
    values = draft.run.input
    if target.tensor == "bias":
        values = Weights.of(draft).bias()
    elif target.tensor == "weights":
        layer = Weights.of(draft)
        values = (layer.as_drawn if target.at else layer.regrouped)(layer.read())
    if target.at:
        require_cell(target.at, values.shape)
        return shown(values.item(target.at))
    if values.size > MOST_AS_TEXT and target.tensor != "bias":
        return ""
    return spelt_out(values)


def spelt_out(values: Array) -> str:
    if values.size == np.prod(values.shape[-2:]):
        rows = to_lists(values.reshape(-1, values.shape[-1]))
        return "\n".join("\t".join(map(shown, row)) for row in rows)
    return _nested(values, 0)


def _nested(values: Array, depth: int) -> str:
    if values.ndim == 1:
        return f"[{shown(values)}]"
    between = "," + "\n" * min(2, values.ndim - 1) + " " * (depth + 1)
    return f"[{between.join(_nested(part, depth + 1) for part in values)}]"
