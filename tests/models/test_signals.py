"""Models of 1-D signals, written node by node as each exporter writes them."""

import numpy as np
import pytest

from convlens.scene.models import store_model
from tests.models.families import Net
from tests.models.oracle import TOLERANCE, layer_errors


def conv1d(net, x, channels, filters, kernel=3, **attributes):
    return net.Conv(x, net.random(filters, channels, kernel), net.random(filters), **attributes)


def pytorch_classifier(net, channels):
    x = net.Relu(net.norm(conv1d(net, "x", channels, 4, pads=[1, 2], strides=[2]), 4))
    x = net.MaxPool(x, kernel_shape=[3], strides=[2], pads=[1, 1], ceil_mode=1)
    x = conv1d(net, net.pad(x, [0, 0, 4, 0, 0, 0]), 4, 5, dilations=[2])
    x = net.ConvTranspose(x, net.random(5, 2, 3), strides=[2], pads=[1, 0], output_padding=[1])
    x = net.GlobalAveragePool(net.AveragePool(x, kernel_shape=[2], strides=[2]))
    return net.dense(net.Flatten(x), 2, 3)


def keras_on_tensorflow(net, channels):
    x = net.Unsqueeze(net.pad("x", [0, 2, 0, 0, 0, 0]), [1])
    x = net.Transpose(x, perm=[0, 3, 1, 2]) if channels > 1 else net.Reshape(x, [-1, 1, 1, 22])
    x = net.Relu(net.Squeeze(net.Conv(x, net.random(4, channels, 1, 3)), [2]))
    x = net.Squeeze(net.MaxPool(net.Unsqueeze(x, [2]), kernel_shape=[1, 2], strides=[1, 2]), [2])
    return net.dense(net.Reshape(net.Transpose(x, perm=[0, 2, 1]), [-1, 40]), 40, 3)


def keras_on_pytorch(net, channels):
    x = conv1d(net, net.Transpose("x", perm=[0, 2, 1]), channels, 4, auto_pad="SAME_UPPER")
    return net.dense(net.ReduceMean(net.Transpose(x, perm=[0, 2, 1]), axes=[1], keepdims=0), 4, 3)


def agrees(net, store, channels, *, channels_last=False):
    signal = np.random.default_rng(1).normal(size=(channels, 1, 20)).astype(np.float32)
    identity = store_model([("net.onnx", net.content())], store)
    run, errors = layer_errors(identity, store, signal, channels_last=channels_last)
    return run.outputs[0].shape[1] == 1 and len(errors) > 0 and max(errors.values()) < TOLERANCE


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("build", [pytorch_classifier, keras_on_tensorflow, keras_on_pytorch])
def test_a_1d_classifier_agrees_with_onnx_runtime(build, channels, store):
    channels_last = build is not pytorch_classifier
    build(net := Net((1, 20, channels) if channels_last else (1, channels, 20)), channels)
    assert agrees(net, store, channels, channels_last=channels_last)


def test_a_vector_that_a_model_unsqueezes_is_a_signal(store):
    net = Net((1, 20))
    conv1d(net, net.Unsqueeze("x", [1]), 1, 2)
    assert agrees(net, store, 1)
