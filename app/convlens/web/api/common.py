"""What the REST routes share."""

from typing import Annotated, Any

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from convlens.engine.run import Run
from convlens.limits import LIMITS
from convlens.scene.schema import Gradient, Scene
from convlens.web.api.json_bodies import NestingLimitedRoute

PREFIX = "/api/v1"

Index = Annotated[int, Field(strict=True, ge=0, le=10**12)]
CellField = Annotated[
    list[Index],
    Field(max_length=4, description="[channel, row, column], one index in a vector, or a weight's indexes."),
]
GradientField = Annotated[
    Gradient | None, Field(description="With a target: the tensor of the layer whose gradient `cell` is in.")
]


class Problem(BaseModel):
    detail: str


def api_router(tag: str) -> APIRouter:
    causes = {413: "The body is too large", 422: "Bad input", 503: "Busy; see Retry-After"}
    responses: dict[int | str, dict[str, Any]] = {
        status: {"model": Problem, "description": cause} for status, cause in causes.items()
    }
    return APIRouter(prefix=PREFIX, tags=[tag], responses=responses, route_class=NestingLimitedRoute)


def with_example(body: dict[str, Any]) -> ConfigDict:
    return ConfigDict(json_schema_extra={"examples": [body]})


def require_layer(scene: Scene, run: Run, index: int) -> None:
    """A typed scene must be right throughout; a model may be explored up to where it stops."""
    if not scene.model:
        run.network.require_whole()
    run.network.check_layer(index)


def require_reply(numbers: int) -> None:
    LIMITS.require("reply_numbers", numbers, "the reply would hold {} numbers")


EXAMPLE_INPUT = [[[1, 0, 2], [0, 1, 0], [2, 0, 1]], [[0, 1, 0], [1, 0, 1], [0, 1, 0]]]
EXAMPLE_WEIGHTS = [[[[1, 0], [0, 1]], [[0, 1], [1, 0]]]]
EXAMPLE_SCENE = {
    "input": EXAMPLE_INPUT,
    "layers": [{"type": "conv", "weights": EXAMPLE_WEIGHTS}, {"type": "relu"}],
}
