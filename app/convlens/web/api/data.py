"""/parse and /images."""

from typing import Annotated

from fastapi import File, Form, Request, Response, UploadFile
from pydantic import BaseModel, Field

from convlens.errors import SceneError
from convlens.scene.pasted import read_pasted
from convlens.scene.photos.images import DEFAULT_SIZE, store_image
from convlens.scene.tensor import Computed
from convlens.web.api.common import Problem, api_router
from convlens.web.api.json_bodies import json_reply
from convlens.web.services import services

router = api_router("Data")

_RAW_BODY = {
    "requestBody": {
        "required": True,
        "content": {
            "text/plain": {"schema": {"type": "string"}, "example": "1 0 -1\n2 0 -2\n1 0 -1"},
            "application/octet-stream": {"schema": {"type": "string", "format": "binary"}},
        },
    }
}


class ParseReply(BaseModel):
    values: Computed
    shape: list[int]
    left_out: list[str] = Field(description='What the text held besides, such as "a header row".')


class ImageReply(BaseModel):
    id: str
    shape: list[int] = Field(description="Channels, rows and columns.")


@router.post("/parse", response_model=ParseReply, openapi_extra=_RAW_BODY)
async def parse(request: Request) -> Response:
    """The numbers in pasted text, or in a .csv, .tsv or .npy file, sent as the raw body."""
    content = await request.body()

    def reply() -> Response:
        pasted = read_pasted(content)
        shape, left_out = list(pasted.values.shape), list(pasted.left_out)
        return json_reply(ParseReply(values=pasted.values, shape=shape, left_out=left_out))

    return await services(request).compute(len(content), reply)


@router.post("/images", responses={507: {"model": Problem, "description": "The store is full"}})
async def images(
    request: Request,
    file: Annotated[UploadFile, File(description="A PNG, JPEG or WebP picture.")],
    size: Annotated[
        int | None, Form(description=f"The most pixels on a side; {DEFAULT_SIZE} by default.")
    ] = None,
    grey: Annotated[bool | None, Form(description="By default, only a grey file is grey.")] = None,
) -> ImageReply:
    """Keep a picture's pixels. Its id then stands in a scene as `{"input": {"image": id}}`."""
    if unknown := next((name for name in await request.form() if name not in ("file", "size", "grey")), None):
        raise SceneError(f'unknown field "{unknown[:60]}"; the fields are file, size and grey')
    shared = services(request)
    identity, shape = await shared.heavy(
        lambda: store_image(file.file.read(), shared.store, size=size, grey=grey)
    )
    return ImageReply(id=identity, shape=list(shape))
