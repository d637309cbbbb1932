"""The header: where you are, where you can go, and one menu for the rest."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.header import menu_item

PAPER = "getComputedStyle(document.body).backgroundColor"


@pytest.mark.parametrize(
    ("address", "current"),
    [("/", []), ("/course/filters/2", ["Course"]), ("/practice", ["Practice"]), ("/models", ["Models"])],
)
def test_only_the_current_place_is_marked(page, address, current):
    page.goto(address)
    expect(page.locator(".places [aria-current]")).to_have_text(current)
    assert page.locator(".top :is(a, button, summary):visible").count() <= 8


def test_the_menu_works_by_keyboard_and_takes_the_cursor_along(page):
    page.goto("/?scene=two-filters&cell=1,2,3", wait_until="networkidle")
    opener, menu = page.locator("#menu summary"), page.get_by_role("navigation", name="Menu")
    opener.press("Enter")
    page.keyboard.press("ArrowUp")
    expect(menu.get_by_role("link", name="API")).to_be_focused()
    page.keyboard.press("Escape")
    expect(menu).to_be_hidden()
    expect(opener).to_be_focused()
    page.keyboard.press("Space")
    expect(menu).to_be_visible()
    for name in ("Walkthrough", "Overview", "Volumes", "Receptive field"):
        page.keyboard.press("ArrowDown")
        expect(menu.get_by_role("link", name=name)).to_be_focused()
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile(r"/wiring\?scene=two-filters&layer=0&cell=1,2,3"))
    expect(menu_item(page, "Receptive field")).to_have_attribute("aria-current", "page")


def test_a_click_elsewhere_closes_a_menu(page):
    page.goto("/?scene=two-channels")
    page.locator(".scene-title").click()
    page.locator("#menu summary").click()
    expect(page.locator(".menu[open]")).to_have_id("menu")
    page.locator(".sentence").click()
    expect(page.locator(".menu[open]")).to_have_count(0)


def test_a_phone_has_one_row_and_finds_the_places_in_the_menu(new_page):
    page = new_page(viewport={"width": 390, "height": 844})
    page.goto("/?scene=two-channels")
    assert page.locator(".top").bounding_box()["height"] < 50
    menu_item(page, "Course").click()
    expect(page).to_have_url(re.compile("/course$"))


@pytest.mark.parametrize("system", ["light", "dark"])
def test_the_theme_follows_the_system_until_one_is_chosen(new_page, system):
    papers = {"light": "rgb(255, 255, 255)", "dark": "rgb(17, 22, 29)"}
    page = new_page(color_scheme=system)
    page.goto("/?scene=two-channels")
    assert page.evaluate(PAPER) == papers.pop(system)
    menu_item(page, "Light or dark").click()
    page.reload()
    assert [page.evaluate(PAPER)] == [*papers.values()]


def test_the_menu_explains_the_words_and_signs(page):
    page.goto("/?scene=two-channels")
    menu_item(page, "Words and signs").click()
    for word in ("⊙", "Landing", "Slice", "Share"):
        expect(page.get_by_role("dialog")).to_contain_text(word)
