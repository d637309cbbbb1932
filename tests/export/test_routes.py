"""/figure, and the files behind the Export dialog."""

import asyncio
import base64
import io
import json

import pytest
from PIL import Image

import convlens
from convlens.course.lesson_files import built_in
from convlens.limits import LIMITS
from tests.support.scenes import example_json

pytestmark = pytest.mark.anyio

SCENE = example_json("channels-add")


@pytest.mark.parametrize(
    ("kind", "media"),
    [
        ("svg", "image/svg+xml"),
        ("png", "image/png"),
        ("gif", "image/gif"),
        ("html", "text/html"),
        ("tex", "text/x-tex"),
    ],
)
async def test_figure_gives_the_file_that_python_does(client, kind, media):
    reply = await client.post(
        f"/api/v1/figure?format={kind}&width=300", json=SCENE | {"layer": 0, "cell": [0, 1, 0]}
    )
    assert reply.headers["content-type"].startswith(media)
    assert reply.headers["content-disposition"].endswith(f'.{kind}"')
    assert reply.content == convlens.load("channels-add").figure(kind, 0, (0, 1, 0), width=300)


@pytest.mark.parametrize(
    ("query", "body", "message"),
    [
        ("format=jpg", {}, "format should be 'svg'"),
        ("formt=png", {}, 'unknown field "formt"'),
        ("format=png&width=99999", {}, "width should be less"),
        ("format=gif&overview=true", {}, "svg or png"),
        ("format=gif", {"layer": 7}, "there is no layer 7"),
        ("format=svg", {"cell": [0, 9, 9]}, "has no cell [0, 9, 9]"),
        ("format=html", {"input": {"shape": [2, 99, 99]}}, "CONVLENS_MAX_FRAMES"),
        ("format=png", {"input": [[1]]}, "layer 0 (conv)"),
    ],
)
async def test_figure_refuses_with_the_cause(client, query, body, message):
    reply = await client.post(f"/api/v1/figure?{query}", json=SCENE | body)
    assert reply.status_code == 422
    assert message in reply.json()["detail"]


@pytest.mark.parametrize(
    ("title", "header"),
    [
        ('a"; b=../<c>', 'filename="a-b-c-input-0.txt"'),
        ("Ядро", "filename*=utf-8''%D1%8F%D0%B4%D1%80%D0%BE-input-0.txt"),
    ],
)
async def test_a_title_is_safe_in_the_file_name(client, title, header):
    reply = await client.post("/api/v1/figure?format=txt", json={"title": title, "input": [1]})
    assert reply.headers["content-disposition"] == f"attachment; {header}"


async def test_progress_comes_with_the_file(client):
    reply = await client.get("/export/layer.gif?scene=channels-add&width=300&progress=1")
    *parts, last = (json.loads(event.removeprefix("data:")) for event in reply.text.strip().split("\n\n"))
    gif = Image.open(io.BytesIO(b"".join(base64.b64decode(part["content"]) for part in parts)))
    done = [part["done"] for part in parts]
    assert done == sorted(done) and (done[0], done[-1]) == (0, 1) and len(set(done)) == gif.n_frames + 1
    assert last["name"].endswith("-conv.gif")


async def test_every_lesson_can_be_saved(client):
    for name in built_in():
        reply = await client.get(f"/export/lesson/{name}")
        assert reply.status_code == 200 and reply.text.endswith("</html>\n")
    assert (await client.get("/export/lesson/none")).status_code == 404


async def test_many_exports_leave_room_for_other_work(client, monkeypatch):
    monkeypatch.setattr(LIMITS, "export_queue", 2)
    gifs = [client.post("/api/v1/figure?format=gif&width=100", json=SCENE) for _ in range(4)]
    large = {"input": {"shape": [1, 2000, 2000]}, "layers": [{"type": "global_avg_pool"}]}
    *replies, other = await asyncio.gather(*gifs, client.post("/api/v1/forward", json=large))
    assert sorted(reply.status_code for reply in replies) == [200, 200, 503, 503]
    assert other.status_code == 200
    assert len({reply.content for reply in replies if reply.status_code == 200}) == 1


@pytest.mark.parametrize("picture", ["maps", "size", "counts", "sharing", "field", "wiring", "other"])
async def test_any_picture_of_any_layer_gives_a_figure_or_a_message(client, picture):
    statuses = set()
    for layer in range(-1, 6):
        asked = {"scene": "whole-network", "layer": layer, "picture": picture}
        statuses.add((await client.get("/export/step.svg", params=asked)).status_code)
    assert statuses <= {200, 422}
    assert (200 in statuses) == (picture != "other")
