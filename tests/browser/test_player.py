"""Keys, pointer, touch, play and the address all move the one cursor."""

import re
from itertools import product

import pytest
from playwright.sync_api import expect

from tests.support.axe import violations
from tests.support.header import menu_item
from tests.support.projector import fitted
from tests.support.server import running_server
from tests.support.stage import at, centre_of, grid, marked_cells, outlined_cells, wait_for


def test_the_title_opens_other_examples(page):
    page.goto("/?scene=two-channels&cell=0,1,2")
    expect(at(page, 0, (0, 1, 2)).locator("[data-value]")).to_have_text("5")
    page.get_by_title("Choose an example").click()
    page.get_by_role("link", name="Two filters on one image").click()
    expect(at(page, 0, (0, 0, 0)).locator("[data-value]")).to_have_text("3")


def test_arrows_cross_maps_and_layers_and_the_address_follows(page):
    page.goto("/?scene=whole-network&layer=0&cell=0,3,3")
    page.keyboard.press("ArrowRight")
    at(page, 0, (1, 0, 0))
    expect(page).to_have_url(re.compile("layer=0&cell=1,0,0$"))
    page.keyboard.press("End")
    for _ in range(3):
        page.keyboard.press("ArrowRight")
    expect(page).to_have_url(re.compile("layer=1&cell=0,0,2$"))
    page.reload()
    at(page, 1, (0, 0, 2))
    page.go_back()
    at(page, 0, (1, 3, 3))
    page.keyboard.press("ArrowLeft")
    at(page, 0, (1, 3, 2))


def test_the_strip_chooses_any_layer_and_map(page):
    page.goto("/?scene=whole-network")
    page.keyboard.press("ArrowRight")
    page.get_by_role("link", name="Max pool, map 1").click()
    at(page, 2, (1, 0, 0))
    page.get_by_label("Map", exact=True).fill("0")
    at(page, 2, (0, 0, 0))
    page.get_by_role("link", name="Softmax 3").click()
    at(page, 5, (0,))
    page.go_back()
    at(page, 2, (0, 0, 0))
    page.go_back()
    at(page, 0, (0, 0, 1))
    page.keyboard.press("[")
    at(page, -1, (0, 0, 0))


def test_quick_keys_wait_for_each_layer_in_turn(page):
    page.goto("/?scene=whole-network")
    held = []
    page.route("**/?scene=*", lambda route: held.append(route), times=1)
    for key in ("]", "]", "]", "[", "]", "End"):
        page.keyboard.press(key)
    wait_for(page, lambda: held)
    held[0].continue_()
    at(page, 3, (7,))


def test_the_speed_menu_leaves_the_stage_its_keys(page):
    page.goto("/?scene=two-filters")
    page.get_by_label("Speed").focus()
    page.keyboard.press("ArrowRight")
    at(page, 0, (0, 0, 1))
    expect(page.get_by_label("Speed")).to_have_value("1")
    page.keyboard.press("ArrowDown")
    expect(page.get_by_label("Speed")).to_have_value("2")


def test_a_map_out_of_range_is_refused_with_the_range(page):
    page.goto("/?scene=two-filters")
    field = page.get_by_label("Map", exact=True)
    first, last = field.get_attribute("min"), field.get_attribute("max")
    field.fill("7")
    expect(page.locator("#notice")).to_have_text(f"There is no such map. Choose from {first} to {last}.")
    field.blur()
    expect(field).to_have_value(first)
    at(page, 0, (0, 0, 0))


@pytest.mark.parametrize("opened", ["dialog", "play"])
def test_back_closes_the_dialog_and_stops_play(page, opened):
    page.goto("/?scene=whole-network", wait_until="networkidle")
    page.keyboard.press("]")
    at(page, 1, (0, 0, 0))
    page.wait_for_url("**layer=1*")
    if opened == "dialog":
        menu_item(page, "Export").click()
        expect(page.get_by_role("dialog")).to_be_visible()
    else:
        page.keyboard.press("Space")
        expect(page.locator("#play")).to_have_text("Pause")
    page.go_back()
    at(page, 0, (0, 0, 0))
    expect(page.get_by_role("dialog")).to_be_hidden()
    expect(page.locator("#play")).to_have_text("Play")


def test_the_list_of_keys_holds_those_that_apply(page):
    page.goto("/wiring?scene=whole-network", wait_until="networkidle")
    page.keyboard.press("?")
    listed = page.get_by_role("dialog")
    for words in ("The next position", "One row down", "Projector mode"):
        expect(listed).to_contain_text(words)
    expect(listed).not_to_contain_text("Blank the screen")
    for key in ("Escape", "p"):
        page.keyboard.press(key)
    expect(page.locator(".top")).to_be_hidden()
    page.keyboard.press("?")
    expect(listed).to_contain_text("Blank the screen")
    expect(listed).not_to_contain_text("The next position")


def test_a_full_value_goes_when_a_phone_scrolls(new_page):
    # Too low for any layout, so the stage scrolls.
    page = new_page(viewport={"width": 320, "height": 400}, has_touch=True)
    page.goto("/?scene=photo-edges")
    fitted(page)
    page.locator("[data-grid=window] [data-full]").first.tap()
    expect(page.locator(".full-value")).to_be_visible()
    page.locator("[data-stage]").evaluate("stage => (stage.scrollTop = stage.scrollTop ? 0 : 40)")
    expect(page.locator(".full-value")).to_be_hidden()


def test_a_landing_unfolds_in_beats(page):
    page.goto("/?scene=two-channels&cell=0,1,2&beat=0")
    parts = [grid(page, "products", 0), grid(page, "products", 1), page.locator("[data-value]")]
    for beat in range(4):
        for appears, part in enumerate(parts, 1):
            expect(part.locator("text").first).to_be_visible(visible=appears <= beat)
        page.keyboard.press("PageDown")
    expect(page.locator("[data-sentence]")).to_contain_text("only then does ReLU")
    page.keyboard.press("PageDown")
    expect(page).to_have_url(re.compile("cell=0,2,0&beat=0"))


def test_space_plays_to_the_end_and_pauses(page):
    page.goto("/?scene=channels-add")
    page.keyboard.press("Space")
    expect(page.locator("#play")).to_have_text("Pause")
    page.keyboard.press("Space")
    expect(page.locator("#play")).to_have_text("Play")
    page.get_by_label("Speed").select_option("60")
    page.get_by_role("button", name="Play").click()
    at(page, 1, (0, 1, 1))
    expect(page.locator("#play")).to_have_text("Play")
    expect(page).to_have_url(re.compile("layer=1&cell=0,1,1"))


def test_pointing_previews_and_only_a_click_or_a_key_commits(page):
    page.goto("/?scene=two-filters")
    page.locator("#scrubber").fill("21")
    page.keyboard.press("PageUp")
    stepped = re.compile(r"cell=1,1,1&beat=\d$")
    expect(page).to_have_url(stepped)
    beat = page.locator("[data-stage]").get_attribute("data-beat")
    output, edit = grid(page, "output"), page.get_by_role("link", name="Edit")
    page.mouse.move(*centre_of(output, 3, 2))
    at(page, 0, (1, 3, 2))
    edit.hover()
    expect(at(page, 0, (1, 1, 1))).to_have_attribute("data-beat", beat)
    expect(edit).to_have_attribute("href", re.compile("cell=1,1,1"))
    expect(page).to_have_url(stepped)
    page.mouse.click(*centre_of(output, 0, 3))
    page.mouse.move(*centre_of(output, 2, 2))
    at(page, 0, (1, 2, 2))
    page.mouse.move(*centre_of(grid(page, "kernel"), 0, 0))
    at(page, 0, (1, 0, 3))
    page.mouse.move(*centre_of(output, 2, 1))
    page.keyboard.press("ArrowRight")
    edit.hover()
    expect(page).to_have_url(re.compile("cell=1,2,2$"))
    at(page, 0, (1, 2, 2))


def test_pointing_marks_what_a_cell_is_tied_to(page):
    page.goto("/?scene=stride-two&cell=0,1,0")
    given, kernel, output = grid(page, "input"), grid(page, "kernel"), grid(page, "output")
    page.mouse.move(*centre_of(grid(page, "products"), 1, 2))
    assert (marked_cells(page, given), marked_cells(page, kernel)) == ({(3, 2)}, {(1, 2)})
    page.mouse.move(*centre_of(kernel, 1, 2))
    assert marked_cells(page, given) == set(product((1, 3), (2, 4)))
    page.mouse.move(*centre_of(given, 1, 2))
    assert marked_cells(page, output) == {(0, 0), (0, 1)}
    page.mouse.move(*centre_of(given, 5, 5))
    assert marked_cells(page, output) == set()


def test_the_window_moves_at_once_and_never_beside_old_numbers(page):
    page.goto("/?scene=photo-edges")
    held = []
    page.route("**/frames?*start=2500*", lambda route: held.append(route))
    page.mouse.move(*centre_of(grid(page, "output"), 40, 20))
    expect(page.locator("[data-stage]")).to_have_attribute("data-cell", "0,40,20")
    assert outlined_cells(page, grid(page, "input", 0)) == set(product(range(40, 43), range(20, 23)))
    expect(page.locator("[data-value]")).to_have_count(0)
    expect(grid(page, "window", 0).locator("text").first).to_be_hidden()
    wait_for(page, lambda: held)
    held[0].continue_()
    expect(at(page, 0, (0, 40, 20)).locator("[data-value]")).to_be_visible()


def test_a_phone_stacks_the_rows_and_takes_taps(new_page):
    page = new_page(viewport={"width": 390, "height": 844}, has_touch=True)
    page.goto("/?scene=two-channels&cell=0,1,2")
    expect(page.locator(".stage.tall")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.touchscreen.tap(*centre_of(grid(page, "input", 0), 1, 1))
    at(page, 0, (0, 0, 0))
    page.get_by_role("link", name="Next").tap()
    at(page, 0, (0, 0, 1))


def test_previous_and_next_work_without_javascript(new_page):
    page = new_page(java_script_enabled=False)
    page.goto("/?scene=channels-add&cell=0,1,1")
    page.get_by_role("link", name="Next").click()
    at(page, 1, (0, 0, 0))
    page.get_by_role("link", name="Previous").click()
    at(page, 0, (0, 1, 1))


@pytest.mark.parametrize(("motion", "moves"), [("no-preference", True), ("reduce", False)])
def test_motion_follows_the_visitors_setting(new_page, motion, moves):
    page = new_page(reduced_motion=motion)
    page.goto("/?scene=two-channels&cell=0,1,2")
    started = page.evaluate(
        """() => {
            document.body.dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowRight", bubbles: true}));
            return document.getAnimations().length;
        }"""
    )
    assert bool(started) == moves


def test_the_page_waits_out_a_server_that_goes_away(new_page, own_server):
    with running_server() as first:
        page = new_page(base_url=first.url)
        page.goto("/?scene=photo-edges")
    page.keyboard.press("End")
    expect(page.locator("#notice")).to_contain_text("not answering")
    own_server(port=first.port)
    at(page, 0, (2, 61, 61))
    expect(page.locator("#notice")).to_be_empty()
    new_page.faults[:] = [fault for fault in new_page.faults if "net::ERR_" not in fault]


def test_the_api_page_works_offline_under_the_policy(page):
    policy = page.goto("/docs").headers["content-security-policy"]
    assert "default-src 'self'" in policy
    assert "unsafe" not in policy
    page.get_by_text("/api/v1/conv").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text("channel_sums")
    assert violations(page) == []
