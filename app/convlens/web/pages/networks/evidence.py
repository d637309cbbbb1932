"""The opening of "Why this answer?": a heat map for any class, and a patch to drag over the picture."""

from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Query, Request, Response

from convlens.engine.cursor import GRAD_CAM, Cursor, cursor_fields
from convlens.engine.evidence import (
    OCCLUSION,
    GradCam,
    checked_class,
    covered,
    patch_size,
)
from convlens.engine.run import Run
from convlens.engine.scores import has_evidence, last_maps
from convlens.picture.answers import class_title, figure_of, top_answers
from convlens.picture.diagrams.evidence import input_png
from convlens.picture.drawing.colour import data_uri
from convlens.web.addresses import local
from convlens.web.pages.walking import modes, scene_walk
from convlens.web.render import render
from convlens.web.services import Opened, services

router = APIRouter(include_in_schema=False)

_TABS = {GRAD_CAM: "Grad-CAM", "saliency": "Gradient", OCCLUSION: "Occlusion"}
_OFFERED_ANSWERS, _LIVE_ANSWERS = 4, 3


def asks_for_heat(request: Request, run: Run) -> bool:
    """An address that names a cell or a trail asks for the trail."""
    query = request.query_params
    is_plain = not query.keys() & {"layer", "cell", "trail", "finish"}
    return query.get("picture") in _TABS or (is_plain and has_evidence(run.network))


async def heat_page(request: Request, opened: Opened) -> Response:
    run, shared, fields = opened.run, services(request), cursor_fields(request.query_params)
    answer, picture = checked_class(run, fields.get("for_class")), fields.get("picture", GRAD_CAM)
    picture = picture if picture in _TABS else GRAD_CAM

    def link(**query: object) -> str:
        return local(request, "/why", scene=opened.token, **query, **modes(request))

    context = {
        "opened": opened,
        "answer": answer,
        "picture": picture,
        "name": class_title(run, answer),
        "answers": top_answers(run, _OFFERED_ANSWERS),
        "tabs": _TABS,
        "link": link,
        "trail": link(cell=run.cell_at(len(run.outputs) - 1, answer)),
    }
    if progress := await shared.prepare(opened, Cursor.on(run.network, picture=picture), one_turn=True):
        again = link(picture=picture, for_class=answer)
        return render(request, "why/heat.html", context | {"progress": progress, "again": again})

    def page() -> Response:
        shown: dict[str, Any] = (
            {"layer": last_maps(run.network)} | fields | {"for_class": answer, "picture": picture}
        )
        if picture == GRAD_CAM and "cell" not in shown:
            heat = GradCam(run, answer, shown["layer"]).values
            shown["cell"] = (0, *map(int, np.unravel_index(heat.argmax(), heat.shape)))
        walk = scene_walk(request, opened, Cursor.on(run.network, **shown), "/why")
        patch = {"photo": data_uri(input_png(run)), "size": _patch_size(run), **_reading(run, answer)}
        return render(
            request, "why/heat.html", context | patch | {"walk": replace(walk, before=None, after=None)}
        )

    return await shared.draw(run.network, page)


@router.get("/why/patch")
async def patch(
    request: Request,
    scene: str,
    answer: int,
    top: Annotated[int, Query(ge=0)],
    left: Annotated[int, Query(ge=0)],
) -> Response:
    """The answers with a patch at this place."""
    run = (await services(request).open(scene)).run
    answer, (tall, wide) = checked_class(run, answer), _patch_size(run)
    place = slice(top, top + tall), slice(left, left + wide)
    again = await services(request).compute(run.network, lambda: covered(run, place))
    return render(request, "why/reading.html", _reading(again, answer))


def _patch_size(run: Run) -> list[int]:
    """Larger than occlusion's, so that it can hide a whole face."""
    return [side * 3 // 2 for side in patch_size(run.network)]


def _reading(run: Run, answer: int) -> dict[str, object]:
    """The likeliest answers, and always the one that is asked about."""
    last, ranked = len(run.outputs) - 1, top_answers(run, _LIVE_ANSWERS)
    is_listed = any(each.entry == answer for each in ranked)
    asked = (
        None if is_listed else (class_title(run, answer), figure_of(run, last, run.values(last).item(answer)))
    )
    return {"ranked": ranked, "asked": asked}
