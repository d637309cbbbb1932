"""Where a gallery's patch leads: its landing, with its sample picture as the input."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from convlens.errors import SceneError
from convlens.picture.gallery.diagrams import has_gallery
from convlens.picture.gallery.samples import Samples
from convlens.scene.keeping.links import scene_token
from convlens.web.addresses import local
from convlens.web.pages.walking import modes, read_cursor
from convlens.web.services import services

router = APIRouter(include_in_schema=False)


@router.get("/patch")
async def patch(request: Request, scene: str, sample: int) -> Response:
    shared = services(request)
    opened = await shared.open(scene)
    cursor = read_cursor(request, opened)
    if not has_gallery(opened.run.network, cursor.layer):
        raise SceneError("this link is damaged: its layer has no gallery")
    token = await shared.aside(
        lambda: scene_token(Samples(opened.run).scene(opened.scene, sample), shared.store)
    )
    return RedirectResponse(local(request, "/", scene=token, **cursor.query(), **modes(request)), 303)
