"""Signals: maps of one row, C×1×L, whose kernels are 1×k."""

from collections.abc import Sequence

from convlens.scene.layers import ANSWERS, KINDS, WINDOWS, LayerSpec
from convlens.scene.tensor import Shape

# What each size is across a signal's one row.
_ACROSS = {"kernel": 1, "stride": 1, "dilation": 1, "scale": 1, "size": 1, "padding": 0, "output_padding": 0}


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
    if KINDS[spec.type].group != WINDOWS:
        return spec
    sizes = ((name, getattr(spec, name, None)) for name in _ACROSS)
    return spec.model_copy(
        update={name: (_ACROSS[name], size) for name, size in sizes if isinstance(size, int | float)}
    )
