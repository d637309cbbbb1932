"""From the key that ends an edit to the repainted stage, on loopback."""

import statistics

from tests.benchmarks.browsing import measured_page
from tests.benchmarks.figures import FRAME_MS, Figure, percentile
from tests.support.server import chromium, running_server

EDITS = 20
# Name, scene, layer, what is typed in, and the most frames that it may take.
CASES = (
    ("hand-sized, an input cell", "two-channels", 0, "input", 3),
    ("hand-sized, a weight", "two-channels", 0, "weights", 3),
    ("Tiny VGG, a pixel", "tiny-vgg", 0, "input", 6),
    ("Tiny VGG, a weight of the first conv", "tiny-vgg", 0, "weights", 6),
    ("Tiny VGG, a weight of the second conv", "tiny-vgg", 2, "weights", 6),
)

# Every value is new, so that no run comes from the server's cache.
TIME_AN_EDIT = """async (text) => {
    const field = document.getElementById("cell"), bench = document.getElementById("bench");
    const before = bench.dataset.token;
    field.value = text;
    field.dispatchEvent(new Event("input", {bubbles: true}));
    await rest(150);
    const player = await thePlayer();
    const swapped = new Promise((done) => player.addEventListener("mount", done, {once: true}));
    const start = performance.now();
    field.dispatchEvent(new KeyboardEvent("keydown", {key: "Enter", bubbles: true}));
    await swapped;
    await timeToPaint(() => {});
    if (bench.dataset.token === before) throw new Error("the edit changed nothing");
    return performance.now() - start;
}"""

# The least that any edit could take on this machine now.
TIME_NOTHING = """async () => {
    await rest(50);
    const start = performance.now();
    await (await fetch("healthz")).text();
    await timeToPaint(() => {});
    return performance.now() - start;
}"""


def measure():
    with running_server() as server, chromium() as browser:
        for name, scene, layer, tensor, frames in CASES:
            with measured_page(browser) as (page, _, _):
                page.goto(f"{server.url}/workbench?scene={scene}&layer={layer}")
                page.wait_for_selector("[data-workbench=ready]")
                page.locator(f"[data-type={tensor}]").click()
                times = [page.evaluate(TIME_AN_EDIT, str(number)) for number in range(4, 4 + EDITS)]
                floor = statistics.median(page.evaluate(TIME_NOTHING) for _ in range(EDITS // 2))
            median = statistics.median(times)
            spread = f"{median:.0f} ms (90%: {percentile(times, 0.9):.0f}), "
            spread += f"{median / floor:.1f}× a bare round trip and frame"
            yield Figure(f"Edit to repaint: {name}", median / FRAME_MS, "frames", spread, at_most=frames)
