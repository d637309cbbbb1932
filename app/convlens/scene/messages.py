"""Rewrites Pydantic's findings as one sentence that names the layer and the cause."""

from collections.abc import Mapping, Sequence
from typing import Any

from convlens.words import layer_label

_SIZE = "a whole number of at least 1, or [rows, columns]"
# A union reports one finding per form that failed; its accepted forms say more.
_FORMS = {
    "answer": "a number or a short text, or a list of them",
    "kernel": _SIZE,
    "stride": _SIZE,
    "dilation": _SIZE,
    "output_padding": "a whole number of at least 0, or [rows, columns]",
    "padding": "a whole number of at least 0, [rows, columns] or [top, left, bottom, right]; "
    'except on a transposed convolution, also "valid", "full", "same", "same_lower" or "causal"',
}


def describe(findings: Sequence[Mapping[str, Any]]) -> str:
    # A misspelt field is also a missing one, and the misspelling is the cause.
    finding = next((each for each in findings if each["type"] == "extra_forbidden"), findings[0])
    path = [part for part in finding["loc"] if not str(part).startswith("(")]
    if path[:1] in (["body"], ["query"]):
        path = path[1:]
    owner = ""
    if path[:1] == ["layers"] and len(path) > 1:
        owner = layer_label(path[1], path[2] if len(path) > 2 else None) + ": "
        path = path[3:]
    return owner + _cause(finding, path)


def _cause(finding: Mapping[str, Any], path: list[Any]) -> str:
    field = _short(".".join(map(str, path)))
    in_list = len(path) > 1 and isinstance(path[-1], int)
    subject = f"entry {path[-1]} of {field.rpartition('.')[0]}" if in_list else field
    context = finding.get("ctx", {})
    match finding["type"]:
        case "json_invalid":
            return f"this is not valid JSON: {context['error']}"
        case "extra_forbidden":
            return f'unknown field "{field}"'
        case "union_tag_invalid":
            return f'unknown type "{_short(context["tag"])}"; the types are {context["expected_tags"]}'
        case "union_tag_not_found":
            return '"type" is missing'
        case "missing" if not path:
            return "the request has no body"
        case "model_attributes_type" | "model_type" if not path:
            return "expected a JSON object, sent as application/json"
        case "missing" if len(path) == 1 or path[0] not in _FORMS:
            return f'"{field}" is missing'
        case "value_error":
            return f"{subject} {context['error']}".strip()
        case "string_pattern_mismatch":
            return f"{subject} has characters that are not allowed"
        case "literal_error" if field == "version":
            return f"this scene has format version {_given(finding)}, and this release reads version 1"
    if path[:2] == ["preprocess", "size"]:
        return f"preprocess.size must be {_SIZE}; got {_given(finding)}"
    if path and path[0] in _FORMS:
        return f"{path[0]} must be {_FORMS[path[0]]}; got {_given(finding)}"
    rule = finding["msg"].removeprefix("Input ").removeprefix("String ")
    return f"{subject} {rule[0].lower()}{rule[1:]}; got {_given(finding)}".strip()


def _given(finding: Mapping[str, Any]) -> str:
    value = finding.get("input")
    items = value if isinstance(value, list | tuple) else [value]
    if len(items) > 8 or any(isinstance(item, list | dict) for item in items):
        return "an object" if isinstance(value, dict) else "a longer list"
    return _short(repr(value))


def _short(text: str) -> str:
    printable = text[:60].encode(errors="replace").decode()
    return printable + ("…" if len(text) > 60 else "")
