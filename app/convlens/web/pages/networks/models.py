"""Open an ONNX file, and set its picture, preprocessing and labels."""

from pathlib import PurePath
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, Request, Response, UploadFile
from fastapi.responses import JSONResponse, RedirectResponse

from convlens.errors import SceneError
from convlens.limits import LIMITS, MEGABYTE
from convlens.scene.examples import DATA
from convlens.scene.images import store_image
from convlens.scene.labels import decode_labels
from convlens.scene.links import scene_token
from convlens.scene.models import first_scene, open_model
from convlens.scene.schema import ImageInput, Scene, SeededInput, read_scene
from convlens.web.addresses import local
from convlens.web.api.models import MODEL_BODY_BYTES, receive_model
from convlens.web.pages.networks import pictures
from convlens.web.pages.networks.setup import (
    KEEP,
    OFFERED,
    SAMPLE_DIGIT,
    Setup,
    class_count,
    fields_of,
    fitting_labels,
    setup_of,
)
from convlens.web.render import render
from convlens.web.services import Opened, services
from convlens.words import counted

router = APIRouter(include_in_schema=False)

_PICTURES = (".png", ".jpg", ".jpeg", ".webp")
_LABELS = (".txt", ".json", ".csv", ".names")
_LONGEST_LABELS = 2 * MEGABYTE


@router.get("/models")
async def models(request: Request) -> Response:
    return render(request, "models/open.html", {"most_bytes": LIMITS.model_bytes})


@router.post("/models", max_body_size=MODEL_BODY_BYTES)
async def open_files(request: Request, file: list[UploadFile]) -> Response:
    """The model's files, and perhaps a picture and labels. A script is told where the first run will be."""
    shared = services(request)
    picture, labels = ([each for each in file if _suffix(each) in kind] for kind in (_PICTURES, _LABELS))
    parts = [each for each in file if each not in picture + labels]
    if not parts:
        raise SceneError("none of these files is a model; add its .onnx file")
    identity = await receive_model(request, parts)
    scene = await shared.heavy(lambda: first_scene(identity, shared.store))
    if picture:
        scene = pictures.showing(scene, await _stored(request, await picture[0].read()))
    elif not isinstance(scene.input, ImageInput | SeededInput):
        scene = pictures.showing(scene, await _stored(request, pictures.sample_digit_png()))
    network = await shared.network(scene)
    name = next((each for each in parts if _suffix(each) == ".onnx"), parts[0]).filename or ""
    changes: dict[str, Any] = {
        "title": "".join(filter(str.isprintable, PurePath(name).stem))[:80] or "Your model"
    }
    if labels:
        classes = None if network.fault else network.shape(len(network.layers) - 1)[0]
        text = decode_labels(await labels[0].read(_LONGEST_LABELS + 1))
        changes["labels"] = await shared.heavy(lambda: _labels(text, classes))
    token = await shared.heavy(lambda: scene_token(scene.model_copy(update=changes), shared.store))
    address = local(request, "/overview", scene=token)
    if request.headers.get("accept") != "application/json":
        return RedirectResponse(address, 303)
    return JSONResponse({"address": address, "next": f"Running {counted(len(network.layers), 'layer')}…"})


@router.get("/models/setup")
async def setup(request: Request, scene: str) -> Response:
    opened = await _opened_model(request, scene)
    return await _setup_page(request, opened, setup_of(opened))


@router.get("/models/sample/{name}")
async def sample_picture(name: Literal["cat", "coffee", "digit"]) -> Response:
    png = (
        pictures.sample_digit_png()
        if name == SAMPLE_DIGIT
        else (DATA / "images" / f"{name}.png").read_bytes()
    )
    return Response(png, media_type="image/png", headers={"Cache-Control": "max-age=3600"})


@router.post("/models/setup")
async def apply_setup(request: Request, scene: str, typed: Annotated[Setup, Form()]) -> Response:
    opened = await _opened_model(request, scene)
    try:
        changed = await pictures.reopened(request, await _set_up(request, opened, typed))
        if (
            changed.run.network.fault
            and len(changed.run.outputs) < len(opened.run.outputs) - opened.scene.softmax
        ):
            raise changed.run.network.fault
    except SceneError as error:
        return await _setup_page(request, opened, typed, str(error))
    return RedirectResponse(local(request, "/overview", scene=changed.token), 303)


async def _set_up(request: Request, opened: Opened, typed: Setup) -> Scene:
    """Files are taken into `typed` first, since a browser cannot show them again after a refusal."""
    shared, scene = services(request), opened.scene
    if typed.picture_file and typed.picture_file.filename:
        typed.picture = await _stored(request, await typed.picture_file.read())
    if typed.labels_file and typed.labels_file.filename:
        typed.labels = decode_labels(await typed.labels_file.read(_LONGEST_LABELS + 1))
    labels = await shared.heavy(lambda: _labels(typed.labels, class_count(opened)))
    changes: dict[str, Any] = {"labels": labels, "softmax": typed.softmax}
    if not pictures.takes_pictures(opened):
        return scene.model_copy(update=changes)
    changes["preprocess"] = typed.preprocess()
    if typed.picture == SAMPLE_DIGIT:
        scene = pictures.showing(scene, await _stored(request, pictures.sample_digit_png()))
    elif typed.picture != KEEP:
        scene = pictures.showing(scene, _image_id(typed.picture))
    elif not isinstance(scene.input, ImageInput) and changes["preprocess"] != setup_of(opened).preprocess():
        raise SceneError(
            "preprocessing acts on a picture, and this input is plain numbers; choose a picture too"
        )
    return scene.model_copy(update=changes)


async def _setup_page(request: Request, opened: Opened, typed: Setup, refusal: str | None = None) -> Response:
    shared = services(request)
    model = await shared.heavy(lambda: open_model(opened.scene.model or "", shared.store))
    context = {
        "opened": opened,
        "typed": typed,
        "refusal": refusal,
        "presets": {name: fields_of(each) for name, each in OFFERED.items()},
        "takes_pictures": pictures.takes_pictures(opened),
        "fixed_size": model.input_shape[1:],
        "classes": class_count(opened),
    }
    return render(request, "models/setup.html", context, status=422 if refusal else 200)


async def _opened_model(request: Request, token: str) -> Opened:
    opened = await services(request).open(token)
    if not opened.scene.model:
        raise SceneError("this scene has layers of its own, not a model to set up")
    return opened


async def _stored(request: Request, picture: bytes) -> str:
    shared = services(request)
    side = pictures.MODEL_PICTURE_SIDE
    return (await shared.heavy(lambda: store_image(picture, shared.store, size=side)))[0]


def _labels(text: str, classes: int | None) -> list[str] | None:
    if len(text.encode(errors="replace")) > _LONGEST_LABELS:
        raise SceneError(f"the labels are too long: the limit is {_LONGEST_LABELS:,} bytes")
    return fitting_labels(text, classes)


def _image_id(typed: str) -> str:
    read_scene({"input": {"image": typed}})
    return typed


def _suffix(file: UploadFile) -> str:
    return PurePath(file.filename or "").suffix.lower()
