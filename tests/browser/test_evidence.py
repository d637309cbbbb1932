"""The heat map: its sums, its methods and the patch."""

from playwright.sync_api import expect

from tests.support.axe import violations
from tests.support.stage import at, centre_of, grid


def test_a_place_opens_its_sum_and_the_methods_keep_the_class(page):
    page.goto("/why?scene=digits")
    page.mouse.click(*centre_of(grid(page, "output"), 0, 3))
    page.wait_for_url("**cell=0,0,3*")
    page.reload()
    at(page, 5, (0, 0, 3))
    assert violations(page) == []
    page.get_by_role("link", name="Another…").click()
    page.locator("#class").select_option("8")
    page.get_by_role("button", name="Why this class?").click()
    page.get_by_role("link", name="Occlusion").click()
    expect(page.locator("[data-sentence]")).to_contain_text("“8”")
    expect(page.get_by_role("link", name="Occlusion")).to_have_attribute("aria-current", "true")


def test_a_patch_changes_the_answer_by_pointer_and_by_key(page):
    page.goto("/why?scene=digits", wait_until="networkidle")
    reading, picture = page.locator(".reading"), page.locator(".cover svg")
    before, box = reading.inner_text(), picture.bounding_box()
    page.mouse.move(box["x"] + 5, box["y"] + 5)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 0.4, box["y"] + box["height"] * 0.6, steps=6)
    page.mouse.up()
    expect(reading).not_to_have_text(before, use_inner_text=True)
    left = float(picture.locator("rect").get_attribute("x"))
    picture.press("ArrowRight")
    expect(picture.locator("rect")).to_have_attribute("x", f"{left + 4:g}")
