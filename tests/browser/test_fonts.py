"""The site brings its own typeface, and the layout knows its widths."""

import json

import pytest

import convlens
from convlens.picture.drawing.metrics import FAMILY, WIDTHS
from convlens.picture.drawing.svg import text_width

PHRASES = [
    "Feature map 1 of 2",
    "−1,234.56 ≈ 7 × 11",
    "AVATAR To",
    "office fly 3x3 ->",
    "⌊a ⊙ b⌋ → …",
    "Łąka Ядро",
]
MEASURE = """async ([phrases, style]) => {
  const picture = document.querySelector("svg.picture");
  const texts = phrases.map(words => {
    const text = picture.appendChild(document.createElementNS(picture.namespaceURI, "text"));
    text.setAttribute("class", style);
    text.setAttribute("font-size", 24);
    text.textContent = words;
    text.getComputedTextLength();
    return text;
  });
  await document.fonts.ready;
  return texts.map(text => text.getComputedTextLength());
}"""


def faces_drawing(page, selector):
    page.evaluate("document.fonts.ready")
    devtools = page.context.new_cdp_session(page)
    devtools.send("DOM.enable")
    devtools.send("CSS.enable")
    root = devtools.send("DOM.getDocument")["root"]["nodeId"]
    nodes = devtools.send("DOM.querySelectorAll", {"nodeId": root, "selector": selector})["nodeIds"]
    found = [devtools.send("CSS.getPlatformFontsForNode", {"nodeId": node})["fonts"] for node in nodes]
    return {font["familyName"] for fonts in found for font in fonts}


@pytest.mark.parametrize(("style", "weight"), [("", 400), ("strong", 500), ("bold", 700)])
def test_text_width_is_what_the_browser_measures(page, style, weight):
    letters = [each for each in json.loads(WIDTHS.read_bytes())["letters"] if each.isalnum() or each < "ÿ"]
    phrases = PHRASES + [f"|{letter * 3}|" for letter in letters if letter not in " \xad"]
    page.goto("/?scene=two-channels")
    for words, drawn in zip(phrases, page.evaluate(MEASURE, [phrases, style]), strict=True):
        assert text_width(words, 24, weight) == pytest.approx(drawn, abs=0.2), words
        assert text_width(words, 24) > drawn - 0.2, words


def test_the_first_view_is_set_in_one_small_font(page):
    asked = []
    page.on("request", lambda request: request.resource_type == "font" and asked.append(request))
    page.goto("/?scene=two-channels", wait_until="networkidle")
    assert faces_drawing(page, "header a, svg.picture text") == {FAMILY}
    assert [request.sizes()["responseBodySize"] < 25_000 for request in asked] == [True]
    assert asked[0].response().headers["content-type"] == "font/woff2"


@pytest.mark.parametrize("kind", ["html", "svg"])
def test_an_exported_file_carries_the_font(page, tmp_path, kind):
    convlens.load("two-channels").save(file := tmp_path / f"scene.{kind}")
    page.goto(file.as_uri())
    page.wait_for_selector("text")
    assert faces_drawing(page, "text") == {FAMILY}
