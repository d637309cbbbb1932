"""/backward."""

from math import prod

from fastapi import Request, Response
from pydantic import BaseModel, Field

from convlens.engine.network import INPUT, Network
from convlens.scene.schema import Scene, Target
from convlens.scene.tensor import Computed
from convlens.web.api.common import EXAMPLE_SCENE, api_router, require_reply, with_example
from convlens.web.api.json_bodies import json_reply
from convlens.web.services import services

router = api_router("Scenes")


class BackwardRequest(Scene):
    model_config = with_example({**EXAMPLE_SCENE, "target": [[3, 1], [0, 2]]})
    target: Target = Field(description="The right class, or numbers in the last layer's shape.")


class LayerGradients(BaseModel):
    name: str
    type: str
    gradient: Computed = Field(description="Of the layer's output.")
    weights_gradient: Computed | None = Field(None, exclude_if=lambda gradient: gradient is None)
    bias_gradient: Computed | None = Field(None, exclude_if=lambda gradient: gradient is None)


class BackwardReply(BaseModel):
    loss: float
    input_gradient: Computed
    layers: list[LayerGradients]


def _numbers(network: Network) -> int:
    return prod(network.input_shape) + sum(prod(layer.shape) + layer.parameters for layer in network.layers)


@router.post("/backward", response_model=BackwardReply)
async def backward(body: BackwardRequest, request: Request) -> Response:
    """The loss, and its gradient for the input and for every layer's output, weights and bias."""
    run = await services(request).run(body, lambda network: require_reply(_numbers(network)))
    found = run.require_backward()
    assert found.loss
    layers = [
        LayerGradients(
            name=layer.name,
            type=layer.type,
            gradient=found.of_output(layer.index),
            **{f"{name}_gradient": each for name, each in found.of_parameters(layer.index).items()},
        )
        for layer in run.network.layers
    ]
    reply = BackwardReply(loss=found.loss.value, input_gradient=found.of_output(INPUT), layers=layers)
    return await services(request).compute(_numbers(run.network), lambda: json_reply(reply))
