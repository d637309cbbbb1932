import re

import pytest
from playwright.sync_api import expect

from tests.support.axe import violations
from tests.support.header import menu_item
from tests.support.stage import at, centre_of


def cell_of(page):
    return page.locator("[data-stage]").get_attribute("data-cell")


def moves_on(page):
    expect(page.locator("[data-stage]")).not_to_have_attribute("data-cell", cell_of(page))


def test_it_opens_moving_asks_for_nothing_more_and_stops_at_a_touch(page, server):
    page.goto("/", wait_until="networkidle")
    asked = []
    page.on("request", lambda request: request.resource_type == "fetch" and asked.append(request.url))
    for _ in range(3):
        moves_on(page)
    assert (asked, page.url) == ([], f"{server.url}/")
    page.locator("h1").click()
    expect(page.locator("#play")).to_have_text("Play")
    cell, value = cell_of(page), page.locator("[data-value]").get_attribute("data-value")
    page.get_by_role("link", name="Zoom into this sum").click()
    expect(page.locator("#scrubber")).to_be_visible()
    expect(at(page, 0, cell.split(",")).locator("[data-value]")).to_have_attribute("data-value", value)


def test_with_reduced_motion_it_waits_to_be_played(new_page):
    page = new_page(reduced_motion="reduce")
    page.goto("/", wait_until="networkidle")
    expect(page.locator("#door")).not_to_have_class(re.compile("touring"))
    assert violations(page) == []
    page.get_by_role("button", name="Play").click()
    moves_on(page)
    page.get_by_role("button", name="Pause").click()
    expect(page.locator("#play")).to_have_text("Play")


def test_the_pointer_and_the_keys_take_the_window_over(page):
    page.goto("/")
    page.get_by_role("link", name="A handwritten 7").click()
    expect(page.locator("#play")).to_have_text("Pause")
    page.mouse.click(*centre_of(page.locator("[data-grid=output]"), 5, 9))
    page.keyboard.press("ArrowRight")
    expect(at(page, 0, (0, 5, 10)).locator("[data-value]")).to_be_visible()
    expect(page).to_have_url(re.compile(r"/\?sample=7&cell=0,5,10$"))
    page.reload()
    at(page, 0, (0, 5, 10))
    expect(page.locator("#play")).to_have_text("Play")


@pytest.mark.parametrize("size", [(1920, 1080), (1366, 650), (390, 844), (844, 390)], ids=str)
def test_it_is_whole_on_one_screen_and_keeps_moving(new_page, size):
    page = new_page(viewport=dict(zip(("width", "height"), size, strict=True)))
    page.goto("/", wait_until="networkidle")
    for part in ("h1", "[data-stage] > svg", ".samples", ".ways", ".source"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    moves_on(page)
    expect(page.locator("#play")).to_have_text("Pause")
    assert "cell=" not in page.url


def test_htmx_is_fetched_only_for_a_dialog(page):
    page.goto("/")
    assert page.evaluate("typeof htmx") == "undefined"
    menu_item(page, "Share").click()
    expect(page.get_by_role("dialog")).to_contain_text("Keras")
