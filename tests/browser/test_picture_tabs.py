"""From a convolution's sum to its other picture and back, on the same cell."""

import pytest
from playwright.sync_api import expect

from tests.support.scenes import run_of
from tests.support.stage import at, centre_of, grid


@pytest.mark.parametrize(("scene", "tab"), [("transposed", "Stamps"), ("padded", "Matrix")])
def test_a_tab_shows_the_cursors_cell_another_way(page, scene, tab):
    output = run_of(scene).outputs[0]
    page.goto(f"/?scene={scene}&layer=0&cell=0,0,2")
    page.get_by_role("link", name=tab, exact=True).click()
    expect(page.get_by_role("link", name=tab, exact=True)).to_have_attribute("aria-current", "true")
    at(page, 0, (0, 0, 2))
    page.keyboard.press("ArrowRight")
    assert (
        float(at(page, 0, (0, 0, 3)).locator("[data-value]").get_attribute("data-value")) == output[0, 0, 3]
    )
    page.mouse.click(*centre_of(grid(page, "output"), 0, 1))
    at(page, 0, (0, 0, 1))
    page.get_by_role("link", name="Sum", exact=True).click()
    expect(grid(page, "products")).to_be_visible()
    at(page, 0, (0, 0, 1))
