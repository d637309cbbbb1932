"""The overview: choosing maps and cells, by pointer and by keyboard, in small networks and deep ones."""

import re

import httpx
import pytest
from playwright.sync_api import expect

from tests.support.axe import scrolls_sideways, violations
from tests.support.networks import deep_scene, photo
from tests.support.scenes import example_json
from tests.support.stage import at


def mosaic(page, layer):
    return page.locator(f"[data-mosaic^='{layer} ']")


def point_of(tiles, slot, down=0.5, across=0.5):
    x, y, right, below, width, height = map(float, tiles.get_attribute("data-tiles").split())
    row, lane = divmod(slot, int(tiles.get_attribute("data-mosaic").split()[3]))
    scale, left, top = tiles.evaluate("g => { const m = g.getScreenCTM(); return [m.a, m.e, m.f] }")
    return left + scale * (x + lane * right + across * width), top + scale * (y + row * below + down * height)


def visit(page, address):
    page.goto(address)
    page.wait_for_selector(".loupe", state="attached")


def images(page):
    return page.locator("[data-mosaic] image").evaluate_all(
        "all => all.map(each => each.getAttribute('href'))"
    )


@pytest.fixture(scope="module")
def deep(server):
    link = httpx.post(f"{server.url}/api/v1/links", json=deep_scene(), timeout=60).json()["url"]
    return "/overview?scene=" + re.search(r"scene=([^&]+)", link)[1]


def test_a_cell_of_a_map_opens_on_the_stage_and_the_overview_stays(page):
    visit(page, "/overview?scene=tiny-vgg")
    page.evaluate("document.querySelector('.overview').kept = true")
    page.mouse.move(*point_of(mosaic(page, 9), 6))
    expect(page.locator(".loupe")).to_contain_text("Map 6")
    page.mouse.click(*point_of(mosaic(page, 9), 6, 4.5 / 13, 9.5 / 13))
    value = at(page, 9, (6, 4, 9)).locator("[data-value]").get_attribute("data-value")
    asked = {**example_json("tiny-vgg"), "layer": 9, "cell": [6, 4, 9]}
    assert float(value) == page.request.post("/api/v1/explain", data=asked).json()["step"]["value"]
    expect(page.locator(".chosen")).to_be_in_viewport()
    expect(page.locator("[data-heading].current")).to_contain_text("Max pool")

    page.mouse.click(*point_of(mosaic(page, 9), 6, 0.5 / 13, 0.5 / 13))
    at(page, 9, (6, 0, 0))
    page.keyboard.press("[")
    at(page, 8, (0, 0, 0))
    assert page.evaluate("document.querySelector('.overview').kept")
    page.go_back()
    at(page, 9, (6, 0, 0))
    expect(page.locator(".chosen")).to_be_in_viewport()
    page.get_by_role("link", name="Close").click()
    expect(page.locator("[data-stage]")).to_have_count(0)
    expect(page.locator("[data-heading].current")).to_have_count(0)
    expect(mosaic(page, 0)).to_be_in_viewport()


def test_the_keyboard_reaches_any_map(page):
    visit(page, "/overview?scene=digits")
    page.locator(".pane").focus()
    for key in (
        "ArrowRight",
        "ArrowRight",
        "ArrowUp",
        "ArrowUp",
        "ArrowUp",
        "ArrowUp",
        "ArrowDown",
        "ArrowRight",
    ):
        page.keyboard.press(key)
    expect(page.locator(".overview [role=status]")).to_contain_text("Map 1")
    page.keyboard.press("Enter")
    at(page, 1, (1, 12, 12))
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    at(page, 1, (2, 12, 12))


def test_the_colour_scale_changes_and_keeps_the_cursor(page):
    visit(page, "/overview?scene=digits&layer=0&cell=3,5,5")
    page.keyboard.press("ArrowRight")
    page.get_by_role("link", name="Per layer").click()
    expect(page.locator(".maps")).to_contain_text("±")
    at(page, 0, (3, 5, 6))
    expect(mosaic(page, 0).locator("image")).to_have_attribute("href", re.compile("scale=layer"))
    page.keyboard.press("]")
    at(page, 1, (0, 0, 0))
    expect(page).to_have_url(re.compile("scale=layer"))


def test_a_deep_network_loads_only_what_is_in_view(page, deep):
    fetched = []
    page.on("request", lambda request: "maps.png" in request.url and fetched.append(request.url))
    visit(page, deep)
    expect(mosaic(page, 5).locator("image")).to_have_attribute("href", re.compile("layer=5"))
    expect(page.locator("[data-skip]")).to_have_count(48)
    assert len(images(page)) == 151 and len(fetched) < 25

    page.locator(".pane").focus()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("End")
    page.locator(".pane [data-dialog]").first.click()
    last = page.locator(".all-maps [data-mosaic]").last
    expect(page.locator(".all-maps image").first).to_have_attribute("href", re.compile("first=0"))
    assert last.locator("image").get_attribute("href") is None
    last.scroll_into_view_if_needed()
    page.mouse.click(*point_of(last, 63))
    at(page, 145, (2047, 3, 3))
    expect(page.locator(".overview .chosen")).to_be_in_viewport()
    assert "first=0" not in page.locator(".overview [data-mosaic^='145 '] image").get_attribute("href")
    assert len(fetched) < 70


def test_a_new_picture_redraws_every_map_and_a_bad_one_changes_nothing(new_page):
    page = new_page()
    visit(page, "/overview?scene=tiny-vgg")
    seen = [images(page)]
    for seed in (1, 2):
        address = page.url
        page.set_input_files(
            "[name=file]", {"name": "new.png", "mimeType": "image/png", "buffer": photo(seed)}
        )
        expect(mosaic(page, 0).locator("image")).not_to_have_attribute("href", seen[-1][1])
        seen.append(images(page))
        assert page.url != address and all(new != old for new, old in zip(seen[-1], seen[-2], strict=True))

    address = page.url
    page.set_input_files("[name=file]", {"name": "notes.png", "mimeType": "image/png", "buffer": b"notes"})
    expect(page.locator("#notice")).to_contain_text("not a PNG, JPEG or WebP")
    assert (page.url, images(page)) == (address, seen[-1])
    assert "422" in new_page.faults.pop()
    page.go_back()
    expect(mosaic(page, 0).locator("image")).to_have_attribute("href", seen[1][1])


@pytest.mark.parametrize(
    "address",
    [
        "/overview?scene=tiny-vgg",
        "/overview?scene=digits&layer=3&cell=1,2,2",
        "/why?scene=digits",
        "/draw",
        "/models",
        "/models/setup?scene=digits",
    ],
)
def test_accessible_and_fit_for_a_phone(page, address):
    page.goto(address, wait_until="networkidle")
    assert violations(page) == []
    page.set_viewport_size({"width": 390, "height": 844})
    page.goto(address, wait_until="networkidle")
    assert not scrolls_sideways(page)


def test_the_dialogs_are_accessible(page):
    for address, link in (("/overview?scene=residual&layer=0", "All 2"), ("/why?scene=digits", "Another")):
        page.goto(address)
        page.get_by_role("link", name=link).click()
        expect(page.locator("dialog[open]")).to_be_visible()
        assert violations(page) == []


def test_the_headers_links_follow_a_new_picture(page):
    page.goto("/overview?scene=tiny-vgg&layer=0", wait_until="networkidle")
    page.set_input_files("[name=file]", {"name": "new.png", "mimeType": "image/png", "buffer": photo()})
    page.wait_for_url(lambda url: "tiny-vgg" not in url)
    edit = page.get_by_role("link", name="Edit")
    edit.focus()
    assert edit.get_attribute("href").partition("?")[2] == page.url.partition("?")[2]
