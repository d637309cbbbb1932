"""Stride, padding and dilation, changed without leaving the projector."""

from typing import Annotated, Any, Literal, get_args

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import RedirectResponse

from convlens.editing.draft import Draft
from convlens.editing.options import options_of, set_option, shown
from convlens.engine.network import INPUT
from convlens.errors import SceneError
from convlens.scene.keeping.links import scene_token
from convlens.scene.schema import Scene
from convlens.web.addresses import local
from convlens.web.pages.walking import modes, open_scene, read_cursor
from convlens.web.services import Opened, services

router = APIRouter(include_in_schema=False)

Dial = Literal["stride", "padding", "dilation"]


def dials_of(opened: Opened, layer: int) -> dict[str, str]:
    """The value of each dial that a layer has. A pool's stride is its window's size unless it is given."""
    if opened.scene.model or layer == INPUT:
        return {}
    spec = opened.scene.layers[layer]
    names = (name for name in get_args(Dial) if name in options_of(spec.type))
    return {name: shown(getattr(spec, name)) or shown(getattr(spec, "kernel", None)) for name in names}


@router.get("/dial")
async def dial(request: Request, name: Dial, by: Annotated[int, Query(ge=-1, le=1)]) -> Response:
    """Leads to the changed scene, or back to the same one if the layer could not run."""
    shared, opened = services(request), await open_scene(request)
    cursor = read_cursor(request, opened)

    def edited() -> tuple[str, Scene]:
        draft = Draft(opened.scene, opened.run, cursor.layer)
        set_option(draft, name, "", by)
        scene = draft.scene()
        return scene_token(scene, shared.store), scene

    query: dict[str, Any] = modes(request)
    try:
        changed = await shared.open(*await shared.compute(opened.run.network, edited))
        changed.run.network.check_layer(cursor.layer)
        if cursor.is_on_the_way_back:
            changed.run.require_backward()
        opened = changed
    except SceneError:
        query["refused"] = name
    shape = cursor.shape(opened.run.network)
    nearest = tuple(min(at, size - 1) for at, size in zip(cursor.cell, shape, strict=True))
    query |= cursor._replace(cell=nearest).query()
    return RedirectResponse(local(request, "/", scene=opened.token, **query), 303)
