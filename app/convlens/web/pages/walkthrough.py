"""The walkthrough: any scene, at any landing."""

from urllib.parse import parse_qsl

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from convlens.editing.learning import after_update
from convlens.engine.cursor import Cursor, cursor_fields
from convlens.engine.route import Route
from convlens.errors import BusyError, SceneError
from convlens.picture.catalogue import VOLUMES, needs_run
from convlens.picture.strip import thumbnail_png
from convlens.scene.examples import CLASSICS
from convlens.scene.keeping.links import scene_token
from convlens.web.addresses import link_preview, local
from convlens.web.pages.classroom.dials import dials_of
from convlens.web.pages.door import front_door
from convlens.web.pages.walking import modes, open_on_show, open_scene, read_cursor, scene_walk
from convlens.web.render import render
from convlens.web.services import Opened, services

router = APIRouter(include_in_schema=False)

# Far enough in for the feature map to be seen filling.
_FIRST_CELL = (0, 1, 2)


@router.get("/")
async def walkthrough(request: Request) -> Response:
    shared, query = services(request), request.query_params
    if shared.token_or_home(query.get("scene")) in CLASSICS and not cursor_fields(query):
        return await volumes(request)
    if _is_at_the_door(request):
        try:
            return await front_door(request)
        except BusyError:
            # The home page is never refused: until its network has run, it can be the first example.
            if query.get("sample"):
                raise
    opened = await open_on_show(request, prepares=False)
    if query.get("scene") or cursor_fields(query):
        cursor = read_cursor(request, opened)
    elif shared.settings.home_scene:
        cursor = Cursor.read(opened.run.network, dict(parse_qsl(shared.settings.home_cursor)))
    else:
        cursor = read_cursor(request, opened, cell=_FIRST_CELL)
    if progress := await shared.prepare(opened, cursor, one_turn=True):
        again = local(request, "/", scene=opened.token, **cursor.query(), **modes(request))
        context = {"opened": opened, "progress": progress, "again": again, "presents": True}
        return render(request, "waiting.html", context)
    return await _page(request, opened, cursor, "/")


def _is_at_the_door(request: Request) -> bool:
    query = request.query_params
    if query.get("scene"):
        return False
    is_bare = not (cursor_fields(query) or modes(request) or services(request).settings.home_scene)
    return is_bare or bool(query.get("sample"))


@router.get("/volumes")
async def volumes(request: Request) -> Response:
    shared = services(request)
    opened = await shared.open_for(VOLUMES, shared.token_or_home(request.query_params.get("scene")))
    cursor = read_cursor(request, opened)._replace(picture=VOLUMES)
    if not request.query_params.get("cell"):
        # A kernel's column is easier to see away from the edges.
        cursor = cursor._replace(cell=tuple(size // 2 for size in opened.run.network.shape(cursor.layer)))
    return await _page(request, opened, cursor, "/volumes")


async def _page(request: Request, opened: Opened, cursor: Cursor, path: str) -> Response:
    def page() -> Response:
        context = {
            "opened": opened,
            "walk": scene_walk(request, opened, cursor, path, goes_back=path == "/"),
            "dials": dials_of(opened, cursor.layer) if needs_run(cursor.picture) else {},
            "link_preview": link_preview(request, opened.token, cursor),
            "refused": request.query_params.get("refused"),
        }
        return render(request, "walkthrough.html", context)

    return await services(request).draw(opened.run.network, page)


@router.get("/words")
async def words(request: Request) -> Response:
    return render(request, "words.html", {})


@router.post("/update")
async def update(request: Request) -> Response:
    """The same place in the scene that one update gives. Back undoes it."""
    shared, opened = services(request), await open_scene(request)
    cursor = read_cursor(request, opened)
    token = await shared.compute(
        opened.run.network, lambda: scene_token(after_update(opened.scene, opened.run), shared.store)
    )
    return RedirectResponse(local(request, "/", scene=token, **cursor.query(), **modes(request)), 303)


@router.get("/thumbnail")
async def thumbnail(request: Request, scene: str, layer: int, channel: int | None = None) -> Response:
    run = (await services(request).open(scene)).run
    if not (stop := Route(run).stops.get(layer)):
        raise SceneError(f"there is no layer {layer}")
    if not 0 <= (channel or 0) < stop.shape(run.network)[0]:
        raise SceneError(f"layer {layer} has no map {channel}")
    png = await services(request).draw(run.network, lambda: thumbnail_png(run, stop, channel))
    return Response(png, media_type="image/png", headers={"Cache-Control": "max-age=3600"})
