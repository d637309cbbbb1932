"""Holds a real exporter's file against ONNX Runtime."""

from convlens.errors import SceneError
from convlens.scene.models import store_model
from tests.models.families import noise
from tests.models.oracle import TOLERANCE, layer_errors

# ONNX Runtime rounds every layer of a float16 model to three digits.
HALF_TOLERANCE = 1e-2


def compared(path, store):
    identity = store_model([(path.name, path.read_bytes())], store)
    rows = 1 if path.stem.startswith("signal") else 12
    return layer_errors(identity, store, noise(3, rows, 16), channels_last="keras" in path.stem)


def disagreement(path, store):
    try:
        _, errors = compared(path, store)
    except SceneError as error:
        return str(error)
    most = HALF_TOLERANCE if "half" in path.stem else TOLERANCE
    return ", ".join(f"{name} is off by {error:g}" for name, error in errors.items() if not error <= most)
