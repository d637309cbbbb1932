"""The sample photos: their thumbnails, and any photo network on one of them."""

import io
from functools import cache
from typing import Literal

import numpy as np
from fastapi import APIRouter, HTTPException, Request, Response

from convlens.errors import SceneError
from convlens.scene.digits import sample_digits
from convlens.scene.examples import DATA
from convlens.scene.samples import IMAGENET_CLASSES, PHOTOS
from convlens.scene.schema import ImageInput
from convlens.scene.tensor import Array
from convlens.web.addresses import local
from convlens.web.pages.networks import pictures
from convlens.web.services import services

router = APIRouter(include_in_schema=False)

_THUMBNAIL_SIDE = 72


@router.get("/samples/{kind}.webp")
async def thumbnails(kind: Literal["photos", "digits"]) -> Response:
    return Response(_side_by_side(kind), media_type="image/webp", headers={"Cache-Control": "max-age=86400"})


@router.get("/overview/photo")
async def on_photo(request: Request, scene: str, photo: str) -> Response:
    shared, picture = services(request), ImageInput(image=_known(photo))
    opened = await shared.open(scene)
    if not pictures.takes_pictures(opened):
        raise SceneError("this scene's input is numbers, not a picture")
    shape = opened.run.network.input_shape
    address = await shared.aside(lambda: pictures.next_address(request, opened.scene, picture, shape))
    return pictures.go_to(request, address)


@router.get("/overview/imagenet")
async def with_imagenet_names(request: Request, scene: str) -> Response:
    opened = await services(request).open(scene)
    if opened.run.network.classes != IMAGENET_CLASSES:
        raise SceneError(f"ImageNet's names are for a network with {IMAGENET_CLASSES:,} classes")
    named = await pictures.reopened(request, opened.scene.model_copy(update={"labels": "imagenet"}))
    return pictures.go_to(request, local(request, "/overview", scene=named.token))


def _known(photo: str) -> str:
    if photo not in PHOTOS:
        raise HTTPException(404)
    return photo


@cache
def _side_by_side(kind: str) -> bytes:
    from PIL import Image

    def small(photo: str) -> Array:
        with Image.open(DATA / "images" / f"{photo}.png") as image:
            return np.asarray(image.resize((_THUMBNAIL_SIDE, _THUMBNAIL_SIDE), Image.Resampling.LANCZOS))

    tiles = [*map(small, PHOTOS)] if kind == "photos" else [*(sample_digits() * 255).astype(np.uint8)]
    file = io.BytesIO()
    Image.fromarray(np.hstack(tiles)).save(file, "WEBP", quality=65)
    return file.getvalue()
