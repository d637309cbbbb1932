"""Signals: maps of one row, C×1×L, whose kernels are 1×k."""

from collections.abc import Mapping, Sequence
from typing import Any

from convlens.scene.layers import ANSWERS, KINDS, WINDOWS, LayerSpec
from convlens.scene.tensor import Shape

# What each size is across a signal's one row.
_ACROSS = {
    **dict.fromkeys(("kernel", "stride", "dilation", "scale", "size"), 1),
    **dict.fromkeys(("padding", "output_padding", "margins"), 0),
}


def is_signal(shape: Shape) -> bool:
    return len(shape) == 3 and shape[1] == 1 < shape[2]


def in_signals(given: Shape, shape: Shape) -> bool:
    """True for a layer of one row, if the input is a signal. A picture's layer may have one row too."""
    return is_signal(given) and len(shape) == 3 and shape[1] == 1


def slides_first(specs: Sequence[LayerSpec]) -> bool:
    """True if a window comes before any layer that reads a vector, so that a vector input is a signal."""
    groups = (KINDS[spec.type].group for spec in specs)
    return next((group for group in groups if group in (WINDOWS, ANSWERS)), None) == WINDOWS


def along_signal(spec: LayerSpec) -> LayerSpec:
    """Each size that is one number then runs along the signal alone, as in PyTorch's Conv1d."""
    return spec.model_copy(update=sizes_along(spec.type, dict(spec)))


def sizes_along(kind: str, options: Mapping[str, Any]) -> dict[str, tuple[int, float]]:
    """Both numbers, for each option whose one number would also reach across a signal's row."""
    sizes = ((name, options.get(name)) for name in _ACROSS if KINDS[kind].group == WINDOWS)
    return {
        name: (_ACROSS[name], size)
        for name, size in sizes
        if isinstance(size, int | float) and size != _ACROSS[name]
    }
