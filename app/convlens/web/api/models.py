"""/models."""

from typing import Annotated

from fastapi import File, Request, UploadFile
from pydantic import BaseModel, Field

from convlens.limits import LIMITS
from convlens.scene.models import first_scene, open_model, store_model
from convlens.web.api.common import Problem, api_router
from convlens.web.services import services

router = api_router("Models")

# The files, and room for the headers around them.
MODEL_BODY_BYTES = LIMITS.model_bytes + 100_000


class ModelReply(BaseModel):
    id: str
    input_shape: list[int | None] = Field(
        description="C×H×W, with null for a size that the model leaves open."
    )
    layers: int = Field(description="How many layers can be explored.")
    fault: str | None = Field(description="Why the layers end before the model does, if they do.")


async def receive_model(request: Request, files: list[UploadFile]) -> str:
    """Store an uploaded model off the event loop, and give its id."""
    shared = services(request)
    return await shared.heavy(
        lambda: store_model([(each.filename or "", each.file.read()) for each in files], shared.store)
    )


@router.post(
    "/models",
    max_body_size=MODEL_BODY_BYTES,
    responses={507: {"model": Problem, "description": "The store is full"}},
)
async def models(
    file: Annotated[list[UploadFile], File(description="An ONNX file, and any weights files.")],
    request: Request,
) -> ModelReply:
    """Keep a model. Its id then stands in a scene as `model`."""
    shared, identity = services(request), await receive_model(request, file)
    model, scene = await shared.heavy(
        lambda: (open_model(identity, shared.store), first_scene(identity, shared.store))
    )
    network = await shared.network(scene.model_copy(update={"softmax": False}))
    network.trim_to_limits()
    fault = str(network.fault) if network.fault else None
    return ModelReply(
        id=identity, input_shape=list(model.input_shape), layers=len(network.layers), fault=fault
    )
