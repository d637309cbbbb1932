"""Diagrams on scenes that no lesson uses."""

import re
from xml.etree import ElementTree

import pytest

from convlens.engine.network import Network
from convlens.engine.run import Run
from convlens.picture.drawing.space import UPRIGHT, WALL
from convlens.scene.blueprint import resolve
from convlens.scene.keeping.store import Store
from convlens.scene.schema import read_scene
from tests.support.scenes import view_at

OPTIONS = [
    {},
    {"kernel": [1, 4], "stride": [3, 2], "padding": [0, 1, 2, 3]},
    {"kernel": 2, "dilation": 3, "padding": "full", "padding_mode": "reflect"},
    {"filters": 12, "groups": 6},
    {"kernel": 1, "padding": 2},
]


@pytest.fixture
def conv_run(tmp_path):
    def run(shape, **options):
        layer = {"type": "conv", "filters": 1, "kernel": 3} | options
        scene = read_scene({"input": {"shape": shape}, "layers": [layer]})
        return Run(Network(resolve(scene, Store(tmp_path))))

    return run


@pytest.mark.parametrize("kind", ["maps", "size", "counts", "sharing", "field", "wiring", "im2col"])
@pytest.mark.parametrize("shape", [[6, 9, 11], [6, 300, 200]], ids=["small", "large"])
def test_any_convolution_draws_with_a_sentence_for_each_beat(conv_run, kind, shape):
    for options in OPTIONS:
        for space in (WALL, UPRIGHT):
            view = view_at(conv_run(shape, **options), 0, kind, space=space)
            picture = view.svg((0, 0, 0))
            assert len(view.frame((0, 0, 0)).says) == view.beats
            assert ElementTree.fromstring(picture).tag.endswith("svg")
            assert len(picture) < 200_000


@pytest.mark.parametrize("options", OPTIONS)
def test_the_size_formula_checks_by_hand(conv_run, options):
    view = view_at(conv_run([6, 9, 11], **options), 0, "size")
    terms = "".join(re.findall(r"class='num[^>]*>(.*?)<", view.svg((0, 0, 0))))
    formulas = re.findall(r"\((\d+)\+(\d+)([×+])(\d+)−(\d+)\)÷(\d+)\+ 1=(\d+)", terms)
    results = []
    for size, one, sign, other, span, stride, result in formulas:
        padding = int(one) * int(other) if sign == "×" else int(one) + int(other)
        assert (int(size) + padding - int(span)) // int(stride) + 1 == int(result)
        results.append(int(result))
    assert tuple(results) == view.shape[1:]


def test_area_stands_for_weights(conv_run):
    picture = view_at(conv_run([1, 32, 32], kernel=4), 0, "sharing").svg((0, 0, 0))
    areas = [float(side) ** 2 for side in re.findall(r"<rect [^>]* width='(.*?)'", picture)]
    assert [area / areas[0] * 861_184 for area in areas] == pytest.approx([861_184, 13_456, 16], rel=0.01)
