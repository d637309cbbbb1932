"""Gives a scene another picture."""

import io

from fastapi import Request, UploadFile
from PIL import Image

from convlens.errors import SceneError
from convlens.scene.digits import sample_digits
from convlens.scene.images import store_image
from convlens.scene.links import scene_token
from convlens.scene.preprocess import Preprocess
from convlens.scene.schema import ImageInput, Scene
from convlens.web.services import Opened, services

# A model's preprocessing can change later, so its picture is kept larger than most models need.
MODEL_PICTURE_SIDE = 512


def takes_pictures(opened: Opened) -> bool:
    shape = opened.run.network.input_shape
    fits = bool(opened.scene.model) and len(shape) == 3 and shape[0] in (1, 3)
    return fits or isinstance(opened.scene.input, ImageInput)


def showing(scene: Scene, image: str) -> Scene:
    """Cells that were typed over the old input do not carry over."""
    return scene.model_copy(update={"input": ImageInput(image=image), "changes": None})


async def with_picture(request: Request, opened: Opened, file: UploadFile) -> Scene:
    """The same network on a new picture, fitted to the shape that its layers were made for."""
    if not takes_pictures(opened):
        raise SceneError("this scene's input is numbers, not a picture")
    shared, scene = services(request), opened.scene
    channels, rows, columns = opened.run.network.input_shape
    size = max(2 * max(rows, columns), MODEL_PICTURE_SIDE * bool(scene.model))
    image, _ = await shared.heavy(
        lambda: store_image(file.file.read(), shared.store, size=min(size, 2048), grey=channels == 1)
    )
    preprocess = opened.run.network.blueprint.preprocess or scene.preprocess
    if not preprocess and scene.model != "digits":
        preprocess = Preprocess(size=(rows, columns))
    # A size that was left open would follow the new picture, and the later layers might not fit.
    sized = scene.preprocess and (scene.preprocess.size or scene.preprocess.preset)
    return showing(scene if sized else scene.model_copy(update={"preprocess": preprocess}), image)


def sample_digit_png() -> bytes:
    """As a picture, since preprocessing never changes numbers that are given as lists."""
    file = io.BytesIO()
    Image.fromarray((sample_digits()[3] * 255).round().astype("uint8")).save(file, "PNG")
    return file.getvalue()


async def reopened(request: Request, scene: Scene) -> Opened:
    shared = services(request)
    return await shared.open(await shared.heavy(lambda: scene_token(scene, shared.store)), scene)
