"""Small phrases shared by messages, sentences and labels."""

import re
from collections.abc import Iterable


def dims(shape: Iterable[int]) -> str:
    return "×".join(map(str, shape))


def counted(amount: int, noun: str, plural: str = "") -> str:
    return f"{amount:,} {noun if amount == 1 else plural or noun + 's'}"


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
