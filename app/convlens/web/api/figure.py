"""/figure."""

from typing import Annotated

from fastapi import Query, Request, Response
from pydantic import ConfigDict, Field

from convlens.engine.cursor import STEPS, Cursor
from convlens.engine.network import INPUT
from convlens.engine.run import DryRun
from convlens.picture.catalogue import PICTURES, needs_run
from convlens.picture.export.options import MEDIA_TYPES, Look
from convlens.scene.schema import Scene
from convlens.web.api.common import (
    EXAMPLE_SCENE,
    CellField,
    GradientField,
    Index,
    api_router,
    require_layer,
    with_example,
)
from convlens.web.downloads import figure_reply
from convlens.web.services import services

router = api_router("Figures")


class FigureQuery(Look):
    model_config = ConfigDict(extra="forbid")


class FigureRequest(Scene):
    model_config = with_example({**EXAMPLE_SCENE, "layer": 0, "cell": [0, 1, 1]})
    layer: Index | None = None
    cell: CellField | Index | None = None
    beat: Index | None = Field(
        None, description="Show the step only up to this beat; 0 gives no result away."
    )
    channel: Index | None = Field(None, description="Among many channels, the one to put first.")
    gradient: GradientField = None
    for_class: Index | None = Field(None, description="The class that a heat map explains.")
    picture: str = Field(STEPS, json_schema_extra={"enum": [*PICTURES]})


@router.post(
    "/figure",
    response_class=Response,
    responses={200: {"description": "The file", "content": {kind: {} for kind in MEDIA_TYPES.values()}}},
)
async def figure(body: FigureRequest, look: Annotated[FigureQuery, Query()], request: Request) -> Response:
    """A picture of a step or the overview, a GIF of a layer, an offline page, or the sum as text."""
    shared, shapes_suffice = services(request), look.is_one_picture and not needs_run(body.picture)
    run = DryRun(await shared.network(body)) if shapes_suffice else await shared.run(body)
    require_layer(body, run, INPUT if body.layer is None else body.layer)
    cursor = Cursor.on(
        run.network,
        body.layer,
        body.cell,
        beat=body.beat,
        channel=body.channel,
        picture=body.picture,
        gradient=body.gradient,
        for_class=body.for_class,
    )
    return await figure_reply(request, run, cursor, look)
