"""Every gradient on the stage: it fits, shows the engine's number, and exports."""

import re

import numpy as np
import pytest

from convlens.engine.cursor import Cursor
from convlens.engine.layer import cell_at
from convlens.engine.route import Route
from convlens.picture.catalogue import view_of
from convlens.picture.export.files import export
from convlens.picture.export.options import Look, joined
from convlens.picture.gradients.conv import ConvGradientView
from convlens.scene.layers import KINDS
from tests.picture.test_fitting import SPACES, faults
from tests.support.gradients import random_scenes, with_target
from tests.support.scenes import example_json, random_network, run_of

SCENES = random_scenes(6) | {
    "backward": example_json("backward"),
    "kernel-gradient": example_json("kernel-gradient"),
    "digits": example_json("digits") | {"target": 5},
}


def cursors(run, rng):
    """Each stop of the way back, at a random cell, and the other pictures of the weights."""
    for number, stop in Route(run).stops.items():
        shape = stop.shape(run.network)
        if number >= len(run.outputs):
            yield (stop := stop._replace(cell=cell_at(shape, int(rng.integers(np.prod(shape))))))
            if stop.gradient == "weights" and stop.picture == "steps":
                yield from (stop._replace(picture=name) for name in ("nudge", "update"))


def misfits(run, rng, spaces):
    for cursor in cursors(run, rng):
        views = [view_of(run, cursor, space) for space in spaces]
        assert len({view.beats for view in views}) == 1
        for view in views:
            assert len(view.frame(cursor.cell).says) == view.beats
            yield from ((cursor, view.space, fault) for fault in faults(view, cursor.cell))


@pytest.mark.parametrize("name", ["backward", "kernel-gradient", "digits", "forked", "log_softmax"])
def test_the_way_back_fits_every_space(name):
    assert list(misfits(run_of(SCENES[name]), np.random.default_rng(3), SPACES[:4])) == []


@pytest.mark.parametrize("layer", [{"type": "layer_norm"}, {"type": "prelu", "slope": [0.1, 0.2]}], ids=str)
def test_a_weight_of_one_term_is_not_drawn_as_an_input(layer):
    scene = {"input": [[[-1]], [[2]]], "layers": [layer], "target": 0}
    assert list(misfits(run_of(scene), np.random.default_rng(3), SPACES[:2])) == []


@pytest.mark.parametrize("kind", KINDS)
def test_random_layers_fit_on_the_way_back(kind):
    rng = np.random.default_rng([13, *kind.encode()])
    for turn in range(8 if "conv" in kind else 2):
        scene = with_target(random_network(rng, kind)[0])
        assert list(misfits(run_of(scene), rng, [SPACES[turn % 2], SPACES[2 + turn % 2]])) == []


@pytest.mark.parametrize("name", SCENES)
def test_the_stage_and_the_text_give_the_engines_number(name):
    run = run_of(SCENES[name])
    for cursor in cursors(run, np.random.default_rng(4)):
        view, value = view_of(run, cursor), run.values_at(cursor).item(cursor.cell)
        if cursor.picture == "loss":
            value = run.backward.loss.value
        elif cursor.picture == "update":
            value = run.network.layers[cursor.layer].learnable["weights"].item(cursor.cell) - 0.01 * value
        shown = float(re.search("data-value='(.*?)'", view.svg(cursor.cell))[1])
        assert shown == pytest.approx(value)
        last = joined(export(run, cursor, Look(format="txt"))).decode().split()[-1]
        assert float(last.replace("−", "-")) == pytest.approx(value, rel=0.05, abs=1e-4)


@pytest.mark.parametrize("name", [name for name in SCENES if re.match("random_(conv|transposed)", name)])
def test_the_window_on_a_canvas_holds_the_terms(name):
    run, rng = run_of(SCENES[name]), np.random.default_rng(6)
    for gradient in ("weights", "input"):
        view = view_of(run, Cursor.on(run.network, 0, gradient=gradient))
        for at in rng.integers(view.values.size, size=8 if isinstance(view, ConvGradientView) else 0):
            step = view.step(cell_at(view.shape, int(at)))
            landing = view.landing(step, len(step.terms.positions) - 1, view.beats - 1)
            window, stencil, products = landing.parts
            np.testing.assert_array_equal(view.canvas(landing.map)[view.window(step.cell)], window)
            np.testing.assert_allclose(window * stencil, products)


def test_relu_blocks_and_max_pooling_routes():
    run = run_of("backward")
    for layer, words in ((1, "ReLU blocks"), (2, "won no window")):
        view = view_of(run, Cursor.on(run.network, layer, gradient="input"))
        said = [view.frame(cell).says[-1] for cell in np.ndindex(view.shape)]
        blocked = np.array([words in each for each in said]).reshape(view.shape)
        assert not view.values[blocked].any()
        assert blocked.sum() == ((run.values(0) <= 0).sum() if layer == 1 else 32 - 8)


def test_nothing_is_given_away_before_the_last_beat():
    run = run_of("kernel-gradient")
    for gradient in ("weights", "input", "bias"):
        cursor = Cursor.on(run.network, 0, gradient=gradient)
        frame = view_of(run, cursor).frame(cursor.cell)
        assert not re.search(r"\d", frame.says[0].replace("9 positions", ""))


@pytest.mark.parametrize("kind", ["svg", "png", "gif", "html", "tex"])
@pytest.mark.parametrize(
    "shown", [{"gradient": "weights"}, {"gradient": "bias", "picture": "nudge"}, {"picture": "loss"}]
)
def test_a_gradient_exports(kind, shown):
    run = run_of("kernel-gradient")
    content = joined(export(run, Cursor.on(run.network, 0, **shown), Look(format=kind, width=300)))
    assert re.match(rb"(?i)<svg|<\?xml|\x89PNG|GIF89|<!doctype html|% Layer 0", content)
