"""Projector mode's keys, and the ways in and out."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.axe import violations
from tests.support.header import menu_item
from tests.support.projector import projector_faults
from tests.support.stage import at

PRESENTING = re.compile("present=1")
LANDING = "/?scene=two-filters&layer=0&cell=0,1,2"


def present(page, address=LANDING):
    page.goto(address + ("&" if "?" in address else "?") + "present=1")
    page.wait_for_selector(".projector-tools", state="attached")
    return page.locator("[data-stage]")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def fills_screen(page, full):
    expect(page.locator(":fullscreen")).to_have_count(int(full))


def test_one_key_leads_in_and_out_and_a_reload_keeps_the_place(page):
    fetched = []
    page.on("request", lambda request: fetched.append(request.url.rpartition("/")[2]))
    page.goto(LANDING)
    page.wait_for_load_state("networkidle")
    assert not {"present.js", "present.css"} & set(fetched)
    press(page, "p")
    expect(page).to_have_url(PRESENTING)
    fills_screen(page, True)
    for part in (".top", ".strip", ".transport"):
        expect(page.locator(part)).to_be_hidden()
    press(page, "ArrowRight")
    expect(page).to_have_url(re.compile("cell=0,1,3.*beat=0"))
    page.reload()
    expect(at(page, 0, [0, 1, 3])).to_have_attribute("data-beat", "0")
    expect(page.locator(".top")).to_be_hidden()
    press(page, "p")
    expect(page.locator(".top")).to_be_visible()
    expect(page).not_to_have_url(PRESENTING)
    expect(page.locator("#page a[href*=present]")).to_have_count(0)


def test_a_clickers_start_button_never_reloads(page):
    present(page)
    page.evaluate("window.kept = true")
    press(page, "Escape")
    expect(page).not_to_have_url(PRESENTING)
    press(page, "Shift+F5")
    expect(page).to_have_url(PRESENTING)
    fills_screen(page, True)
    press(page, "F5", "f")
    fills_screen(page, False)
    assert page.evaluate("window.kept")


@pytest.mark.parametrize("key", [".", "b"])
def test_a_blank_screen_comes_back_where_it_was(page, key):
    present(page)
    lit = page.screenshot()
    press(page, key)
    assert page.evaluate("getComputedStyle(document.body, '::after').backgroundColor") == "rgb(0, 0, 0)"
    press(page, "PageDown")
    assert page.screenshot() == lit


def test_results_stay_hidden_until_the_next_click(page):
    stage, result = present(page), page.locator("[data-value] text")
    press(page, "h", "End")
    at(page, 0, [1, 3, 3])
    expect(result).to_be_hidden()
    expect(page.locator("[data-sentence]")).to_contain_text("The window lands")
    press(page, "PageDown")
    expect(result).to_be_visible()
    expect(stage).to_have_attribute("data-cell", "1,3,3")


def test_the_list_of_keys_gives_way_to_the_clicker(page):
    stage = present(page)
    press(page, "?")
    expect(page.get_by_role("dialog")).to_contain_text("Blank the screen")
    assert violations(page) == []
    press(page, "PageDown")
    expect(page.get_by_role("dialog")).to_be_hidden()
    expect(stage).to_have_attribute("data-cell", "0,1,2")
    press(page, "?", "PageDown", "PageDown")
    expect(stage).to_have_attribute("data-cell", "0,1,3")


def test_on_localhost_the_code_gives_way_to_advice(page):
    present(page)
    press(page, "q")
    expect(page.get_by_role("dialog")).to_contain_text("convlens serve --host 0.0.0.0")
    expect(page.locator(".qr")).to_have_count(0)


def test_the_code_takes_phones_to_the_room_at_the_public_address(new_page, own_server):
    server = own_server(environment={"CONVLENS_PUBLIC_URL": "https://hall.example"})
    page = new_page(base_url=server.url, viewport={"width": 1024, "height": 768})
    present(page, "/course/filters/2")
    press(page, "PageDown", "PageDown", "q")
    expect(page.locator(".door")).to_contain_text("hall.example/room")
    assert page.locator(".qr").bounding_box()["height"] > 500
    assert page.evaluate("dialog.scrollHeight <= dialog.clientHeight")
    assert violations(page) == []


@pytest.mark.parametrize("touch", [False, True], ids=["mouse", "touch"])
def test_there_is_a_way_on_and_out_without_keys(new_page, touch):
    page = new_page(has_touch=touch)
    stage, tools = present(page), page.get_by_role("navigation", name="Projector")
    expect(tools).to_have_css("opacity", "0")
    (page.touchscreen.tap if touch else page.mouse.move)(20, 400)
    for name in ("Next", "Leave"):
        button = tools.get_by_role("button", name=name)
        (button.tap if touch else button.click)()
    expect(stage).to_have_attribute("data-cell", "0,1,3")
    expect(page.locator(".top")).to_be_visible()


def test_the_workbench_presents_its_scene(page):
    page.goto(LANDING.replace("/", "/workbench"))
    menu_item(page, "Present").click()
    expect(page).to_have_url(re.compile(r"/\?scene=two-filters.*present=1"))
    at(page, 0, [0, 1, 2])


def test_the_measure_notices_small_clipped_and_overlapping_figures(page):
    present(page)
    assert projector_faults(page, 15) == []
    page.evaluate(
        """() => {
            const [one, two, three] = document.querySelectorAll("[data-grid=kernel] text");
            one.setAttribute("x", two.getAttribute("x"));
            three.setAttribute("x", -500);
        }"""
    )
    assert [fault.split()[1] for fault in projector_faults(page, 99)] == ["overlaps", "is", "of"]
