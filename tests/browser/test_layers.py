"""Every layer type on screen, against the REST API."""

from itertools import product

import httpx
import numpy as np
import pytest
from playwright.sync_api import expect

from convlens.engine.catalogue import LAYER_TYPES
from convlens.scene.layers import KINDS
from tests.support.scenes import example_json
from tests.support.stage import at, grid, number, numbers_in, outlined_cells

SCENES = ["two-channels", "padded", "stride-two", "dilated", "depthwise", "transposed", "residual"]
BENDS = {
    "input": [-1, 2.5],
    "layers": [{"type": kind} for kind in ("silu", "hard_swish", "hard_sigmoid", "clip", "log")],
}
ENLARGED = {"input": [[4, -8], [16, 0]], "layers": [{"type": "upsample", "scale": 2, "mode": "bilinear"}]}
SECOND_COURSE = {
    "input": (np.arange(16).reshape(4, 2, 2) * 7 % 16 - 6).tolist(),
    "layers": [
        {"type": kind, **KINDS[kind].start}
        for kind in (
            *("channel_shuffle", "pixel_shuffle", "pixel_unshuffle", "group_norm", "layer_norm"),
            *("local_response_norm", "take_channels", "prelu", "elu", "gelu", "crop"),
        )
    ],
}
MADE = {"bends": BENDS, "upsample": ENLARGED, "second course": SECOND_COURSE}


def post(server, path, body):
    return httpx.post(f"{server.url}/api/v1/{path}", json=body).raise_for_status().json()


def check_window(page, lane, step, window):
    data = [(row >= 0 and column >= 0) for row, column in product(step["rows"], step["columns"])]
    shown = numbers_in(grid(page, "window", lane))
    assert shown == pytest.approx(np.ravel(window)[data] if step["kind"] == "max" else np.ravel(window))
    canvas = grid(page, "input", lane)
    columns = int(canvas.get_attribute("data-box").split()[-1])
    cells = numbers_in(canvas)
    outlined = sorted(outlined_cells(page, canvas))
    assert [cells[row * columns + column] for row, column in outlined] == pytest.approx(shown)
    # Counted among the cells that are not padding, the outlined ones are those that the API names.
    padding = canvas.locator("text").evaluate_all("all => all.map(text => text.matches('.pad'))")
    real = ~np.reshape(padding, (-1, columns))
    rows_before, columns_before = real.any(axis=1).cumsum() - 1, real.any(axis=0).cumsum() - 1
    read = [(rows_before[row], columns_before[column]) for row, column in outlined if real[row, column]]
    assert read == [cell for cell in product(step["rows"], step["columns"]) if min(cell) >= 0]


def check_step(page, layer, step):
    result = at(page, layer, step["cell"]).locator("[data-value]")
    expect(result).to_be_visible()
    assert float(result.get_attribute("data-value")) == step["value"]
    assert number(result.text_content()) == pytest.approx(step["value"], abs=0.0051)
    spot = tuple(step["cell"][1:]) or (step["cell"][0], 0)
    assert outlined_cells(page, grid(page, "output")) == {spot[::-1] if step["kind"] == "flatten" else spot}
    match step["kind"]:
        case "conv":
            for lane, terms in enumerate(step["channels"]):
                check_window(page, lane, step, terms["window"])
                for role in ("kernel", "products"):
                    assert numbers_in(grid(page, role, lane)) == pytest.approx(np.ravel(terms[role]))
                assert numbers_in(page.locator(f'[data-subtotal="{terms["channel"]}"]')) == [terms["sum"]]
        case "max":
            check_window(page, 0, step, step["window"])
            expect(page.locator("[data-winner]")).to_have_attribute(
                "data-winner", "{},{}".format(*step["winner"])
            )
        case "mean":
            check_window(page, 0, step, step["window"])
        case "upsample":
            given = np.reshape(numbers_in(grid(page, "source")), (2, 2))
            assert given[np.ix_(step["rows"], step["columns"])].tolist() == step["window"]
        case "rearrange":
            source, (channel, row, column) = grid(page, "source"), step["source"]
            columns = int(source.get_attribute("data-box").split()[-1])
            expect(source).to_have_attribute("data-channel", str(channel))
            assert numbers_in(source)[row * columns + column] == pytest.approx(step["value"])
        case "flatten":
            expect(page.locator("[data-origin]")).to_have_attribute(
                "data-origin", "{},{},{}".format(*step["source"])
            )
        case "dense":
            for role, field in (("window", "inputs"), ("kernel", "weights"), ("products", "products")):
                assert numbers_in(grid(page, role)) == pytest.approx(step[field])
        case "softmax":
            for field in ("logits", "exponentials"):
                assert numbers_in(grid(page, field)) == pytest.approx(step[field])
        case _:
            given = [each["value"] for each in step["operands"]] if "operands" in step else [step["input"]]
            for source, value in zip(grid(page, "source").all(), given, strict=True):
                ((row, column),) = outlined_cells(page, source)
                columns = int(source.get_attribute("data-box").split()[-1])
                assert numbers_in(source)[row * columns + column] == pytest.approx(value)


@pytest.mark.parametrize("scene", [*map(example_json, SCENES), *MADE.values()], ids=[*SCENES, *MADE])
def test_the_screen_agrees_with_the_api(new_page, server, scene):
    page = new_page(reduced_motion="reduce")
    page.goto(post(server, "links", scene)["url"])
    for layer in range(len(scene["layers"])):
        steps = post(server, "steps", {**scene, "layer": layer})["steps"]
        for position, step in enumerate(steps):
            if position % 7 == 0 or step is steps[-1]:
                check_step(page, layer, step)
            page.keyboard.press("ArrowRight")


def test_those_scenes_hold_every_layer_type():
    scenes = [*map(example_json, SCENES), *MADE.values()]
    assert {layer["type"] for scene in scenes for layer in scene["layers"]} == set(LAYER_TYPES)


def test_a_photo_gets_a_magnifier_and_full_values(page, server):
    step = post(server, "explain", {**example_json("photo-edges"), "cell": [1, 30, 22]})["step"]
    page.goto("/?scene=photo-edges&cell=1,30,22")
    for lane, terms in enumerate(step["channels"]):
        expect(grid(page, "input", lane).locator("image")).to_be_visible()
        assert numbers_in(grid(page, "window", lane)) == pytest.approx(np.ravel(terms["window"]))
        assert outlined_cells(page, grid(page, "input", lane)) == set(product(step["rows"], step["columns"]))
    page.locator("[data-value] text").hover()
    assert number(page.locator(".full-value").text_content()) == step["value"]


def test_many_channels_become_a_ranking_that_still_closes(page, server):
    scene = {
        "input": {"shape": [40, 4, 4]},
        "layers": [{"type": "conv", "filters": 1, "kernel": 3, "seed": 1}],
    }
    step = post(server, "explain", {**scene, "cell": [0, 0, 0]})["step"]
    page.goto(post(server, "links", scene)["url"])
    *terms, total = numbers_in(page.locator(".live g:has(> text.num.end)"))
    assert len(terms) == 8
    assert sum(terms) == pytest.approx(total) == pytest.approx(step["value"])
    assert np.abs(terms[:6]) == pytest.approx(sorted(abs(each["sum"]) for each in step["channels"])[:-7:-1])
    page.get_by_label("Channel", exact=True).fill("16")
    page.keyboard.press("Enter")
    expect(grid(page, "input", 0)).to_have_attribute("data-channel", "16")
