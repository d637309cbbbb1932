"""Why this answer? Follows the terms of a cell back to the input."""

import re
from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from convlens.engine.layers.conv import Convolution
from convlens.engine.run import Run
from convlens.engine.terms import Spot, Trail
from convlens.errors import SceneError
from convlens.picture.answers import has_answers, top_answers
from convlens.picture.ledger import Ledger, field_of, sight_of
from convlens.web.addresses import local
from convlens.web.pages.networks.overview import FIRST_SCENE
from convlens.web.pages.walking import Cursor, SceneCursor, modes, scene_walk
from convlens.web.render import render
from convlens.web.services import Opened, services

router = APIRouter(include_in_schema=False)

_OFFERED_ANSWERS, _MOST_CLASSES = 4, 5000


class WhyCursor(SceneCursor):
    """`trail` overrides the cell. It is a layer and position, then each term followed: 8-3.0.412."""

    trail: str | None = None
    # The stop on show, counted from the start; by default the last.
    stop: int | None = Field(None, ge=0)
    page: int = Field(0, ge=0, le=10**9)
    # Follow the top terms the rest of the way.
    finish: bool = False


@router.get("/why")
async def why(request: Request, cursor: Annotated[WhyCursor, Query()]) -> Response:
    shared = services(request)
    opened = await shared.open(shared.token_or_home(cursor.scene, FIRST_SCENE))
    return await shared.draw(opened.run.network, lambda: _page(request, opened, cursor))


@router.get("/why/classes")
async def classes(request: Request, scene: str) -> Response:
    """Any class can be asked about, not only the likeliest."""
    shared = services(request)
    run = (await shared.open(scene)).run
    if not has_answers(run):
        raise SceneError("this scene does not end in classes")
    answers = await shared.draw(run.network, lambda: top_answers(run, _MOST_CLASSES))
    return render(request, "why/classes.html", {"answers": answers, "token": scene})


def _trail(run: Run, cursor: WhyCursor) -> Trail:
    if not cursor.trail:
        trail = Trail(run, _start(run, cursor), [])
        if trail.starts_at_a_class:
            trail.follow_top_terms(to_first_sum=True)
        return trail
    parts = re.fullmatch(r"(-1|[0-9]{1,6})-([0-9]{1,12})((?:\.[0-9]{1,12})*)", cursor.trail)
    if not parts:
        raise SceneError("this link is damaged: its trail should look like 8-3.0.412")
    layer, position = int(parts[1]), int(parts[2])
    run.network.check_layer(layer)
    if position >= run.values(layer).size:
        raise SceneError(f"this link is damaged: layer {layer} has no cell at position {position}")
    return Trail(
        run, Spot(layer, run.cell_at(layer, position)), [int(each) for each in parts[3].split(".")[1:]]
    )


def _start(run: Run, cursor: Cursor) -> Spot:
    """The cell asked for, or else the largest of the layer, which by default is the last."""
    layer, cell = cursor.model_copy(
        update={"layer": len(run.network.layers) - 1 if cursor.layer is None else cursor.layer}
    ).locate(run.network)
    return Spot(layer, cell if cursor.cell else run.cell_at(layer, int(run.values(layer).argmax())))


def _page(request: Request, opened: Opened, cursor: WhyCursor) -> Response:
    run, trail = opened.run, _trail(opened.run, cursor)
    if cursor.finish:
        trail.follow_top_terms()
    last = len(trail.choices)
    stop = last if cursor.stop is None else min(cursor.stop, last)
    start, terms = trail.stops[0].spot, trail.stops[stop]

    def address(choices: list[int], **options: int | None) -> str:
        written = ".".join(map(str, [f"{start.layer}-{run.position_of(*start)}", *choices]))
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
    onward = trail.top_term(stop) if chosen is None else chosen
    ledger = Ledger(terms, upward=trail.upward(stop), page=cursor.page, chosen=chosen)
    here = Cursor(layer=terms.spot.layer, cell=",".join(map(str, terms.spot.cell)), beat=cursor.beat)
    if onward is not None and isinstance(layer := run.network.layers[terms.spot.layer], Convolution):
        here.channel = terms.source(onward).cell[0] - layer.first_channel(terms.spot.cell[0])
    position = run.position_of(*terms.spot)
    # The stage stays on this cell, so that it and the terms beside it always agree.
    walk = replace(
        scene_walk(request, opened, here),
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
        "sights": [sight_of(run, each.spot) for each in trail.stops],
        "ledger": ledger,
        "field": field_of(run, terms.spot),
        "answers": top_answers(run, _OFFERED_ANSWERS),
        "start": start,
        "asks_of_class": trail.starts_at_a_class,
        "visit": visit,
        "follow": follow,
        "finish": address(trail.choices[:stop], finish=1),
        "link": lambda path, **query: local(request, path, scene=opened.token, **query),
    }
    return render(request, "why/page.html", context)
