"""Tiny VGG's overview: its weight on the wire, and how soon a new picture or a stroke redraws every map."""

import base64
import statistics

from tests.benchmarks.browsing import measured_page
from tests.benchmarks.figures import FRAME_MS, Figure
from tests.support.networks import photo
from tests.support.server import chromium, running_server

REPEATS = 9

# From an action until another overview is on the page, with every image decoded, and painted.
REDRAW = """
window.timeRedraw = async (action) => {
    const overview = () => document.querySelector(".overview");
    const old = overview(), start = performance.now();
    await new Promise((arrived, failed) => {
        setTimeout(failed, 30_000, new Error("nothing was redrawn"));
        const watch = new MutationObserver(() => overview() !== old && (watch.disconnect(), arrived()));
        watch.observe(document.body, {childList: true, subtree: true});
        action();
    });
    await Promise.all([...overview().querySelectorAll("image")].map((image) => image.decode()));
    await timeToPaint(() => {});
    return performance.now() - start;
};
"""
NEW_PICTURE = """(encoded) => {
    const dataTransfer = new DataTransfer();
    const bytes = Uint8Array.from(atob(encoded), (each) => each.charCodeAt(0));
    dataTransfer.items.add(new File([bytes], "new.jpg"));
    const drop = new DragEvent("drop", {dataTransfer, bubbles: true});
    return timeRedraw(() => document.body.dispatchEvent(drop));
}"""
STROKE = """([clientX, clientY]) => timeRedraw(() => document.querySelector("canvas")
    .dispatchEvent(new PointerEvent("pointermove", {clientX, clientY, pointerId: 1})))"""


def measure():
    with running_server() as server, chromium() as browser, measured_page(browser) as (page, devtools, sizes):
        page.add_init_script(REDRAW)
        page.goto(f"{server.url}/overview?scene=tiny-vgg", wait_until="networkidle")
        yield Figure(
            "Tiny VGG's overview, cold cache", sum(sizes) / 1000, "kB", "CNN Explainer: 1,698 kB", at_most=250
        )

        # Recording every request slows the page that is being timed.
        devtools.send("Network.disable")

        def frames(script, arguments):
            times = []
            for argument in arguments:
                times.append(page.evaluate(script, argument))
                page.wait_for_timeout(150)
            return statistics.median(times) / FRAME_MS

        # Each picture is new to the server, so it is decoded, stored and run.
        pictures = [base64.b64encode(photo(seed, (640, 480), "JPEG")).decode() for seed in range(REPEATS)]
        redraw = frames(NEW_PICTURE, pictures)
        yield Figure(
            "A new 640×480 photo → every map redrawn", redraw, "frames", "CNN Explainer: 52 frames", at_most=5
        )

        page.goto(f"{server.url}/draw", wait_until="networkidle")
        pad = page.locator("canvas").bounding_box()
        page.mouse.move(pad["x"] + 60, pad["y"] + 60)
        page.mouse.down()
        page.wait_for_timeout(500)
        points = [(pad["x"] + 60 + 25 * step, pad["y"] + 60 + 3 * step**2) for step in range(1, REPEATS + 1)]
        yield Figure("A stroke on the pad → every map and the answer", frames(STROKE, points), "frames")
