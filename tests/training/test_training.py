"""The arithmetic of training, against plain NumPy. tests/checks/training.py compares with PyTorch."""

import hashlib
import json

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import softmax

import convlens
from convlens.cli import main
from convlens.engine.seeded import shuffled, starting_weights
from convlens.scene.plan import Plan
from convlens.training.data import dataset
from convlens.training.history import Training, work_for
from tests.support.scenes import run_of

EDGES = np.array([[1, 1, 0, 0, 0, 0, 1, 1]] * 6, float)


def training_of(name, **plan):
    network = run_of(name).network
    return Training(network, Plan.over(network.blueprint.training, **plan))


def test_the_edge_kernel_follows_plain_gradient_descent():
    pairs, kernel, losses = sliding_window_view(EDGES, 2, axis=1).reshape(-1, 2), np.array([-0.2, 0.4]), []
    for _ in range(10):
        misses = pairs @ kernel - pairs @ [1, -1]
        losses.append(misses @ misses)
        kernel = kernel - 0.03 * 2 * misses @ pairs
    source = convlens.load("learn-kernel")
    before, trained = source.output(), source.train(10)
    assert trained.losses == pytest.approx(losses)
    assert trained.scene.output().ravel() == pytest.approx(pairs @ kernel)
    assert kernel == pytest.approx([1, -1], abs=0.03)
    assert (trained.accuracy, trained.diverged) == (None, False)
    assert np.array_equal(source.output(), before)


@pytest.mark.parametrize("seed", range(4))
def test_the_first_step_on_lines_can_be_checked_by_hand(seed):
    training = training_of("learn-lines", seed=seed)
    first, second = training.at(0), training.at(1)
    kernels = first.parameters[0]["weights"][:, 0]
    windows = sliding_window_view(first.example.input[0], (2, 2)).reshape(-1, 2, 2)
    scores = np.einsum("wij,fij->fw", windows, kernels)
    assert softmax(scores.max(axis=1)).tolist() == [0.5, 0.5]
    slopes = 0.5 - np.eye(2)[first.example.target]
    expected = kernels - 0.5 * slopes[:, None, None] * windows[scores.argmax(axis=1)]
    assert np.array_equal(second.parameters[0]["weights"][:, 0], expected)
    assert training.at(50).accuracies[50] == 1


def test_the_digit_network_reads_nine_in_ten_held_out_digits_within_4000_steps():
    trained = convlens.load("learn-digits").train(4000, 0.01, seed=1)
    assert trained.accuracy >= 0.9
    assert trained.losses[0] == pytest.approx(np.log(10), abs=0.2)


@pytest.mark.parametrize("name", ["digits", "lines"])
def test_no_held_out_example_is_taught(name):
    data = dataset(name)
    taught, held_out = ({each.tobytes() for each in part.levels} for part in (data.taught, data.held_out))
    assert (len(taught), len(held_out)) == (len(data.taught), len(data.held_out))
    assert not taught & held_out


def test_the_released_classifier_agrees_with_the_bundled_labels():
    learner = training_of("digits", data="digits").learner
    for part in (learner.data.taught, learner.data.held_out):
        right = [learner.run(part[index]).outputs[-1].argmax() == part[index].target for index in range(100)]
        assert sum(right) >= 95


def test_what_a_link_depends_on_never_changes():
    parts = [shuffled(3000, 7, 1).astype("<i8"), starting_weights((8, 25), 7, 25, 3).astype("<f8")]
    for data in map(dataset, ("digits", "lines")):
        parts += data.taught.levels, data.held_out.levels, data.taught.greys.astype("<f8")
    assert hashlib.sha256(b"".join(each.tobytes() for each in parts)).hexdigest()[:16] == "c9745c464570d663"
    assert sorted(parts[0]) == list(range(3000))


def test_a_step_is_the_same_however_it_is_reached():
    straight, wandering = (training_of("learn-lines", steps=400) for _ in range(2))
    for step in (260, 3, 400, 0, 131):
        wandering.at(step)
    # Work that is given up half way leaves nothing behind.
    assert not work_for(0, wandering.wind(399))
    one, other = straight.at(277), wandering.at(277)
    assert np.array_equal(one.curve, other.curve) and one.accuracies == other.accuracies
    assert np.array_equal(one.parameters[0]["weights"], other.parameters[0]["weights"])
    assert not np.array_equal(one.curve, training_of("learn-lines", steps=400, seed=1).at(277).curve)


def test_play_meets_the_same_steps_in_both_directions():
    training, steps = training_of("learn-digits", steps=4321), [0]
    while steps[-1] < 4321:
        steps.append(training.neighbour(steps[-1], 1))
    assert [training.neighbour(step, -1) for step in steps[1:]] == steps[:-1]


def test_batch_norm_learns_its_scale_and_shift_but_keeps_its_statistics(tmp_path):
    norm = {"type": "batch_norm", "mean": [1], "variance": [4], "epsilon": 0}
    trained = convlens.Scene([[3, -1]], [norm], target=[[5, -1]]).train(200, 0.1)
    (learned,) = json.loads(trained.scene.save(tmp_path / "a.json").read_text())["layers"]
    assert (learned["mean"], learned["variance"]) == ([1], [4])
    assert learned["scale"] + learned["shift"] == pytest.approx([3, 2])


def test_the_command_trains_and_saves(tmp_path, capsys):
    main(["train", "learn-lines", "--seed", "7", "-o", str(path := tmp_path / "trained.json"), "--json"])
    printed, expected = json.loads(capsys.readouterr().out), convlens.load("learn-lines").train(seed=7)
    assert printed == {"losses": expected.losses.tolist(), "diverged": False, "accuracy": 1}
    assert np.array_equal(convlens.load(path).output(), expected.scene.output())
    with pytest.raises(SystemExit, match="steps"):
        main(["train", "learn-lines", "--steps", "0"])


def test_a_trained_scene_carries_on_with_its_data():
    trained = convlens.load("learn-lines").train(20, seed=7).scene
    again, with_data = trained.train(5), trained.train(5, seed=7, data="lines")
    assert again.accuracy is not None and again.losses.tolist() == with_data.losses.tolist()


def test_a_network_that_was_dead_from_the_start_is_not_blamed_on_the_rate():
    layers = [{"type": "conv", "weights": np.zeros((2, 2))}, {"type": "relu"}, {"type": "flatten"}]
    scene = convlens.Scene(np.zeros((4, 4)), [*layers, {"type": "dense", "units": 2}])
    assert "from the start" in repr(scene.train(5, 0.01, data="lines"))
