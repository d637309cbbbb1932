"""Measures a page from inside Chromium."""

from contextlib import contextmanager

VIEWPORT = {"width": 1920, "height": 1080}

# Runs an action at the start of a frame and times it until that frame's style, layout and paint are done.
TIMER = """
window.timeToPaint = (action) => new Promise((done) => requestAnimationFrame(() => {
    const start = performance.now();
    action();
    const ready = !document.querySelector(".stage.waiting");
    const channel = new MessageChannel();
    channel.port1.onmessage = () => done({ms: performance.now() - start, ready});
    channel.port2.postMessage(0);
}));
window.press = (key) => document.body.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
window.thePlayer = async () =>
    (await import(new URL("stage/player.js", document.querySelector("script[type=module]").src))).player;
window.rest = (ms) => new Promise((done) => setTimeout(done, ms));
"""


@contextmanager
def measured_page(browser, *, latency_ms=0, slowdown=1, bits_per_second=None):
    """A page with a cold cache, its DevTools session, and a list that gathers the bytes of each reply."""
    context = browser.new_context(viewport=VIEWPORT)
    page = context.new_page()
    page.add_init_script(TIMER)
    devtools, sizes = context.new_cdp_session(page), []
    devtools.send("Network.enable")
    devtools.on("Network.loadingFinished", lambda event: sizes.append(event["encodedDataLength"]))
    rate = bits_per_second / 8 if bits_per_second else -1
    conditions = {
        "offline": False,
        "latency": latency_ms,
        "downloadThroughput": rate,
        "uploadThroughput": rate,
    }
    devtools.send("Network.emulateNetworkConditions", conditions)
    devtools.send("Emulation.setCPUThrottlingRate", {"rate": slowdown})
    yield page, devtools, sizes
    context.close()
