"""The page of shapes and counts. It never runs the scene."""

from fastapi import APIRouter, Request, Response

from convlens.engine.network import INPUT
from convlens.picture.diagrams.unread import unread_svg, unread_words
from convlens.web.api.summary import scene_counts
from convlens.web.render import render
from convlens.web.services import services

router = APIRouter(include_in_schema=False)


@router.get("/counts")
async def counts(request: Request, scene: str | None = None, layer: int = INPUT) -> Response:
    """A projector shows one `layer` at a time, after the table of them all."""
    shared = services(request)
    token = shared.token_or_home(scene)
    described = await shared.scene(token)
    counted = await scene_counts(request, described)
    context = {
        "token": token,
        "scene": described,
        "counts": counted,
        "presents": True,
        "layer_shown": max(INPUT, min(layer, len(counted.layers) - 1)),
        "unread_words": unread_words,
        "unread_svg": unread_svg,
    }
    return await shared.draw(counted.network, lambda: render(request, "inspect/counts.html", context))
