"""Memory levels off: the server's under distinct scenes without end, and the page's under long play."""

import itertools

import httpx
import numpy as np
import psutil

from convlens.limits import LIMITS
from convlens.scene.links import carried_token
from convlens.scene.schema import read_scene
from tests.benchmarks.browsing import measured_page
from tests.benchmarks.figures import Figure
from tests.support.server import chromium, running_server

SCENES_PER_HALF = 4000
PLAY_MINUTES = 10


def distinct_scenes():
    rng = np.random.default_rng()
    for number in itertools.count():
        channels, side = (3, int(rng.integers(40, 90))) if number % 10 == 0 else (2, int(rng.integers(4, 9)))
        given = (
            {"shape": [channels, side, side], "seed": number}
            if side > 9
            else rng.normal(size=(2, side, side))
        )
        layers = [{"type": "conv", "filters": 4, "kernel": 3, "seed": number}, {"type": "relu"}]
        yield carried_token(read_scene({"input": given, "layers": layers}))


def server_memory():
    with running_server() as server, httpx.Client(base_url=server.url, timeout=60) as client:
        process, scenes = psutil.Process(server.process.pid), distinct_scenes()
        yield Figure("Server, idle", process.memory_info().rss / 1e6, "MB")
        levels = []
        for _ in range(2):
            for token in itertools.islice(scenes, SCENES_PER_HALF):
                client.get("/", params={"scene": token}).raise_for_status()
            levels.append(process.memory_info().rss / 1e6)
    baseline = f"{levels[0]:.0f} MB after half; cache limit {LIMITS.cache_bytes / 1e6:.0f} MB"
    yield Figure(
        f"Server, after {2 * SCENES_PER_HALF:,} scenes", levels[1] / levels[0], "×", baseline, at_most=1.1
    )


def page_memory():
    with running_server() as server, chromium() as browser, measured_page(browser) as (page, devtools, _):
        page.goto(f"{server.url}/?scene=tiny-vgg")
        page.get_by_label("Speed").select_option("60")
        page.get_by_role("button", name="Play").click()
        levels = []
        for minutes in (2, PLAY_MINUTES - 2):
            page.wait_for_timeout(minutes * 60_000)
            devtools.send("HeapProfiler.collectGarbage")
            heap = devtools.send("Runtime.getHeapUsage")
            levels.append((heap["usedSize"] + heap["embedderHeapUsedSize"]) / 1e6)
        assert page.locator("#play").text_content() == "Pause", "play stopped early"
    name = f"Page's script and DOM heaps, after {PLAY_MINUTES} minutes of play at 60×"
    yield Figure(name, levels[1] / levels[0], "×", f"{levels[0]:.1f} MB after 2 minutes", at_most=1.2)


def measure():
    yield from server_memory()
    yield from page_memory()
