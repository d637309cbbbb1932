"""The receptive field page: the walkthrough's player, on a picture of every layer at once."""

from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from convlens.engine.run import Run
from convlens.picture.walk import Walk
from convlens.picture.wiring import WiringView
from convlens.web.addresses import local
from convlens.web.pages.walking import CursorQuery, FrameRange, SceneCursor, frames_reply, scene_walk
from convlens.web.render import render
from convlens.web.services import services
from convlens.web.workers import is_small

router = APIRouter(include_in_schema=False)

_FRAMES_PER_BATCH = 16


class WiringFrames(FrameRange):
    scene: str


@router.get("/wiring")
async def wiring(request: Request, cursor: CursorQuery) -> Response:
    shared = services(request)
    opened = await shared.open(shared.token_or_home(cursor.scene))
    run = opened.run

    def page() -> Response:
        walk = scene_walk(request, opened, _telling(cursor, run), "/wiring")
        tall = walk.view.tall
        walk = replace(
            walk,
            view=WiringView(run, walk.layer, tall=tall),
            frames_url=local(request, "/wiring/frames", scene=opened.token, layer=walk.layer, tall=int(tall)),
            sent=[walk.position],
        )
        return render(request, "inspect/wiring.html", {"opened": opened, "walk": walk})

    return await shared.draw(run.network, page)


@router.get("/wiring/frames")
async def frames(request: Request, asked: Annotated[WiringFrames, Query()]) -> Response:
    shared = services(request)
    run = (await shared.open(asked.scene)).run
    run.network.check_layer(asked.layer)
    # The player asks again for whatever a short batch leaves out.
    asked.count = min(asked.count, _FRAMES_PER_BATCH if is_small(run.network) else 1)

    def batch() -> Response:
        view = WiringView(run, asked.layer, tall=asked.tall)
        return frames_reply(Walk(view, run.cell_at(asked.layer, 0), lambda *_: ""), asked)

    # Each frame marks every layer, so even a small scene's batch is slow.
    return await shared.aside(batch)


def _telling(cursor: SceneCursor, run: Run) -> SceneCursor:
    """With no cursor given, the middle of the last maps, where there is most to see."""
    if cursor.layer is not None or cursor.cell:
        return cursor
    for layer in reversed(run.network.layers):
        if len(layer.shape) == 3 and layer.shape[1:] != (1, 1):
            cell = f"0,{layer.shape[1] // 2},{layer.shape[2] // 2}"
            return cursor.model_copy(update={"layer": layer.index, "cell": cell})
    return cursor
