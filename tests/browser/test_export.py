"""The Export dialog, and exported pictures in a browser."""

import io
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image, ImageFilter
from playwright.sync_api import expect

import convlens
from tests.support.axe import scrolls_sideways, violations
from tests.support.header import menu_item
from tests.support.stage import at


def softened(content):
    """Two renderers shade the edges of letters differently, which a small blur evens out."""
    return np.asarray(
        Image.open(io.BytesIO(content)).convert("RGB").filter(ImageFilter.GaussianBlur(1.5))
    ).astype(int)


@pytest.mark.parametrize(
    ("example", "options"),
    [
        ("two-channels", {"cell": (0, 1, 2)}),
        ("two-channels", {"beat": 1, "theme": "dark"}),
        ("padded", {}),
        ("photo-edges", {"cell": (1, 30, 30)}),
        *(("whole-network", {"layer": layer}) for layer in ("input", 1, 2, 3, 4, 5)),
        ("residual", {"layer": "batch_norm"}),
        ("whole-network", {"overview": True}),
    ],
)
def test_an_svg_looks_the_same_in_chromium_and_resvg(new_page, tmp_path, example, options):
    scene = convlens.load(example, title="Größe σ Ядро" if example == "padded" else "A title")
    path = scene.save(tmp_path / "step.svg", **options)
    size = {side: int(ElementTree.parse(path).getroot().get(side)) for side in ("width", "height")}
    page = new_page(viewport=size, device_scale_factor=2, offline=True)
    page.goto(path.as_uri())
    assert page.evaluate(
        "document.fonts.ready.then(fonts => [...fonts].some(font => font.status === 'loaded'))"
    )
    assert look_alike(page.screenshot(), scene.figure("png", width=2 * size["width"], **options))


def look_alike(first, second):
    difference = np.abs(softened(first) - softened(second)).max(axis=2)
    return difference.mean() < 1.5 and (difference > 70).sum() < 20


def test_the_comparison_sees_one_wrong_digit():
    assert not look_alike(*(convlens.Scene([1], title=title).figure("png") for title in ("8", "3")))


def open_dialog(page, address):
    page.goto(address)
    menu_item(page, "Export").click()
    expect(page.locator(".export img")).to_have_js_property("complete", True)
    return page.get_by_role("dialog")


def downloaded(page, name):
    with page.expect_download(timeout=90_000) as download:
        page.get_by_role("button", name=name).click()
    return download.value.path().read_bytes()


def test_the_dialog_exports_the_stage_as_it_stands(new_page):
    page = new_page(color_scheme="dark", permissions=["clipboard-read", "clipboard-write"])
    page.goto("/?scene=two-channels&cell=0,1,1")
    at(page, 0, (0, 1, 1))
    page.keyboard.press("PageDown")
    menu_item(page, "Export").click()
    expect(page.get_by_label("Dark", exact=True)).to_be_checked()
    scene, cell = convlens.load("two-channels"), (0, 1, 2)
    assert downloaded(page, "This step as SVG") == scene.figure("svg", 0, cell, beat=0, theme="dark")
    page.get_by_label("Light", exact=True).check()
    page.get_by_label("Caption").uncheck()
    assert downloaded(page, "The overview as PNG") == scene.figure("png", overview=True, caption=False)
    assert downloaded(page, "The walkthrough as HTML").startswith(b"<!doctype html>")
    for name, wanted in (
        ("LaTeX", scene.explain(0, cell).latex),
        ("Plain text", scene.explain(0, cell).text),
    ):
        page.get_by_role("button", name=f"Copy {name}").click()
        assert page.evaluate("navigator.clipboard.readText()").strip() == wanted.strip()
    assert violations(page) == []


def test_a_gif_shows_its_progress_and_can_be_cancelled(new_page):
    page = new_page(viewport={"width": 390, "height": 844})
    dialog = open_dialog(page, "/?scene=tiny-vgg")
    assert not scrolls_sideways(page)
    expect(dialog).to_contain_text("48 landings of map 0: the first 6, then evenly spaced")
    expect(dialog).to_contain_text("This scene has 202,768 landings")
    page.get_by_role("button", name="as GIF").click()
    page.wait_for_function(
        "() => { const { value } = document.querySelector('progress'); return value > 0 && value < 1 }"
    )
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("progressbar")).to_be_hidden()
    open_dialog(page, "/?scene=channels-add")
    assert Image.open(io.BytesIO(downloaded(page, "as GIF"))).n_frames >= 4
    expect(dialog.get_by_role("status")).to_contain_text("Saved")


def test_exporting_needs_no_javascript(new_page):
    page = new_page(java_script_enabled=False)
    page.goto("/export?scene=padded&cell=0,1,1")
    assert downloaded(page, "This step as PNG") == convlens.load("padded").figure("png", 0, (0, 1, 1))


@pytest.mark.parametrize(
    ("address", "words"),
    [("/course/counting/1", "Parameters"), ("/wiring?scene=whole-network&layer=2&cell=0,1,1", "This cell")],
)
def test_share_and_export_offer_what_is_on_show(page, address, words):
    page.goto(address)
    expect(page.locator("[data-stage]")).to_contain_text(words)
    menu_item(page, "Export").click()
    assert words in page.request.get(page.locator("dialog img").get_attribute("src")).text()
    page.keyboard.press("Escape")
    menu_item(page, "Share").click()
    page.goto(page.locator("#share-link").input_value())
    expect(page.locator("[data-stage]")).to_contain_text(words)
