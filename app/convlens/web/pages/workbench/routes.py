"""The workbench page, and the one request that makes an edit and answers with the page after it."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import JSONResponse, PlainTextResponse, RedirectResponse

from convlens.editing.draft import Draft
from convlens.editing.edit import BLANK, Edit, Target, Tensor, apply, as_text
from convlens.editing.pasting import QuestionError
from convlens.engine.cursor import Cursor, cursor_fields
from convlens.engine.layers.conv import Convolution
from convlens.engine.network import INPUT
from convlens.errors import SceneError
from convlens.picture.catalogue import view_class
from convlens.picture.walk import Walk, compact_json
from convlens.scene.changes import Index, index_of
from convlens.scene.keeping.links import is_stored, scene_token, token_with_changes
from convlens.scene.schema import Scene
from convlens.web.addresses import local
from convlens.web.pages.walking import modes, scene_walk
from convlens.web.pages.workbench.following import cursor_showing
from convlens.web.pages.workbench.panel import Panel
from convlens.web.render import render
from convlens.web.services import Opened, services
from convlens.web.workers import is_small

router = APIRouter(include_in_schema=False)

PATH = "/workbench"


class EditAt(Edit):
    # The cell that is open for typing, if the stage does not show it.
    reveal: Tensor = "input"
    reveal_index: Index | None = None


@router.get(PATH)
async def workbench(request: Request) -> Response:
    opened, cursor = await _open(request), cursor_fields(request.query_params)
    if "present" in modes(request):
        # The walkthrough presents it, where no key types into a cell.
        return RedirectResponse(local(request, "/", **{**request.query_params, "scene": opened.token}))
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
    opened, cursor = await _open(request), cursor_fields(request.query_params)
    selected = _selected(opened, cursor)
    filter_index = _filter_on_show(opened, cursor, selected)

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
    if (after != selected or asked.reveal_index or asked.do in ("new", "open")) and _is_back(cursor):
        cursor = {}
    cursor["layer"] = after
    if asked.do in ("new", "open"):
        cursor |= dict(scene.landing or {"cell": ()})
    if asked.reveal_index:
        index = index_of(asked.reveal_index)
        cursor |= cursor_showing(asked.reveal, index, opened.run.network, after, cursor.get("cell", ()))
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
async def numbers(request: Request, asked: Annotated[Target, Query()]) -> Response:
    opened, cursor = await _open(request), cursor_fields(request.query_params)
    return PlainTextResponse(as_text(asked, Draft(opened.scene, opened.run, _selected(opened, cursor))))


def _repaint(walk: Walk) -> Response:
    """Most typed numbers change only the pictures, and patching those is quicker than a swap."""
    thumbnails = [
        walk.thumbnail_source(stop.index, each.channel) for stop in walk.stops for each in stop.thumbnails
    ]
    return Response(
        compact_json({"walk": walk.state, "thumbnails": thumbnails}), media_type="application/json"
    )


async def _open(request: Request) -> Opened:
    shared = services(request)
    return await shared.open(request.query_params.get("scene") or scene_token(BLANK, shared.store))


def _selected(opened: Opened, cursor: dict[str, Any]) -> int:
    """The layer whose options are open. It may lie past a fault, where the stage cannot follow."""
    count = len(opened.scene.layers) or len(opened.run.network.layers)
    return max(INPUT, min(cursor.get("layer", 0), count - 1))


def _filter_on_show(opened: Opened, cursor: dict[str, Any], selected: int) -> int:
    cell, gradient = cursor.get("cell", (0,)), cursor.get("gradient")
    layer = next((each for each in opened.run.network.layers if each.index == selected), None)
    if gradient == "weights" and isinstance(layer, Convolution) and len(cell) == layer.weights.ndim:
        # A transposed convolution's weights go by channel first.
        cell = layer.kernel_cell(cell)
    return 0 if gradient == "input" else int(cell[0])


def _noted_a_change(asked: Edit, draft: Draft) -> bool:
    """A typed cell either joins its tensor's changes, or writes the tensor out and leaves none."""
    if asked.do != "set" or asked.tensor == "bias":
        return False
    return "changes" in (draft.fields if asked.tensor == "input" else draft.layer)


def _may_be_large(asked: Edit) -> bool:
    return asked.do in ("photo", "fix", "learn") or (asked.do == "resize" and asked.by not in (-1, 1))


def _is_back(cursor: dict[str, Any]) -> bool:
    return Cursor(INPUT, ())._replace(**cursor).is_on_the_way_back


def _walk(request: Request, opened: Opened, cursor: dict[str, Any], selected: int) -> Walk:
    """The cursor may date from before an edit, so it goes to the nearest cell that is still there."""
    network, cell, nearest = opened.run.network, cursor.get("cell", ()), None
    layer = min(selected, len(network.layers) - 1)
    try:
        view_class(opened.run, Cursor.on(network, **cursor | {"layer": layer, "cell": None}))
    except SceneError:
        # The edit took away the target, or what the picture was of.
        cursor, cell = {}, ()
    if layer == selected and len(cell) == len(shape := network.shape_of(layer, cursor.get("gradient"))):
        nearest = tuple(min(at, size - 1) for at, size in zip(cell, shape, strict=True))
    cursor = cursor | {"layer": layer, "cell": nearest}
    return scene_walk(request, opened, Cursor.on(network, **cursor), PATH, goes_back=True)
