"""The receptive field page: the walkthrough's player, on a picture of every layer at once."""

from typing import Any

from fastapi import APIRouter, Request, Response

from convlens.engine.network import Network
from convlens.scene.tensor import is_vector
from convlens.web.pages.walking import open_scene, read_cursor, scene_walk
from convlens.web.render import render
from convlens.web.services import services

router = APIRouter(include_in_schema=False)


@router.get("/wiring")
async def wiring(request: Request) -> Response:
    opened = await open_scene(request)
    is_placed = "layer" in request.query_params or "cell" in request.query_params
    cursor = read_cursor(request, opened, **{} if is_placed else _most_to_see(opened.run.network))

    def page() -> Response:
        walk = scene_walk(request, opened, cursor._replace(picture="wiring"), "/wiring", picture=None)
        walk.sent = [walk.position]
        return render(request, "inspect/wiring.html", {"opened": opened, "walk": walk})

    return await services(request).draw(opened.run.network, page)


def _most_to_see(network: Network) -> dict[str, Any]:
    """The middle of the last maps."""
    for layer in reversed(network.layers):
        if not is_vector(layer.shape):
            return {"layer": layer.index, "cell": (0, layer.shape[1] // 2, layer.shape[2] // 2)}
    return {}
