"""Receptive fields, counts and sharing, in a browser."""

import json
from itertools import product

import pytest
from playwright.sync_api import expect

from tests.support.axe import scrolls_sideways, violations
from tests.support.header import menu_item
from tests.support.stage import at, centre_of


def layer_map(page, layer):
    return page.locator(f"[data-grid=map][data-source='{layer}']").first


def wired(page, layer):
    """The cells of a layer's first map on show whose centres lie in the marked area."""
    cells = layer_map(page, layer).evaluate(
        """grid => {
            const [x, y, across, down, , , rows, columns] = grid.dataset.box.split(" ").map(Number);
            const { source, channel } = grid.dataset;
            const area = document.querySelector(`[data-wired="${source} ${channel}"]`);
            const cells = [];
            for (let row = 0; row < rows; row++) for (let column = 0; column < columns; column++) {
                const centre = new DOMPoint(x + (column + 0.5) * across, y + (row + 0.5) * down);
                if (area?.isPointInFill(centre)) cells.push([row, column]);
            }
            return cells;
        }"""
    )
    return set(map(tuple, cells))


def test_the_menu_leads_to_the_same_cell_and_the_keys_move_its_holes(page):
    page.goto("/?scene=dilated&layer=0&cell=0,0,1")
    menu_item(page, "Receptive field").click()
    expect(page.get_by_role("heading", name="Receptive field")).to_be_visible()
    at(page, 0, (0, 0, 1))
    assert wired(page, -1) == set(product((0, 2, 4), (1, 3, 5)))
    page.wait_for_load_state("networkidle")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowRight")
    at(page, 0, (0, 1, 2))
    assert wired(page, -1) == set(product((1, 3, 5), (2, 4, 6)))
    page.wait_for_url("**cell=0,1,2*")
    page.reload()
    at(page, 0, (0, 1, 2))
    page.keyboard.press("[")
    at(page, -1, (0, 0, 0))
    assert wired(page, 0) == {(0, 0)}


def test_a_click_on_any_layer_chooses_its_cell(page):
    page.goto("/wiring?scene=tiny-vgg&layer=9&cell=0,2,3", wait_until="networkidle")
    assert wired(page, -1) == set(product(range(8, 24), range(12, 28)))
    page.mouse.click(*centre_of(layer_map(page, -1), 10, 20))
    at(page, -1, (0, 10, 20))
    assert wired(page, 2) == set(product(range(6, 11), range(16, 21)))
    magnifier = page.locator("[data-grid=magnifier][data-source='0']")
    page.mouse.click(*centre_of(magnifier, 1, 1))
    at(page, 0, (0, 8, 18))
    columns = int(layer_map(page, 11).get_attribute("data-box").split()[-1])
    page.mouse.click(*centre_of(layer_map(page, 11), *divmod(4, columns)))
    at(page, 11, (4,))
    expect(page.locator("[data-sentence]")).to_contain_text("all 12,288 cells of the input")


def test_counts_show_their_working(page):
    page.goto("/?scene=stride-two")
    menu_item(page, "Shapes and counts").click()
    expect(page.locator("[data-count=size]")).to_contain_text("⌊(6 + 2 × 0 − 3) ÷ 2⌋ + 1 = 2")
    expect(page.get_by_text("No window reads row 5 or column 5.")).to_be_visible()


def pasted(page):
    page.evaluate("document.querySelector('dialog').append(document.createElement('textarea'))")
    field = page.locator("dialog > textarea").last
    field.press("Control+V")
    return field.input_value()


@pytest.mark.parametrize("has_clipboard", [True, False])
def test_share_copies_this_very_landing(new_page, server, has_clipboard):
    page = new_page(permissions=["clipboard-write"] * has_clipboard)
    if not has_clipboard:
        page.add_init_script("delete Navigator.prototype.clipboard")
    page.goto("/?scene=two-filters&layer=0&cell=1,2,0")
    page.keyboard.press("ArrowRight")
    value = at(page, 0, (1, 2, 1)).locator("[data-value]").get_attribute("data-value")
    menu_item(page, "Share").click()
    page.wait_for_load_state("networkidle")
    page.get_by_role("button", name="Copy link").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert pasted(page) == f"{server.url}/?scene=two-filters&layer=0&cell=1,2,1"
    page.locator("summary", has_text="PyTorch").click()
    page.get_by_role("button", name="Copy PyTorch code").click()
    expect(page.locator("[data-copy=share-pytorch]")).to_have_text("Copied")
    assert pasted(page).endswith(f'print(outputs["conv_0"][0, 1, 2, 1].item())  # {value}\n')
    with page.expect_download() as download:
        page.get_by_role("link", name="Save as JSON").click()
    assert json.loads(download.value.path().read_bytes())["version"] == 1


def test_the_dialog_with_a_qr_code_is_accessible(new_page, own_server):
    server = own_server(environment={"CONVLENS_PUBLIC_URL": "https://example.org"})
    page = new_page(viewport={"width": 390, "height": 844})
    page.goto(f"{server.url}/?scene=two-channels")
    menu_item(page, "Share").click()
    page.locator("summary", has_text="Keras").click()
    expect(page.get_by_label("Keras code")).to_be_visible()
    expect(page.get_by_role("img", name="QR code of the link")).to_be_visible()
    assert page.locator("dialog").evaluate("each => each.scrollWidth <= each.clientWidth")
    assert violations(page) == []


@pytest.mark.parametrize("address", ["/wiring?scene=whole-network", "/counts?scene=tiny-vgg", "/share"])
def test_pages_are_accessible_and_fit_a_phone(page, address):
    page.goto(address, wait_until="networkidle")
    assert violations(page) == []
    page.set_viewport_size({"width": 390, "height": 844})
    page.reload(wait_until="networkidle")
    assert not scrolls_sideways(page)
