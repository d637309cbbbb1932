"""The overview: every layer's maps, with the stage below once a cell is chosen."""

import hashlib
from typing import Any, Literal

from fastapi import APIRouter, Request, Response, UploadFile
from fastapi.responses import RedirectResponse

from convlens.engine.cursor import Cursor
from convlens.errors import SceneError
from convlens.picture.answers import top_answers
from convlens.picture.catalogue import VOLUMES
from convlens.picture.gallery.diagrams import has_gallery
from convlens.picture.overview.drawing import Addresses, Overview
from convlens.picture.overview.layout import OverviewLayout, all_maps
from convlens.picture.strip import MOST_INLINE_LAYERS
from convlens.picture.volumes.map import volumes_map
from convlens.scene.examples import CLASSICS
from convlens.scene.samples import PHOTOS
from convlens.web.addresses import link_preview, local
from convlens.web.pages.networks.pictures import go_to, on_new_picture, takes_pictures
from convlens.web.pages.walking import modes, open_scene, read_cursor, scene_walk
from convlens.web.render import render
from convlens.web.services import Opened, services
from convlens.web.workers import is_small

router = APIRouter(include_in_schema=False)

FIRST_SCENE = "digits"

Scale = Literal["map", "layer"]


@router.get("/overview")
async def overview(request: Request, scale: Scale = "map") -> Response:
    token = request.query_params.get("scene")
    if token in CLASSICS and not request.query_params.get("layer"):
        # Their weights are generated, so their maps are not worth a long wait unless one is asked for.
        planned = await services(request).open_for(VOLUMES, token)
        if not is_small(planned.run.network):
            return RedirectResponse(local(request, "/volumes", scene=token, **modes(request)))
    opened = await open_scene(request, FIRST_SCENE)
    cursor = read_cursor(request, opened) if request.query_params.get("layer") else None
    return await _page(request, opened, scale, cursor)


@router.post("/overview/picture")
async def change_picture(request: Request, file: UploadFile, scale: Scale = "map") -> Response:
    """A script gets the new page in this same reply, which saves a round trip."""
    old = await open_scene(request, FIRST_SCENE)
    opened = await on_new_picture(request, old, file)
    if isinstance(opened, str):
        return go_to(request, opened)
    address = local(request, "/overview", scene=opened.token, scale=_scale(scale))
    if "hx-request" not in request.headers:
        return RedirectResponse(address, 303)
    response = await _page(request, opened, scale)
    # Not HX-Push-Url: the script changes the address only once the new maps are painted.
    response.headers["Content-Location"] = address
    return response


@router.get("/overview/maps")
async def maps_page(request: Request, scene: str, layer: int, scale: Scale = "map") -> Response:
    """Every map of one layer, in pages that load as they come into view."""
    opened = await services(request).open(scene)
    network = opened.run.network
    network.check_layer(layer)
    first = all_maps(layer, network.shape(layer))
    pages = [first.turned_to(start) for start in range(0, first.shape[0], len(first.maps))]
    context = {
        "pages": pages,
        "column": OverviewLayout(opened.run).column(layer),
        "address": local(request, "/overview", scene=scene, scale=_scale(scale)),
        "images": local(request, "/overview/maps.png", scene=scene, scale=scale, paged=1),
    }
    return render(request, "overview/all_maps.html", context)


@router.get("/overview/maps.png")
async def maps_png(
    request: Request, scene: str, layer: int, first: int = 0, scale: Scale = "map", paged: bool = False
) -> Response:
    """A column of the overview, or a page of all maps, from map `first` on."""
    shared = services(request)
    run = (await shared.open(scene)).run
    run.network.check_layer(layer)
    values = run.values(layer)
    if not 0 <= first < len(values):
        raise SceneError(f"layer {layer} has no map {first}")
    mosaic = all_maps(layer, values.shape).turned_to(first) if paged else OverviewLayout(run).mosaic(layer)
    maps = mosaic.page(first) if first else mosaic.maps
    png = await shared.draw(run.network, lambda: mosaic.png(values, per_layer=scale == "layer", maps=maps))
    return Response(png, media_type="image/png", headers={"Cache-Control": "max-age=3600"})


def overview_context(
    request: Request, token: str, layout: OverviewLayout, *, scale: str | None, inline: bool
) -> dict[str, Any]:
    """What overview/maps.html needs."""

    def of_layer(index: int) -> str:
        return local(request, "/overview", scene=token, scale=scale, layer=index)

    def all_of(index: int) -> str:
        if layout.answers and index == len(layout.run.outputs) - 1:
            return local(request, "/why/classes", scene=token)
        return local(request, "/overview/maps", scene=token, scale=scale, layer=index)

    addresses = Addresses(
        of_layer,
        all_of,
        lambda index, cell: local(request, "/why", scene=token, layer=index, cell=cell),
    )
    return {
        "overview": Overview(layout, scale == "layer", addresses, inline),
        "volumes_map": lambda: volumes_map(layout.run.network, of_layer),
        "overview_id": _overview_id(token, scale),
        "overview_address": local(request, "/overview", scene=token, scale=scale),
        "images": local(request, "/overview/maps.png", scene=token, scale=scale),
        "answers": top_answers(layout.run, 3),
    }


async def _page(request: Request, opened: Opened, scale: Scale, cursor: Cursor | None = None) -> Response:
    layers = len(opened.run.network.layers)
    held = request.headers.get("convlens-overview") == _overview_id(opened.token, _scale(scale))
    inline = not cursor and layers <= MOST_INLINE_LAYERS

    def page() -> Response:
        context = overview_context(
            request, opened.token, OverviewLayout(opened.run), scale=_scale(scale), inline=inline
        )
        context |= {"opened": opened, "scale": _scale(scale), "takes_pictures": takes_pictures(opened)}
        context |= {"presents": True, "tour": _tour(request, opened, _scale(scale), cursor)}
        # A page that already shows this overview keeps it, so it need not be drawn or sent.
        context["overview_is_held"] = held
        context["link_preview"] = link_preview(request, opened.token, cursor)
        context["photos"] = PHOTOS if opened.run.network.input_shape[0] == 3 else {}
        if cursor:
            context["walk"] = scene_walk(request, opened, cursor, "/overview", scale=_scale(scale))
            context["has_gallery"] = has_gallery(opened.run.network, cursor.layer)
        return render(request, "overview/page.html", context)

    response = await services(request).draw(opened.run.network, page)
    response.headers["Vary"] = "Convlens-Overview"
    return response


def _tour(request: Request, opened: Opened, scale: str | None, cursor: Cursor | None) -> dict[str, str]:
    """Where a clicker leads: through the strongest cell of each layer, and back to the whole network."""
    run, layers = opened.run, range(len(opened.run.network.layers))

    def stop(layer: int, beat: int | None) -> str:
        cell = run.cell_at(layer, int(run.values(layer).argmax())) if layer in layers else None
        place: dict[str, Any] = {"layer": layer, "cell": cell, "beat": beat} if cell else {}
        return local(request, "/overview", scene=opened.token, scale=scale, **place)

    if not cursor:
        return {"next": stop(0, 0)}
    return {"prev": stop(cursor.layer - 1, None), "next": stop(cursor.layer + 1, 0)}


def _overview_id(token: str, scale: str | None) -> str:
    """The same maps keep the same id, so that a swap leaves them, and their scroll position, alone."""
    return "overview-" + hashlib.sha256(f"{token} {scale}".encode()).hexdigest()[:12]


def _scale(scale: Scale) -> str | None:
    """The default is left out of addresses."""
    return None if scale == "map" else scale
