"""Only the server's own pages, listed origins and programs may post. Requests never leave this process."""

import httpx
import pytest

from convlens.settings import Settings
from convlens.web.app import create_app

pytestmark = pytest.mark.anyio

HERE, OTHER, SCHOOL = "http://localhost:8000", "http://other.example", "http://cnn.school.example"


async def post(tmp_path, server, headers, **settings):
    app = create_app(Settings(data_dir=tmp_path, **settings))
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url=server) as client:
        return await client.post("/api/v1/links", json={"input": [1]}, headers=headers)


@pytest.mark.parametrize(
    ("server", "headers", "settings", "status"),
    [
        (HERE, {}, {}, 200),
        (HERE, {"origin": HERE, "sec-fetch-site": "same-origin"}, {}, 200),
        ("http://[::1]:8000", {"origin": "http://[::1]:8000"}, {}, 200),
        (HERE, {"origin": OTHER, "sec-fetch-site": "cross-site"}, {}, 403),
        (HERE, {"origin": "http://localhost:3000", "sec-fetch-site": "same-site"}, {}, 403),
        (HERE, {"origin": "null"}, {}, 403),
        (OTHER, {"origin": OTHER}, {}, 403),
        (SCHOOL, {"origin": SCHOOL}, {"host": "0.0.0.0"}, 200),
        (SCHOOL, {"origin": OTHER}, {"host": "0.0.0.0"}, 403),
        (HERE, {"origin": SCHOOL}, {"public_url": f"{SCHOOL}/"}, 200),
        (HERE, {"origin": "https://cnn.school.example", "sec-fetch-site": "same-origin"}, {}, 200),
    ],
)
async def test_who_may_post(tmp_path, server, headers, settings, status):
    assert (await post(tmp_path, server, headers, **settings)).status_code == status


@pytest.mark.parametrize(
    ("server", "settings", "status"),
    [
        (HERE, {}, 200),
        ("http://192.168.1.5:8000", {}, 200),
        (OTHER, {}, 403),
        (OTHER, {"host": "0.0.0.0"}, 200),
        (OTHER, {"host": "0.0.0.0", "public_url": HERE}, 403),
        (SCHOOL, {"public_url": "https://cnn.school.example:8443"}, 200),
        ("http://upstream:8000", {"public_url": SCHOOL}, 200),
        (OTHER, {"public_url": SCHOOL, "allowed_origins": OTHER}, 200),
    ],
)
async def test_under_which_names_the_home_scene_may_be_read(tmp_path, server, settings, status):
    app = create_app(Settings(data_dir=tmp_path, home_scene="digits", **settings))
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url=server) as client:
        assert (await client.get("/share/code?framework=pytorch")).status_code == status
        assert (await client.get("/healthz")).status_code == 200


async def test_a_listed_origin_may_post_and_read_the_reply(tmp_path):
    headers = {"origin": OTHER, "sec-fetch-site": "cross-site"}
    reply = await post(tmp_path, HERE, headers, allowed_origins=f"{SCHOOL}, {OTHER}/")
    assert (reply.status_code, reply.headers["access-control-allow-origin"]) == (200, OTHER)
