"""The scene of a model that a caller gives: an ONNX file, a PyTorch module or a Keras model."""

import os
import sys
from collections.abc import Mapping
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np

from convlens.collector import collector_paused
from convlens.engine.network import Network
from convlens.errors import SceneError
from convlens.library.model_files import model_files
from convlens.library.sources import (
    HeldStore,
    amended,
    is_picture_file,
    open_model_files,
    printable,
    read_input,
    with_input,
)
from convlens.scene.blueprint import resolve
from convlens.scene.pasted.channels_last import channels_first
from convlens.scene.schema import Scene, read_scene
from convlens.scene.tensor import Array
from convlens.words import dims

Sizes = tuple[int | None, ...]


@collector_paused()
def model_scene(
    model: Any, given: Any, fields: dict[str, Any], store: HeldStore, *, channels_last: bool
) -> Scene:
    is_numbers = not (isinstance(given, Mapping) or is_picture_file(given))
    if is_numbers:
        given = _one_example(read_input(given, store))
    if isinstance(model, str | os.PathLike):
        files = model_files(Path(model).expanduser())
    else:
        if _is_a(model, "torch", "nn.Module") and not _is_a(model, "keras", "Model"):
            content = _from_torch(model, given, fields, store)
        elif _is_a(model, "keras", "Model"):
            if is_numbers and not channels_last and (own := _in_keras_order(model, given)) is not None:
                given, channels_last = channels_first(own), True
            content = _from_keras(model, given, fields, store, channels_last)
        else:
            raise SceneError(
                "model is the path of an ONNX file, a torch.nn.Module or a Keras model, "
                + (
                    f"so call {model.__name__}() to make one"
                    if isinstance(model, type)
                    else f"not a {type(model).__name__}"
                )
            )
        files, fields = [("model.onnx", content)], {"title": printable(type(model).__name__), **fields}
    base = amended(open_model_files(files, store), softmax=None)
    if is_numbers and store.model:
        given = _laid_as(given, store.model.input_shape, channels_last)
    return with_input(base, given, fields, store)


def _is_a(model: Any, framework: str, kind: str) -> bool:
    return framework in sys.modules and isinstance(model, attrgetter(kind)(sys.modules[framework]))


def _one_example(values: Any) -> Array:
    checked: Any = read_scene({"input": values}).input
    if not 1 <= checked.ndim <= 3:
        raise SceneError(
            f"the input is {dims(checked.shape) or 'a single number'}; give one example, such as batch[0]"
        )
    return np.asarray(checked)


def _from_torch(module: Any, given: Any, fields: dict[str, Any], store: HeldStore) -> bytes:
    from convlens.library.frameworks import from_torch

    sample = _sample(given, fields, store)
    if is_picture_file(given):
        sample = np.zeros((from_torch.channels_of(module) or len(sample), *sample.shape[1:]))
    return from_torch.export(module, sample)


def _from_keras(
    model: Any, given: Any, fields: dict[str, Any], store: HeldStore, channels_last: bool
) -> bytes:
    from convlens.library.frameworks import from_keras

    sample = _sample(given, fields, store)
    return from_keras.export(model, sample.T if channels_last and sample.ndim == 2 else sample)


def _in_keras_order(model: Any, values: Array) -> Array | None:
    """The example, if it fits the model with its channels last and in no other way."""
    from convlens.library.frameworks.from_keras import declared_shape

    if not (declared := declared_shape(model)):
        return None
    own = values[0] if values.ndim > len(declared) and len(values) == 1 else values
    return (
        own if _fits(own.shape, declared) and not _fits(own.shape, (declared[-1], *declared[:-1])) else None
    )


def _sample(given: Any, fields: dict[str, Any], store: HeldStore) -> Array:
    """Numbers in the input's shape. A picture has the size that its preprocessing gives it."""
    if isinstance(given, np.ndarray):
        return given
    scene = read_scene({"input": read_input(given, store), "preprocess": fields.get("preprocess")})
    return np.zeros(Network(resolve(scene, store)).input_shape)


def _fits(shape: Sizes, wanted: Sizes) -> bool:
    return len(shape) == len(wanted) and all(
        size in (None, own) for own, size in zip(shape, wanted, strict=True)
    )


def _laid_as(values: Array, wanted: Sizes, channels_last: bool) -> Array:
    """A signal or a vector as the model takes it, however many axes of size 1 it was given with."""
    if len(wanted) == 1 and values.size == values.shape[-1]:
        return values.reshape(-1)
    if len(wanted) != 3 or wanted[1] != 1 or _fits(values.shape, wanted):
        return values
    rows = values.T if channels_last and values.ndim == 2 else values
    signals = rows.reshape(-1, 1, rows.shape[-1])
    return signals if _fits(signals.shape, wanted) else values
