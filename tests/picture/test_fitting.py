"""Any layer fits any screen at the least size of text. tests/browser/test_screens.py measures real pages."""

from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest

from convlens.picture.drawing import svg
from convlens.picture.drawing.space import LAPTOP, SIDEWAYS, UPRIGHT, WALL, Space
from convlens.picture.views.conv_focus import Focus
from convlens.scene.layers import KINDS
from tests.support.scenes import random_network, run_of, view_at

SPACES = (WALL, LAPTOP, UPRIGHT, SIDEWAYS, Space(1620, 1080))
RESNET_STEM = {
    "input": {"image": "cat"},
    "layers": [{"type": "conv", "filters": 8, "kernel": 7, "stride": 2}],
}


def inks(element, styles=frozenset(), size=svg.DIGITS):
    """Each text and grid as (left, top, right, bottom), with its words and its size; a grid has no size."""
    styles, size = styles | set(element.get("class", "").split()), float(element.get("font-size", size))
    # Class uN holds what a beat replaces.
    if styles & {"unseen", *(f"u{beat}" for beat in range(7))}:
        return
    if element.tag.endswith("text"):
        width = svg.text_width(
            element.text or "", size, 700 if "bold" in styles else 500 if "strong" in styles else 400
        )
        left = float(element.get("x")) - width * (0 if "start" in styles else 1 if "end" in styles else 0.5)
        base = float(element.get("y"))
        yield (left, base - 0.72 * size, left + width, base), element.text or "", size
    elif element.get("data-grid") not in (None, "line"):
        x, y, across, down, width, height, rows, columns = map(float, element.get("data-box").split())
        yield (
            (x, y, x + (columns - 1) * across + width, y + (rows - 1) * down + height),
            element.get("data-grid"),
            None,
        )
    for child in element:
        yield from inks(child, styles, size)


def overlap(one, other):
    return (
        min(one[2], other[2]) - max(one[0], other[0]) > 1
        and min(one[3], other[3]) - max(one[1], other[1]) > 1
    )


def within(inner, outer):
    return all(inner[at] >= outer[at] - 1 and inner[at + 2] <= outer[at + 2] + 1 for at in (0, 1))


def faults(view, cell, beat=None):
    found = list(dict.fromkeys(inks(ElementTree.fromstring(view.svg(cell, beat)))))
    if view.width > view.space.width or view.height > view.space.height:
        yield f"{view.width}×{view.height} does not fit"
    for box, words, size in found:
        if size and size < svg.DIGITS and any(map(str.isdigit, words)):
            yield f"{words} is too small"
        if not within(box, (0, 0, view.width, view.height)):
            yield f"{words} is clipped"
    for (one, words, size), (other, more, other_size) in combinations(found, 2):
        # A grid holds its numbers, and a window is drawn again over its map.
        is_held = not (size and other_size) and (within(one, other) or within(other, one))
        if overlap(one, other) and not is_held and words != more:
            yield f"{words} overlaps {more}"


@pytest.mark.parametrize("kind", KINDS)
def test_random_layers_fit_every_space(kind):
    rng, found = np.random.default_rng([12, *kind.encode()]), []
    for _ in range(24 if "conv" in kind else 4):
        scene, layer = random_network(rng, kind)
        run = run_of(scene)
        run.network.require_whole()
        cell = run.cell_at(layer, int(rng.integers(run.values(layer).size)))
        views = [view_at(run, layer, space=space) for space in SPACES]
        assert len({view.beats for view in views}) == 1
        found += [(scene, view.space, fault) for view in views for fault in faults(view, cell)]
        found += [
            (scene, space, fault)
            for space in SPACES[2:4]
            for fault in faults(view_at(run, -1, space=space), run.cell_at(-1, 0))
        ]
    assert found == []


@pytest.mark.parametrize("name", ["digits", "tiny-vgg", "whole-network", "two-channels", "residual"])
def test_every_layer_of_an_example_fits(name):
    run = run_of(name)
    views = (view_at(run, layer, space=space) for layer in range(-1, len(run.outputs)) for space in SPACES)
    assert [
        (view.index, view.space, fault)
        for view in views
        for fault in faults(view, run.cell_at(view.index, view.values.size // 3))
    ] == []


@pytest.mark.parametrize("picture", ["maps", "size", "counts", "sharing", "field"])
def test_every_diagram_fits(picture):
    runs = map(run_of, ("two-channels", "padded", "dilated", "digits", "tiny-vgg", RESNET_STEM))
    views = [view_at(run, 0, picture, space) for run in runs for space in SPACES]
    assert [(view.shape, view.space, fault) for view in views for fault in faults(view, (0, 1, 1))] == []


def test_a_large_colour_filter_is_a_picture_first_and_its_sum_closes():
    run = run_of(RESNET_STEM)
    view, cell = view_at(run, 0), (3, 9, 11)
    assert isinstance(view._channels, Focus)
    for beat, colour in enumerate("RGB", 1):
        words = [each for _, each, size in inks(ElementTree.fromstring(view.svg(cell, beat))) if size]
        assert {"Filter", f"Slice {colour}"} <= set(words) and len(words) < 70
        these, others, total = (
            next(each for each in words if " + " in each and each[-1].isdigit())
            .replace("−", "-")
            .rpartition(": ")[2]
            .replace("(", "")
            .replace(")", "")
            .split()[::2]
        )
        assert float(these) + float(others) == pytest.approx(float(total), abs=0.02)
        assert float(total) == pytest.approx(run.step(0, cell).sums[beat - 1], abs=0.01)
