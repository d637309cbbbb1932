"""/conv, /pool and /head: a small scene each, in one call."""

from math import prod
from typing import Literal, cast

import numpy as np
from fastapi import Request, Response
from pydantic import BaseModel, StrictBool

from convlens.engine.layers.conv import Convolution
from convlens.engine.network import Network
from convlens.engine.run import Run, require_finite
from convlens.scene.layers import (
    ActivationSpec,
    AvgPoolSpec,
    ConvOptions,
    ConvSpec,
    DenseSpec,
    FlattenSpec,
    LayerSpec,
    MaxPoolSpec,
    Order,
    PoolOptions,
    SoftmaxSpec,
    Strict,
)
from convlens.scene.schema import Input, Scene
from convlens.scene.tensor import Computed, PerChannel, Weights
from convlens.web.api.common import EXAMPLE_INPUT, EXAMPLE_WEIGHTS, api_router, require_reply, with_example
from convlens.web.api.json_bodies import json_reply
from convlens.web.services import services

router = api_router("One layer")


class ConvRequest(ConvOptions):
    model_config = with_example({"input": EXAMPLE_INPUT, "weights": EXAMPLE_WEIGHTS, "bias": [-1]})
    input: Input


class ConvReply(BaseModel):
    output: Computed
    channel_sums: Computed
    relu: Computed


class PoolRequest(PoolOptions):
    model_config = with_example({"input": [[3, 0, 1, 2], [1, 4, 0, 0]], "mode": "max", "kernel": 2})
    input: Input
    mode: Literal["max", "avg"] = "max"
    count_include_pad: StrictBool = True


class PoolReply(BaseModel):
    output: Computed


class HeadRequest(Strict):
    model_config = with_example(
        {"input": [[3, 0], [3, 1]], "weights": [[1, 0, 0, 1], [0, 1, 1, 0]], "bias": [0, -1]}
    )
    input: Input
    weights: Weights
    bias: PerChannel | None = None
    order: Order = "chw"


class HeadReply(BaseModel):
    flat: Computed
    logits: Computed
    probabilities: Computed


@router.post("/conv", response_model=ConvReply)
async def conv(body: ConvRequest, request: Request) -> Response:
    """One convolution, with each channel's subtotals and the result after ReLU."""
    options = {name: getattr(body, name) for name in body.model_fields_set - {"input"}}
    run = await _run(request, body.input, [ConvSpec(type="conv", **options), ActivationSpec(type="relu")])
    layer = cast(Convolution, run.network.layers[0])
    output, relu = run.outputs

    def reply() -> Response:
        with np.errstate(all="ignore"):
            sums = require_finite(layer.channel_sums(run.input), "layer 0 (conv) overflows")
        return json_reply({"output": output, "channel_sums": sums, "relu": relu})

    return await services(request).compute(output.size * layer.slices, reply)


@router.post("/pool", response_model=PoolReply)
async def pool(body: PoolRequest, request: Request) -> Response:
    """One max or average pooling."""
    options = {name: getattr(body, name) for name in PoolOptions.model_fields}
    spec: LayerSpec = (
        MaxPoolSpec(type="max_pool", **options)
        if body.mode == "max"
        else AvgPoolSpec(type="avg_pool", count_include_pad=body.count_include_pad, **options)
    )
    (output,) = (await _run(request, body.input, [spec])).outputs
    return await services(request).compute(output.size, lambda: json_reply(PoolReply(output=output)))


@router.post("/head", response_model=HeadReply)
async def head(body: HeadRequest, request: Request) -> Response:
    """Flatten, dense and softmax."""
    dense = DenseSpec(type="dense", weights=body.weights, bias=body.bias)
    layers: list[LayerSpec] = [
        FlattenSpec(type="flatten", order=body.order),
        dense,
        SoftmaxSpec(type="softmax"),
    ]
    flat, logits, probabilities = (await _run(request, body.input, layers)).outputs
    reply = HeadReply(flat=flat, logits=logits, probabilities=probabilities)
    return await services(request).compute(flat.size + logits.size, lambda: json_reply(reply))


async def _run(request: Request, given: Input, layers: list[LayerSpec]) -> Run:
    run = await services(request).run(Scene(input=given, layers=layers), _vet_reply)
    run.network.require_whole()
    return run


def _vet_reply(network: Network) -> None:
    """These routes send every layer's output, and a convolution's subtotals too."""
    require_reply(sum(prod(layer.shape) * (1 + getattr(layer, "slices", 0)) for layer in network.layers))
