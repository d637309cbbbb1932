"""/models."""

from typing import Annotated, Any

from fastapi import File, Request, UploadFile
from pydantic import BaseModel, Field

from convlens.engine.network import Network
from convlens.limits import LIMITS
from convlens.opening.models import first_scene
from convlens.scene.blueprint import resolve
from convlens.scene.models import open_model, store_model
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
    declared: dict[str, Any] = Field(description="The fields of `preprocess` that the file itself states.")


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
    store = services(request).store

    def keep() -> ModelReply:
        identity = store_model([(each.filename or "", each.file.read()) for each in file], store)
        model = open_model(identity, store)
        network = Network(resolve(first_scene(identity, store).model_copy(update={"softmax": False}), store))
        network.trim_to_limits()
        return ModelReply(
            id=identity,
            input_shape=list(model.input_shape),
            layers=len(network.layers),
            fault=str(network.fault) if network.fault else None,
            declared=model.declared,
        )

    return await services(request).heavy(keep)
