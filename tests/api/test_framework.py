"""REST routes behave as FastAPI's do, and write only numbers that JSON can hold."""

import httpx
import numpy as np
import pytest
from fastapi import Depends, HTTPException, Request

from convlens.errors import SceneError
from convlens.scene.schema import Scene
from convlens.web.api.common import api_router
from convlens.web.api.json_bodies import json_reply

pytestmark = pytest.mark.anyio


async def test_a_dependency_that_raises_401_gives_401(app):
    def signed_in():
        raise HTTPException(401, "sign in first")

    router = api_router("Guarded")

    @router.post("/guarded", dependencies=[Depends(signed_in)])
    async def guarded(body: Scene, request: Request) -> str:
        return "let in"

    app.include_router(router)
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://localhost") as client:
        reply = await client.post("/api/v1/guarded", json={"input": [1]})
    assert (reply.status_code, reply.json()) == (401, {"detail": "sign in first"})


@pytest.mark.parametrize(
    "bad", [float("nan"), -np.inf, np.array([[1, np.nan]]), [{"sum": np.float64("inf")}]]
)
def test_a_value_that_is_not_finite_is_refused_and_never_null(bad):
    assert json_reply({"name": "null", "winner": None}).body == b'{"name":"null","winner":null}'
    with pytest.raises(SceneError, match="overflows"):
        json_reply({"step": {"value": bad}})


async def test_long_steps_come_in_smaller_pages_unless_a_limit_is_given(client):
    scene = {"input": {"shape": [2048, 7, 7]}, "layers": [{"type": "conv", "filters": 4, "kernel": 3}]}
    reply = await client.post("/api/v1/steps", json=scene)
    page = reply.json()
    assert page["total"] == 100 and 1 <= len(page["steps"]) < 20 and len(reply.content) < 20_000_000
    given = len(page["steps"]) + 1
    longer = (await client.post("/api/v1/steps", json=scene | {"limit": given})).json()["steps"]
    assert len(longer) == given and longer[:-1] == page["steps"]
