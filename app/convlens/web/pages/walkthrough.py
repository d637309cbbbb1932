"""The home page: any scene, at any landing."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from convlens.errors import SceneError
from convlens.picture.strip import thumbnail_png
from convlens.picture.views import view_of
from convlens.picture.walk import Walk
from convlens.scene.examples import HOME
from convlens.web.pages.walking import (
    CursorQuery,
    FrameRange,
    SceneCursor,
    frames_reply,
    scene_walk,
)
from convlens.web.render import render
from convlens.web.services import services

router = APIRouter(include_in_schema=False)

# Far enough in for the feature map to be seen filling.
_FIRST_SIGHT = SceneCursor(scene=HOME, layer=0, cell="0,1,2")


class SceneFrames(FrameRange):
    scene: str


@router.get("/")
async def walkthrough(request: Request, cursor: CursorQuery) -> Response:
    shared = services(request)
    if cursor == SceneCursor() and not shared.settings.home_scene:
        cursor = _FIRST_SIGHT
    opened = await shared.open(shared.token_or_home(cursor.scene))

    def page() -> Response:
        return render(
            request, "walkthrough.html", {"opened": opened, "walk": scene_walk(request, opened, cursor)}
        )

    return await shared.draw(opened.run.network, page)


@router.get("/frames")
async def frames(request: Request, asked: Annotated[SceneFrames, Query()]) -> Response:
    shared = services(request)
    run = (await shared.open(asked.scene)).run

    def batch() -> Response:
        view = view_of(run, asked.layer, tall=asked.tall, focus=asked.channel)
        return frames_reply(Walk(view, run.cell_at(asked.layer, 0), lambda *_: ""), asked)

    return await shared.draw(run.network, batch)


@router.get("/thumbnail")
async def thumbnail(request: Request, scene: str, layer: int, channel: int | None = None) -> Response:
    run = (await services(request).open(scene)).run
    run.network.check_layer(layer)
    if not 0 <= (channel or 0) < run.network.shape(layer)[0]:
        raise SceneError(f"layer {layer} has no map {channel}")
    png = await services(request).draw(run.network, lambda: thumbnail_png(run, layer, channel))
    return Response(png, media_type="image/png", headers={"Cache-Control": "max-age=3600"})
