import threading
from contextlib import ExitStack, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import Error

from tests.support.server import chromium, running_server

_HOST_PAGE = """<link rel=icon href=data:,><body style="margin: 200px 0 2000px">
<iframe src="{}" style="width: min(900px, 98%); height: 560px"></iframe>"""
# A locator, since a script would fail on a page that is just being left.
_DEAD_SVG = "xpath=//*[local-name()='svg']/descendant-or-self::*[contains(namespace-uri(), 'xhtml')]"
# The load event does not wait for the modules that main.js imports for a page's markup.
_MODULES_STARTED = """() => {
    const main = document.querySelector("script[src$='/main.js']");
    const names = [...document.querySelectorAll("[data-module]")].map(({ dataset }) => dataset.module);
    if (document.querySelector("body.present")) names.push("stage/projector.js");
    return main && Promise.allSettled(names.map((name) => import(new URL(name, main.src)))).then(() => {});
}"""


def _until_started(page, navigate):
    def go(*address, **options):
        reply = navigate(*address, **options)
        if options.get("wait_until") not in ("commit", "domcontentloaded"):
            try:
                page.evaluate(_MODULES_STARTED)
            except Error as error:
                # A module may lead on to another page at once, as a room's does.
                if "context was destroyed" not in error.message:
                    raise
        return reply

    return go


@pytest.fixture(scope="package")
def server():
    with running_server() as server:
        yield server


@pytest.fixture(scope="package")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def own_server():
    """Starts a server that outlives the test's pages, which would log an error if it went first."""
    with ExitStack() as servers:
        yield lambda *arguments, **options: servers.enter_context(running_server(*arguments, **options))


@pytest.fixture
def new_page(browser, server, own_server):
    """Opens pages in fresh contexts. A console error, or a request to another host, fails the test."""
    contexts, faults = [], []

    def open_page(**options):
        defaults = {"base_url": server.url, "viewport": {"width": 1440, "height": 900}}
        contexts.append(context := browser.new_context(**defaults | options))
        page = context.new_page()
        if options.get("java_script_enabled", True):
            page.goto, page.reload = (_until_started(page, each) for each in (page.goto, page.reload))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        own = ("http://127.0.0.1:", "data:", "blob:", "file:")
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        return page

    # A test that provokes an error on purpose takes it off this list.
    open_page.faults = faults
    yield open_page
    pages = [page for context in contexts for page in context.pages]
    # A morph can rebuild SVG as HTML elements, which draw nothing and raise no error.
    found = [f"dead SVG on {page.url}" for page in pages if page.locator(_DEAD_SVG).count()] + faults
    for page in pages:
        # Closing hangs for ever if a page is on its way to another.
        with suppress(Error):
            page.goto("about:blank", timeout=5000)
    for context in contexts:
        context.close()
    assert found == []


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture
def framed(tmp_path, server):
    """Takes a page to another origin that frames an address of the server, and gives the frame."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as host:
        threading.Thread(target=host.serve_forever).start()

        def open_frame(page, address):
            (tmp_path / "index.html").write_text(_HOST_PAGE.format(server.url + address))
            page.goto(f"http://127.0.0.1:{host.server_port}/")
            return page.frames[1]

        yield open_frame
        host.shutdown()
