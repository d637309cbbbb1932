"""/forward, /steps, /explain and /links."""

from itertools import compress, count, product
from math import prod
from typing import Literal, cast

import numpy as np
from fastapi import Request, Response
from pydantic import BaseModel, Field, StrictBool

from convlens.engine.catalogue import AnyStep
from convlens.engine.field import receptive_field
from convlens.engine.network import INPUT
from convlens.scene.links import scene_token
from convlens.scene.schema import Scene
from convlens.scene.tensor import Array, Computed
from convlens.web.addresses import public, scene_address
from convlens.web.api.common import (
    EXAMPLE_SCENE,
    CellField,
    Index,
    Problem,
    api_router,
    require_layer,
    require_reply,
    with_example,
)
from convlens.web.api.json_route import json_response
from convlens.web.services import services

router = api_router("Scenes")


class ForwardRequest(Scene):
    model_config = with_example(EXAMPLE_SCENE)
    outputs: Literal["all", "last"] = "all"


class LayerOutput(BaseModel):
    name: str
    type: str
    shape: list[int]
    output: Computed | None = Field(None, exclude_if=lambda output: output is None)


class ForwardReply(BaseModel):
    layers: list[LayerOutput]


class StepsRequest(Scene):
    model_config = with_example({**EXAMPLE_SCENE, "layer": 0, "offset": 0, "limit": 2})
    layer: Index = 0
    offset: Index = 0
    limit: int = Field(100, strict=True, ge=0, le=10_000)


class StepsReply(BaseModel):
    total: int
    offset: int
    steps: list[AnyStep]


class ExplainRequest(Scene):
    model_config = with_example({**EXAMPLE_SCENE, "layer": 0, "cell": [0, 1, 1]})
    layer: Index = 0
    cell: CellField | Index
    receptive_field: StrictBool = Field(True, description="False leaves out the field, which can be large.")


class ReceptiveField(BaseModel):
    cells: Computed = Field(
        description="Every [channel, row, column] of the input that the cell is wired to."
    )


class ExplainReply(BaseModel):
    step: AnyStep
    receptive_field: ReceptiveField | None = Field(None, exclude_if=lambda field: field is None)


class LinkRequest(Scene):
    model_config = with_example({**EXAMPLE_SCENE, "layer": 0, "cell": [0, 1, 1]})
    layer: Index | None = None
    cell: CellField | Index | None = None


class LinkReply(BaseModel):
    url: str


@router.post("/forward")
async def forward(body: ForwardRequest, request: Request) -> ForwardReply:
    """Every layer's output."""
    sent = slice(None if body.outputs == "all" else -1, None)
    run = await services(request).run(
        body, lambda network: require_reply(sum(prod(layer.shape) for layer in network.layers[sent]))
    )
    run.network.require_whole()
    with_output = range(len(run.outputs))[sent]
    return ForwardReply(
        layers=[
            LayerOutput(
                name=layer.name,
                type=layer.type,
                shape=list(layer.shape),
                output=output if layer.index in with_output else None,
            )
            for layer, output in zip(run.network.layers, run.outputs, strict=True)
        ]
    )


@router.post("/steps")
async def steps(body: StepsRequest, request: Request) -> StepsReply:
    """A page of a layer's steps: one per output cell, in C×H×W order."""
    run, index = await services(request).run(body), body.layer
    require_layer(body, run, index)
    total = run.values(index).size
    positions = range(body.offset, min(total, body.offset + body.limit))
    numbers = len(positions) * run.network.layers[index].step_size
    require_reply(numbers)

    def page() -> StepsReply:
        found = [cast(AnyStep, run.step(index, run.cell_at(index, at))) for at in positions]
        return StepsReply(total=total, offset=body.offset, steps=found)

    return await services(request).compute(numbers, page)


@router.post("/explain", response_model=ExplainReply)
async def explain(body: ExplainRequest, request: Request) -> Response:
    """The terms of one cell, and the input cells that it is wired to."""
    run, index = await services(request).run(body), body.layer
    require_layer(body, run, index)
    cell = run.network.check_cell(index, _as_cell(body.cell))
    numbers = run.network.layers[index].step_size
    require_reply(numbers)
    step = cast(AnyStep, run.step(index, cell))
    reply = bytes(json_response(ExplainReply(step=step)).body)
    if body.receptive_field:
        shared, network = services(request), run.network
        masks = await shared.draw(network, lambda: receptive_field(network, index, cell))
        cells = int(np.count_nonzero(masks[INPUT]))
        require_reply(numbers + 3 * cells)
        listed = await shared.draw(network, lambda: _cells_json(masks[INPUT]))
        reply = b'%s,"receptive_field":{"cells":[%s]}}' % (reply[:-1], listed)
    return Response(reply, media_type="application/json")


@router.post("/links", responses={507: {"model": Problem, "description": "The store is full"}})
async def links(body: LinkRequest, request: Request) -> LinkReply:
    """An address that opens the scene at a cell."""
    shared = services(request)
    run = await shared.run(body)
    cell = None if body.cell is None else run.network.check_cell(body.layer or 0, _as_cell(body.cell))
    require_layer(body, run, INPUT if body.layer is None else body.layer)
    layer = body.layer if cell is None else body.layer or 0
    token = await shared.compute(run.network, lambda: scene_token(body, shared.store))
    return LinkReply(url=public(request, scene_address(request, token, layer, cell)))


def _cells_json(mask: Array) -> bytes:
    """The marked indexes, written a row at a time, since a deep cell is wired to a whole photo."""
    endings: dict[bytes, list[bytes]] = {}
    rows = []
    marks, width, opening = mask.tobytes(), mask.shape[-1], b",[" + b"%d," * (mask.ndim - 1)
    for number, row in enumerate(product(*map(range, mask.shape[:-1]))):
        if (pattern := marks[number * width : (number + 1) * width]) not in endings:
            endings[pattern] = [b"", *(b"%d]" % at for at in compress(count(), pattern))]
        rows.append((opening % row).join(endings[pattern]))
    return b"".join(rows)[1:]


def _as_cell(given: list[int] | int) -> list[int]:
    return [given] if isinstance(given, int) else given
