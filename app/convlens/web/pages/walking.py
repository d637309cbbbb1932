"""Reads the cursor from an address, and builds the walk that any page with a stage shows."""

import re
from typing import Annotated, Any

from fastapi import Query, Request, Response
from pydantic import BaseModel, Field

from convlens.engine.layer import Cell
from convlens.engine.network import INPUT, Network
from convlens.errors import SceneError
from convlens.picture.strip import MOST_INLINE_LAYERS
from convlens.picture.views import view_of
from convlens.picture.walk import Walk, compact_json
from convlens.web.addresses import local
from convlens.web.services import Opened

MOST_FRAMES_PER_BATCH = 64


class Cursor(BaseModel):
    layer: int | None = None
    cell: str | None = None
    beat: int | None = Field(None, ge=0)
    # Among many channels, the one that gets the first lane.
    channel: int | None = Field(None, ge=0)

    def locate(self, network: Network) -> tuple[int, Cell]:
        """The layer and cell. Past a layer that is at fault, this is the last good one."""
        last = len(network.layers) - 1
        layer = min(0, last) if self.layer is None else self.layer
        if layer > last and network.fault:
            return last, (0,) * len(network.shape(last))
        network.check_layer(layer)
        if not self.cell:
            return layer, (0,) * len(network.shape(layer))
        if not re.fullmatch(r"[0-9]{1,12}(,[0-9]{1,12}){0,2}", self.cell):
            raise SceneError("this link is damaged: its cell should be filter,row,column, or one index")
        return layer, network.check_cell(layer, [int(index) for index in self.cell.split(",")])


class SceneCursor(Cursor):
    scene: str | None = None


class FrameRange(BaseModel):
    layer: int
    start: int = Field(ge=0)
    count: int = Field(ge=1, le=MOST_FRAMES_PER_BATCH)
    # A frame that the player already holds, whose pieces need not be sent again.
    base: int | None = Field(None, ge=0)
    channel: int | None = Field(None, ge=0)
    tall: bool = False


CursorQuery = Annotated[SceneCursor, Query()]


def wants_tall(request: Request) -> bool:
    """The player says which layout fits. Before it has loaded, a phone is the best guess."""
    fit = request.headers.get("convlens-fit")
    return fit == "tall" if fit else "Mobi" in request.headers.get("user-agent", "")


def modes(request: Request) -> dict[str, Any]:
    """The query options that stay on while one walks."""
    return {mode: 1 for mode in ("present", "embed") if request.query_params.get(mode) == "1"}


def scene_walk(request: Request, opened: Opened, cursor: Cursor, path: str = "/") -> Walk:
    """A walk through a whole scene, whose links stay on the page at `path`."""
    token, network, tall = opened.token, opened.run.network, wants_tall(request)
    layer, cell = cursor.locate(network)
    kept = modes(request)

    def address(index: int, at: Cell | None) -> str:
        channel = cursor.channel if index == layer else None
        return local(request, path, scene=token, layer=index, cell=at, channel=channel, **kept)

    def thumbnail(index: int, channel: int | None) -> str:
        return local(request, "/thumbnail", scene=token, layer=index, channel=channel)

    return Walk(
        view_of(opened.run, layer, tall=tall, focus=cursor.channel),
        cell,
        address,
        local(request, "/frames", scene=token, layer=layer, channel=cursor.channel, tall=int(tall)),
        beat=cursor.beat,
        before=address(layer - 1, tuple(size - 1 for size in network.shape(layer - 1)))
        if layer > INPUT
        else None,
        after=address(layer + 1, None) if layer + 1 < len(network.layers) else None,
        thumbnail=thumbnail if len(network.layers) > MOST_INLINE_LAYERS else None,
    )


def frames_reply(walk: Walk, asked: FrameRange) -> Response:
    positions = [at for at in range(asked.start, asked.start + asked.count) if at in walk.span]
    base = asked.base if asked.base is not None and asked.base in walk.span else None
    return Response(compact_json(walk.batch(positions, base)), media_type="application/json")
