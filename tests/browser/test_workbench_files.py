"""Pasting, dropping and opening matrices, photos and scenes."""

import io

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from convlens.scene.examples import example
from tests.support.axe import violations
from tests.support.stage import centre_of, grid, numbers_in
from tests.support.workbench import drop, open_bench, paste, settled


def test_a_paste_on_the_page_asks_what_it_is_and_a_bad_one_can_be_corrected(page, new_page):
    open_bench(page, "two-filters")
    paste(page, "1 2\n3")
    page.get_by_role("button", name="Use as the weights").click()
    expect(page.locator("#numbers-dialog .problem")).to_contain_text("Row 2 has 1 value")
    assert "422" in new_page.faults.pop()
    assert violations(page) == []
    page.locator("#numbers").press("ControlOrMeta+End")
    page.keyboard.type(" 4")
    page.get_by_role("button", name="Use as the weights").click()
    page.get_by_role("button", name="Cut every kernel to 2×2").click()
    expect(page.locator("#numbers-dialog")).to_be_hidden()
    assert numbers_in(grid(page, "kernel")) == [1, 2, 3, 4]


def test_all_of_a_dense_layers_weights_can_be_edited_as_text(page):
    open_bench(page, "whole-network", layer=4)
    page.locator("[data-bring=weights]").click()
    box = page.locator("#numbers")
    expect(box).not_to_be_empty()
    expect(box).to_be_focused()
    box.fill(box.input_value().replace("1", "5", 1))
    page.keyboard.press("ControlOrMeta+Enter")
    expect(page.locator("#numbers-dialog")).to_be_hidden()
    assert numbers_in(grid(page, "kernel")) == [5, 0, 0, 1, 0, -1, 0, 0]


def test_files_go_to_the_grid_that_they_are_dropped_on(page):
    open_bench(page, "channels-add")
    np.save(file := io.BytesIO(), np.arange(16).reshape(4, 4))
    drop(page, centre_of(grid(page, "input", 1), 1, 1), "maps.npy", "", file.getvalue())
    expect(grid(page, "input", 1).locator("text")).to_have_count(16)
    assert numbers_in(grid(page, "input", 1)) == list(range(16))
    drop(page, centre_of(grid(page, "kernel", 0), 1, 1), "kernel.csv", "text/csv", b"a,b\r\n5,6\r\n7,8\r\n")
    expect(grid(page, "kernel", 0).locator("text")).to_have_text(["5", "6", "7", "8"])


def test_a_photo_comes_in_grey_at_the_chosen_size(page):
    Image.new("RGB", (400, 200), (51, 51, 51)).save(file := io.BytesIO(), "PNG")
    open_bench(page, "two-filters")
    drop(page, [300, 400], "wall.png", "image/png", file.getvalue())
    page.get_by_label("Grey").check()
    page.get_by_label("Longest side").select_option("8")
    assert violations(page) == []
    page.locator("#photo-dialog").get_by_role("button", name="Use as the input").click()
    expect(page.locator("#photo-dialog")).to_be_hidden()
    assert numbers_in(grid(page, "input")) == [0.2] * 32


def test_a_scene_file_opens_and_can_be_undone(page):
    open_bench(page, "two-filters")
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Open…").click()
    content = b"\xef\xbb\xbf" + example("channels-add").to_json()
    chooser.value.set_files({"name": "scene.json", "mimeType": "application/json", "buffer": content})
    expect(page.locator(".scene-title")).to_have_text("Channels add up")
    assert numbers_in(grid(page, "output")) == [4, 0, 0, 4]
    page.get_by_role("button", name="Undo").click()
    settled(page)
    expect(page.get_by_label("Title")).to_have_value(example("two-filters").title)
