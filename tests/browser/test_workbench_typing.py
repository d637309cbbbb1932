"""Whole tensors of awkward sizes, typed at speed, and what keeps typed numbers from being lost."""

import numpy as np
import pytest
from playwright.sync_api import expect

from convlens.scene.keeping.links import open_token, scene_token
from convlens.scene.schema import read_scene
from tests.support.axe import violations
from tests.support.projector import fitted
from tests.support.server import installed_chromium
from tests.support.stage import at, grid, numbers_in
from tests.support.workbench import BUSY, click_cell, open_bench, paste, settled, slow_network, token_of


def open_scene(page, maps, *layers, **cursor):
    open_bench(page, scene_token(read_scene({"input": maps, "layers": list(layers)}), None), **cursor)


def scene_on(page):
    settled(page)
    return open_token(token_of(page), None)


def counting(*shape):
    return np.arange(1, 1 + np.prod(shape)).reshape(shape)


def type_in(page, tensor, values, end=" "):
    page.locator(f"[data-type={tensor}]").click()
    page.keyboard.type(" ".join(map(str, np.ravel(values))) + end)


def conv(*shape, **options):
    return {"type": "conv", "weights": counting(*shape) * 7 % 5, **options}


@pytest.mark.parametrize(
    "layer",
    [conv(1, 5, 2, 2), conv(5, 1, 2, 2, groups=5), {"type": "max_pool", "kernel": 2}, {"type": "flatten"}],
    ids=["ranked", "depthwise", "pool", "flatten"],
)
def test_five_channels_are_typed_in_order_and_the_stage_follows(page, layer):
    open_scene(page, np.zeros((5, 2, 3)), layer)
    type_in(page, "input", counting(5, 2, 3), end="\n" if "weights" not in layer else "")
    expect(page.locator("#cell")).to_have_accessible_name("Input · channel 4, row 1, col 2")
    settled(page)
    expect(page.locator("[data-source='-1'][data-channel='4']")).to_have_count(1)
    page.keyboard.press("Enter")
    scene = scene_on(page)
    np.testing.assert_array_equal(scene.input, counting(5, 2, 3))
    if "weights" in layer:
        np.testing.assert_array_equal(scene.layers[0].weights, layer["weights"])


@pytest.mark.parametrize("size", [(1440, 900), (390, 844)], ids=["laptop", "phone"])
def test_a_block_of_a_large_window_takes_typing_in_the_right_cell(new_page, size):
    page = new_page(viewport={"width": size[0], "height": size[1]})
    maps, weights = counting(2, 9, 9), counting(1, 2, 7, 7)
    open_scene(page, maps, {"type": "conv", "weights": weights}, cell="0,1,2", beat=2)
    fitted(page)
    # Every number is its own place, and the block with the largest products is in the last corner.
    for role, tensor in (("window", maps), ("kernel", weights)):
        block = grid(page, role, 0)
        shown = numbers_in(block)[0]
        assert int(block.get_attribute("data-top")) > 0 and block.get_attribute("data-slice") == "1"
        click_cell(page, block, 0, 0)
        expect(page.locator("#cell")).to_have_value(f"{shown:g}")
        page.keyboard.type("200\n")
        page.keyboard.press("Escape")
        tensor[tensor == shown] = 200
        scene = scene_on(page)
        np.testing.assert_array_equal(scene.input, maps)
        np.testing.assert_array_equal(scene.layers[0].weights, weights)


def test_two_filters_of_five_slices_and_a_number_too_many(page):
    open_scene(page, counting(5, 2, 3) % 4, conv(2, 5, 1, 2, flip=True))
    type_in(page, "weights", [*counting(20), 99])
    expect(page.locator("#cell-problem")).to_have_text("That was the last cell.")
    np.testing.assert_array_equal(scene_on(page).layers[0].weights[..., ::-1], counting(2, 5, 1, 2))
    at(page, 0, (1, 0, 0))


def test_eighteen_dense_weights_are_typed_by_index(page):
    # The last weight starts as 0, so the ranking by product leaves it off the stage.
    before = counting(2, 18) * 7 % 18
    layers = {"type": "flatten"}, {"type": "dense", "weights": before, "bias": [5, 6]}
    open_scene(page, counting(2, 3, 3) * 5 % 7, *layers, layer=1)
    type_in(page, "weights", -counting(17))
    settled(page)
    assert numbers_in(grid(page, "kernel"))[-4:] == [-15, -16, -17, 0]
    page.keyboard.type("-18 ")
    expect(page.locator("#cell")).to_have_accessible_name("Output 0 · bias")
    dense = scene_on(page).layers[1]
    assert (dense.weights.tolist(), dense.bias.tolist()) == ([list(-counting(18)), list(before[1])], [5, 6])


@pytest.mark.parametrize("line_end", ["\n", " \n"])
def test_rows_typed_before_a_new_size_arrives_take_that_size(page, line_end):
    open_bench(page)
    slow_network(page, 400)
    page.get_by_label("Rows", exact=True).fill("2")
    page.get_by_label("Columns", exact=True).fill("7")
    page.locator("[data-type=input]").click()
    page.keyboard.type(f"1 2 3 4 5 6 7{line_end}8 9 10 11 12 13 14\n")
    slow_network(page, 0)
    np.testing.assert_array_equal(scene_on(page).input, counting(1, 2, 7))


def test_the_page_is_busy_until_the_last_edit_has_its_address(page):
    open_bench(page)
    address_when_idle = """(button, busy) => new Promise((done) => {
        button.click();
        new MutationObserver(() => document.querySelector(busy) || done(location.href))
            .observe(document.body, {attributes: true, subtree: true});
    })"""
    address = page.get_by_role("button", name="Rows: one less", exact=True).evaluate(address_when_idle, BUSY)
    assert len(scene_on(page).input[0]) == 4
    assert token_of(page) in address


@pytest.mark.parametrize("delay", [0, 120])
def test_a_typo_stays_flagged_and_the_rest_keep_their_places(page, new_page, delay):
    open_bench(page)
    page.keyboard.type("1 2 3o 4 5 6 7 ", delay=delay)
    assert scene_on(page).input.ravel()[:8].tolist() == [1, 2, 0, 4, 5, 6, 7, 0]
    assert "422" in new_page.faults.pop()
    expect(page.locator("#cell-flags")).to_have_text("3o")
    assert violations(page) == []
    page.get_by_role("button", name="Input · row 0, col 2 was not changed").click()
    expect(page.locator("#cell")).to_have_value("3o")
    page.keyboard.type("3\n")
    assert scene_on(page).input[0, 0].tolist() == [1, 2, 3, 4, 5]
    expect(page.locator("#cell-flags > *, #refused > *")).to_have_count(0)


def test_a_paste_unflags_only_the_cells_that_it_reaches(page, new_page):
    open_bench(page)
    page.keyboard.type("a 2 b ")
    expect(page.locator("#cell-flags > *")).to_have_text(["a", "b"])
    click_cell(page, grid(page, "input"), 0, 1)
    paste(page, "8 9")
    expect(page.locator("#cell-flags > *")).to_have_text(["a"])
    assert all("422" in new_page.faults.pop() for _ in "ab")


def test_the_first_cell_takes_the_keys_in_a_browser_that_finds_no_mouse(browser, server):
    """Firefox is one. These settings make Chromium answer as it does."""
    no_mouse = "--blink-settings=primaryHoverType=1,primaryPointerType=1"
    with browser.browser_type.launch(executable_path=installed_chromium(), args=[no_mouse]) as bare:
        page = bare.new_page(base_url=server.url)
        open_bench(page)
        assert page.evaluate("matchMedia('(hover: none) and (pointer: none)').matches")
        expect(page.locator("#cell")).to_be_focused()


def test_a_paste_on_a_map_or_with_channels_last_goes_where_it_is_meant(page):
    open_bench(page, "whole-network", layer=4, cell="1")
    click_cell(page, grid(page, "folded").nth(1), 0, 0)
    paste(page, "5 6\n7 8")
    expect(page.locator("#note")).to_have_text("Pasted 4 weights of output 1, on map 1.")
    assert numbers_in(grid(page, "kernel")) == [0, 0, -1, 0, 5, 6, 7, 8]

    open_scene(page, np.zeros((3, 5, 5)))
    page.keyboard.press("Enter")
    paste(page, str(counting(5, 5, 3).tolist()))
    choice = page.get_by_role("button", name="Channels last: 3 channels of 5×5")
    expect(choice).to_be_visible()
    assert violations(page) == []
    choice.click()
    expect(page.locator("#note")).to_have_text("Pasted 3 channels of 5×5 as the input.")
    np.testing.assert_array_equal(scene_on(page).input[1], counting(5, 5, 3)[..., 1])


def test_undo_outlives_a_visit_to_another_scene(page):
    open_scene(page, counting(3, 2, 2))
    page.get_by_role("button", name="Channels: one less").click()
    assert len(scene_on(page).input) == 2
    open_bench(page, "two-filters")
    page.get_by_role("button", name="Shift left").click()
    settled(page)
    page.go_back()
    page.wait_for_selector("[data-workbench=ready]")
    page.get_by_role("button", name="Undo").click()
    np.testing.assert_array_equal(scene_on(page).input, counting(3, 2, 2))


def test_leaving_with_numbers_unsent_asks_first(page, new_page):
    open_bench(page)
    page.context.set_offline(True)
    page.keyboard.type("4 5 ")
    expect(page.locator("#notice")).to_contain_text("not answering")
    with page.expect_event("dialog") as asked:
        page.evaluate("setTimeout(() => location.reload())")
    asked.value.dismiss()
    page.context.set_offline(False)
    assert scene_on(page).input[0, 0, :2].tolist() == [4, 5]
    new_page.faults[:] = [fault for fault in new_page.faults if "DISCONNECTED" not in fault]


def test_the_bias_outlives_random_and_its_tick_and_remove_takes_one_layer(page):
    open_scene(page, counting(1, 3, 3), conv(2, 1, 2, 2, bias=[0.5, -7]), {"type": "relu"}, {"type": "tanh"})
    page.get_by_label("Bias", exact=True).uncheck()
    assert scene_on(page).layers[0].bias is None
    page.reload()
    page.wait_for_selector("[data-workbench=ready]")
    page.get_by_label("Bias", exact=True).check()
    page.locator("[data-do=random][data-tensor=weights]").first.click()
    assert scene_on(page).layers[0].bias.tolist() == [0.5, -7]
    page.get_by_role("button", name="Remove this layer").dblclick(delay=150)
    assert [layer.type for layer in scene_on(page).layers] == ["relu", "tanh"]


def test_a_drawing_is_added_to_after_back(page):
    def stroke(*points):
        box = page.locator("canvas").bounding_box()
        for number, (x, y) in enumerate(points):
            page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=4)
            if not number:
                page.mouse.down()
        page.mouse.up()
        expect(page.locator(".easel[aria-busy]")).to_have_count(0)
        return open_token(token_of(page), None).input > 0.5

    page.goto("/draw", wait_until="networkidle")
    upright = stroke((0.5, 0.15), (0.5, 0.85))
    assert upright.any(axis=0).sum() < 5
    page.get_by_role("link", name="Step through").click()
    at(page, 0, (0, 12, 12))
    page.go_back(wait_until="networkidle")
    cross = stroke((0.15, 0.5), (0.85, 0.5))
    assert min(cross.any(axis=0).sum(), cross.any(axis=1).sum()) > 15
    assert cross.mean() < 0.2
