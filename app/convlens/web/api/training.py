"""/train."""

import orjson
from fastapi import Request, Response
from pydantic import BaseModel, Field

from convlens.picture.training.report import Report
from convlens.scene.plan import Plan
from convlens.scene.schema import Scene
from convlens.training.history import Training
from convlens.web.api.common import api_router, require_reply, with_example
from convlens.web.api.json_bodies import json_reply
from convlens.web.services import services

router = api_router("Scenes")


class TrainRequest(Scene, Plan):
    model_config = with_example(
        {
            "input": [[1, 1, 0, 0, 1]],
            "layers": [{"type": "conv", "weights": [[0, 0]]}],
            "target": [[0, 1, 0, -1]],
            "rate": 0.1,
            "steps": 20,
        }
    )


class TrainReply(BaseModel):
    losses: list[float] = Field(description="One before each step. They stop short where a number overflows.")
    scene: Scene = Field(description="With the trained weights.")
    accuracy: float | None = Field(
        None, description="With data: the share of held-out examples that are right."
    )
    diverged: bool
    warning: str | None = Field(None, description="Only if it diverged: what happened, and why.")


@router.post("/train", response_model=TrainReply)
async def train(body: TrainRequest, request: Request) -> Response:
    """Gradient descent, one example a step: towards the scene's target, or on bundled data."""
    shared = services(request)
    plan = Plan.over(body.training, **body.model_dump(include=set(Plan.model_fields), exclude_unset=True))
    network = await shared.network(body)
    training = await shared.draw(network, lambda: Training(network, plan, stops=()))
    require_reply(numbers := plan.steps + sum(layer.parameters for layer in network.layers))
    await shared.in_turns(network, training.wind(plan.steps))

    def reply() -> Response:
        report = Report.of(training, body)
        fields = vars(report) | {"scene": orjson.Fragment(report.scene.to_json())}
        return json_reply({name: value for name, value in fields.items() if value is not None})

    return await shared.compute(numbers, reply)
