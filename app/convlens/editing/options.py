"""A layer's options as fields of a form: what each is called, how it is shown, and how typed text is read."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, Literal

import numpy as np

from convlens.editing.draft import Draft, Fields
from convlens.editing.weights import OWN_FIELDS, has_weights
from convlens.errors import SceneError
from convlens.scene.layers import ANSWERS, KINDS, SPECS
from convlens.scene.pasted import parse_number, read_pasted

Form = Literal["whole", "number", "numbers", "per_channel", "choice", "flag"]


@dataclass(frozen=True)
class Option:
    label: str
    form: Form
    # In sight, rather than one click away.
    common: bool
    hint: str = ""
    least: int = 1
    # The words that it takes, and how each is shown.
    choices: Mapping[str, str] = field(default_factory=dict)


# Wording for the options and choices whose own names would puzzle.
_WORDS = {
    "kernel": "Window",
    "padding_mode": "Pad with",
    "flip": "Flip the kernel (true convolution)",
    "frozen": "Freeze (training leaves it as it is)",
    "ceil_mode": "Round the output size up",
    "count_include_pad": "Count padding in the average",
    "min": "Least",
    "max": "Most",
    "approximate": "Estimate",
    "none": "None: exact",
    "first": "First channel",
    "count": "Channels",
    "k": "k",
    "chw": "Map after map",
    "hwc": "Place after place",
}
_RARE = ("dilation", "groups", "output_padding", "padding_mode", "epsilon")
_HINTS = {2: "One number, or rows and columns", 4: "One, two or four numbers"}


@cache
def options_of(kind: str) -> dict[str, Option]:
    """Read from the type's schema. Its name, sources and weights have controls of their own."""
    own = {"type", "name", "from", *(OWN_FIELDS if has_weights(kind) else ())}
    schemas = SPECS[kind].model_json_schema()["properties"]
    options = {name: _option(name, schema) for name, schema in schemas.items() if name not in own}
    options |= {name: replace(options[name], common=True) for name in options.keys() & KINDS[kind].start}
    group = KINDS[kind].group
    kin = {name: each.title for name, each in KINDS.items() if each.group == group and not has_weights(name)}
    if kind in kin and group != ANSWERS:
        return {"type": Option("Kind", "choice", True, choices=kin)} | options
    return options


def _option(name: str, schema: Fields) -> Option:
    forms = _alternatives(schema)
    types = {form.get("type") for form in forms}
    choices = {word: _label(word) for form in forms for word in form.get("enum", ())}
    longest = max(form.get("maxItems", 0) for form in forms)
    label, common, hint = _label(name), name not in _RARE, _HINTS.get(longest, "")
    if "boolean" in types:
        return Option(label, "flag", False)
    if "number" in types and "array" in types and not longest:
        return Option(label, "per_channel", common, "One number, or one for each channel")
    if "number" in types:
        return Option(label, "numbers" if longest else "number", common, hint)
    if choices and "integer" not in types:
        return Option(label, "choice", common, choices=choices)
    least = min((form["minimum"] for form in forms if "minimum" in form), default=1)
    return Option(
        label, "whole", common, hint + (f", or {', '.join(choices)}" if choices else ""), least, choices
    )


def _alternatives(schema: Fields) -> list[Fields]:
    return (
        [form for each in schema["anyOf"] for form in _alternatives(each)] if "anyOf" in schema else [schema]
    )


def _label(name: str) -> str:
    return _WORDS.get(name, name.replace("_", " ").capitalize())


def shown(value: Any) -> str:
    """A value as it can be typed back, at full precision."""
    if isinstance(value, np.ndarray | tuple | list):
        return ", ".join(map(shown, np.ravel(value).tolist()))
    return "" if value is None else str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def read_whole(text: str, label: str, least: int = 1) -> int:
    if not re.fullmatch(r"[0-9]{1,18}", text.strip()) or int(text) < least:
        raise SceneError(f"{label.lower()} must be a whole number of at least {least}")
    return int(text)


def set_option(draft: Draft, name: str, text: str, by: int | None = None) -> None:
    """Set an option from its text, or step it `by` so much. No text means the default."""
    fields = draft.layer
    spec = draft.scene().layers[draft.selected]
    option = options_of(spec.type).get(name)
    if option is None:
        raise SceneError("this layer has no such option")
    if name == "type":
        _change_type(draft, text, option)
    elif by is not None and option.form == "whole":
        now = getattr(spec, name) or (fields.get("kernel", 0) if name == "stride" else 0)
        fields[name] = np.maximum(np.array(0 if isinstance(now, str) else now) + by, option.least).tolist()
    elif text.strip():
        fields[name] = _read(option, text.strip())
    else:
        fields.pop(name, None)


def _read(option: Option, text: str) -> Any:
    match option.form:
        case "flag":
            return text == "true"
        case "number":
            return parse_number(text)
        case "numbers" | "per_channel":
            pasted = read_pasted(text.encode())
            if pasted.left_out:
                raise SceneError(
                    f"{option.label.lower()} takes numbers alone, and this has {pasted.left_out[0]}"
                )
            values: list[Any] = pasted.values.ravel().tolist()
        case "whole" if not (option.choices and text[0].isalpha()):
            parts = re.split(r"[\s,;xX×]+", text.strip("[]() ,"))
            values = [read_whole(part, option.label, option.least) for part in parts]
        case _:
            return text.lower()
    return values[0] if len(values) == 1 else values


def _change_type(draft: Draft, kind: str, option: Option) -> None:
    if kind not in option.choices:
        raise SceneError(f"this layer can become {', '.join(option.choices)}")
    draft.pin_names()
    alike = (name for name, each in options_of(kind).items() if each.form in ("whole", "flag"))
    kept = {name: draft.layer[name] for name in ("name", "from", *alike) if name in draft.layer}
    draft.layers[draft.selected] = {"type": kind, **KINDS[kind].start} | kept
