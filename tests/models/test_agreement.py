"""Every imported layer against ONNX Runtime."""

import numpy as np
import pytest
from onnx import TensorProto
from onnxruntime.transformers.float16 import convert_float_to_float16

from convlens.engine.field import receptive_field
from convlens.engine.network import INPUT, Network
from convlens.scene.blueprint import resolve
from convlens.scene.models import store_model
from convlens.scene.onnx_import.graph import read_graph
from convlens.scene.schema import read_scene
from tests.models.families import FAMILIES, Net, keras, member, mobilenet_v3, noise, resnet
from tests.models.oracle import TOLERANCE, layer_errors, run_model


def agreeing(store, identity, image, **options):
    run, errors = layer_errors(identity, store, image, **options)
    assert errors and {name: error for name, error in errors.items() if not error <= TOLERANCE} == {}
    return run


@pytest.mark.parametrize(("opset", "batch"), [(9, 1), (11, "n"), (13, 4), (18, 1), (22, "n")])
@pytest.mark.parametrize("family", FAMILIES)
def test_families(store, keep, family, opset, batch):
    run = agreeing(store, keep(member(family, opset, batch)), noise(), channels_last=family is keras)
    last = len(run.outputs) - 1
    assert run.outputs[last].shape == (10,)
    assert receptive_field(run.network, last, (0,))[INPUT].any()
    for layer in run.network.layers:
        cell = tuple(size - 1 for size in layer.shape)
        assert run.step(layer.index, cell).value == run.outputs[layer.index][cell]


def test_a_dynamic_image_size_follows_the_input(store, keep):
    net = Net(("n", 3, "h", "w"))
    resnet(net)
    for shape in ((3, 20, 17), (3, 33, 40), (3, 20, 17)):
        assert agreeing(store, keep(net), noise(*shape)).network.input_shape == shape


def _bias_with_a_second_reader(net):
    x = net.Conv("x", net.random(4, 3, 1, 1))
    net.Mul(net.Add(net.Identity(x), net.random(4, 1, 1)), x)


RING = [0, 0, 1, 1] * 2
WINDOW = {"kernel_shape": [3, 2], "strides": [2, 3]}
CASES = {
    "dilated, grouped": lambda n: n.conv("x", 3, 6, group=3, dilations=[2, 1], pads=[0, 1, 2, 3]),
    "same lower": lambda n: n.conv("x", 3, 2, 4, auto_pad="SAME_LOWER", strides=[2, 3]),
    "transposed": lambda n: n.ConvTranspose(
        "x", n.random(3, 2, 3, 2), strides=[2, 3], pads=[1, 0, 0, 1], output_padding=[1, 2]
    ),
    "padding left out of the mean": lambda n: n.AveragePool("x", pads=[1, 1, 1, 0], **WINDOW),
    "padding in the mean": lambda n: n.AveragePool("x", pads=[1, 1, 1, 0], count_include_pad=1, **WINDOW),
    "same mean": lambda n: n.AveragePool("x", auto_pad="SAME_UPPER", kernel_shape=[3, 4], strides=[2, 2]),
    "pad, then mean": lambda n: n.AveragePool(n.pad("x", RING), **WINDOW),
    "pad, then padded mean": lambda n: n.AveragePool(n.pad("x", RING), pads=[1] * 4, **WINDOW),
    "pad, then max of negatives": lambda n: n.MaxPool(n.pad("x", RING), **WINDOW),
    "pad, then max of a ReLU": lambda n: n.MaxPool(n.pad(n.Relu("x"), RING), **WINDOW),
    "ceil mode": lambda n: n.MaxPool("x", ceil_mode=1, pads=[1] * 4, **WINDOW),
    "edge, then zeros": lambda n: n.conv(n.pad("x", RING, mode="edge"), 3, 2),
    "zeros, then zeros": lambda n: n.conv(n.pad("x", RING), 3, 2),
    "pad alone": lambda n: n.pad("x", [0, 0, 1, 2, 0, 0, 3, 0], mode="wrap"),
    "global max": lambda n: n.dense(n.ReduceMax("x", [2, 3], keepdims=0), 3, 2),
    "difference": lambda n: n.Sub(n.Sub(n.random(3, 1, 1), "x"), n.LeakyRelu("x", alpha=0.3)),
    "shift, then scale": lambda n: n.Sub(n.Mul(n.Add("x", 3.0), n.random(3, 1, 1)), 1.0),
    "sum of three": lambda n: n.Sum("x", n.PRelu("x", [0.25]), n.Clip("x", "", 0.5)),
    "scaled Gemm": lambda n: n.Gemm(n.Flatten("x"), n.random(1020, 4), n.random(1, 4), alpha=0.5, beta=2.0),
    "computed weights": lambda n: n.Conv(
        "x", n.Transpose(n.Mul(n.random(3, 3, 3, 2), 2.0), perm=[3, 2, 0, 1])
    ),
    "logits far apart": lambda n: n.LogSoftmax(n.Mul(n.dense(n.Flatten("x"), 1020, 10), 60.0)),
    "softmax of 1×1 maps": lambda n: n.Softmax(n.GlobalAveragePool("x"), axis=1),
    "batch norm as three nodes": lambda n: n.caffe_norm("x", 3),
    "batch norm, rescaled twice": lambda n: n.Sub(
        2.0, n.Div(n.Sub(n.caffe_norm("x", 3), 0.5), n.random(3, 1, 1))
    ),
    "a scale must not reach a second reader": lambda n: n.Add(n.Mul(x := n.norm("x", 3), 3.0), x),
    "a bias must not reach a second reader": _bias_with_a_second_reader,
}


@pytest.mark.parametrize("case", CASES)
def test_operators(store, keep, case):
    net = Net(opset=19)
    CASES[case](net)
    run = agreeing(store, keep(net), noise())
    assert run.network.fault is None


def test_densenet_121_with_batch_norm_as_three_nodes_fits_the_default_limits(store, keep):
    net = Net((1, 3, 224, 224))
    net.random = lambda *shape: np.zeros(shape, np.float32)

    def unit(x, channels, filters, kernel):
        return net.conv(net.Relu(net.caffe_norm(x, channels)), channels, filters, kernel)

    x, channels = net.conv("x", 3, 64, 7, strides=[2, 2]), 64
    x = net.pool(net.Relu(net.caffe_norm(x, 64)), 3, pads=[1] * 4)
    for block, units in enumerate((6, 12, 24, 16)):
        if block:
            x = net.AveragePool(unit(x, channels, channels // 2, 1), kernel_shape=[2, 2], strides=[2, 2])
            channels //= 2
        for _ in range(units):
            x, channels = net.Concat(x, unit(unit(x, channels, 128, 1), 128, 32, 3), axis=1), channels + 32
    net.conv(net.GlobalAveragePool(net.Relu(net.caffe_norm(x, channels))), channels, 1000, 1)
    network = Network(resolve(read_scene({"model": keep(net), "input": {"shape": [3, 224, 224]}}), store))
    network.require_whole()
    assert [layer.type for layer in network.layers].count("batch_norm") == 121


@pytest.mark.parametrize("keep_io_types", [True, False])
@pytest.mark.parametrize("family", FAMILIES)
def test_what_the_float16_converter_writes(store, family, keep_io_types):
    model = convert_float_to_float16(member(family).model(), keep_io_types=keep_io_types)
    identity = store_model([("half.onnx", model.SerializeToString())], store)
    _, errors = layer_errors(identity, store, noise(), channels_last=family is keras)
    # Float16 keeps 11 bits, and ONNX Runtime rounds to them after each node.
    assert max(errors.values()) < 2**-8
    assert "float16" in read_graph(model).notes[0]


@pytest.mark.parametrize("family", FAMILIES)
def test_nodes_in_any_order(store, keep, family):
    net = member(family)
    model = net.model()
    model.graph.ClearField("node")
    model.graph.node.extend(np.random.default_rng(2).permutation(net.nodes))
    identity = store_model([("shuffled.onnx", model.SerializeToString())], store)
    agreeing(store, identity, noise(), channels_last=family is keras)


def test_an_input_of_bytes(store):
    net = Net()
    net.conv(net.Div(net.Cast("x", to=TensorProto.FLOAT), 255.0), 3, 2)
    model = net.model()
    model.graph.input[0].type.tensor_type.elem_type = TensorProto.UINT8
    pixels = np.random.default_rng(2).integers(256, size=(3, 20, 17)).astype(np.float32)
    agreeing(store, store_model([("bytes.onnx", model.SerializeToString())], store), pixels)


def test_padding_and_biases_join_their_layers(store, keep):
    run = run_model(keep(member(keras)), store, input=noise())
    assert [layer.type for layer in run.network.layers[-3:]] == ["flatten", "dense", "softmax"]
    assert run.network.layers[-3].spec.order == "hwc"


def test_a_vector_gates_maps_by_channel(store, keep):
    run = run_model(keep(member(mobilenet_v3)), store, input=noise())
    gated = [layer for layer in run.network.layers if layer.type == "multiply"][-1]
    step = run.step(gated.index, (5, 2, 3))
    assert [each.cell for each in step.operands] == [(5, 2, 3), (5,)]
    assert np.prod([each.value for each in step.operands]) == pytest.approx(step.value)


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("/layer1/layer1.0/conv1/Conv", "layer1.0.conv1"),
        ("/features/features.1/conv/conv.0/conv.0.0/Conv", "features.1.conv.0.0"),
        ("StatefulPartitionedCall/sequential/conv2d_1/BiasAdd", "conv2d_1"),
        ("Conv_12", "conv"),
        ("node_conv2d_3", "conv"),
        ("stem\x00", "stem"),
        ("input", "input_2"),
    ],
)
def test_names_are_the_authors(store, keep, written, shown):
    net = Net()
    net.conv("x", 3, 2, name=written)
    assert run_model(keep(net), store, input=noise()).network.layers[0].name == shown
