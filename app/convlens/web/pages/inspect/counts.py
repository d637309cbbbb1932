"""The page of shapes and counts. It never runs the scene."""

from fastapi import APIRouter, Request, Response

from convlens.engine.working import unread_words
from convlens.picture.diagrams.unread import unread_svg
from convlens.scene.links import is_stored, open_token
from convlens.web.api.summary import scene_counts
from convlens.web.render import render
from convlens.web.services import LIGHT_WORK, services

router = APIRouter(include_in_schema=False)

# Drawing one layer's card takes about as long as this many multiply-adds.
_CARD_COST = 1_000_000
_STORED_COST = 2 * LIGHT_WORK


@router.get("/counts")
async def counts(request: Request, scene: str | None = None) -> Response:
    shared = services(request)
    token = shared.token_or_home(scene)
    # A stored scene can be megabytes long.
    described = await shared.do(_STORED_COST * is_stored(token), lambda: open_token(token, shared.store))
    counted = await scene_counts(request, described)
    context = {
        "token": token,
        "scene": described,
        "counts": counted,
        "unread_words": unread_words,
        "unread_svg": unread_svg,
    }
    return await shared.do(
        len(counted.layers) * _CARD_COST, lambda: render(request, "inspect/counts.html", context)
    )
