"""Small phrases shared by messages, sentences and labels."""

import re
from collections.abc import Iterable


def dims(shape: Iterable[int]) -> str:
    return "×".join(map(str, shape))


def counted(amount: int, noun: str, plural: str = "") -> str:
    return f"{amount:,} {noun if amount == 1 else plural or noun + 's'}"


def indexes(noun: str, places: Iterable[int]) -> str:
    """As in "row 3", "rows 0–2" or "rows 0, 2 and 4"."""
    first, *rest = ordered = sorted(places)
    if not rest:
        return f"{noun} {first}"
    if rest[-1] - first == len(rest) or len(rest) > 3:
        return f"{noun}s {first}–{rest[-1]}"
    return f"{noun}s {', '.join(map(str, ordered[:-1]))} and {rest[-1]}"


def capitalised(message: object) -> str:
    """Unlike str.capitalize, this leaves names alone: ReLU within, and net.onnx or conv_1 in front."""
    words = str(message)
    if re.match(r"\S*[._/]\w", words):
        return words
    return words[:1].upper() + words[1:]


def layer_label(index: int, kind: str | None, name: str | None = None) -> str:
    """How a message names a layer: layer 3 (dense "head")."""
    inside = " ".join(part for part in (kind, name and f'"{name}"') if part)
    return f"layer {index} ({inside})" if inside else f"layer {index}"
