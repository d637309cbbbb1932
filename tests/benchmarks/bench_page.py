"""The walkthrough in Chromium: its weight, and how soon a step or a hover is painted."""

import statistics

from tests.benchmarks.browsing import measured_page
from tests.benchmarks.figures import FRAME_MS, Figure, percentile
from tests.support.server import chromium, running_server

SCENES = {"hand-sized": "two-channels", "photo": "photo-edges&cell=0,20,0", "Tiny VGG": "tiny-vgg&layer=2"}

STEPS = """async (count) => {
    const times = [];
    for (let step = 0; step < count; step++) {
        const key = count < 100 && Math.floor(step / 16) % 2 ? "ArrowLeft" : "ArrowRight";
        times.push(await timeToPaint(() => press(key)));
        await rest(70);
    }
    return times;
}"""

HOVERS = """async () => {
    const times = [];
    for (let step = 0; step < 100; step++) {
        const grid = document.querySelector("[data-grid=output]"), box = grid.getBoundingClientRect();
        const [clientX, clientY] = [box.x + box.width * Math.random(), box.y + box.height * Math.random()];
        const move = new PointerEvent("pointermove", {clientX, clientY, bubbles: true});
        times.push(await timeToPaint(() => grid.dispatchEvent(move)));
        await rest(70);
    }
    return times;
}"""

# The least that any repaint of this page takes on this machine.
ONE_WORD = """async () => {
    const times = [], word = document.querySelector(".transport .place");
    for (let step = 0; step < 40; step++) {
        times.push(await timeToPaint(() => (word.textContent = step)));
        await rest(70);
    }
    return times;
}"""

# A stall is a frame in which the stage lacks its numbers, or play waits for the next layer.
PLAY = """async (speed) => {
    const player = await thePlayer();
    let stalls = 0, moves = 0, waited = 0;
    player.addEventListener("move", () => moves++);
    player.speed = speed;
    player.play();
    for (const end = performance.now() + 8000; performance.now() < end; ) {
        await new Promise(requestAnimationFrame);
        waited = player.travelling ? waited + 1 : 0;
        stalls += !player.frame || waited > 2;
    }
    player.pause();
    return {stalls, moves};
}"""


def first_view(browser, url):
    times = []
    for _ in range(7):
        with measured_page(browser) as (page, _devtools, sizes):
            page.goto(url, wait_until="networkidle")
            times.append(page.evaluate("performance.getEntriesByName('first-contentful-paint')[0].startTime"))
    yield Figure("First view, all requests, with headers", sum(sizes) / 1000, "kB", at_most=100)
    yield Figure("First view, time to paint", statistics.median(times), "ms")


def in_frames(name, times, least):
    ours, floor = (
        percentile([each["ms"] for each in samples], 0.95) / FRAME_MS for samples in (times, least)
    )
    return Figure(f"{name}, p95", ours, "frames", f"changing one word: {floor:.2f}", at_most=1)


def measure():
    with running_server() as server, chromium() as browser:
        yield from first_view(browser, f"{server.url}/?scene=two-channels")
        for name, scene in SCENES.items():
            # With a slowed CPU, they are in bench_slow.
            with measured_page(browser, latency_ms=40) as (page, *_):
                page.goto(f"{server.url}/?scene={scene}", wait_until="networkidle")
                least = page.evaluate(ONE_WORD)
                steps = page.evaluate(STEPS, 96 if name == "hand-sized" else 120)
                assert all(step["ready"] for step in steps), "a step waited for the network"
                yield in_frames(f"Step, {name}, 40 ms latency", steps, least)
                yield in_frames(f"Hover, {name}, 40 ms latency", page.evaluate(HOVERS), least)
            with measured_page(browser, latency_ms=40) as (page, *_):
                page.goto(f"{server.url}/?scene={scene}", wait_until="networkidle")
                played = page.evaluate(PLAY, 10 if name == "hand-sized" else 60)
                moves = f"{played['moves']} landings"
                yield Figure(
                    f"Play, {name}, 40 ms latency: stalls", played["stalls"], "frames", moves, at_most=0
                )
