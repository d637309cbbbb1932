"""/heatmap."""

from fastapi import Request, Response
from pydantic import BaseModel, Field

from convlens.engine.evidence import OCCLUSION, Method, checked_class, cover_in_turn, heat_map
from convlens.scene.schema import Scene
from convlens.scene.tensor import Computed
from convlens.web.api.common import Index, api_router, with_example
from convlens.web.api.json_bodies import json_reply
from convlens.web.services import services

router = api_router("Scenes")


class HeatmapRequest(Scene):
    model_config = with_example({"model": "digits", "input": {"image": "digit"}, "class": 3})
    answer: Index | None = Field(None, alias="class", description="By default the likeliest.")
    method: Method = "grad_cam"
    layer: Index | None = Field(None, description="For grad_cam; by default the last with maps over 1×1.")


class HeatmapReply(BaseModel):
    answer: int = Field(serialization_alias="class")
    values: Computed = Field(description="Rows × columns, not rescaled.")


@router.post("/heatmap", response_model=HeatmapReply)
async def heatmap(body: HeatmapRequest, request: Request) -> Response:
    """Where the evidence for a class's logit lay."""
    shared = services(request)
    run = await shared.run(body)
    answer = checked_class(run, body.answer)
    if body.method == OCCLUSION and body.layer is None:
        await shared.in_turns(run.network, cover_in_turn(run))
    values = await shared.compute(run.network, lambda: heat_map(run, body.method, answer, body.layer))
    return json_reply({"class": answer, "values": values.tolist()})
