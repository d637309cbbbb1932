"""Pages at 10 Mbit/s, 40 ms and a CPU four times slower, beside the first release's."""

import os
import tempfile
from functools import partial
from statistics import median

import httpx

from tests.benchmarks.bench_page import HOVERS, SCENES, STEPS
from tests.benchmarks.browsing import measured_page
from tests.benchmarks.figures import FRAME_MS, Figure, median_ms, percentile
from tests.benchmarks.released import RELEASE, in_turns, versions
from tests.support.resnet import install_resnet
from tests.support.server import chromium

SLOW = {"latency_ms": 40, "slowdown": 4, "bits_per_second": 10_000_000}
REPEATS = int(os.environ.get("REPEATS", 9))
PAGES = {"The walkthrough": "/?scene=two-channels", "Tiny VGG's overview": "/overview?scene=tiny-vgg"}

# The first frame after the load event, by which the scripts have started.
LOADED = """window.loaded = new Promise((done) => addEventListener("load", () =>
    requestAnimationFrame(() => setTimeout(() => done(performance.now())))))"""
FIRST_PAINT = """new Promise((done) => new PerformanceObserver((list) => {
    for (const { startTime } of list.getEntriesByName("first-contentful-paint")) done(startTime);
}).observe({ type: "paint", buffered: true }))"""


def visit(browser, url, blocked=()):
    """With a cold cache: the time until loaded and painted, and until first painted."""
    with measured_page(browser, **SLOW) as (page, devtools, _sizes):
        devtools.send("Network.setBlockedURLs", {"urls": list(blocked)})
        page.add_init_script(LOADED)
        page.goto(url)
        loaded, painted = page.evaluate("window.loaded"), page.evaluate(FIRST_PAINT)
    return max(loaded, painted), painted


def against_release(browser, name, urls, most):
    paints = {url: [] for url in urls}

    def loaded(url):
        whole, painted = visit(browser, url)
        paints[url].append(painted)
        return whole

    old, new = in_turns(urls, loaded, REPEATS)
    yield Figure(f"{name}, loaded and painted", new / old, "×", f"{RELEASE}: {old:.0f} ms", at_most=most)
    old, new = (median(each[1:]) for each in paints.values())
    yield Figure(f"{name}, first paint", new / old, "×", f"{RELEASE}: {old:.0f} ms")


def without_scripts(browser, name, old, new):
    """The least that any change to the scripts, or to how they are fetched, could bring."""
    theirs, ours = in_turns(((old, ()), (new, ["*.js"])), lambda each: visit(browser, *each)[0], REPEATS)
    yield Figure(f"{name}, with every script blocked", ours / theirs, "×", f"{RELEASE}: {theirs:.0f} ms")


def door(browser, name, old, new):
    with measured_page(browser) as (page, _devtools, sizes):
        page.goto(new.url, wait_until="networkidle")
        page.wait_for_timeout(3000)
    yield Figure(f"{name}, all requests, with headers", sum(sizes) / 1000, "kB", at_most=100)
    yield from against_release(browser, name, (old.url, new.url), 1)
    with httpx.Client() as client:
        theirs, ours = (median_ms(partial(client.get, each.url), 51) for each in (old, new))
    yield Figure(f"{name}, time to serve", ours / theirs, "×", f"{RELEASE}: {theirs:.1f} ms", at_most=1)


def moves(browser, server):
    for name, scene in SCENES.items():
        with measured_page(browser, **SLOW) as (page, *_):
            page.goto(f"{server.url}/?scene={scene}", wait_until="networkidle")
            for kind, times in (("Step", page.evaluate(STEPS, 96)), ("Hover", page.evaluate(HOVERS))):
                frames = percentile([each["ms"] for each in times], 0.95) / FRAME_MS
                yield Figure(f"{kind}, {name}, p95", frames, "frames", at_most=2)


def measure():
    with versions() as (released, current), released.server() as old, chromium() as browser:
        with current.server() as new:
            for name, path in PAGES.items():
                yield from against_release(browser, name, (old.url + path, new.url + path), 0.65)
                yield from without_scripts(browser, name, old.url + path, new.url + path)
            yield from door(browser, "The front door with digits", old, new)
            yield from moves(browser, new)
        with tempfile.TemporaryDirectory() as scratch:
            # Made-up weights, unless a data folder that has the trained ones is named.
            if not (folder := os.environ.get("RESNET_DATA_DIR")):
                install_resnet(folder := scratch)
            with current.server(data_dir=folder) as new:
                yield from door(browser, "The front door with ResNet-18", old, new)
