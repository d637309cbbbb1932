"""A scene with its stored picture and model fetched: all that the engine needs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import DTypeLike

from convlens.errors import SceneError
from convlens.scene.changes import Changes, check_changes, with_changes
from convlens.scene.examples import DATA
from convlens.scene.keeping.store import Store
from convlens.scene.layers import LayerSpec, SoftmaxSpec
from convlens.scene.models import Model, cached_model, open_model
from convlens.scene.photos.framing import Framing
from convlens.scene.photos.preprocess import Preprocess
from convlens.scene.plan import Plan
from convlens.scene.samples import imagenet_names
from convlens.scene.schema import DEFAULT_RATE, EMBEDDED, ImageInput, Scene, SeededInput
from convlens.scene.tensor import Array
from convlens.scene.trained import TRAINED
from convlens.words import dims


@dataclass(slots=True)
class Blueprint:
    input: Array | SeededInput
    layers: Sequence[LayerSpec]
    dtype: DTypeLike = np.float64
    title: str | None = None
    labels: Sequence[str] | None = None
    # The picture behind the input, as C×H×W bytes (always in RGB order), so that it can be drawn as one.
    pixels: Array | None = None
    channel_names: str | None = None
    # Why the layers end early, for a model that could be read only in part.
    fault: SceneError | None = None
    # What was done to the picture, with every field spelt out, and the same as one line for a reader.
    preprocess: Preprocess | None = None
    preprocessing: str | None = None
    # Cells of the input that were typed over.
    changes: Changes | None = None
    # Sentences on where a model's layers differ from what its maker would expect.
    notes: Sequence[str] = ()
    target: int | Array | None = None
    rate: float = DEFAULT_RATE
    # A module's name, and that of the layer that holds its output.
    aliases: Mapping[str, str] = field(default_factory=dict)
    training: Plan | None = None
    is_model: bool = False


def resolve(scene: Scene, store: Store) -> Blueprint:
    model = open_model(scene.model, store) if scene.model else None
    if isinstance(scene.input, ImageInput):
        blueprint = _from_picture(load_pixels(scene.input.image, store), scene.input.framed, scene, model)
    else:
        blueprint = Blueprint(scene.input, scene.layers)
    blueprint.title, blueprint.labels, blueprint.changes = scene.title, labels_of(scene), scene.changes
    blueprint.target, blueprint.rate = scene.target, DEFAULT_RATE if scene.rate is None else scene.rate
    blueprint.training = scene.training
    if model:
        translation = model.translation(tuple(blueprint.input.shape))
        blueprint.layers, blueprint.fault, blueprint.dtype = translation.layers, translation.fault, np.float32
        blueprint.notes, blueprint.aliases, blueprint.is_model = model.notes, translation.aliases, True
        numbers = "Sample numbers, not a picture," if isinstance(scene.input, SeededInput) else "The numbers"
        blueprint.preprocessing = blueprint.preprocessing or f"{numbers} reach the model unchanged"
        if scene.softmax and translation.ends_in_logits:
            blueprint.layers = [*translation.layers, SoftmaxSpec(type="softmax")]
    return blueprint


def resolves_quickly(scene: Scene, store: Store) -> bool:
    """False if `resolve` may have a model to read, or a large picture to make."""
    model = cached_model(scene.model, store) if scene.model else None
    if scene.model and not (model and model.is_small):
        return False
    if not isinstance(scene.input, ImageInput):
        return True
    return not (model or scene.preprocess or scene.input.image.startswith(EMBEDDED))


def preprocess_of(scene: Scene) -> Preprocess:
    if scene.preprocess:
        return scene.preprocess
    if scene.model in TRAINED:
        return Preprocess(preset="imagenet")
    return Preprocess(preset="digits") if scene.model == "digits" else Preprocess()


def labels_of(scene: Scene) -> Sequence[str] | None:
    if scene.labels == "imagenet" or (scene.model in TRAINED and not scene.labels):
        return imagenet_names()
    return scene.labels


def _from_picture(pixels: Array, framed: Framing | None, scene: Scene, model: Model | None) -> Blueprint:
    if not (model or scene.preprocess):
        values = pixels / 255
        if scene.changes:
            check_changes(scene.changes, pixels.shape, "the input")
            pixels = np.rint(with_changes(values, scene.changes).clip(0, 1) * 255).astype(np.uint8)
        return Blueprint(values, scene.layers, pixels=pixels, channel_names=_colours(pixels, "rgb"))
    wanted = model.input_shape if model else (None, None, None)
    if len(wanted) != 3:
        raise SceneError("the model takes a vector, not a picture; send its numbers as a list")
    asked = preprocess_of(scene)
    if model and not asked.preset:
        asked = asked.over(model.defaults)
    preprocess = asked.in_force(wanted, pixels.shape)
    if not framed:
        from convlens.scene.photos.images import image_of, pixels_of

        pixels = pixels_of(preprocess.framed(image_of(pixels), wanted[0] or len(pixels)))
    elif not framed.size or framed.framing != preprocess.framing or framed.plane != pixels.shape[1:]:
        raise SceneError(
            f"only {dims(pixels.shape[1:])} pixels of this picture were kept, "
            "so give the picture again to change its size or fit"
        )
    return Blueprint(
        preprocess.values(pixels),
        scene.layers,
        pixels=pixels,
        channel_names=_colours(pixels, preprocess.order),
        preprocess=preprocess,
        preprocessing=preprocess.describe(len(pixels)),
    )


def _colours(pixels: Array, order: str) -> str | None:
    return order.upper() if len(pixels) == 3 else None


def load_pixels(identity: str, store: Store) -> Array:
    """A bundled or stored picture, which is always an 8-bit grey or RGB PNG, as C×H×W bytes."""
    from convlens.scene.photos.images import embedded_pixels, stored_pixels

    if identity.startswith(EMBEDDED):
        return embedded_pixels(identity)
    bundled = DATA / "images" / f"{identity}.png"
    content = bundled.read_bytes() if bundled.is_file() else store.get("image", identity)
    return stored_pixels(content)
