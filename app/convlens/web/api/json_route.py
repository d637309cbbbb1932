"""A shorter path for routes that take one JSON body and the request.

On a hand-sized scene, FastAPI's general handler costs more than the arithmetic, and on a large one it
turns every number into a Python object. The route's signature still gives the schema and the OpenAPI page.
"""

from collections.abc import Callable
from typing import Any, get_type_hints

import numpy as np
import orjson
from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import BaseModel, ValidationError
from starlette.types import Receive, Scope, Send

from convlens.errors import SceneError
from convlens.scene.json_text import read_json


class JsonRoute(APIRoute):
    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        super().__init__(path, endpoint, **options)
        general, hints = self.app, get_type_hints(endpoint)

        async def answer(scope: Scope, receive: Receive, send: Send) -> None:
            if not dict(scope["headers"]).get(b"content-type", b"").startswith(b"application/json"):
                await general(scope, receive, send)
                return
            request = Request(scope, receive)
            reply = await endpoint(body=_read(hints["body"], await request.body()), request=request)
            await (reply if isinstance(reply, Response) else json_response(reply))(scope, receive, send)

        if hints.keys() == {"body", "request", "return"}:
            self.app = answer


def json_response(reply: BaseModel | dict[str, Any]) -> Response:
    fields = reply if isinstance(reply, dict) else reply.model_dump()
    content = orjson.dumps(fields, np.ascontiguousarray, orjson.OPT_SERIALIZE_NUMPY)
    return Response(content, media_type="application/json")


def _read(model: type[BaseModel], body: bytes) -> BaseModel:
    if not body:
        raise SceneError("the request has no body")
    try:
        return model.model_validate(read_json(body))
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from None
