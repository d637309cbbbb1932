"""Memory follows the cache limit, with the cyclic collector off."""

import gc
import tracemalloc
import weakref

import numpy as np
import pytest

from convlens.limits import LIMITS, MEGABYTE
from convlens.scene.keeping.cache import Cache
from convlens.scene.schema import read_scene
from tests.models.families import Net
from tests.support.every_page import check_reply, large_scene, page_requests

pytestmark = pytest.mark.anyio


@pytest.fixture
def no_collector():
    gc.disable()
    yield
    gc.enable()
    tracemalloc.stop()


async def test_no_page_keeps_a_run_that_has_left_the_cache(app, client, no_collector):
    shared, leaks = app.state.services, []
    for path, query in page_requests(large_scene(300, seed=0)):
        values = weakref.ref((await shared.open(query["scene"])).run.outputs[0])
        check_reply(path, await client.get(path, params=query))
        shared.store.cache.clear()
        # An idle thread may still hold its last job.
        await shared.heavy(int), await shared.aside(int)
        if values() is not None:
            leaks.append(path)
    assert leaks == []


async def test_arrays_stay_within_the_limit_through_every_page(client, monkeypatch, no_collector):
    monkeypatch.setattr(LIMITS, "cache_bytes", 5 * MEGABYTE)
    for seed in range(5):
        for path, query in page_requests(large_scene(300, seed)):
            check_reply(path, await client.get(path, params=query))
        # By now, all that is loaded only once has been.
        if seed == 1:
            tracemalloc.start()
    traces = tracemalloc.take_snapshot().filter_traces(
        [tracemalloc.DomainFilter(True, np.lib.tracemalloc_domain)]
    )
    assert 2 * MEGABYTE < sum(each.size for each in traces.traces) <= LIMITS.cache_bytes


async def test_nine_runs_of_one_model_are_charged_for_its_weights_once(app, client, monkeypatch):
    net = Net((1, 1000))
    net.dense("x", 1000, 1000)
    weights = 4 * MEGABYTE
    monkeypatch.setattr(LIMITS, "cache_bytes", 3 * weights)
    model = (await client.post("/api/v1/models", files={"file": ("a.onnx", net.content())})).json()["id"]
    shared = app.state.services
    scenes = [read_scene({"model": model, "input": {"shape": [1000], "seed": seed}}) for seed in range(9)]
    first, again = [[await shared.run(scene) for scene in scenes] for _ in range(2)]
    assert all(one is other for one, other in zip(first, again, strict=True))
    assert weights < shared.store.cache.nbytes < 2.2 * weights


def test_the_cache_charges_a_view_for_all_that_it_holds_and_drops_the_least_used(monkeypatch):
    monkeypatch.setattr(LIMITS, "cache_bytes", 2_500_000)
    cache, shared = Cache(), np.zeros(MEGABYTE, np.uint8)
    cache.keep("view", {"first": shared[:1]})
    cache.keep("whole", [shared])
    assert MEGABYTE < cache.nbytes < 1.1 * MEGABYTE
    cache.keep("too large", bytes(3 * MEGABYTE))
    cache.keep("page", bytes(MEGABYTE))
    assert cache.get("too large") is None and cache.get("view") is not None
    cache.keep("another page", bytes(MEGABYTE))
    assert [key for key in ("view", "whole", "page", "another page") if cache.get(key)] == [
        "view",
        "another page",
    ]
    assert 2 * MEGABYTE < cache.nbytes < 2.1 * MEGABYTE
