"""Reads the scene and the cursor from an address, and builds the walk that any page with a stage shows."""

from typing import Any

from fastapi import Request

from convlens.engine.cursor import Cursor
from convlens.engine.layer import Cell
from convlens.engine.network import INPUT
from convlens.engine.route import Route
from convlens.picture.catalogue import SLOW_WORK, needs_run, pictures_for, view_of
from convlens.picture.drawing.space import LAPTOP, UPRIGHT, WALL, Space
from convlens.picture.strip import MOST_INLINE_LAYERS
from convlens.picture.view import Way
from convlens.picture.walk import Walk
from convlens.scene.examples import HOME
from convlens.web.addresses import local
from convlens.web.services import Opened, services


async def open_scene(request: Request, example: str = HOME, *, prepares: bool = True) -> Opened:
    """The scene in the address; without one, that which the server was started with, or else an example."""
    shared = services(request)
    opened = await shared.open(shared.token_or_home(request.query_params.get("scene"), example))
    if prepares:
        await _prepare(request, opened)
    return opened


async def open_on_show(request: Request, *, prepares: bool = True) -> Opened:
    """As much of the scene as the picture in the address needs."""
    shared, query = services(request), request.query_params
    opened = await shared.open_for(query.get("picture"), shared.token_or_home(query.get("scene")))
    if prepares:
        await _prepare(request, opened)
    return opened


async def _prepare(request: Request, opened: Opened) -> None:
    if request.query_params.get("picture") in SLOW_WORK:
        await services(request).prepare(opened, read_cursor(request, opened))


def read_cursor(request: Request, opened: Opened, **defaults: Any) -> Cursor:
    return Cursor.read(opened.run.network, request.query_params, **defaults)


def space_of(request: Request) -> Space:
    """The player measures the stage. Before it has loaded, this is a guess, which it may correct."""
    if measured := Space.read(request.query_params.get("space") or request.headers.get("convlens-space")):
        return measured
    if "Mobi" in request.headers.get("user-agent", ""):
        return UPRIGHT
    return WALL if "present" in modes(request) else LAPTOP


def modes(request: Request) -> dict[str, Any]:
    """The query options that stay on while one walks."""
    return {mode: 1 for mode in ("present", "embed") if request.query_params.get(mode) == "1"}


def frames_address(request: Request, **query: Any) -> str:
    return local(request, "/frames", **query, space=str(space_of(request)))


def way_links(
    request: Request, token: str, ways: list[Way], path: str | None = None
) -> list[tuple[str, str, bool]]:
    """They stay on the page at `path` if they can. Without one, all lead to the stage."""
    return [
        (
            way.label,
            local(
                request,
                (path or "/") if way.sample is None else "/patch",
                scene=token,
                sample=way.sample,
                **way.cursor.query() | modes(request),
            ),
            path is None or (way.sample is not None and path != "/"),
        )
        for way in ways
    ]


def scene_walk(
    request: Request, opened: Opened, cursor: Cursor, path: str = "/", *, goes_back: bool = False, **kept: Any
) -> Walk:
    """A walk through a whole scene. Its links stay on the page at `path`, with the `kept` query options."""
    token, network, route = opened.token, opened.run.network, Route(opened.run, goes_back=goes_back)
    here = route.number(cursor)
    kept |= modes(request)

    def address(index: int, cell: Cell | None) -> str:
        # The workbench links to layers past a fault too, which are no stops.
        stop = cursor if index == here else route.stops.get(index, Cursor(index, ()))
        target = stop._replace(cell=cell or (), beat=None)
        if not needs_run(cursor.picture):
            # A picture of the whole network stays on show from layer to layer.
            target = target._replace(picture=cursor.picture)
        return local(request, path, scene=token, **target.query() | kept)

    def thumbnail(index: int, channel: int | None) -> str:
        return local(request, "/thumbnail", scene=token, layer=index, channel=channel)

    def tab_address(picture: str) -> str:
        return local(request, path, scene=token, **cursor._replace(picture=picture, beat=None).query() | kept)

    tabs = pictures_for(network, cursor) if goes_back else {}
    view = view_of(opened.run, cursor, space_of(request))
    before = address(here - 1, route.end_of(here - 1).cell) if here > INPUT else None
    after = address(here + 1, None) if here + 1 in route.stops else None
    earlier, later = (view.beside(cursor.cell, direction) for direction in (-1, 1))
    return Walk(
        view,
        cursor.cell,
        address,
        frames_address(request, scene=token, **cursor._replace(cell=(), beat=None).query()),
        beat=cursor.beat,
        before=address(here, earlier) if earlier else before,
        after=address(here, later) if later else after,
        route=route,
        tabs=[(name, tab, tab_address(name)) for name, tab in tabs.items()],
        ways=way_links(request, token, view.ways(cursor.cell), path),
        thumbnail=thumbnail if len(route.stops) > MOST_INLINE_LAYERS else None,
    )
