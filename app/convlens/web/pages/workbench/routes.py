"""The workbench page, and the one request that makes an edit and answers with the page after it."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import JSONResponse, PlainTextResponse

from convlens.editing.draft import Draft
from convlens.editing.edit import BLANK, Edit, Target, Tensor, apply, as_text
from convlens.editing.pasting import QuestionError
from convlens.engine.layer import Cell
from convlens.engine.network import INPUT
from convlens.picture.walk import Walk, compact_json
from convlens.scene.changes import Index, index_of, key_of
from convlens.scene.links import is_stored, scene_token, token_with_changes
from convlens.scene.schema import Scene
from convlens.web.pages.walking import Cursor, CursorQuery, SceneCursor, scene_walk
from convlens.web.pages.workbench.following import cursor_showing
from convlens.web.pages.workbench.panel import Panel
from convlens.web.render import render
from convlens.web.services import Opened, services
from convlens.web.workers import is_small

router = APIRouter(include_in_schema=False)

PATH = "/workbench"


class EditAt(SceneCursor, Edit):
    # The cell that is open for typing, if the stage does not show it.
    reveal: Tensor = "input"
    reveal_index: Index | None = None


class TargetAt(SceneCursor, Target):
    pass


@router.get(PATH)
async def workbench(request: Request, cursor: CursorQuery) -> Response:
    opened = await _open(request, cursor)
    selected = _selected(opened, cursor)

    def page() -> Response:
        shown = {"walk": _walk(request, opened, cursor, selected), "panel": Panel(opened, selected)}
        return render(request, "workbench/page.html", {"opened": opened, **shown})

    return await services(request).draw(opened.run.network, page)


@router.post(f"{PATH}/edit")
async def edit(request: Request, asked: Annotated[EditAt, Query()]) -> Response:
    try:
        return await _edit(request, asked)
    except QuestionError as question:
        return JSONResponse({"question": str(question), "field": question.field, "answers": question.answers})


async def _edit(request: Request, asked: EditAt) -> Response:
    shared, content = services(request), await request.body()
    opened = await _open(request, asked)
    selected = _selected(opened, asked)
    filter_index = (*_cell(asked), 0)[0]

    def edited() -> tuple[str, Scene, int, str]:
        draft = Draft(opened.scene, opened.run, selected)
        note = apply(asked, content, draft, shared.store, filter_index)
        scene = draft.scene()
        # Finding a large scene's id again would take far longer than the edit.
        quick = is_stored(opened.token) and _noted_a_change(asked, draft)
        token = token_with_changes(opened.token, scene) if quick else None
        return token or scene_token(scene, shared.store), scene, draft.selected, note

    before, after, note = Panel(opened, selected), selected, ""
    if asked.do != "show":
        if _may_be_large(asked) or not is_small(len(content)):
            token, scene, after, note = await shared.heavy(edited)
        else:
            token, scene, after, note = await shared.compute(opened.run.network, edited)
        opened = await shared.open(token, scene)
    cursor = asked.model_copy(
        update={"layer": after} | ({"cell": None} if asked.do in ("new", "open") else {})
    )
    if asked.do == "open" and (landing := scene.landing):
        cursor = cursor.model_copy(update=dict(landing) | {"cell": key_of(landing.cell)})
    if asked.reveal_index:
        moved = cursor_showing(
            asked.reveal, index_of(asked.reveal_index), opened.run.network, after, _cell(cursor)
        )
        cursor = cursor.model_copy(update=moved)
    selected = _selected(opened, cursor)

    def reply() -> Response:
        walk, panel = _walk(request, opened, cursor, selected), Panel(opened, selected)
        # The next edit is likelier than a step, and would make any other frame useless.
        walk.sent = [walk.position]
        if asked.do == "set" and not asked.reveal_index and panel.traits == before.traits:
            return _repaint(walk)
        return render(
            request, "workbench/fragment.html", {"opened": opened, "walk": walk, "panel": panel, "note": note}
        )

    response = await shared.draw(opened.run.network, reply)
    response.headers["Convlens-Scene"] = opened.token
    return response


@router.get(f"{PATH}/numbers")
async def numbers(request: Request, asked: Annotated[TargetAt, Query()]) -> Response:
    opened = await _open(request, asked)
    return PlainTextResponse(as_text(asked, Draft(opened.scene, opened.run, _selected(opened, asked))))


def _repaint(walk: Walk) -> Response:
    """Most typed numbers change only the pictures, and patching those is quicker than a swap."""
    thumbnails = [
        walk.thumbnail_source(stop.index, each.channel) for stop in walk.stops for each in stop.thumbnails
    ]
    return Response(
        compact_json({"walk": walk.state, "thumbnails": thumbnails}), media_type="application/json"
    )


async def _open(request: Request, cursor: SceneCursor) -> Opened:
    shared = services(request)
    return await shared.open(cursor.scene or scene_token(BLANK, shared.store))


def _selected(opened: Opened, cursor: Cursor) -> int:
    """The layer whose options are open. It may lie past a fault, where the stage cannot follow."""
    count = len(opened.scene.layers) or len(opened.run.network.layers)
    return max(INPUT, min(cursor.layer or 0, count - 1))


def _noted_a_change(asked: Edit, draft: Draft) -> bool:
    """A typed cell either joins its tensor's changes, or writes the tensor out and leaves none."""
    if asked.do != "set" or asked.tensor == "bias":
        return False
    return "changes" in (draft.fields if asked.tensor == "input" else draft.layer)


def _may_be_large(asked: Edit) -> bool:
    return asked.do in ("photo", "fix") or (asked.do == "resize" and asked.by not in (-1, 1))


def _cell(cursor: Cursor) -> Cell:
    try:
        return tuple(max(0, at) for at in index_of(cursor.cell or ""))
    except ValueError:
        return ()


def _walk(request: Request, opened: Opened, cursor: Cursor, selected: int) -> Walk:
    """The cursor may date from before an edit, so it goes to the nearest cell that is still there."""
    network, cell, nearest = opened.run.network, _cell(cursor), None
    if selected < len(network.layers) and len(cell) == len(shape := network.shape(selected)):
        nearest = key_of(tuple(min(at, size - 1) for at, size in zip(cell, shape, strict=True)))
    return scene_walk(request, opened, cursor.model_copy(update={"layer": selected, "cell": nearest}), PATH)
