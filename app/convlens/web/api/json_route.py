"""A shorter path for routes that take one JSON body and the request.

On a hand-sized scene, FastAPI's general handler costs more than the arithmetic, and on a large one it
turns every number into a Python object. The route's signature still gives the schema and the OpenAPI page.
"""

from collections.abc import Callable, Coroutine
from typing import Any, get_type_hints

import numpy as np
import orjson
from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import BaseModel, ValidationError

from convlens.errors import SceneError
from convlens.scene.json_text import read_json


class JsonRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        general, endpoint = super().get_route_handler(), self.endpoint
        hints = get_type_hints(endpoint)
        if hints.keys() != {"body", "request", "return"}:
            return general
        model: type[BaseModel] = hints["body"]

        async def handle(request: Request) -> Response:
            if not request.headers.get("content-type", "").startswith("application/json"):
                return await general(request)
            reply = await endpoint(body=_read(model, await request.body()), request=request)
            return reply if isinstance(reply, Response) else json_response(reply)

        return handle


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
