"""A layer's options as fields of a form: what each is called, how it is shown, and how typed text is read."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from convlens.editing.draft import Draft
from convlens.editing.layers import ACTIVATIONS, MERGES, POOLS
from convlens.errors import SceneError
from convlens.scene.layers import LayerSpec
from convlens.scene.pasted import parse_matrix, parse_number

Kind = Literal["whole", "number", "numbers", "choice", "flag"]


@dataclass(frozen=True)
class Option:
    label: str
    kind: Kind
    # In sight, rather than one click away.
    common: bool = False
    hint: str = ""
    least: int = 1
    choices: Mapping[str, str] = field(default_factory=dict)


_PAIR = "One number, or rows and columns"
_PER_CHANNEL = "One number, or one for each channel"
_MODES = {mode: mode.capitalize() for mode in ("zeros", "reflect", "replicate", "circular")}
_OPTIONS = {
    "kernel": Option("Window", "whole", True, _PAIR),
    "stride": Option("Stride", "whole", True, _PAIR),
    "padding": Option(
        "Padding", "whole", True, "One, two or four numbers, or valid, same, same_lower or full", 0
    ),
    "dilation": Option("Dilation", "whole", False, _PAIR),
    "groups": Option("Groups", "whole"),
    "output_padding": Option("Output padding", "whole", False, _PAIR, 0),
    "padding_mode": Option("Pad with", "choice", choices=_MODES),
    "flip": Option("Flip the kernel (true convolution)", "flag"),
    "ceil_mode": Option("Round the output size up", "flag"),
    "count_include_pad": Option("Count padding in the average", "flag"),
    "order": Option("Order", "choice", True, choices={"chw": "Map after map", "hwc": "Place after place"}),
    "temperature": Option("Temperature", "number", True),
    "slope": Option("Slope", "number", True),
    "offset": Option("Offset", "number", True),
    "min": Option("Least", "number", True),
    "max": Option("Most", "number", True),
    **{
        name: Option(name.capitalize(), "numbers", True, _PER_CHANNEL)
        for name in ("mean", "variance", "scale", "shift")
    },
    "epsilon": Option("Epsilon", "number"),
}
_FAMILIES = {
    "Function": ACTIVATIONS,
    "Takes the": {"max_pool": "Maximum", "avg_pool": "Average"},
    "Join": MERGES,
}


def options_of(spec: LayerSpec) -> dict[str, Option]:
    """A convolution's kernel size belongs to its weights, so it is not among these."""
    fields = type(spec).model_fields.keys() - ({"kernel"} if spec.type not in POOLS else set())
    options = {name: option for name, option in _OPTIONS.items() if name in fields}
    for label, kinds in _FAMILIES.items():
        if spec.type in kinds:
            return {"type": Option(label, "choice", True, choices=kinds)} | options
    return options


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
    option = options_of(spec).get(name)
    if option is None:
        raise SceneError("this layer has no such option")
    if name == "type":
        _change_type(draft, text, option)
    elif by is not None and option.kind == "whole":
        now = getattr(spec, name) or (fields["kernel"] if name == "stride" else 0)
        fields[name] = np.maximum(np.array(0 if isinstance(now, str) else now) + by, option.least).tolist()
    elif text.strip():
        fields[name] = _read(option, name, text.strip())
    else:
        fields.pop(name, None)


def _read(option: Option, name: str, text: str) -> Any:
    match option.kind:
        case "flag":
            return text == "true"
        case "number":
            return parse_number(text)
        case "numbers":
            values: list[Any] = parse_matrix(text.encode()).ravel().tolist()
        case "whole" if not (name == "padding" and text[0].isalpha()):
            parts = re.split(r"[\s,;xX×]+", text.strip("[]() ,"))
            values = [read_whole(part, option.label, option.least) for part in parts]
        case _:
            return text.lower()
    return values[0] if len(values) == 1 else values


def _change_type(draft: Draft, kind: str, option: Option) -> None:
    if kind not in option.choices:
        raise SceneError(f"this layer can become {', '.join(option.choices)}")
    draft.pin_names()
    shared = ("name", "from", "kernel", "stride", "padding", "dilation", "ceil_mode")
    draft.layers[draft.selected] = {"type": kind} | {
        key: draft.layer[key] for key in shared if key in draft.layer
    }
