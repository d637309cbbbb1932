"""A signal is walked, typed over and counted as a signal."""

from playwright.sync_api import expect

from tests.support.stage import at, grid, numbers_in
from tests.support.workbench import click_cell, open_bench, settled, token_of

SCENE = {"input": [1, 3, 2, 0, -1, 2, 4], "layers": [{"type": "conv", "weights": [2, -1], "stride": 2}]}


def test_a_signal_is_typed_over_and_counted_by_position(page):
    page.goto(page.request.post("/api/v1/links", data=SCENE).json()["url"])
    open_bench(page, token_of(page), layer="0")
    at(page, 0, (0, 0, 0))
    click_cell(page, grid(page, "kernel"), 0, 1)
    expect(page.locator("#cell")).to_have_accessible_name("Filter 0 · weight 1")
    page.keyboard.type("1\n")
    settled(page)
    assert numbers_in(grid(page, "output")) == [5, 4, 0]

    token = token_of(page)
    open_bench(page, token, layer="-1")
    click_cell(page, grid(page, "output"), 0, 4)
    expect(page.locator("#cell")).to_have_accessible_name("Input · position 4")

    page.goto(f"/counts?scene={token}")
    expect(page.get_by_text("No window reads position 6.")).to_be_visible()
    expect(page.get_by_text("Output length")).to_be_visible()
