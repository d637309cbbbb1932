"""Who waits for whom on a busy server."""

import asyncio
import threading
from contextlib import asynccontextmanager

import pytest

from convlens.limits import LIMITS
from convlens.picture.export.options import Part
from tests.support.every_page import large_scene

pytestmark = pytest.mark.anyio


@asynccontextmanager
async def held(worker, places=1):
    release = threading.Event()
    jobs = [asyncio.create_task(worker(release.wait)) for _ in range(places)]
    await asyncio.sleep(0)
    try:
        yield
    finally:
        release.set()
        await asyncio.gather(*jobs)


async def until_queued(worker, count):
    async with asyncio.timeout(30):
        while worker.queued < count:
            await asyncio.sleep(0.001)


async def test_pages_of_a_large_scene_that_has_run_do_not_wait_for_heavy_work(app, client):
    shared, query = app.state.services, {"scene": large_scene(600, 0), "layer": 0, "start": 0, "count": 2}
    await shared.open(query["scene"])
    async with held(shared.heavy, LIMITS.queue), asyncio.timeout(30):
        for path in ("/", "/frames", "/thumbnail", "/overview", "/overview/maps.png", "/why", "/wiring"):
            assert (await client.get(path, params=query)).status_code == 200


async def test_small_scenes_wait_for_nothing(app, client):
    shared = app.state.services
    async with held(shared.heavy, LIMITS.queue), held(shared.aside), asyncio.timeout(30):
        for path in ("/", "/workbench", "/course/channels", "/?scene=tiny-vgg"):
            assert (await client.get(path)).status_code == 200


async def test_a_request_that_got_a_place_is_not_refused_halfway(app, client, monkeypatch):
    shared, scene = app.state.services, {"input": {"shape": [1, 600, 600]}, "layers": [{"type": "relu"}]}
    async with held(shared.heavy):
        # One job runs the scene, and a second writes the reply.
        asked = asyncio.create_task(client.post("/api/v1/forward", json=scene))
        await until_queued(shared.heavy, 2)
        monkeypatch.setattr(shared.heavy, "places", 0)
        assert (await client.post("/api/v1/forward", json=scene | {"title": "late"})).status_code == 503
    assert (await asked).status_code == 200


async def test_the_run_of_a_caller_who_left_is_dropped_unless_another_waits_for_it(app, client):
    shared, alone, followed = app.state.services, large_scene(600, 1), large_scene(600, 2)

    async def ask_and_leave(token):
        async def receive():
            return {"type": "http.disconnect"}

        async def send(_):
            pass

        scope = {"type": "http", "method": "GET", "path": "/", "headers": [(b"host", b"localhost")]}
        await app(scope | {"query_string": f"scene={token}".encode()}, receive, send)

    async with held(shared.heavy):
        leavers = [asyncio.create_task(ask_and_leave(token)) for token in (alone, followed)]
        await until_queued(shared.heavy, 3)
        stayer = asyncio.create_task(client.get("/", params={"scene": followed}))
    await asyncio.gather(*leavers)
    assert (await stayer).status_code == 200
    assert shared.store.cache.get(alone) is None


def file(name, length, log):
    for number in range(length):
        log.append(name)
        yield Part(b"", (number + 1) / length)


async def test_exports_finish_in_turn_and_short_ones_first(app):
    log = []

    async def download(name, length):
        async for _ in app.state.services.exports.make(file(name, length, log)):
            await asyncio.sleep(0)

    await asyncio.gather(*(download(number, 16) for number in range(30)), download("short", 2))
    ends = {name: len(log) - log[::-1].index(name) for name in log}
    assert ends.pop("short") <= 35
    # Each gives its first part at once. After that, one ends for every 15 parts.
    assert all(end <= 35 + 15 * (place + 1) for place, end in enumerate(sorted(ends.values())))


async def test_a_download_that_stalls_holds_up_no_other(app):
    exports = app.state.services.exports
    stalled = exports.make(file("stalled", 2, []))
    await anext(stalled)
    async with asyncio.timeout(30):
        assert len([part async for part in exports.make(file("long", 9, []))]) == 9
        assert len([part async for part in stalled]) == 1


async def test_a_png_gets_through_among_30_gifs(client):
    scene = {"input": [[1, 2, 3]], "layers": [{"type": "relu"}]}
    kinds = ["gif"] * 30 + ["png"]
    replies = await asyncio.gather(
        *(client.post(f"/api/v1/figure?format={kind}&width=100&landings=1", json=scene) for kind in kinds)
    )
    assert [reply.status_code for reply in replies] == [200] * 31
