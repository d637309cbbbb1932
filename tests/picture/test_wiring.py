import re
from xml.etree import ElementTree

import numpy as np
import pytest

from convlens.engine.network import INPUT
from convlens.picture.drawing.space import SIDEWAYS, UPRIGHT, WALL
from convlens.scene.examples import MENU
from tests.support.scenes import run_of, view_at
from tests.support.stacks import random_stack

RNG = np.random.default_rng(8)
SCENES = [name for names in MENU.values() for name in names if name != "tiny-vgg"] + [
    {"input": [[5]]},
    {"input": list(range(30)), "layers": [{"type": "dense", "units": 17}, {"type": "softmax"}]},
    {"input": {"shape": [1, 1, 900]}, "layers": [{"type": "max_pool", "kernel": [1, 2]}]},
    {"input": {"shape": [2, 5, 5]}, "layers": [{"type": "relu"}] * 30},
    *(random_stack(RNG) for _ in range(12)),
]


@pytest.mark.parametrize("space", [WALL, UPRIGHT], ids=["wide", "tall"])
@pytest.mark.parametrize("scene", SCENES, ids=lambda scene: scene if isinstance(scene, str) else "")
def test_any_cell_is_drawn_with_its_value(scene, space):
    run = run_of(scene)
    for index in {INPUT, len(run.outputs) // 2 - 1, len(run.outputs) - 1}:
        view, values = view_at(run, index, "wiring", space=space), run.values(index)
        for position in (0, values.size - 1):
            picture = ElementTree.fromstring(view.svg(run.cell_at(index, position)))
            (result,) = picture.iterfind(".//*[@data-value]")
            assert float(result.get("data-value")) == values.flat[position]


def sentence(scene, index, cell):
    return view_at(run_of(scene), index, "wiring").frame(cell).says[0]


def test_sentences():
    assert sentence("dilated", 0, (0, 1, 1)) == (
        "This cell is wired to 9 of the 49 cells of the input (with holes, in a patch of 5×5)."
    )
    assert sentence("stride-two", INPUT, (0, 5, 2)) == "This cell is never read by a later layer."
    padded = {"input": [[1]], "layers": [{"type": "conv", "weights": [[1]], "padding": 1}]}
    assert sentence(padded, 0, (0, 0, 0)) == "This cell is wired to no input cell, only padding."


@pytest.mark.parametrize("space", [WALL, UPRIGHT, SIDEWAYS], ids=str)
@pytest.mark.parametrize("index", [1, 19, 39])
def test_a_deep_network_shows_its_ends_and_the_cursor_and_counts_the_rest(index, space):
    layers = [{"type": "conv", "weights": np.eye(3) / 3, "padding": 1}] * 40
    view = view_at(run_of({"input": {"shape": [1, 99, 99]}, "layers": layers}), index, "wiring", space=space)
    picture = view.svg((0, 49, 49))
    shown = {int(each) for each in re.findall(r"data-source='(-?\d+)'", picture)}
    left_out = sum(map(int, re.findall(r">(\d+) layers<", picture)))
    assert view.width <= space.width and view.height <= space.height
    assert {INPUT, index, 39} <= shown and 0 < left_out == 41 - len(shown)
    # Each 3×3 layer adds a cell on every side, whether it is drawn or not.
    assert "a patch of {0}×{0}".format(2 * index + 3) in picture


def test_a_signals_field_grows_a_layer_a_beat_whatever_follows_it():
    layers = [{"type": "conv", "weights": [1, -1]}] * 2 + [{"type": "flatten"}]
    view = view_at(run_of({"input": [1, 2, 3, 4], "layers": layers}), 1, "field")
    assert view.beats == 3
    assert view.frame((0, 0, 0)).says[-1] == "The cell depends on 3 positions in the input."


def test_a_concatenated_cell_lights_only_the_branch_that_it_came_from():
    layers = [{"type": "relu"}, {"type": "concat", "from": ["input", "relu"]}]
    view = view_at(run_of({"input": [[1, 2]], "layers": layers}), 1, "wiring")
    assert "bypass c0" in view.frame((0, 0, 1)).live
    assert "bypass idle" in view.frame((1, 0, 1)).live


def test_a_pattern_too_fine_to_see_stays_a_small_picture():
    layers = [{"type": "conv", "weights": [[1]], "stride": 2}, {"type": "global_avg_pool"}]
    run = run_of({"input": {"shape": [1, 600, 600]}, "layers": layers})
    assert len(view_at(run, 1, "wiring").frame((0, 0, 0)).live) < 300_000
