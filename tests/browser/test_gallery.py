"""From the overview to a gallery, a filter, and a patch's landing."""

import re

from playwright.sync_api import expect

from tests.support.axe import violations


def test_a_gallery_leads_to_a_filter_and_a_patch_to_its_sum(page):
    page.goto("/overview?scene=digits&layer=3&cell=0,2,2")
    page.get_by_role("link", name="Filters").click()
    place = page.locator(".transport [data-place]")
    page.locator("[data-way='7']").click()
    expect(place).to_have_text("Filter 7 of 16")
    assert violations(page) == []
    page.keyboard.press("ArrowRight")
    expect(place).to_have_text("Filter 8 of 16")
    page.locator("[data-way='1']").click()
    expect(place).to_contain_text("Map 8 · row")
    page.go_back()
    expect(place).to_have_text("Filter 8 of 16")
    page.get_by_role("link", name="strongest sum on the input").press("Enter")
    expect(place).to_contain_text("Map 8 · row")
    assert "scene=digits" in page.url


def test_back_gives_up_slow_work(page):
    page.goto("/?scene=tiny-vgg&layer=0&picture=filters")
    waiting = '<main id="page"><div class="slow-work" hx-get="/held" hx-trigger="load"></div></main>'
    page.route(
        re.compile("picture=looks_for"), lambda route: route.fulfill(body=waiting, content_type="text/html")
    )
    page.route("**/held", lambda _: None)
    with page.expect_request("**/held"):
        page.locator("[data-way='1']").click()
    with page.expect_event("requestfailed", lambda request: request.url.endswith("/held")):
        page.go_back()
    expect(page.locator(".transport [data-place]")).to_have_text("10 filters")
