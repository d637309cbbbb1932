"""Gives a scene a picture: resized once, from the original, and kept at the input's size alone."""

from typing import TYPE_CHECKING, TypeAlias

from convlens.engine.network import Network
from convlens.errors import SceneError
from convlens.scene.blueprint import preprocess_of, resolve
from convlens.scene.keeping.store import Store
from convlens.scene.models import open_model
from convlens.scene.photos.preprocess import Preprocess
from convlens.scene.schema import ImageInput, Scene, SeededInput
from convlens.scene.tensor import Shape

if TYPE_CHECKING:
    from PIL import Image

# An original, or one that a scene already names.
Picture: TypeAlias = "Image.Image | ImageInput"

_LARGEST_DIGIT = 32


def fits_pictures(shape: Shape) -> bool:
    return len(shape) == 3 and shape[0] in (1, 3)


def sample_picture(shape: Shape) -> ImageInput:
    return ImageInput(image="digit" if shape[0] == 1 and max(shape) <= _LARGEST_DIGIT else "cat")


def with_picture(scene: Scene, picture: Picture, shape: Shape, store: Store) -> Scene:
    """`shape` is the input that the network has had so far. Cells typed over that one do not carry over."""
    if len(shape) != 3:
        raise SceneError("the network takes a vector, not a picture; send its numbers as a list")
    preprocess = sized(scene, preprocess_of(scene), shape, store)
    if not isinstance(picture, ImageInput):
        from convlens.scene.photos.images import pixels_of, store_pixels

        framing = preprocess.spelt_out().framing
        pixels = pixels_of(framing.framed(picture, shape[0], original=True))
        picture = ImageInput(image=store_pixels(pixels, store), framed=framing)
    return scene.model_copy(update={"input": picture, "preprocess": preprocess, "changes": None})


def sized(scene: Scene, preprocess: Preprocess, shape: Shape, store: Store) -> Preprocess:
    """A size that was left open would follow the picture, and the later layers might not fit."""
    wanted = open_model(scene.model, store).input_shape if scene.model else (None, None, None)
    size = preprocess.in_force(wanted, shape).plane
    if scene.model and not preprocess.size and size != shape[1:]:
        at_presets_size = Scene(model=scene.model, input=SeededInput(shape=[shape[0], *size]))
        if Network(resolve(at_presets_size, store)).fault:
            size = (shape[1], shape[2])
    return preprocess.model_copy(update={"size": size})
