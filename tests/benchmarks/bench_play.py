"""The page's memory levels off under long play."""

from tests.benchmarks.browsing import measured_page
from tests.benchmarks.figures import Figure
from tests.support.server import chromium, running_server

PLAY_MINUTES = 10


def measure():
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
