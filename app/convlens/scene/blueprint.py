"""A scene with its stored picture and model fetched: all that the engine needs."""

import io
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike
from PIL import Image

from convlens.errors import SceneError
from convlens.scene.examples import DATA
from convlens.scene.layers import LayerSpec
from convlens.scene.schema import ImageInput, Scene, SeededInput
from convlens.scene.store import Store
from convlens.scene.tensor import Array


@dataclass(slots=True)
class Blueprint:
    input: Array | SeededInput
    layers: Sequence[LayerSpec]
    dtype: DTypeLike = np.float64
    labels: Sequence[str] | None = None
    # The picture behind the input, as C×H×W bytes, so that it can be drawn as one.
    pixels: Array | None = None
    channel_names: str | None = None
    # Why the layers end early, for a model that could be read only in part.
    fault: SceneError | None = None


def resolve(scene: Scene, store: Store) -> Blueprint:
    if scene.model:
        raise SceneError(f"this server has no model {scene.model}")
    if not isinstance(scene.input, ImageInput):
        return Blueprint(scene.input, scene.layers, labels=scene.labels)
    pixels = load_pixels(scene.input.image, store)
    names = "RGB" if len(pixels) == 3 else None
    return Blueprint(pixels / 255, scene.layers, labels=scene.labels, pixels=pixels, channel_names=names)


def load_pixels(identity: str, store: Store) -> Array:
    """A bundled or stored picture, which is always an 8-bit grey or RGB PNG, as C×H×W bytes."""
    bundled = DATA / "images" / f"{identity}.png"
    content = bundled.read_bytes() if bundled.is_file() else store.get("image", identity)
    with Image.open(io.BytesIO(content), formats=["PNG"]) as image:
        return np.ascontiguousarray(np.atleast_3d(np.asarray(image)).transpose(2, 0, 1))
