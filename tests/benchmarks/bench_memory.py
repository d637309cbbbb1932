"""The server's resident memory follows the cache limit, under large scenes and under many small ones."""

import httpx
import numpy as np
import psutil

from convlens.limits import LIMITS, MEGABYTE
from convlens.scene.keeping.links import carried_token
from convlens.scene.schema import read_scene
from tests.benchmarks.figures import Figure
from tests.support.every_page import check_reply, large_scene, page_requests
from tests.support.server import running_server

LARGE_SCENES, SIDE = 20, 2048
SMALL_SCENES, SMALL_CACHE_BYTES = 2000, 50 * MEGABYTE


def large_scenes(client):
    for seed in range(LARGE_SCENES):
        for path, query in page_requests(large_scene(SIDE, seed)):
            check_reply(path, client.get(path, params=query))


def small_scenes(client):
    rng = np.random.default_rng(0)
    for seed in range(SMALL_SCENES):
        side = int(rng.integers(4, 9))
        given = (
            rng.normal(size=(2, side, side))
            if seed % 10
            else {"shape": [3, 10 * side, 10 * side], "seed": seed}
        )
        layers = [{"type": "conv", "filters": 4, "kernel": 3, "seed": seed}, {"type": "relu"}]
        token = carried_token(read_scene({"input": given, "layers": layers}))
        client.get("/", params={"scene": token}).raise_for_status()


def growth(name, visit, limit):
    environment = {"CONVLENS_MAX_CACHE_BYTES": str(limit)}
    with (
        running_server(environment=environment) as server,
        httpx.Client(base_url=server.url, timeout=300) as client,
    ):
        process = psutil.Process(server.process.pid)
        idle = process.memory_info().rss
        visit(client)
        after = process.memory_info().rss
    sizes = f"{after / MEGABYTE:.0f} MB; idle {idle / MEGABYTE:.0f} MB; limit {limit / MEGABYTE:.0f} MB"
    return Figure(
        f"Beyond idle, after {name}", (after - idle) / limit, "× the cache limit", sizes, at_most=1.5
    )


def measure():
    yield growth(
        f"{LARGE_SCENES} scenes of {SIDE}×{SIDE} through every page", large_scenes, LIMITS.cache_bytes
    )
    yield growth(f"{SMALL_SCENES:,} small scenes", small_scenes, SMALL_CACHE_BYTES)
