"""Draw a digit for the bundled classifier. A drawing travels in its link, and is never stored."""

from functools import cache
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Query, Request, Response

from convlens.errors import SceneError
from convlens.picture.drawing.colour import data_uri, heat_png
from convlens.picture.overview.layout import OverviewLayout
from convlens.scene.changes import key_of
from convlens.scene.digits import digit_scene, sample_digits
from convlens.scene.keeping.links import scene_token
from convlens.scene.photos.centring import SIDE, centre_digit
from convlens.scene.schema import Scene
from convlens.scene.tensor import Array
from convlens.training.data import dataset
from convlens.training.learner import misfit
from convlens.web.pages.networks.overview import overview_context
from convlens.web.render import render
from convlens.web.services import services

router = APIRouter(include_in_schema=False)

# The pad reports its ink as this many rows and columns of bytes.
INK_SIDE = 84
_FIRST_SAMPLE = 3
_OVERVIEW_WIDTH = 1080


@router.get("/draw")
async def pad(
    request: Request,
    scene: str | None = None,
    sample: Annotated[int, Query(ge=0, le=9)] = _FIRST_SAMPLE,
    network: str | None = None,
) -> Response:
    digit = sample_digits()[sample]
    if scene:
        given = (await services(request).open(scene)).run.input
        if given.shape != (1, SIDE, SIDE):
            raise SceneError(f"this link does not hold a drawing of {SIDE}×{SIDE}")
        digit = given[0].astype(float).round(2)
    context = await _reading(request, digit, network)
    context |= {
        "given": _as_ink(digit),
        "samples": _sample_pictures(),
        "ink_side": INK_SIDE,
        "presents": True,
    }
    return render(request, "draw/page.html", context)


@router.post("/draw")
async def read_ink(request: Request, network: str | None = None) -> Response:
    ink = await request.body()
    if len(ink) != INK_SIDE**2:
        raise SceneError(f"a drawing is {INK_SIDE}×{INK_SIDE} bytes of ink, and this has {len(ink):,}")
    digit = centre_digit(np.frombuffer(ink, np.uint8).reshape(INK_SIDE, INK_SIDE))
    return render(request, "draw/reading.html", await _reading(request, digit, network))


async def _reading(request: Request, digit: Array, network: str | None) -> dict[str, Any]:
    """`network` is the token of a scene that takes the bundled classifier's place."""
    shared = services(request)
    scene = await _on_network(request, digit, network) if network else digit_scene(digit)
    run = await shared.run(scene)
    token = (
        await shared.aside(lambda: scene_token(scene, shared.store))
        if network
        else scene_token(scene, shared.store)
    )
    context = overview_context(request, token, OverviewLayout(run, _OVERVIEW_WIDTH), scale=None, inline=True)
    return context | {"token": token, "blank": not digit.any(), "own_network": network}


async def _on_network(request: Request, digit: Array, token: str) -> Scene:
    opened = await services(request).open(token)
    opened.run.network.require_whole()
    if reason := misfit(opened.run.network, dataset("digits")):
        raise SceneError(reason)
    # As changes to a blank input, a drawing travels in the link beside the stored weights.
    ink = {key_of((0, row, column)): digit.item(row, column) for row, column in np.argwhere(digit).tolist()}
    drawing = {"input": np.zeros((1, SIDE, SIDE)), "changes": ink or None, "target": None}
    return opened.scene.model_copy(update=drawing)


def _as_ink(digit: Array) -> str:
    return data_uri(heat_png(digit, 1))


@cache
def _sample_pictures() -> list[str]:
    return [_as_ink(digit) for digit in sample_digits()]
