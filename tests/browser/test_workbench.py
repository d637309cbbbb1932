"""Typing in place, undo, and the panel."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from convlens.scene.examples import example
from tests.support.axe import scrolls_sideways, violations
from tests.support.server import running_server
from tests.support.stage import at, grid, numbers_in
from tests.support.workbench import click_cell, open_bench, paste, settled, slow_network, token_of


def shows(page, role, lane=None):
    settled(page)
    return numbers_in(grid(page, role, lane))


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_channels_add_is_built_by_pasting_and_its_link_outlives_the_server(new_page, own_server, tmp_path):
    scene = example("channels-add")
    with running_server(tmp_path) as first:
        page = new_page(base_url=first.url)
        open_bench(page)
        paste(page, str(scene.input.astype(int)))
        expect(grid(page, "kernel")).to_have_count(2)
        click_cell(page, grid(page, "kernel", 0), 0, 0)
        paste(page, "1\t0\n0\t1\n")
        at_two_by_two = page.get_by_role("heading", name="Conv 2×2")
        expect(at_two_by_two).to_be_visible()
        click_cell(page, grid(page, "kernel", 1), 0, 0)
        paste(page, "[0 1; 1 0]")
        page.get_by_text("Add a layer").click()
        button(page, "ReLU").click()
        at(page, 1, (0, 0, 0))
        page.locator("#stop0").click()
        at(page, 0, (0, 0, 0))
        assert shows(page, "output") == [4, 0, 0, 4]

        click_cell(page, grid(page, "kernel", 1), 0, 1)
        page.keyboard.type("-5\n")
        assert (shows(page, "output"), shows(page, "after")) == ([-2, 0, 0, -2], [0, 0, 0, 0])
        page.keyboard.press("ControlOrMeta+z")
        assert shows(page, "output") == [4, 0, 0, 4]
        link = page.evaluate("location.href")
        page.context.close()
    own_server(tmp_path, port=first.port)
    page = new_page()
    page.goto(link)
    at(page, 0, (0, 0, 0))
    assert [shows(page, "input", lane) for lane in (0, 1)] == scene.input.reshape(2, -1).tolist()
    assert [shows(page, "kernel", lane) for lane in (0, 1)] == [[1, 0, 0, 1], [0, 1, 1, 0]]
    assert shows(page, "after") == [4, 0, 0, 4]


def test_a_fast_typist_on_a_slow_network_loses_nothing(page):
    open_bench(page, "channels-add", cell="0,1,1")
    slow_network(page, 60)
    page.keyboard.press("Enter")
    page.keyboard.type(" ".join(map(str, range(-9, 17))))
    # Leaving at once must take the last number along.
    page.get_by_role("link", name="Done").click()
    page.get_by_role("link", name="Edit").wait_for()
    at(page, 0, (0, 1, 1))
    typed = [numbers_in(grid(page, role, lane)) for role in ("input", "kernel") for lane in (0, 1)]
    assert np.concatenate(typed).tolist() == list(range(-9, 17))


@pytest.mark.parametrize("delay", [0, 60])
def test_typing_goes_on_into_the_next_filter(page, delay):
    open_bench(page, "depthwise", layer="1")
    slow_network(page, delay)
    page.locator("[data-type=weights]").click()
    page.keyboard.type("11 12 13 21 22 23\n", delay=20)
    settled(page)
    place = {"scene": page.locator("#bench").get_attribute("data-token"), "layer": 1}
    for tensor, typed in (("weights", [11, 12, 21, 22]), ("bias", [13, 23])):
        text = page.request.get("/workbench/numbers", params=place | {"tensor": tensor}).text()
        assert list(map(int, re.findall(r"\d+", text))) == typed


def test_keys_move_as_in_a_spreadsheet(page):
    open_bench(page, "channels-add")
    click_cell(page, grid(page, "input", 0), 0, 1)
    for step in ("5", "Tab", "6", "Enter", "7", "ArrowLeft", "Delete", "ArrowDown", "F2", "ArrowLeft", "-"):
        page.keyboard.press(step)
    for step in ("Shift+Tab", "9", "Escape"):
        page.keyboard.press(step)
    assert shows(page, "input", 0) == [1, 5, 6, 0, 7, 0, -2, 0, 1]
    expect(page.locator("#cell")).to_be_hidden()
    at(page, 0, (0, 0, 0))


def test_padding_is_skipped_and_a_flipped_kernel_is_edited_as_drawn(page):
    open_bench(page)
    paste(page, "1 2 3\n4 5 6\n7 8 9")
    button(page, "Padding: one more").click()
    page.get_by_text("More options").click()
    page.get_by_label("Pad with").select_option("reflect")
    page.get_by_label("Flip the kernel").check()
    settled(page)
    click_cell(page, grid(page, "input"), 1, 3)
    page.keyboard.type("30 40\n")
    settled(page)
    click_cell(page, grid(page, "kernel"), 0, 1)
    page.keyboard.type("1\n")
    assert shows(page, "kernel") == [0, 1, 0, 0, 0, 0, 0, 0, 0]
    assert shows(page, "output") == [40, 5, 6, 1, 2, 30, 40, 5, 6]


def test_a_rounded_number_is_edited_in_full_and_a_refused_one_is_kept(page, new_page):
    open_bench(page, "two-channels")
    page.locator("[data-bias] .num").click()
    page.keyboard.type("1/3\n")
    settled(page)
    page.keyboard.press("Escape")
    page.locator("#map").fill(page.locator("#map").get_attribute("min"))
    page.locator("[data-bias] .num").click()
    expect(page.locator("#cell")).to_have_value(repr(1 / 3))
    page.keyboard.type("one\n")
    page.locator("#refused button").click()
    expect(page.locator("#cell-problem")).to_contain_text("not a number")
    expect(page.locator("#cell")).to_have_value("one")
    assert violations(page) == []
    assert "422" in new_page.faults.pop()


def test_a_pixel_of_a_photo_is_edited_in_the_magnifier(page):
    open_bench(page, "photo-edges", cell="0,10,20")
    click_cell(page, grid(page, "window", 1), 1, 2)
    expect(page.locator("#cell-name")).to_have_text("Input · channel 1, row 11, col 22")
    page.keyboard.type("7\n")
    assert shows(page, "window", 1)[5] == 7
    page.keyboard.press("Escape")
    # A pixel of the whole map is about as wide as a click is exact, so the keys finish the job.
    click_cell(page, grid(page, "input", 1), 10, 21)
    _, row, column = map(int, re.findall(r"\d+", page.locator("#cell-name").text_content()))
    for key in ["ArrowDown"] * (11 - row) + ["ArrowRight"] * (22 - column):
        page.keyboard.press(key)
    expect(page.locator("#cell")).to_have_value("7")


def test_a_dense_weight_and_an_input_are_edited_wherever_they_are_drawn(page):
    open_bench(page, "whole-network", layer=4, cell="1")
    click_cell(page, grid(page, "folded").nth(1), 1, 0)
    page.keyboard.type("8\n")
    assert shows(page, "kernel") == [0, 0, -1, 0, 0, 1, 8, 1]
    open_bench(page, "photo-edges", layer=-1, cell="2,1,9")
    click_cell(page, grid(page, "around"), 1, 4)
    expect(page.locator("#cell")).to_have_accessible_name("Input · channel 2, row 0, col 11")


def test_undo_and_redo_outlive_a_reload_and_back_keeps_the_edits(page):
    open_bench(page, "two-filters")
    before = shows(page, "kernel")
    page.locator("#stop-1").click()
    at(page, -1, (0, 0, 0))
    page.locator("#stop0").click()
    button(page, "Sobel x").click()
    sobel = shows(page, "kernel")
    assert sobel == [-1, 0, 1, -2, 0, 2, -1, 0, 1]
    edited = token_of(page)
    page.go_back()
    at(page, -1, (0, 0, 0))
    assert token_of(page) == edited
    page.reload()
    page.wait_for_selector("[data-workbench=ready]")
    button(page, "Undo").click()
    assert shows(page, "kernel") == before
    expect(button(page, "Undo")).to_be_disabled()
    button(page, "Redo").click()
    assert shows(page, "kernel") == sobel
    button(page, "New").click()
    assert shows(page, "kernel") == [0] * 9
    page.keyboard.press("ControlOrMeta+z")
    assert shows(page, "kernel") == sobel


def test_quick_clicks_add_up_and_a_broken_layer_offers_its_fix(page):
    open_bench(page, "whole-network", cell="1,2,3")
    slow_network(page)
    button(page, "Columns: one more").click(click_count=2)
    broken = page.locator("#panel .broken")
    expect(broken).to_contain_text("has weights for 8 inputs, but flatten gives 2×2×3 = 12")
    at(page, 0, (1, 2, 3))
    assert violations(page) == []
    page.locator("#row5").click()
    page.get_by_label("Temperature").fill("2")
    page.keyboard.press("Enter")
    button(page, "Resize dense to 12 inputs").click()
    at(page, 5, (0,))
    expect(broken).to_have_count(0)
    expect(page.get_by_label("Temperature")).to_have_value("2")


def test_the_cursor_returns_when_its_own_layer_is_mended(page, new_page):
    open_bench(page, "two-filters", cell="1,1,1")
    page.get_by_label("Stride", exact=True).fill("fast")
    page.keyboard.press("Enter")
    expect(page.locator("#problem")).to_contain_text("Stride must be a whole number")
    expect(page.get_by_label("Stride", exact=True)).to_have_value("fast")
    assert "422" in new_page.faults.pop()
    page.keyboard.press("Escape")
    expect(page.get_by_label("Stride", exact=True)).to_have_value("1")
    page.get_by_label("Kernel rows", exact=True).fill("7")
    page.keyboard.press("Enter")
    expect(page.locator("[data-stage]")).to_have_attribute("data-layer", "-1")
    button(page, "Pad it to fit").click()
    at(page, 0, (1, 1, 1))


def test_edit_keeps_the_scene_and_the_cursor(page):
    for name in ("transposed", "digits"):
        page.goto(f"/?scene={name}&layer=0&cell=0,1,1")
        at(page, 0, (0, 1, 1))
        page.get_by_role("link", name="Edit").click()
        page.wait_for_selector("[data-workbench=ready]")
        at(page, 0, (0, 1, 1))
        assert token_of(page) == name


@pytest.mark.parametrize("size", [(390, 844), (1024, 768)])
def test_it_is_accessible_and_fits_the_screen(new_page, size):
    page = new_page(viewport=dict(zip(("width", "height"), size, strict=True)))
    open_bench(page, "residual")
    expect(page.locator(".stage.tall")).to_have_count(int(size[0] < 700))
    page.get_by_text("More options").click()
    page.locator("[data-type=weights]").click()
    expect(page.locator("#cell")).to_be_in_viewport()
    assert (violations(page), scrolls_sideways(page)) == ([], False)
    page.get_by_text("Add a layer").click()
    expect(button(page, "Conv")).to_be_in_viewport()
    assert (violations(page), scrolls_sideways(page)) == ([], False)
