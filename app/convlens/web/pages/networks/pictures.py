"""Gives an open scene another picture."""

from fastapi import Request, Response, UploadFile
from fastapi.responses import JSONResponse, RedirectResponse

from convlens.errors import SceneError
from convlens.opening.choices import as_declared, framed_each_way, is_undecided
from convlens.opening.pictures import Picture, fits_pictures, with_picture
from convlens.scene.keeping.links import scene_token
from convlens.scene.keeping.store import Store
from convlens.scene.schema import ImageInput, Scene
from convlens.scene.tensor import Shape
from convlens.web.addresses import local
from convlens.web.pages.networks.uploads import picture_in
from convlens.web.services import Opened, services


def takes_pictures(opened: Opened) -> bool:
    fits = bool(opened.scene.model) and fits_pictures(opened.run.network.input_shape)
    return fits or isinstance(opened.scene.input, ImageInput)


def next_address(request: Request, scene: Scene, picture: Picture, shape: Shape) -> str:
    """The overview of a model on this picture, or else the page that asks how to preprocess it."""
    store = services(request).store
    scene = as_declared(scene, store)
    if is_undecided(scene):
        return choices_address(request, framed_each_way(scene, picture, shape, store), store)
    return local(request, "/overview", scene=scene_token(with_picture(scene, picture, shape, store), store))


def choices_address(request: Request, scenes: list[Scene], store: Store) -> str:
    return local(request, "/models/choose", scenes=[scene_token(each, store) for each in scenes])


async def on_new_picture(request: Request, opened: Opened, file: UploadFile) -> Opened | str:
    """The same network on this picture, or the address to go to if its preprocessing is still open."""
    if not takes_pictures(opened):
        raise SceneError("this scene's input is numbers, not a picture")
    shared, scene, shape = services(request), opened.scene, opened.run.network.input_shape
    if is_undecided(scene):
        return await shared.heavy(lambda: next_address(request, scene, picture_in(file), shape))
    changed = await shared.heavy(lambda: with_picture(scene, picture_in(file), shape, shared.store))
    return await reopened(request, changed)


def go_to(request: Request, address: str) -> Response:
    """A script is told where, so that it can show its progress meanwhile."""
    if "hx-request" in request.headers:
        return Response(headers={"HX-Redirect": address})
    if request.headers.get("accept") == "application/json":
        return JSONResponse({"address": address})
    return RedirectResponse(address, 303)


async def reopened(request: Request, scene: Scene) -> Opened:
    shared = services(request)
    return await shared.open(await shared.heavy(lambda: scene_token(scene, shared.store)), scene)
