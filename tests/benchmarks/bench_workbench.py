"""From the key that ends an edit to the repainted stage, on loopback."""

import statistics

from tests.benchmarks.browsing import measured_page
from tests.benchmarks.figures import FRAME_MS, Figure, percentile
from tests.support.server import chromium, running_server

EDITS = 30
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
    const swapped = new Promise((done) => new MutationObserver((_, observer) => {
        if (bench.dataset.token !== before) done(observer.disconnect());
    }).observe(bench, {attributes: true}));
    const start = performance.now();
    field.dispatchEvent(new KeyboardEvent("keydown", {key: "Enter", bubbles: true}));
    await swapped;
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
            median = statistics.median(times)
            spread = f"{median:.0f} ms; 90th percentile {percentile(times, 0.9):.0f} ms"
            yield Figure(f"Edit to repaint: {name}", median / FRAME_MS, "frames", spread, at_most=frames)
