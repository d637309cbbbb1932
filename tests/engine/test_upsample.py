"""Upsampling against ONNX Runtime's Resize."""

import numpy as np
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper

from convlens.engine.counts import count
from convlens.engine.field import receptive_field
from convlens.engine.network import INPUT
from tests.support.scenes import numbers, random_pair, run_of

RULES = {
    ("nearest", False): "asymmetric",
    ("bilinear", False): "half_pixel",
    ("bilinear", True): "align_corners",
}


def resized(maps, mode, align_corners, **asked):
    ((name, pair),) = asked.items()
    target = np.array([1, 1, *pair], np.float32) if name == "scale" else np.array([1, len(maps), *pair])
    node = helper.make_node(
        "Resize",
        ["x", "", "target"] if name == "scale" else ["x", "", "", "target"],
        ["y"],
        mode="nearest" if mode == "nearest" else "linear",
        nearest_mode="floor",
        coordinate_transformation_mode=RULES[mode, align_corners],
    )
    x, y = (helper.make_tensor_value_info(each, TensorProto.FLOAT, None) for each in "xy")
    graph = helper.make_graph([node], "resize", [x], [y], [numpy_helper.from_array(target, "target")])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9)
    return onnxruntime.InferenceSession(model.SerializeToString()).run(None, {"x": maps[None].astype("f")})[
        0
    ][0]


@pytest.mark.parametrize(("mode", "align_corners"), RULES)
def test_random_sizes_agree_with_onnx_runtime(mode, align_corners):
    rng = np.random.default_rng(3)
    for turn in range(24):
        maps = numbers(rng, 2, *random_pair(rng, 2, 7))
        asked = (
            {"size": random_pair(rng, 2, 13)}
            if turn % 2
            else {"scale": rng.choice([0.5, 1, 1.5, 2, 3], 2).tolist()}
        )
        run = run_of(
            {
                "input": maps.tolist(),
                "layers": [{"type": "upsample", "mode": mode, "align_corners": align_corners, **asked}],
            }
        )
        np.testing.assert_allclose(run.outputs[0], resized(maps, mode, align_corners, **asked), atol=1e-4)
        for position in rng.integers(run.outputs[0].size, size=4).tolist():
            cell = run.cell_at(0, position)
            terms = run.step(0, cell).terms
            assert terms.amounts.sum() == pytest.approx(run.outputs[0][cell])
            assert (
                sorted(terms.positions.flat)
                == np.flatnonzero(receptive_field(run.network, 0, cell)[INPUT]).tolist()
            )


def test_the_field_of_a_u_net_is_that_of_its_widest_cell():
    layers = [
        {"type": "conv", "filters": 1, "kernel": 3, "padding": 1, "name": "down"},
        {"type": "max_pool", "kernel": 2},
        {"type": "upsample", "scale": 2, "mode": "bilinear", "name": "up"},
        {"type": "concat", "from": ["down", "up"]},
        {"type": "conv", "filters": 1, "kernel": 3, "padding": 1},
    ]
    network = run_of({"input": {"shape": [1, 16, 16]}, "layers": layers}).network
    spans = (np.ptp(np.nonzero(receptive_field(network, 4, (0, row, 8))[INPUT])[1]) + 1 for row in range(16))
    assert count(network).layers[-1].receptive_field[0] == max(spans) == 8


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, 'needs "scale" or "size"'),
        ({"scale": 2, "size": 4}, "not both"),
        ({"scale": 0.1}, "leaves no cell"),
        ({"scale": 2, "align_corners": True}, "only bilinear"),
        ({"scale": 5000}, "on one side"),
    ],
)
def test_refusals_name_the_cause(options, cause):
    assert cause in str(
        run_of({"input": [[1, 2]], "layers": [{"type": "upsample", **options}]}).network.fault
    )
