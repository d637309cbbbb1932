"""From a drawing to its class, and from the class back to the pixels."""

import re
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect

from convlens.scene.keeping.links import open_token
from tests.support.scenes import run_of
from tests.support.stage import at

SEVEN = [(0.25, 0.22), (0.75, 0.22), (0.45, 0.85)]
# Small, and in a corner: only centring makes it readable.
SMALL_ONE = [(0.15, 0.08), (0.14, 0.55)]


def open_pad(page):
    page.goto("/draw", wait_until="networkidle")
    box = page.locator("canvas").bounding_box()
    return lambda stroke: [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in stroke]


def rests(page):
    expect(page.locator(".easel[aria-busy]")).to_have_count(0)


def first_maps(page):
    return page.locator("[data-mosaic^='0 '] image")


def stops(page):
    return page.locator(".trail a")


def test_draw_a_digit_get_its_class_and_follow_the_top_term_to_the_input(page):
    start, *rest = open_pad(page)(SEVEN)
    page.mouse.move(*start)
    page.mouse.down()
    for point in rest:
        before = first_maps(page).get_attribute("href")
        page.mouse.move(*point, steps=8)
        expect(first_maps(page)).not_to_have_attribute("href", before)
    page.mouse.up()
    rests(page)
    expect(page.locator("[data-class]")).to_have_text("7")
    drawn = open_token(parse_qs(urlsplit(page.url).query)["scene"][0], None).input

    page.get_by_role("link", name="Why this answer?").click()
    page.get_by_role("link", name="Follow the terms back").click()
    run = run_of({"model": "digits", "input": drawn.tolist()})
    at(page, 7, (7,))
    products = run.network.layers[7].weights[7] * run.outputs[6]
    expect(page.locator(".term").first).to_have_attribute("data-term", str(products.argmax()))
    for layer in range(7, -1, -1):
        stage = page.locator(f"[data-stage][data-layer='{layer}']")
        value = float(stage.locator("[data-value]").get_attribute("data-value"))
        if page.locator(".total").count():
            amounts = page.locator(".amount").evaluate_all("all => all.map(each => Number(each.value))")
            assert sum(amounts) == pytest.approx(value, abs=1e-4)
        page.locator(".term").first.click()

    stage = page.locator("[data-stage][data-layer='-1']")
    _, row, column = map(int, stage.get_attribute("data-cell").split(","))
    assert (
        float(stage.locator("[data-value]").get_attribute("data-value")) == np.float32(drawn[row, column]) > 0
    )
    expect(stops(page)).to_have_count(10)
    page.reload()
    at(page, -1, (0, row, column))
    expect(stops(page)).to_have_count(10)


def test_a_finger_draws_too(new_page):
    page = new_page(viewport={"width": 390, "height": 844}, has_touch=True, is_mobile=True)
    start, end = open_pad(page)(SMALL_ONE)
    touch = page.context.new_cdp_session(page)
    for step, (x, y) in enumerate(np.linspace(start, end, 6).tolist()):
        touch.send(
            "Input.dispatchTouchEvent",
            {"type": "touchMove" if step else "touchStart", "touchPoints": [{"x": x, "y": y}]},
        )
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    rests(page)
    expect(page.locator("[data-class]")).to_have_text("1")
    assert page.evaluate("scrollY") == 0


def test_samples_and_clearing_by_keyboard(page):
    open_pad(page)
    page.get_by_role("button", name="Clear").press("Enter")
    expect(page.locator("#spoken-answer")).to_have_text("The pad is empty")
    page.get_by_role("link", name="A handwritten 8").press("Enter")
    expect(page.locator("#spoken-answer")).to_contain_text("Read as 8")
    page.reload()
    expect(page.locator("[data-class]")).to_have_text("8")
    page.locator("[data-heading='0']").click()
    at(page, 0, (0, 0, 0))
    expect(page.locator(".verdict li").first).to_contain_text("8")


def test_the_keyboard_walks_a_trail_both_ways_and_turns_off_it(page):
    page.goto("/why?scene=digits&layer=8", wait_until="networkidle")
    page.locator(".term").first.focus()
    for layer in (6, 5, 4):
        page.keyboard.press("Enter")
        expect(page.locator(f"[data-stage][data-layer='{layer}'] ~ .sentence")).to_be_visible()
        expect(page.locator(".term").first).to_be_focused()
    page.keyboard.press("ArrowRight")
    expect(stops(page)).to_have_count(6)
    # The stage gives the top term's channel the first lane.
    channel = re.match(r"\s*Map (\d+)", page.locator(".term").first.inner_text())[1]
    expect(page.locator("[data-grid=input]").first).to_have_attribute("data-channel", channel)

    for layer in (4, 5):
        page.keyboard.press("ArrowLeft")
        expect(page.locator("[data-stage]")).to_have_attribute("data-layer", str(layer))
    expect(stops(page)).to_have_count(6)
    page.locator(".term").nth(1).press("Enter")
    expect(stops(page)).to_have_count(5)


def test_either_branch_of_a_skip_can_be_followed(page):
    page.goto("/why?scene=residual&layer=3&cell=1,2,2")
    page.locator(".term", has_text="from input").click()
    at(page, -1, (1, 2, 2))
    page.go_back()
    page.locator(".term").filter(has_not_text="from input").click()
    at(page, 2, (1, 2, 2))
    page.get_by_role("link", name="Follow the top terms").click()
    expect(stops(page)).to_have_count(5)


def test_any_class_can_be_asked_about(page):
    page.goto("/why?scene=digits&layer=8")
    page.get_by_role("link", name="Another").click()
    page.locator("#class").select_option("6")
    page.get_by_role("button", name="Why this class?").click()
    at(page, 7, (6,))
