"""JSON in and out of the REST routes."""

from collections.abc import Callable, Coroutine
from typing import Any

import numpy as np
import orjson
from fastapi import Request, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel

from convlens.errors import SceneError
from convlens.scene.json_text import read_json


class _LimitedRequest(Request):
    async def json(self) -> Any:
        return read_json(await self.body())


class NestingLimitedRoute(APIRoute):
    """FastAPI's own handler, given a request that reads JSON as every scene file is read."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handler = super().get_route_handler()

        async def limited(request: Request) -> Response:
            return await handler(_LimitedRequest(request.scope, request.receive))

        return limited


def json_reply(reply: BaseModel | dict[str, Any]) -> Response:
    """For any reply with computed numbers: arrays are written directly, and none becomes null."""
    return Response(to_json(reply), media_type="application/json")


def to_json(reply: BaseModel | dict[str, Any]) -> bytes:
    fields = reply.model_dump() if isinstance(reply, BaseModel) else reply
    content = orjson.dumps(fields, np.ascontiguousarray, orjson.OPT_SERIALIZE_NUMPY)
    if b"null" in content and not _is_finite(fields):
        raise SceneError("the working overflows: a value in it is too large for a float, and so for JSON")
    return content


def _is_finite(value: object) -> bool:
    match value:
        case dict():
            return all(map(_is_finite, value.values()))
        case list() | tuple():
            return all(map(_is_finite, value))
        case float() | np.floating() | np.ndarray():
            return bool(np.isfinite(value).all())
    return True
