"""Waiting is the page's job: whatever a busy server refuses is asked for again, with a sign of it."""

import re
import time

import pytest
from playwright.sync_api import expect

from tests.support.header import menu_item
from tests.support.networks import deep_scene, photo
from tests.support.stage import at, wait_for

BUSY = "The server is busy"


class Refusals:
    """Answers 503 at these addresses until told to relent, and notes when each request came."""

    def __init__(self, page, pattern, seconds=1):
        self.times, self.busy, self.seconds = [], True, seconds
        page.route(pattern, lambda route: self._answer(route))

    def _answer(self, route):
        self.times.append(time.monotonic())
        if self.busy:
            route.fulfill(status=503, headers={"Retry-After": str(self.seconds)}, body="busy")
        else:
            route.continue_()


@pytest.fixture
def page(new_page):
    yield new_page()
    new_page.faults[:] = [fault for fault in new_page.faults if "status of 503" not in fault]


def test_a_photo_is_sent_again_no_sooner_than_the_server_asks(page):
    page.goto("/overview?scene=tiny-vgg", wait_until="networkidle")
    server = Refusals(page, "**/overview/picture*", seconds=2)
    page.set_input_files("[name=file]", {"name": "new.png", "mimeType": "image/png", "buffer": photo()})
    expect(page.locator("#notice")).to_contain_text(BUSY)
    server.busy = False
    page.wait_for_url(lambda url: "tiny-vgg" not in url)
    expect(page.locator("#notice")).to_be_empty()
    assert server.times[1] - server.times[0] >= 2


@pytest.mark.parametrize(
    ("pattern", "key", "layer", "cell"),
    [("**/frames?*", "End", 0, (9, 61, 61)), ("**/?scene=*", "]", 1, (0, 0, 0))],
    ids=["frames", "a layer"],
)
def test_the_stage_waits_its_turn(page, pattern, key, layer, cell):
    page.goto("/?scene=tiny-vgg&layer=0&cell=0,0,0", wait_until="networkidle")
    server = Refusals(page, pattern)
    page.keyboard.press(key)
    expect(page.locator("#notice")).to_contain_text(BUSY)
    server.busy = False
    at(page, layer, cell)
    expect(page.locator("#notice")).to_be_empty()


def test_an_export_waits_in_its_dialog_and_can_be_given_up(page):
    page.goto("/?scene=two-channels&cell=0,1,2")
    server = Refusals(page, "**/export/step.png*")
    menu_item(page, "Export").click()
    expect(page.locator(".export img")).to_have_attribute("src", re.compile("theme="))
    status, png = page.get_by_role("dialog").get_by_role("status"), page.get_by_label("This step as PNG")
    png.click()
    expect(status).to_contain_text(BUSY)
    page.get_by_role("button", name="Cancel").click()
    expect(status).to_be_empty()
    png.click()
    expect(status).to_contain_text(BUSY)
    with page.expect_download():
        server.busy = False
    expect(status).to_contain_text("Saved")


def test_a_refused_map_is_marked_as_missing_until_it_comes(page):
    server = Refusals(page, "**/maps.png*")
    page.goto("/overview?scene=digits&layer=0")
    image = page.locator("[data-mosaic^='0 '] image")
    expect(image).to_have_attribute("href", re.compile("^data:image/svg"))
    expect(page.locator("#notice")).to_contain_text(BUSY)
    server.busy = False
    expect(image).to_have_attribute("href", re.compile("^data:image/png"))
    expect(page.locator("#notice")).to_be_empty()


def test_a_thumbnail_refused_before_the_scripts_start_is_fetched_again(page):
    link = page.request.post("/api/v1/links", data=deep_scene(), timeout=60_000).json()["url"]
    refusals, script = Refusals(page, "**/thumbnail*"), []
    page.route("**/main.js", lambda route: script.append(route))
    page.goto(link, wait_until="commit")
    wait_for(page, lambda: script and page.locator(".strip .unloaded").count())
    script[0].continue_()
    thumbnail = page.locator(".strip .unloaded").first
    expect(thumbnail).to_have_attribute("src", re.compile("^data:image/svg"))
    refusals.busy = False
    expect(thumbnail).to_have_attribute("src", re.compile("^data:image/png"))


def test_a_slow_new_layout_does_not_replace_the_page_that_a_link_opened(page):
    page.goto("/?scene=whole-network&cell=0,1,1", wait_until="networkidle")
    held = []
    page.route(re.compile(r"/\?.*cell=0,1,1"), lambda route: held.append(route))
    page.set_viewport_size({"width": 500, "height": 900})
    wait_for(page, lambda: held)
    page.locator("#stop1").click()
    expect(page.locator("[data-stage]")).to_have_attribute("data-layer", "1")
    page.evaluate("document.addEventListener('htmx:finally:request', () => (window.answered = true))")
    held[0].continue_()
    wait_for(page, lambda: page.evaluate("window.answered"))
    assert page.locator("[data-stage]").get_attribute("data-layer") == "1"
    assert "layer=1" in page.url
