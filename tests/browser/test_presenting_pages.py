"""Every page presents, and follows a clicker."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.axe import violations
from tests.support.header import menu_item
from tests.support.stage import at

PRESENTING = re.compile("present=1")


@pytest.fixture
def wall(new_page):
    return new_page(viewport={"width": 1920, "height": 1080}, reduced_motion="reduce")


def present(page, address):
    page.goto(address + ("&" if "?" in address else "?") + "present=1")
    page.wait_for_selector(".projector-tools", state="attached")


def finish_sum(page):
    """Clicks through the steps that are left, and once more."""
    beats = page.locator("#walk-data").evaluate("data => JSON.parse(data.textContent).beats")
    for _ in range(beats - int(page.locator("[data-stage]").get_attribute("data-beat"))):
        page.keyboard.press("PageDown")


@pytest.mark.parametrize(
    ("address", "shown"),
    [
        ("/overview", ".pane"),
        ("/counts", ".totals"),
        ("/wiring", "[data-stage]"),
        ("/why", ".ledger"),
        ("/practice?topic=landing&seed=4", ".givens"),
    ],
)
def test_a_page_presents_in_place_and_survives_a_reload(wall, address, shown):
    wall.goto(address)
    menu_item(wall, "Present").click()
    expect(wall).to_have_url(re.compile(re.escape(address.partition("?")[0]) + r"\?.*present=1"))
    wall.reload()
    wall.wait_for_selector(".projector-tools", state="attached")
    expect(wall.locator(".top")).to_be_hidden()
    expect(wall.locator(shown)).to_be_in_viewport(ratio=0.99)
    assert violations(wall) == []
    wall.keyboard.press("p")
    expect(wall).not_to_have_url(PRESENTING)


def test_the_workbench_hands_its_scene_to_the_walkthrough(wall):
    present(wall, "/workbench?scene=two-filters&cell=1,2,3")
    expect(at(wall, 0, (1, 2, 3))).to_be_in_viewport(ratio=0.99)


def test_the_overview_tours_its_layers_and_comes_back(wall):
    present(wall, "/overview?scene=two-filters")
    wall.keyboard.press("PageDown")
    expect(wall.locator("[data-stage]")).to_have_attribute("data-beat", "0")
    expect(wall.locator(".pane")).to_be_visible()
    finish_sum(wall)
    expect(wall.locator("[data-stage]")).to_have_count(0)
    expect(wall).to_have_url(PRESENTING)


def test_the_counts_come_one_layer_at_a_time(wall):
    present(wall, "/counts?scene=whole-network")
    for key, shown in (
        ("PageDown", "#layer0"),
        ("PageDown", "#layer1"),
        ("PageUp", "#layer0"),
        ("PageUp", ".table"),
    ):
        wall.keyboard.press(key)
        expect(wall.locator(shown)).to_be_in_viewport(ratio=0.99)
        expect(wall.locator(":is(.table, .layer-counts):visible")).to_have_count(1)


def test_the_trail_follows_the_top_term(wall):
    present(wall, "/why?layer=8")
    stops = wall.locator(".trail li").count()
    finish_sum(wall)
    expect(wall.locator(".trail li")).to_have_count(stops + 1)


def test_practice_asks_answers_and_records_nothing(wall):
    present(wall, "/practice?topic=landing&seed=4")
    wall.keyboard.press("PageDown")
    expect(wall.locator("#verdict")).to_contain_text("The answer is")
    expect(wall.locator("[data-value] text")).to_be_visible()
    wall.keyboard.press("PageDown")
    expect(wall.locator("[data-question]")).to_have_attribute("data-question", "landing-5")
    wall.keyboard.press("PageUp")
    expect(wall.locator("[data-outcome]")).to_have_attribute("data-seed", "4")
    assert wall.evaluate("localStorage.length") == 0


def test_a_question_shows_lettered_choices_and_then_the_right_one(wall):
    present(wall, "/course/channels/2")
    right = wall.locator("[data-choice=right]")
    expect(right).to_be_in_viewport(ratio=1)
    assert "upper-alpha" in right.evaluate("choice => getComputedStyle(choice, '::before').content")
    expect(wall.locator(".revealed")).to_have_count(0)
    right.click()
    expect(wall.locator(".revealed")).to_be_visible()


def test_stride_padding_and_dilation_change_on_the_projector(wall):
    present(wall, "/?scene=two-filters&cell=1,3,3")
    values = wall.locator(".dials b")
    for key in ("s", "a", "a", "Shift+A"):
        wall.keyboard.press(key)
    expect(values).to_have_text(["2", "1", "1"])
    at(wall, 0, (1, 1, 1))
    # (6 + 2 − 3) ÷ 2, rounded down, and one more.
    expect(wall.locator(".stop.current")).to_contain_text("2×3×3")
    for _ in range(3):
        wall.get_by_role("button", name="More dilation").click()
    expect(wall.get_by_role("alert")).to_have_text("That dilation does not fit this layer.")
    expect(values).to_have_text(["2", "1", "3"])
    expect(wall).to_have_url(PRESENTING)
    wall.keyboard.press("e")
    expect(wall.locator(".dials")).to_be_hidden()


def test_a_dial_keeps_a_weights_gradient_on_the_wall(wall):
    present(wall, "/?scene=kernel-gradient&gradient=weights&cell=0,0,1,1")
    wall.keyboard.press("s")
    # The target would no longer have the output's shape.
    expect(wall.get_by_role("alert")).to_have_text("That stride does not fit this layer.")
    at(wall, 0, (0, 0, 1, 1))


def test_a_failing_server_leaves_the_wall_as_it_was(wall, new_page):
    present(wall, "/?scene=two-filters")
    wall.route("**/dial?*", lambda route: route.fulfill(status=500, body="Internal Server Error"))
    wall.keyboard.press("s")
    expect(wall.locator("#notice")).to_contain_text("The server failed")
    wall.keyboard.press("PageDown")
    at(wall, 0, (0, 0, 1))
    assert "500" in new_page.faults.pop()


def test_p_presents_a_question_whose_blank_has_the_focus_and_h_hides_its_answer(wall):
    wall.goto("/practice?topic=landing&seed=4")
    expect(wall.locator(".blanks input")).to_be_focused()
    wall.keyboard.press("p")
    expect(wall).to_have_url(PRESENTING)
    wall.keyboard.press("PageDown")
    expect(wall.locator("#verdict")).to_be_visible()
    wall.keyboard.press("h")
    expect(wall.locator(":is(#verdict, .working):visible")).to_have_count(0)


def test_the_clicker_goes_on_from_the_heat_map_to_the_trail(wall):
    present(wall, "/why?scene=digits")
    finish_sum(wall)
    expect(wall.locator(".trail")).to_be_visible()
    expect(wall).to_have_url(PRESENTING)


def test_a_layer_without_them_says_so(wall):
    present(wall, "/?scene=whole-network&layer=1")
    wall.keyboard.press("s")
    expect(wall.locator("#notice")).to_contain_text("convolution or pooling")
