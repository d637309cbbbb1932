"""Gradients against finite differences, and each gradient against its own terms."""

import numpy as np
import pytest

from convlens.engine.cursor import Cursor
from convlens.engine.learning import learned_scene, updated
from convlens.engine.network import INPUT, Network
from convlens.engine.run import Run
from convlens.scene.blueprint import resolve
from convlens.scene.examples import example
from convlens.scene.layers import KINDS
from convlens.scene.schema import read_scene
from tests.support.gradients import FORKED, random_scenes, signed, with_target
from tests.support.scenes import example_json, random_network, run_of

NUDGE = 1e-6
SCENES = random_scenes()


def some_cells(rng, shape, most=6):
    size = int(np.prod(shape))
    chosen = {0, size - 1, *rng.integers(size, size=most).tolist()}
    return [tuple(map(int, np.unravel_index(at, shape))) for at in chosen]


def slope_by_nudging(run, layer, name, cell):
    losses = []
    for nudge in (NUDGE, -NUDGE):
        network, given = run.network.copy(), run.input.copy()
        if layer == INPUT:
            given[cell] += nudge
        else:
            own = {key: each.copy() for key, each in network.layers[layer].learnable.items()}
            own[name][cell] += nudge
            network.layers[layer].learn(own)
        losses.append(Run(network, given).loss(network.blueprint.target).value)
    return (losses[0] - losses[1]) / (2 * NUDGE)


@pytest.mark.parametrize("name", SCENES)
def test_gradients_agree_with_finite_differences(name):
    run, rng = run_of(SCENES[name]), np.random.default_rng(1)
    backward = run.require_backward()
    tensors = [(INPUT, "output")] + [
        (each.index, own) for each in run.network.layers for own in each.learnable
    ]
    for layer, own in tensors:
        gradient = backward.of(layer, own)
        assert (
            gradient.shape
            == (run.input if layer == INPUT else run.network.layers[layer].learnable[own]).shape
        )
        for cell in some_cells(rng, gradient.shape):
            expected = slope_by_nudging(run, layer, own, cell)
            assert gradient[cell] == pytest.approx(expected, rel=1e-5, abs=1e-8 * (1 + backward.loss.value))


@pytest.mark.parametrize("name", SCENES)
def test_terms_add_up(name):
    run, rng = run_of(SCENES[name]), np.random.default_rng(2)
    for layer in run.network.layers:
        for own in ("output", "input", *layer.learnable):
            for cell in some_cells(rng, run.backward.of(layer.index, own).shape, 12):
                step = run.backward.step(layer.index, own, cell)
                assert step.terms.positions.ndim == 3
                total = step.terms.amounts.sum() + (step.terms.bias or 0)
                assert total == pytest.approx(step.value, rel=1e-9, abs=1e-9)


@pytest.mark.parametrize("kind", KINDS)
def test_an_update_lowers_the_loss_and_leaves_the_run_alone(kind):
    given = with_target(signed(kind)) | {"rate": 1e-6}
    run = run_of(given)
    before = Run(run.network, run.input).loss(run.network.blueprint.target).value
    network = updated(run)
    after = run_of(learned_scene(read_scene(given), run, network).to_json()).backward.loss.value
    assert after == pytest.approx(Run(network).backward.loss.value)
    assert after < before if any(layer.parameters for layer in network.layers) else after == before
    assert Run(run.network).backward.loss.value == before


def test_a_tie_goes_to_the_first_cell_in_reading_order():
    scene = {"input": [[1, 5, 5], [5, 5, 0]], "layers": [{"type": "max_pool", "kernel": 2, "stride": 1}]}
    backward = run_of(scene | {"target": [[4, 2]]}).backward
    assert backward.of_output(INPUT).tolist() == [[[0, 8, 0], [0, 0, 0]]]
    assert [backward.step(0, "input", (0, *at)).terms.amounts.sum() for at in ((0, 1), (0, 2), (1, 0))] == [
        8,
        0,
        0,
    ]


def test_a_fork_names_what_each_branch_sends():
    step = run_of(with_target(FORKED)).backward.step(1, "input", (0, 1, 1))
    assert [layer for layer, _ in step.branches] == [2, 6]


def test_a_probability_that_rounds_to_zero_still_has_a_loss():
    backward = run_of({"input": [2000, 0], "layers": [{"type": "softmax"}], "target": 1}).backward
    assert (backward.loss.value, backward.of_output(INPUT).tolist()) == (2000, [1, -1])
    assert np.isfinite(backward.of_output(0)).all()


def test_a_model_has_gradients_and_can_be_spelt_out():
    given = example_json("digits") | {"target": 5}
    run = run_of(given)
    spelt = run_of(learned_scene(read_scene(given), run, updated(run)).to_json())
    assert 0 < spelt.backward.loss.value < run.backward.loss.value


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        (3, "class 3, but the last layer gives 3 scores"),
        ([1, 2], "the target's shape is 2, but the last layer's is 3"),
    ],
)
def test_a_target_that_does_not_fit_keeps_the_forward_pass(target, cause):
    run = run_of({"input": [1, 2, 3], "layers": [{"type": "relu"}], "target": target})
    assert len(run.outputs) == 1
    assert cause in str(run.network.fault)


@pytest.mark.parametrize("kind", ["conv", "conv_transpose", "max_pool"])
def test_small_maps_and_large_ones_get_the_same_gradient(kind, monkeypatch):
    """Small maps go by a table of places. Whole numbers make ties for max pooling."""
    rng = np.random.default_rng([13, *kind.encode()])
    for _ in range(30):
        scene, index = random_network(rng, kind)
        run = run_of(scene)
        layer, inputs = run.network.layers[index], [each.round() for each in run.inputs(index)]
        given = inputs, layer.forward(inputs), rng.normal(size=layer.shape)
        by_table = layer.backward(*given)[0]
        with monkeypatch.context() as patch:
            for module in ("geometry", "layers.pool"):
                patch.setattr(f"convlens.engine.{module}.LARGEST_TABLE", 0)
            assert layer.backward(*given)[0] == pytest.approx(by_table)


def test_a_cursor_on_weights_generates_none():
    network = Network(resolve(example("vgg16"), None))
    largest = max(network.layers, key=lambda layer: layer.parameters)
    assert Cursor.on(network, largest.index, gradient="weights").shape(network) == (4096, 25088)
    assert "weights" not in vars(largest)
