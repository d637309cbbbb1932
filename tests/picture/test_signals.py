"""Signals are drawn and worded as signals, and fit every space."""

import io
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from convlens.engine.cursor import Cursor
from convlens.picture.catalogue import view_of
from convlens.picture.overview.mosaic import Mosaic
from convlens.picture.views.conv_signal import SignalLanes
from tests.picture.test_fitting import SPACES, faults
from tests.support.scenes import run_of


def random_signals(rng):
    shape = [int(rng.choice([1, 1, 2, 3, 6])), 1, int(rng.choice([12, 16, 40, 700]))]
    window = {"kernel": [1, int(rng.choice([1, 2, 3, 5]))], "stride": [1, int(rng.integers(1, 3))]}
    options = {"dilation": [1, int(rng.integers(1, 3))], "padding": ["causal", "same", 0][rng.integers(3)]}
    layers = [
        {"type": "conv", "filters": int(rng.integers(1, 4)), **window, **options},
        {"type": ["relu", "tanh", "batch_norm"][rng.integers(3)]},
        {"type": ["max_pool", "avg_pool"][rng.integers(2)], "kernel": [1, 2]},
        {"type": "conv_transpose", "filters": 1, **window},
        {"type": "flatten"},
        {"type": "dense", "units": 2},
    ]
    values = rng.normal(size=shape) if rng.integers(2) else rng.integers(-4, 5, shape)
    return {"input": values, "layers": layers, "target": 1}


def has_rows(view, cell):
    words = [view.place(cell), *view.frame(cell).says, *ElementTree.fromstring(view.svg(cell)).itertext()]
    return re.search(r"\b(rows?|col|columns?)\b", " ".join(words), re.I)


@pytest.mark.parametrize("seed", range(5))
def test_signals_fit_every_space_and_have_no_rows(seed):
    rng = np.random.default_rng(seed)
    run, found = run_of(random_signals(rng)), []
    run.network.require_whole()
    for layer in range(-1, 5):
        cell = run.cell_at(layer, int(rng.integers(run.values(layer).size)))
        views = [view_of(run, Cursor(layer, cell), space) for space in SPACES[:4]]
        assert len({view.beats for view in views}) == 1
        found += [(layer, view.space, fault) for view in views for fault in faults(view, cell)]
        assert not has_rows(views[0], cell)
    assert not has_rows(view_of(run, Cursor(0, (0, 0, 0), picture="size")), (0, 0, 0))
    for layer, gradient in ((0, "input"), (0, "weights"), (1, "input"), (2, "input")):
        cursor = Cursor.on(run.network, layer, gradient=gradient)
        assert not has_rows(view_of(run, cursor), cursor.cell)
        found += [
            (cursor, space, fault)
            for space in SPACES[:4]
            for fault in faults(view_of(run, cursor, space), cursor.cell)
        ]
    assert found == []


def grid_of(view, cell, role):
    (grid,) = ElementTree.fromstring(view.svg(cell)).iterfind(f".//*[@data-grid='{role}']")
    return float(grid.get("data-box").split()[0]), [each.text for each in grid.findall("{*}text")]


def test_the_kernel_slides_beneath_its_window():
    run = run_of({"input": [1, 3, -2, 0, 5], "layers": [{"type": "conv", "weights": [2, -1]}]})
    view = view_of(run, Cursor(0, (0, 0, 0)))
    assert isinstance(view._channels, SignalLanes)
    left = grid_of(view, (0, 0, 1), "window")[0]
    assert left > grid_of(view, (0, 0, 0), "window")[0]
    assert grid_of(view, (0, 0, 1), "kernel") == (left, ["2", "−1"])
    assert grid_of(view, (0, 0, 1), "products") == (left, ["6", "2"])
    assert view.frame((0, 0, 1)).says[0] == "The window lands on positions 1–2."


@pytest.mark.parametrize("picture", ["field", "wiring"])
def test_a_dilated_causal_stack_draws_a_binary_tree(picture):
    run, cell = run_of("causal"), (0, 0, 15)
    for space in SPACES:
        view = view_of(run, Cursor(3, cell, picture=picture), space)
        wires = ElementTree.fromstring(view.svg(cell)).iterfind(".//{*}path[@class='wire c0']")
        assert [each.get("d").count("M") for each in wires] == [16, 8, 4, 2]
        assert list(faults(view, cell)) == []


def test_the_overview_draws_a_signal_as_bars():
    mosaic = Mosaic.of(-1, (1, 1, 3), range(1), lanes=1, side=100, gap=4, step=60)
    pixels = np.asarray(
        Image.open(io.BytesIO(mosaic.png(np.array([[[4.0, -2, 0]]]), per_layer=False))).convert("RGBA")
    )
    inked = (pixels != pixels[0, -1]).any(axis=2)[:, [30, 90, 150]]
    above, below = (np.round(half.mean(axis=0), 1).tolist() for half in (inked[:40], inked[41:]))
    assert (above, below) == ([1, 0, 0], [0, 0.5, 0])
