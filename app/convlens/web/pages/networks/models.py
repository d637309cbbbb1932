"""Open an ONNX file, and choose how a picture reaches it."""

from pathlib import PurePath
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response, UploadFile
from fastapi.responses import HTMLResponse

from convlens.engine.network import Network
from convlens.errors import SceneError
from convlens.limits import LIMITS
from convlens.opening.choices import choices, framed_each_way
from convlens.opening.models import first_scene
from convlens.opening.pictures import fits_pictures, sample_picture
from convlens.picture.drawing.colour import data_uri, photo_png
from convlens.scene.blueprint import resolve
from convlens.scene.keeping.links import open_token, scene_token
from convlens.scene.keeping.store import Store
from convlens.scene.models import open_model, store_model
from convlens.scene.schema import ImageInput, Scene
from convlens.web.addresses import local
from convlens.web.api.models import MODEL_BODY_BYTES
from convlens.web.pages.networks import uploads
from convlens.web.pages.networks.pictures import choices_address, go_to, next_address
from convlens.web.render import render
from convlens.web.services import services

router = APIRouter(include_in_schema=False)

# One scene for each way of framing the picture, with commas between.
Tokens = Annotated[str, Query(pattern=r"^[^,]+(,[^,]+){0,3}$")]

_PREVIEW_SIDE = 160


@router.get("/models")
async def models(request: Request) -> Response:
    return render(request, "models/open.html", {"most_bytes": LIMITS.model_bytes, "kinds": uploads.KINDS})


@router.post("/models", max_body_size=MODEL_BODY_BYTES)
async def open_files(request: Request, file: list[UploadFile]) -> Response:
    """The model's files, and perhaps a picture and labels."""
    store = services(request).store

    def address() -> str:
        photo = uploads.only("picture", file)
        picture = uploads.picture_in(photo) if photo else None
        scene = _stored_model(file, store)
        network = Network(resolve(scene, store))
        scene, shape = scene.model_copy(update={"labels": _labels(file, network)}), network.input_shape
        if picture or (fits_pictures(shape) and network.layers):
            return next_address(request, scene, picture or sample_picture(shape), shape)
        return local(request, "/overview", scene=scene_token(scene, store))

    return go_to(request, await services(request).heavy(address))


@router.get("/models/choose")
async def choose(request: Request, scenes: Tokens) -> Response:
    """The picture's top answers under each usual preprocessing, side by side."""
    shared, key = services(request), ("choose", request.url.query)
    store = shared.store
    for token in scenes.split(","):
        shared.require_files(token, await shared.scene(token))

    def page() -> bytes:
        held, network = _held(scenes, store)
        offered = list(choices(held, network.input_shape, store))
        if not offered:
            raise SceneError("this picture was kept at another size; open the model with it again")
        context = {
            "scenes": scenes,
            "scene": held[0],
            "network": network,
            "size_is_open": None in open_model(held[0].model or "", store).input_shape[1:],
            "is_sample": held[0].input == sample_picture(network.input_shape),
            "choices": [(each, scene_token(each.scene, store)) for each in offered],
            "preview": lambda pixels: data_uri(
                photo_png(pixels if len(pixels) == 3 else pixels[0], side=_PREVIEW_SIDE)
            ),
        }
        return bytes(render(request, "models/choose.html", context).body)

    if not (content := store.cache.get(key)):
        store.cache.keep(key, content := await shared.heavy(page))
    return HTMLResponse(content)


@router.post("/models/choose")
async def choose_with_other_files(request: Request, scenes: Tokens, file: list[UploadFile]) -> Response:
    """Another picture or other labels to compare the choices by."""
    store = services(request).store

    def address() -> str:
        if other := next((each for each in file if uploads.kind_of(each) not in ("picture", "labels")), None):
            raise SceneError(f"the file {uploads.name_of(other)} is neither a picture nor labels")
        held, network = _held(scenes, store)
        labels = _labels(file, network) or held[0].labels
        held = [each.model_copy(update={"labels": labels}) for each in held]
        if photo := uploads.only("picture", file):
            held = framed_each_way(held[0], uploads.picture_in(photo), network.input_shape, store)
        return choices_address(request, held, store)

    return go_to(request, await services(request).heavy(address))


def _stored_model(files: list[UploadFile], store: Store) -> Scene:
    from convlens.scene.onnx_import.files import spare_files

    parts = [each for each in files if uploads.kind_of(each) not in ("picture", "labels")]
    # With no model beside it, a model.json is another framework's model, which the importer names.
    if not any(uploads.kind_of(each) == "model" for each in parts):
        parts += [each for each in files if each.filename == "model.json"]
    if not parts:
        raise SceneError("none of these files is a model; add its .onnx file")
    contents = [(each.filename or "", each.file.read()) for each in parts]
    identity = store_model(contents, store)
    if spare := spare_files(contents):
        raise uploads.unused(spare[0])
    name = (uploads.only("model", parts) or parts[0]).filename or ""
    title = "".join(filter(str.isprintable, PurePath(name).stem))[:80] or "Your model"
    return first_scene(identity, store).model_copy(update={"title": title})


def _labels(files: list[UploadFile], network: Network) -> list[str] | None:
    if not (file := uploads.only("labels", files)):
        return None
    classes = None if network.fault else network.shape(len(network.layers) - 1)[0]
    try:
        return uploads.fitting_labels(uploads.labels_text(file), classes)
    except SceneError as error:
        raise SceneError(f"the labels in {uploads.name_of(file)} cannot be used: {error}") from None


def _held(tokens: str, store: Store) -> tuple[list[Scene], Network]:
    """The scenes behind the page of choices, each with a picture, and their model's plan."""
    scenes = [open_token(each, store) for each in tokens.split(",")]
    if not (model := scenes[0].model) or any(each.model != model for each in scenes):
        raise SceneError("this scene has layers of its own, not a model to set up")
    network = Network(resolve(first_scene(model, store), store))
    network.trim_to_limits()
    if not fits_pictures(network.input_shape):
        raise SceneError("this model does not take a picture; send its numbers as a list")
    sample = {"input": sample_picture(network.input_shape), "changes": None}
    held = [each if isinstance(each.input, ImageInput) else each.model_copy(update=sample) for each in scenes]
    return held, network
