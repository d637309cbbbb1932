"""Exports a Keras model as it is outside training."""

import warnings
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import keras
import numpy as np
import onnx

from convlens.errors import SceneError
from convlens.library.frameworks.tapped import with_module_names
from convlens.scene.tensor import Array, Shape
from convlens.words import dims


def declared_shape(model: Any) -> tuple[int | None, ...] | None:
    """Of one example, in Keras's order. A subclass of Model declares none."""
    inputs = getattr(model, "inputs", None) or ()
    if len(inputs) > 1:
        raise SceneError(f"this model has {len(inputs)} inputs, and convlens opens models of one")
    return tuple(inputs[0].shape[1:]) if inputs else None


def export(model: Any, values: Array) -> bytes:
    """`values` are channels first."""
    if not model.built:
        raise SceneError("this Keras model has no weights yet; start it with keras.Input, or call it once")
    names: list[str] = []

    class Tapped(keras.Model):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            self.whole = model

        def call(self, batch: Any) -> list[Any]:
            taps: list[tuple[str, Any]] = []
            output = _run(model, batch, "", taps)
            calls: Counter[str] = Counter()
            names.clear()
            for name, _ in taps:
                calls[name] += 1
                names.append(name if calls[name] == 1 else f"{name}_{calls[name]}")
            return [keras.tree.flatten(output)[0], *(each for _, each in taps)]

    tapped, shape = Tapped(), (1, *_example_shape(model, values.shape))
    with TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        path = Path(folder) / "model.onnx"
        try:
            tapped(np.zeros(shape, np.float32))
            signature = [keras.InputSpec(shape=shape, dtype="float32")]
            tapped.export(str(path), format="onnx", verbose=False, input_signature=signature)
        except (ImportError, RuntimeError, TypeError, ValueError) as error:
            raise SceneError(
                f"Keras cannot export this model for a batch of {dims(shape)}: {error}"
            ) from error
        return with_module_names(onnx.load(path), names)


def _example_shape(model: Any, given: Shape) -> Shape:
    declared = declared_shape(model)
    if declared and None not in declared:
        return tuple(size or 1 for size in declared)
    channels, rows, columns = (1, 1, *given)[-3:]
    rank = len(declared) if declared else 1 if len(given) == 1 else 2 if rows == 1 else 3
    return {1: (columns,), 2: (columns, channels * rows), 3: (rows, columns, channels)}.get(rank, given)


def _run(layer: Any, batch: Any, prefix: str, taps: list[tuple[str, Any]]) -> Any:
    """The layer's output. Those of the layers inside it are added to `taps`."""
    if isinstance(layer, keras.Sequential):
        for part in layer.layers:
            batch = _run(part, batch, f"{prefix}{part.name}.", taps)
            taps.append((prefix + part.name, batch))
        return batch
    if not isinstance(layer, keras.Function):
        return layer(batch)
    # A model inside another knows only the outputs of its own graph.
    inner = [each for each in layer.layers if not isinstance(each, keras.Model | keras.layers.InputLayer)]
    inner = [each for each in inner if keras.backend.is_keras_tensor(each.output)]
    output, *outputs = keras.Function(layer.inputs, [layer.outputs[0], *(each.output for each in inner)])(
        [batch]
    )
    taps.extend((prefix + each.name, tap) for each, tap in zip(inner, outputs, strict=True))
    return output
