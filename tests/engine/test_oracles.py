"""Whole layers against SciPy and ONNX Runtime, over random geometry."""

import math

import numpy as np
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper
from scipy import signal, special

from tests.support.scenes import numbers, random_conv, random_pool, random_transposed, run_of

NUMPY_MODES = {"zeros": "constant", "reflect": "reflect", "replicate": "edge", "circular": "wrap"}


def onnx_runtime(operator, x, *constants, **attributes):
    names = [f"c{index}" for index in range(len(constants))]
    graph = helper.make_graph(
        [helper.make_node(operator, ["x", *names], ["y"], **attributes)],
        "oracle",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, None)],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, None)],
        [
            numpy_helper.from_array(np.float32(each), name)
            for each, name in zip(constants, names, strict=True)
        ],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 22)], ir_version=10)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return session.run(None, {"x": np.float32(x)[None]})[0][0]


def output(scene):
    run = run_of(scene)
    run.network.require_whole()
    return run.outputs[-1]


def margins(padding, axis, size, span, stride):
    if isinstance(padding, str):
        same = max(0, (math.ceil(size / stride) - 1) * stride + span - size)
        named = {"valid": (0, 0), "full": (span - 1, span - 1), "same": (same // 2, math.ceil(same / 2))}
        return named.get(padding, named["same"][::-1])
    return np.resize(padding, 4)[[axis, axis + 2]]


@pytest.mark.parametrize("seed", range(200))
def test_convolution_agrees_with_scipy(seed):
    scene = random_conv(np.random.default_rng(seed))
    (layer,), x = scene["layers"], np.array(scene["input"])
    weights, (down, across) = np.array(layer["weights"]), layer["dilation"]
    filters, slices, height, width = weights.shape
    spread = np.zeros((filters, slices, (height - 1) * down + 1, (width - 1) * across + 1))
    spread[:, :, ::down, ::across] = weights
    widths = [
        margins(layer["padding"], axis, x.shape[axis + 1], spread.shape[axis + 2], layer["stride"][axis])
        for axis in (0, 1)
    ]
    groups = np.split(np.pad(x, [(0, 0), *widths], NUMPY_MODES[layer["padding_mode"]]), layer["groups"])
    slide = signal.convolve2d if layer["flip"] else signal.correlate2d
    expected = [
        bias + sum(map(slide, groups[index * len(groups) // filters], kernel, ["valid"] * slices))
        for index, (kernel, bias) in enumerate(zip(spread, layer["bias"], strict=True))
    ]
    strided = np.array(expected)[:, :: layer["stride"][0], :: layer["stride"][1]]
    np.testing.assert_array_equal(output(scene), strided, strict=True)


@pytest.mark.parametrize("seed", range(100))
def test_transposed_convolution_agrees_with_onnx_runtime(seed):
    scene = random_transposed(np.random.default_rng(seed))
    (layer,) = scene["layers"]
    expected = onnx_runtime(
        "ConvTranspose",
        scene["input"],
        layer["weights"],
        layer["bias"],
        strides=layer["stride"],
        dilations=layer["dilation"],
        pads=layer["padding"],
        output_padding=layer["output_padding"],
        group=layer["groups"],
    )
    np.testing.assert_array_equal(output(scene), np.float64(expected), strict=True)


@pytest.mark.parametrize("seed", range(200))
def test_pooling_agrees_with_onnx_runtime(seed):
    scene = random_pool(np.random.default_rng(seed))
    (layer,) = scene["layers"]
    average = {"count_include_pad": int(layer["count_include_pad"])} if layer["type"] == "avg_pool" else {}
    expected = onnx_runtime(
        "AveragePool" if average else "MaxPool",
        scene["input"],
        kernel_shape=layer["kernel"],
        strides=layer["stride"],
        dilations=layer["dilation"],
        pads=layer["padding"],
        ceil_mode=int(layer["ceil_mode"]),
        **average,
    )
    np.testing.assert_allclose(output(scene), np.float64(expected), atol=1e-6, strict=True)


@pytest.mark.parametrize(("padding", "auto_pad"), [("same", "SAME_UPPER"), ("same_lower", "SAME_LOWER")])
@pytest.mark.parametrize(("kind", "operator"), [("max_pool", "MaxPool"), ("avg_pool", "AveragePool")])
def test_named_pool_padding_agrees_with_onnx_runtime(padding, auto_pad, kind, operator):
    x = numbers(np.random.default_rng(0), 2, 7, 8)
    counts = {"count_include_pad": 1} if kind == "avg_pool" else {}
    expected = onnx_runtime(operator, x, kernel_shape=[2, 3], strides=[2, 2], auto_pad=auto_pad, **counts)
    layer = {"type": kind, "kernel": [2, 3], "stride": 2, "padding": padding}
    np.testing.assert_allclose(output({"input": x, "layers": [layer]}), expected, atol=1e-6)


NORM = {"scale": [2, -1], "shift": [0.5, 3], "mean": [1, -2], "variance": [4, 0.3]}


@pytest.mark.parametrize(
    ("layer", "operator", "constants", "attributes"),
    [
        ({"type": "relu"}, "Relu", [], {}),
        ({"type": "leaky_relu", "slope": 0.2}, "LeakyRelu", [], {"alpha": 0.2}),
        ({"type": "sigmoid"}, "Sigmoid", [], {}),
        ({"type": "tanh"}, "Tanh", [], {}),
        ({"type": "hard_swish"}, "HardSwish", [], {}),
        ({"type": "hard_sigmoid"}, "HardSigmoid", [], {"alpha": 1 / 6}),
        ({"type": "clip", "min": -1, "max": 2}, "Clip", [-1, 2], {}),
        ({"type": "global_avg_pool"}, "GlobalAveragePool", [], {}),
        ({"type": "batch_norm", **NORM}, "BatchNormalization", list(NORM.values()), {}),
    ],
)
def test_other_layers_agree_with_onnx_runtime(layer, operator, constants, attributes):
    x = numbers(np.random.default_rng(1), 2, 5, 6)
    expected = onnx_runtime(operator, x, *constants, **attributes)
    np.testing.assert_allclose(output({"input": x, "layers": [layer]}), expected, atol=1e-5)


@pytest.mark.parametrize("scale", [1, 1000, -1000])
@pytest.mark.parametrize("temperature", [0.01, 1, 7])
def test_softmax_agrees_with_scipy(scale, temperature):
    logits = (numbers(np.random.default_rng(2), 9) + 6) * scale
    shares = output({"input": logits, "layers": [{"type": "softmax", "temperature": temperature}]})
    np.testing.assert_allclose(shares, special.softmax(logits / temperature), rtol=1e-9)


def test_a_layer_computed_in_bands_agrees_with_onnx_runtime():
    rng = np.random.default_rng(3)
    x, weights = numbers(rng, 16, 130, 120), numbers(rng, 4, 16, 3, 3)
    layer = {"type": "conv", "weights": weights, "padding": 1}
    expected = onnx_runtime("Conv", x, weights, pads=[1] * 4)
    np.testing.assert_array_equal(output({"input": x, "layers": [layer]}), expected)


def test_branches_join():
    x = numbers(np.random.default_rng(4), 2, 3, 4)
    layers = [
        {"type": "silu", "name": "bent"},
        {"type": "global_avg_pool", "name": "gate"},
        {"type": "multiply", "from": ["bent", "gate"], "name": "gated"},
        {"type": "add", "from": ["input", "gated", "bent"], "name": "sum"},
        {"type": "concat", "from": ["sum", "input"]},
    ]
    bent = x * special.expit(x)
    expected = np.concatenate([x + bent * bent.mean(axis=(1, 2), keepdims=True) + bent, x])
    np.testing.assert_allclose(output({"input": x, "layers": layers}), expected)
