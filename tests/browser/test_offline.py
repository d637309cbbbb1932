"""Exported pages and notebooks, from disk with the network off."""

import httpx
import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient
from playwright.sync_api import expect

import convlens
from convlens.course.lesson_files import built_in
from tests.support.axe import violations
from tests.support.stage import at, centre_of, grid


@pytest.fixture
def from_disk(new_page):
    def open_file(path, fragment=""):
        page = new_page(offline=True)
        page.on(
            "request", lambda request: request.url.startswith("http") and new_page.faults.append(request.url)
        )
        page.goto(path.as_uri() + fragment)
        return page

    return open_file


def value(stage):
    return float(stage.locator("[data-value]").get_attribute("data-value"))


def test_the_file_steps_to_the_last_cell(from_disk, tmp_path):
    scene = convlens.load("whole-network")
    page = from_disk(scene.save(tmp_path / "a walk.html"))
    for layer, output in enumerate(scene.run().values()):
        for cell in np.ndindex(output.shape):
            assert value(at(page, layer, cell)) == output[cell]
            page.keyboard.press("ArrowRight")
        expect(page.locator(".stop.current")).to_have_count(1)
    at(page, 5, (2,))
    expect(page.locator("#next")).to_have_attribute("aria-disabled", "true")
    expect(page.locator(".stop.current")).to_contain_text("Softmax")
    assert violations(page) == []


def test_it_plays_points_presents_and_keeps_its_place(from_disk, tmp_path):
    page = from_disk(convlens.load("whole-network").save(tmp_path / "walk.html", 0, (1, 3, 2)))
    at(page, 0, (1, 3, 2))
    page.locator("#speed").select_option("10")
    page.get_by_role("button", name="Play").click()
    expect(page.locator("[data-stage]")).not_to_have_attribute("data-layer", "0")
    page.get_by_role("button", name="Pause").click()
    page.get_by_role("link", name="Conv 3×3, map 1").click()
    at(page, 0, (1, 0, 0))
    page.mouse.click(*centre_of(grid(page, "output"), 2, 1))
    at(page, 0, (1, 2, 1))
    page.wait_for_url("**#page=0&cell=1,2,1")
    page.reload()
    at(page, 0, (1, 2, 1))
    page.get_by_role("button", name="Present").click()
    expect(page.locator(".transport")).to_be_hidden()
    for key in (".", "PageDown", "PageDown"):
        page.keyboard.press(key)
    expect(at(page, 0, (1, 2, 2))).to_have_attribute("data-beat", "0")
    page.keyboard.press("Escape")
    expect(page.locator(".transport")).to_be_visible()


def test_a_part_of_a_large_scene(from_disk, tmp_path):
    page = from_disk(
        convlens.load("tiny-vgg").save(tmp_path / "part.html", 2, (3, 10, 10), landings=2), "#page=99"
    )
    expect(page.get_by_text("Holds up to 2 positions of each layer")).to_be_visible()
    for key, layer, cell in [
        ("ArrowRight", 2, (3, 10, 11)),
        ("ArrowRight", 3, (0, 0, 0)),
        ("ArrowLeft", 2, (3, 10, 11)),
    ]:
        page.keyboard.press(key)
        at(page, layer, cell)


def test_a_map_that_the_file_lacks_is_disabled(from_disk, tmp_path):
    page = from_disk(convlens.load("whole-network").save(tmp_path / "part.html", 0, (1, 1, 1), landings=2))
    page.wait_for_url("**#page=0&cell=1,1,1")
    lacking, held = (page.locator(f"[data-stop='1'] [data-map='{index}']") for index in (1, 0))
    expect(lacking).to_be_disabled()
    expect(page.locator("[data-stop='0'] [data-map='0']")).to_be_disabled()
    lacking.click(force=True)
    page.keyboard.press("ArrowRight")
    at(page, 0, (1, 1, 2))
    held.click()
    at(page, 1, (0, 0, 0))
    assert violations(page) == []


def test_names_stay_text(from_disk, tmp_path):
    name = "</script><script>throw 1</script><!-- a&b"
    layers = [{"type": "relu", "name": name}, {"type": "add", "from": ["input", name]}, {"type": "softmax"}]
    scene = convlens.Scene([1, 2], layers, title=name, labels=["<script>", "a&b"])
    page = from_disk(scene.save(tmp_path / "names.html", 2))
    expect(page.get_by_role("heading")).to_have_text(name)
    expect(at(page, 2, (0,))).to_contain_text("<script>")
    expect(at(page, 2, (0,))).to_contain_text("a&b")
    page.keyboard.press("ArrowLeft")
    expect(at(page, 1, (1,))).to_contain_text("</script>")


@pytest.mark.parametrize("name", ["stride-and-padding", "channels"])
def test_a_lesson_steps_to_its_end(from_disk, server, tmp_path, name):
    reply = httpx.get(f"{server.url}/export/lesson/{name}", timeout=60).raise_for_status()
    (path := tmp_path / "lesson.html").write_bytes(reply.content)
    page, pages = from_disk(path), built_in()[name].lesson.pages
    page.wait_for_url("**#page=0*")
    for each in pages:
        expect(page.get_by_role("heading")).to_have_text(each.title)
        for pick in range(each.picks):
            if pick:
                expect(page.locator(f"#pick{pick}")).to_have_attribute("aria-current", "true")
            page.keyboard.press("End")
            page.locator("#onward").click(force=True)
    expect(page.locator("#onward")).to_have_attribute("aria-disabled", "true")
    page.locator("#page1").click()
    expect(page.get_by_role("heading")).to_have_text(pages[0].title)
    expect(page.locator("[data-stage]")).to_have_attribute("data-beat", "0")
    assert violations(page) == []


def test_two_scenes_in_one_notebook(from_disk, tmp_path):
    cells = [
        "import numpy as np, convlens\n"
        "layers = [{'type': 'conv', 'weights': np.eye(2)}]\n"
        "scene = convlens.Scene(np.arange(9).reshape(3, 3), layers, title='\"a&b<')\n"
        "scene",
        "convlens.load('two-filters').show(0, (1, 0, 0))",
        "scene.explain()",
    ]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    NotebookClient(notebook, timeout=120).execute()
    first, second, working = (cell.outputs[0].data for cell in notebook.cells)
    assert working["text/latex"].startswith(r"\begin{align*}")
    (path := tmp_path / "notebook.html").write_text(
        f"<meta charset=utf-8>{first['text/html']}{second['text/html']}", "utf-8"
    )
    page = from_disk(path)
    mine, theirs = page.locator("iframe").first.content_frame, page.locator("iframe").last.content_frame
    expect(mine.get_by_role("heading")).to_have_text('"a&b<')
    mine.locator("#next").click()
    page.keyboard.press("ArrowRight")
    assert value(at(mine, 0, (0, 1, 0))) == 3 + 7
    theirs.locator("#previous").click()
    at(theirs, 0, (0, 3, 3))
    at(mine, 0, (0, 1, 0))
