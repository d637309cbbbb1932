import json

import numpy as np
import pytest

from convlens.engine.cursor import Cursor
from convlens.picture.catalogue import view_of
from convlens.scene.examples import example
from convlens.scene.layers import KINDS
from tests.picture.test_fitting import SPACES, faults
from tests.support.scenes import random_network, run_of


def misfits(scene, layer=0):
    run = run_of(scene)
    views = [view_of(run, Cursor(layer, (), picture="training"), space) for space in SPACES]
    cell = run.cell_at(layer, 0)
    return [(view.space, fault) for view in views for beat in (0, 6) for fault in faults(view, cell, beat)]


@pytest.mark.parametrize(
    ("name", "changes", "layer"),
    [
        ("learn-kernel", {}, 0),
        ("learn-kernel", {"rate": 1e6}, 0),
        ("learn-lines", {}, 0),
        *(("learn-digits", {"training": {"steps": 1, "data": "digits"}}, layer) for layer in (0, 3, 7)),
        ("whole-network", {"target": 1, "training": {"steps": 5}}, 4),
        ("tiny-vgg", {"target": 1, "training": {"steps": 1}}, 0),
    ],
)
def test_the_board_fits_every_space(name, changes, layer):
    assert misfits(json.loads(example(name).to_json()) | changes, layer) == []


@pytest.mark.parametrize("kind", KINDS)
def test_a_network_with_any_layer_is_drawn_as_it_learns(kind):
    scene, _ = random_network(np.random.default_rng([14, *kind.encode()]), kind)
    last = run_of(scene).outputs[-1]
    layers = [*scene["layers"], {"type": "batch_norm"}]
    scene |= {
        "layers": layers,
        "target": np.ones(last.shape).tolist(),
        "rate": 1e-6,
        "training": {"steps": 3},
    }
    first = next(layer.index for layer in run_of(scene).network.layers if layer.parameters)
    assert misfits(scene, first) == []
