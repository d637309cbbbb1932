"""Frozen layers, in scenes and in models."""

import numpy as np
import pytest

import convlens
from convlens.engine.route import Route
from convlens.errors import SceneError
from tests.models.families import Net
from tests.support.scenes import run_of

# 2 → × 3 → × 5, against a target of 10.
LAYERS = [{"type": "dense", "weights": [[3]]}, {"type": "dense", "weights": [[5]], "frozen": True}]


def test_a_frozen_layer_passes_gradients_on_and_stays_as_it_is():
    scene = convlens.Scene([2], LAYERS, target=[10.0])
    thawed = convlens.Scene([2], [each | {"frozen": False} for each in LAYERS], target=[10.0])
    (gradient,) = thawed.backward().weights["dense"][0]
    assert scene.backward().weights == {"dense": gradient}
    after = scene.train(1, 0.001).scene
    assert after.output() == pytest.approx([2 * (3 - 0.001 * gradient) * 5])
    assert list(after.backward().weights) == ["dense"]
    with pytest.raises(SceneError, match="is frozen"):
        scene.explain(1, gradient="weights")


def test_the_walk_passes_over_frozen_weights():
    stops = Route(run_of({"input": [2], "layers": LAYERS, "target": [10.0]})).stops.values()
    assert {stop.layer for stop in stops if stop.gradient == "weights"} == {0}


def test_a_model_learns_only_its_weights(tmp_path):
    net = Net((1, 2, 4, 4))
    x = net.Div(net.Sub("x", net.random(2, 1, 1)), np.full((2, 1, 1), 0.5))
    maps = net.Tanh(net.pad(net.Conv(x, net.random(2, 2, 3, 3), name="conv"), [0, 0, 1, 1] * 2))
    halved = net.Tanh(net.Mul(net.Sub(x, maps), 0.5))
    net.Mul(halved, net.random(2, 1, 1), name="gamma")
    (path := tmp_path / "odd.onnx").write_bytes(net.content())
    scene = convlens.Scene(np.ones((2, 4, 4)), model=path, target=np.zeros((2, 4, 4)))
    assert list(scene.backward().weights) == ["conv", "gamma"]
