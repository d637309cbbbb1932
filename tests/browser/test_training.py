import re

import pytest
from playwright.sync_api import expect

from tests.support.axe import violations


def place(page):
    return page.locator("#train-place")


def test_play_learns_the_kernel_and_a_link_reopens_any_step(page):
    page.goto("/train?scene=learn-kernel&steps=3")
    page.get_by_role("button", name="Play").click()
    expect(page.get_by_role("button", name="Replay")).to_be_visible(timeout=15_000)
    page.get_by_role("button", name="Back").dblclick()
    expect(place(page)).to_have_text("Step 1 of 3")
    expect(page).to_have_url(re.compile(r"step=1\b"))
    words = page.locator("#commentary").inner_text()
    page.reload()
    expect(page.locator("#commentary")).to_have_text(words)
    assert violations(page) == []
    page.get_by_role("button", name="Open on the stage").click()
    expect(page.locator("[data-stage]")).to_contain_text("0.088")


def test_a_refused_field_is_kept_and_a_high_rate_is_explained(page, new_page):
    page.goto("/train?scene=learn-kernel&step=5")
    steps, rate = (page.get_by_role("spinbutton", name=name) for name in ("Steps", "Rate"))
    expect(page.locator("#walk")).not_to_have_attribute("aria-busy", "true")
    steps.fill("999999")
    steps.press("Enter")
    expect(page.locator("#refusal")).to_contain_text("the limit is 20,000")
    expect(steps).to_have_value("999999")
    steps.fill("500")
    rate.fill("1")
    rate.press("Enter")
    expect(place(page)).to_have_text("Step 0 of 500")
    expect(page.locator("#refusal")).to_be_hidden()
    page.locator("#train-step").fill("400")
    expect(page.locator("#commentary")).to_contain_text("Training diverged")
    expect(page.locator("#train-step")).to_have_value("87")
    new_page.faults[:] = [fault for fault in new_page.faults if "422" not in fault]


def test_a_clicker_steps_on_the_projector_and_pause_ends_the_requests(page):
    page.goto("/train?scene=learn-lines&present=1")
    expect(page.locator(".training-bar")).to_be_hidden()
    expect(page.locator(".projector-tools")).to_be_attached()
    page.wait_for_load_state("networkidle")
    for key in ("PageDown", "PageDown", "PageDown", "PageUp"):
        page.keyboard.press(key)
    expect(page.locator("#commentary")).to_contain_text("After 2 steps")
    expect(page).to_have_url(re.compile(r"step=2&present=1"))
    page.keyboard.press("Space")
    page.keyboard.press("Space")
    expect(page.locator("#commentary")).to_contain_text("After 3 steps")
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.wait_for_timeout(1000)
    assert [url for url in asked if "/train" in url] == []


def test_a_held_out_digit_is_followed_and_the_network_reads_a_drawing(page):
    page.goto("/train?step=500")
    page.wait_for_load_state("networkidle")
    page.locator("[data-sample='7']").click()
    expect(page).to_have_url(re.compile("example=7"))
    page.get_by_role("button", name="Draw a digit").click()
    expect(page.locator("[data-class]")).to_have_text("3")
    page.wait_for_load_state("networkidle")
    pad = page.locator("canvas").bounding_box()
    page.mouse.move(pad["x"] + pad["width"] * 0.55, pad["y"] + pad["height"] * 0.2)
    page.mouse.down()
    page.mouse.move(pad["x"] + pad["width"] * 0.45, pad["y"] + pad["height"] * 0.8, steps=3)
    page.mouse.up()
    expect(page.locator("[data-class]")).to_have_text("1")
    expect(page).to_have_url(re.compile("scene=.*&network="))


@pytest.mark.parametrize("size", [(390, 844), (844, 390), (1366, 650)])
def test_it_fits_the_screen_with_no_tiny_text(new_page, size):
    page = new_page(viewport=dict(zip(("width", "height"), size, strict=True)))
    page.goto("/train")
    page.wait_for_function("() => document.querySelector('#board svg').getScreenCTM().a * 24 >= 11.9")
    assert page.evaluate("document.documentElement.scrollWidth") <= size[0]
    expect(page.get_by_role("button", name="Save")).to_be_in_viewport(ratio=1)
