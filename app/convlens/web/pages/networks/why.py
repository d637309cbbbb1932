"""Why this answer? Follows the terms of a cell back to the input."""

import re
from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field

from convlens.engine.cursor import Cursor, cursor_fields
from convlens.engine.run import Run
from convlens.engine.scores import has_evidence
from convlens.engine.trail import Trail
from convlens.errors import SceneError
from convlens.picture.answers import top_answers
from convlens.picture.ledger import Ledger, NamedCell
from convlens.picture.wiring.field import FieldOnInput
from convlens.scene.tensor import is_vector
from convlens.web.addresses import local
from convlens.web.pages.networks.evidence import asks_for_heat, heat_page
from convlens.web.pages.networks.overview import FIRST_SCENE
from convlens.web.pages.walking import modes, open_scene, read_cursor, scene_walk
from convlens.web.render import render
from convlens.web.services import Opened, services

router = APIRouter(include_in_schema=False)

_OFFERED_ANSWERS, _MOST_CLASSES = 4, 5000


class TrailQuery(BaseModel):
    """`trail` overrides the cell. It is a layer and position, then each term followed: 8-3.0.412."""

    trail: str | None = None
    # The stop on show, counted from the start; by default the last.
    stop: int | None = Field(None, ge=0)
    page: int = Field(0, ge=0, le=10**9)
    # Follow the top terms the rest of the way.
    finish: bool = False


@router.get("/why")
async def why(request: Request, asked: Annotated[TrailQuery, Query()]) -> Response:
    opened = await open_scene(request, FIRST_SCENE, prepares=False)
    if asks_for_heat(request, opened.run):
        return await heat_page(request, opened)
    return await services(request).draw(opened.run.network, lambda: _page(request, opened, asked))


@router.get("/why/classes")
async def classes(request: Request, scene: str, picture: str | None = None) -> Response:
    """Any class can be asked about, not only the likeliest."""
    shared = services(request)
    run = (await shared.open(scene)).run
    if not run.network.class_layers:
        raise SceneError("this scene does not end in classes")
    answers = await shared.draw(run.network, lambda: top_answers(run, _MOST_CLASSES))
    return render(request, "why/classes.html", {"answers": answers, "token": scene, "picture": picture})


def _trail(run: Run, written: str) -> Trail:
    parts = re.fullmatch(r"(-1|[0-9]{1,6})-([0-9]{1,12})((?:\.[0-9]{1,12})*)", written)
    if not parts:
        raise SceneError("this link is damaged: its trail should look like 8-3.0.412")
    layer, position = int(parts[1]), int(parts[2])
    run.network.check_layer(layer)
    if position >= run.values(layer).size:
        raise SceneError(f"this link is damaged: layer {layer} has no cell at position {position}")
    return Trail(run, Cursor(layer, run.cell_at(layer, position)), [*map(int, parts[3].split(".")[1:])])


def _page(request: Request, opened: Opened, asked: TrailQuery) -> Response:
    run, beat = opened.run, cursor_fields(request.query_params).get("beat")
    if asked.trail:
        # The player adds the cell on show to the address, and that may be of any layer.
        trail = _trail(run, asked.trail)
    else:
        cursor = read_cursor(request, opened, layer=len(run.outputs) - 1)
        largest = run.cell_at(cursor.layer, int(run.values(cursor.layer).argmax()))
        trail = Trail(
            run, Cursor(cursor.layer, cursor.cell if request.query_params.get("cell") else largest), []
        )
        if trail.stops[0].is_score:
            trail.follow_top_terms(to_first_sum=True)
    if asked.finish:
        trail.follow_top_terms()
    last = len(trail.choices)
    stop = last if asked.stop is None else min(asked.stop, last)
    start, here = trail.stops[0].cursor, trail.stops[stop]

    def address(choices: list[int], **options: int | None) -> str:
        written = ".".join(map(str, [f"{start.layer}-{run.position_of(start.layer, start.cell)}", *choices]))
        return local(request, "/why", scene=opened.token, trail=written, **options, **modes(request))

    def visit(other: int, page: int = 0) -> str:
        return address(trail.choices, stop=None if other == last else other, page=page or None)

    def follow(term: int) -> str:
        return (
            visit(stop + 1)
            if trail.choices[stop : stop + 1] == [term]
            else address([*trail.choices[:stop], term])
        )

    chosen = trail.choices[stop] if stop < last else None
    onward = here.top_term if chosen is None else chosen
    ledger = Ledger(here, page=asked.page, chosen=chosen)
    # The channel of the term that leads on comes first on the stage, counted within the filter's group.
    channel = None if onward is None else here.source(onward).cell[0] - here.source(0).cell[0]
    position = run.position_of(here.cursor.layer, here.cursor.cell)
    # The stage stays on this cell, so that it and the terms beside it always agree.
    walk = replace(
        scene_walk(request, opened, here.cursor._replace(beat=beat, channel=channel)),
        address=lambda *_: visit(stop, ledger.page),
        frames_url="",
        within=range(position, position + 1),
        before=visit(stop - 1) if stop else None,
        after=None if onward is None else follow(onward),
    )
    context = {
        "opened": opened,
        "walk": walk,
        "stop": stop,
        "cells": [NamedCell(run, each.cursor) for each in trail.stops],
        "ledger": ledger,
        "field": None if is_vector(run.network.input_shape) else FieldOnInput(run, here.cursor).figure(),
        "answers": top_answers(run, _OFFERED_ANSWERS),
        "start": start,
        "asks_of_class": trail.stops[0].is_score,
        "has_heat": trail.stops[0].is_score and has_evidence(run.network),
        "visit": visit,
        "follow": follow,
        "finish": address(trail.choices[:stop], finish=1),
        "link": lambda path, **query: local(request, path, scene=opened.token, **query),
    }
    return render(request, "why/page.html", context)
