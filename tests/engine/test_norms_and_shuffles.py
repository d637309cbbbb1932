"""The layers of a second course. tests/models holds their numbers against ONNX Runtime."""

import numpy as np
import pytest

from tests.picture.test_fitting import SPACES, faults
from tests.support.scenes import run_of, second_course_scenes, view_at

SCENES = list(second_course_scenes(np.random.default_rng(8)))


@pytest.mark.parametrize("scene", SCENES, ids=lambda scene: scene["layers"][0]["type"])
def test_a_cell_is_wired_to_what_moves_it_and_is_drawn(scene):
    run = run_of(scene)
    (layer,), (output,) = run.network.layers, run.outputs
    for position in (0, output.size // 3, output.size - 1):
        cell, marked = run.cell_at(0, position), np.arange(output.size).reshape(output.shape) == position
        nudges = np.eye(run.input.size).reshape(-1, *run.input.shape) * 0.37
        moving = [layer.forward([run.input + nudge])[cell] != output[cell] for nudge in nudges]
        assert layer.reads(marked)[0].ravel().tolist() == moving
        assert [layer.reaches([nudge > 0])[cell] for nudge in nudges] == moving
        assert [each for space in SPACES for each in faults(view_at(run, 0, space=space), cell)] == []


@pytest.mark.parametrize(
    ("layer", "cause"),
    [
        ({"type": "local_response_norm", "size": 1, "alpha": 1, "beta": 900}, "overflows"),
        ({"type": "group_norm", "groups": 3}, "cannot part 2 channels into 3 groups"),
        ({"type": "pixel_shuffle", "factor": 2}, "sets of 2 × 2 = 4"),
        ({"type": "pixel_unshuffle", "factor": 2}, "divide by 2"),
        ({"type": "take_channels", "first": 1, "count": 2}, "takes channels 1–2"),
        ({"type": "prelu", "slope": [1, 2, 3]}, "3 slope values for 2 channels"),
    ],
)
def test_a_layer_that_does_not_fit_says_why(layer, cause):
    assert cause in str(run_of({"input": [[[3, -3]], [[1, 2]]], "layers": [layer]}).network.fault)
