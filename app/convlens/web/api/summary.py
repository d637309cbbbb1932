"""/summary."""

from fastapi import Request
from pydantic import BaseModel, Field

from convlens.engine.counts import Counts, LayerCounts, count
from convlens.scene.schema import Scene
from convlens.web.api.common import EXAMPLE_SCENE, api_router, with_example
from convlens.web.services import services

router = api_router("Scenes")


class SummaryRequest(Scene):
    model_config = with_example(EXAMPLE_SCENE)


class LayerSummary(BaseModel):
    name: str
    type: str
    shape: list[int]
    input_units: int
    units: int
    parameters: int = Field(description="Weights and biases.")
    connections: int = Field(description="Products in all of the layer's sums. Biases do not count.")
    receptive_field: tuple[int, int] = Field(
        description="The rows and columns of the input that a cell spans."
    )
    unread_rows: list[int] | None = Field(description="Rows of the layer's input that no window reads.")
    unread_columns: list[int] | None
    locally_connected_weights: int | None = Field(description="For a convolution: without shared weights.")
    dense_weights: int | None = Field(description="For a convolution: with every unit wired to every input.")
    working: dict[str, str] = Field(description="The sum behind each figure.")


class SummaryReply(BaseModel):
    input_shape: list[int]
    parameters: int
    connections: int
    layers: list[LayerSummary]


async def scene_counts(request: Request, scene: Scene) -> Counts:
    shared = services(request)
    network = await shared.network(scene)
    return await shared.draw(network, lambda: count(network))


@router.post("/summary")
async def summary(body: SummaryRequest, request: Request) -> SummaryReply:
    """Shapes and counts, with their working. Nothing runs, so the scene may be of any size."""
    counts = await scene_counts(request, body)
    counts.network.require_whole()
    return SummaryReply(
        input_shape=list(counts.network.input_shape),
        parameters=counts.parameters,
        connections=counts.connections,
        layers=[_summary(each) for each in counts.layers],
    )


def _summary(counts: LayerCounts) -> LayerSummary:
    rows, columns = map(list, counts.unread) if counts.unread else (None, None)
    return LayerSummary(
        name=counts.layer.name,
        type=counts.layer.type,
        shape=list(counts.layer.shape),
        input_units=counts.input_units,
        units=counts.units,
        parameters=counts.parameters,
        connections=counts.connections,
        receptive_field=counts.receptive_field,
        unread_rows=rows,
        unread_columns=columns,
        locally_connected_weights=counts.locally_connected_weights,
        dense_weights=counts.dense_weights,
        working={name: line.sum for name, line in counts.working.items()},
    )
