"""JSON text, read within the limit on nesting."""

from typing import Any

import numpy as np
from pydantic_core import from_json

from convlens.errors import SceneError
from convlens.limits import LIMITS

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))


def read_json(text: bytes) -> Any:
    """NaN and infinity are let through, for the schema to refuse with their place."""
    if text.count(b"[") + text.count(b"{") > LIMITS.nesting:
        LIMITS.require("nesting", _depth(text), "the JSON is nested {} deep")
    try:
        return from_json(text)
    except ValueError as error:
        raise SceneError(f"this is not valid JSON: {error}") from None


def _depth(text: bytes) -> int:
    unescaped = text.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(unescaped.translate(None, _NOT_STRUCTURE), np.uint8)
    opens, closes = (marks == ord("[")) | (marks == ord("{")), (marks == ord("]")) | (marks == ord("}"))
    outside_strings = ~np.logical_xor.accumulate(marks == ord('"'))
    return int(((opens.view(np.int8) - closes) * outside_strings).cumsum(dtype=np.int32).max(initial=0))
