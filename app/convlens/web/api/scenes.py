"""/forward, /steps, /explain and /links."""

from math import prod
from typing import Literal

import numpy as np
import orjson
from fastapi import Request, Response
from pydantic import BaseModel, Field, StrictBool, TypeAdapter

from convlens.engine.backward import ListedGradient
from convlens.engine.catalogue import AnyStep
from convlens.engine.cursor import Cursor
from convlens.engine.field import receptive_field
from convlens.engine.layer import Cell
from convlens.engine.network import INPUT
from convlens.engine.run import Run
from convlens.scene.keeping.links import scene_token
from convlens.scene.schema import Gradient, Scene
from convlens.scene.tensor import Computed
from convlens.web.addresses import local, public
from convlens.web.api.common import (
    EXAMPLE_SCENE,
    CellField,
    GradientField,
    Index,
    Problem,
    api_router,
    require_layer,
    require_reply,
    with_example,
)
from convlens.web.api.json_bodies import json_reply, to_json
from convlens.web.services import services
from convlens.web.workers import is_small

router = api_router("Scenes")

_NUMBERS_PER_PAGE = 1_000_000
_NUMBERS_PER_TERM = 7
_STEP: TypeAdapter[AnyStep] = TypeAdapter(AnyStep)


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
    limit: int = Field(
        100, strict=True, ge=0, le=10_000, description="If left out, fewer where the steps are very long."
    )


class StepsReply(BaseModel):
    total: int
    offset: int
    steps: list[AnyStep]


class ExplainRequest(Scene):
    model_config = with_example({**EXAMPLE_SCENE, "layer": 0, "cell": [0, 1, 1]})
    layer: Index = 0
    cell: CellField | Index
    gradient: GradientField = None
    receptive_field: StrictBool = Field(True, description="False leaves out the field, which can be large.")


class ReceptiveField(BaseModel):
    cells: Computed = Field(
        description="Every [channel, row, column] of the input that the cell is wired to."
    )


class ExplainReply(BaseModel):
    step: AnyStep | ListedGradient
    receptive_field: ReceptiveField | None = Field(None, exclude_if=lambda field: field is None)


class LinkRequest(Scene):
    model_config = with_example({**EXAMPLE_SCENE, "layer": 0, "cell": [0, 1, 1]})
    layer: Index | None = None
    cell: CellField | Index | None = None
    gradient: GradientField = None


class LinkReply(BaseModel):
    url: str


@router.post("/forward", response_model=ForwardReply)
async def forward(body: ForwardRequest, request: Request) -> Response:
    """Every layer's output."""
    sent = slice(None if body.outputs == "all" else -1, None)
    run = await services(request).run(
        body, lambda network: require_reply(sum(prod(layer.shape) for layer in network.layers[sent]))
    )
    run.network.require_whole()
    with_output = range(len(run.outputs))[sent]
    reply = ForwardReply(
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
    numbers = sum(output.size for output in run.outputs[sent])
    return await services(request).compute(numbers, lambda: json_reply(reply))


@router.post("/steps", response_model=StepsReply)
async def steps(body: StepsRequest, request: Request) -> Response:
    """A page of a layer's steps: one per output cell, in C×H×W order."""
    run, index = await services(request).run(body), body.layer
    require_layer(body, run, index)
    total, step_size, limit = run.values(index).size, run.network.layers[index].step_size, body.limit
    if "limit" not in body.model_fields_set:
        limit = min(limit, max(1, _NUMBERS_PER_PAGE // step_size))
    positions = range(body.offset, min(total, body.offset + limit))
    require_reply(numbers := len(positions) * step_size)

    def page() -> Response:
        # Written a step at a time, since one long call would keep the interpreter from everyone else.
        found = (run.step(index, run.cell_at(index, at)) for at in positions)
        written = [orjson.Fragment(to_json(_STEP.dump_python(step))) for step in found]
        return json_reply({"total": total, "offset": body.offset, "steps": written})

    shared = services(request)
    return await (shared.aside if is_small(numbers) else shared.heavy)(page)


@router.post("/explain", response_model=ExplainReply)
async def explain(body: ExplainRequest, request: Request) -> Response:
    """The terms of one cell, and the input cells that it is wired to."""
    run, index = await services(request).run(body), body.layer
    require_layer(body, run, index)
    cell = run.network.check_cell(index, _as_cell(body.cell), body.gradient)
    if gradient := body.gradient:
        return await services(request).draw(run.network, lambda: _gradient_reply(run, index, gradient, cell))
    numbers = run.network.layers[index].step_size
    require_reply(numbers)

    def reply() -> Response:
        field = None
        if body.receptive_field:
            mask = receptive_field(run.network, index, cell)[INPUT]
            require_reply(numbers + 3 * int(np.count_nonzero(mask)))
            field = ReceptiveField(cells=np.argwhere(mask))
        return json_reply(ExplainReply(step=run.step(index, cell), receptive_field=field))

    return await services(request).draw(run.network, reply)


def _gradient_reply(run: Run, index: int, gradient: Gradient, cell: Cell) -> Response:
    step = run.require_backward().step(index, gradient, cell)
    require_reply(_NUMBERS_PER_TERM * len(step.terms))
    return json_reply({"step": step.listed(run.network)})


@router.post("/links", responses={507: {"model": Problem, "description": "The store is full"}})
async def links(body: LinkRequest, request: Request) -> LinkReply:
    """An address that opens the scene at a cell."""
    shared = services(request)
    run = await shared.run(body)
    cell = (
        None
        if body.cell is None
        else run.network.check_cell(body.layer or 0, _as_cell(body.cell), body.gradient)
    )
    require_layer(body, run, INPUT if body.layer is None else body.layer)
    layer = body.layer if cell is None and not body.gradient else body.layer or 0
    if body.gradient:
        run.values_at(Cursor.on(run.network, layer, cell, gradient=body.gradient))
    token = await shared.compute(run.network, lambda: scene_token(body, shared.store))
    return LinkReply(
        url=public(request, local(request, "/", scene=token, layer=layer, cell=cell, gradient=body.gradient))
    )


def _as_cell(given: list[int] | int) -> list[int]:
    return [given] if isinstance(given, int) else given
