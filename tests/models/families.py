"""Small members of well-known families, written node by node as their exporters write them."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper


class Net:
    """Any operator is a method: net.Relu(x) adds a node and gives its output's name."""

    def __init__(self, shape=(1, 3, 20, 17), opset=17):
        self.shape, self.opset, self.nodes, self.weights = shape, opset, [], []
        self.rng = np.random.default_rng(0)

    def __getattr__(self, operator):
        def add(*inputs, name=None, **attributes):
            output = f"value{len(self.nodes)}"
            names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
            name = name or f"{operator}_{len(self.nodes)}"
            self.nodes.append(helper.make_node(operator, names, [output], name, **attributes))
            return output

        return add

    def constant(self, values):
        array = np.asarray(values)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        self.weights.append(numpy_helper.from_array(array, f"constant{len(self.weights)}"))
        return self.weights[-1].name

    def random(self, *shape):
        return self.rng.normal(0, (2 / np.prod(shape[1:] or 20)) ** 0.5, shape)

    def conv(self, x, channels, filters, kernel=3, *, group=1, **attributes):
        if "auto_pad" not in attributes:
            attributes.setdefault("pads", [kernel // 2] * 4)
        weights = self.random(filters, channels // group, kernel, kernel)
        return self.Conv(x, weights, self.random(filters), group=group, **attributes)

    def norm(self, x, channels):
        scale, variance = self.rng.uniform(0.5, 2, (2, channels))
        return self.BatchNormalization(
            x, scale, self.random(channels), self.random(channels), variance, epsilon=1e-3
        )

    def caffe_norm(self, x, channels):
        """Batch norm as three nodes, as in the model zoo's DenseNet."""
        scale, shift = (self.Unsqueeze(self.random(channels), [1, 2]) for _ in range(2))
        return self.Add(self.Mul(self.norm(x, channels), scale), shift)

    def dense(self, x, entries, units):
        return self.Gemm(x, self.random(units, entries), self.random(units), transB=1)

    def pool(self, x, kernel=2, **attributes):
        return self.MaxPool(x, kernel_shape=[kernel] * 2, strides=[2, 2], **attributes)

    def relu6(self, x):
        return self.Clip(x, min=0.0, max=6.0) if self.opset < 11 else self.Clip(x, 0.0, 6.0)

    def pad(self, x, pads, **attributes):
        return self.Pad(x, pads=pads, **attributes) if self.opset < 11 else self.Pad(x, pads, **attributes)

    def view_flat(self, x):
        """x.view(x.size(0), -1), as PyTorch's older exporter writes it."""
        batch = self.Gather(self.Shape(x), self.Constant(value=numpy_helper.from_array(np.array(0))), axis=0)
        batch = self.Unsqueeze(batch, axes=[0]) if self.opset < 13 else self.Unsqueeze(batch, [0])
        return self.Reshape(x, self.Concat(self.Cast(batch, to=TensorProto.INT64), [-1], axis=0))

    def model(self, *outputs):
        outputs = outputs or self.nodes[-1].output
        graph = helper.make_graph(
            self.nodes,
            "test",
            [helper.make_tensor_value_info("x", TensorProto.FLOAT, self.shape)],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
            self.weights,
        )
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", self.opset)], ir_version=9)

    def content(self):
        return self.model().SerializeToString()


def lenet(net):
    x = net.Div(net.Sub("x", 0.13), 0.31)
    x = net.conv(net.pad(x, [0, 0, 2, 1] * 2, mode="reflect"), 3, 4, 5, pads=[0] * 4)
    x = net.AveragePool(net.Tanh(x), kernel_shape=[2, 2], strides=[2, 2])
    x = net.pool(net.Sigmoid(net.conv(x, 4, 6)))
    net.LogSoftmax(net.dense(net.Tanh(net.dense(net.view_flat(x), 6 * 5 * 3, 12)), 12, 10), axis=1)


def vgg(net):
    x = "x"
    for channels, filters in ((3, 4), (4, 8)):
        x = net.pool(net.Relu(net.conv(net.Relu(net.conv(x, channels, filters)), filters, filters)))
    x = net.Flatten(net.AveragePool(x, kernel_shape=[1, 1]))
    net.Softmax(net.dense(net.Dropout(net.Relu(net.dense(x, 8 * 5 * 4, 16))), 16, 10))


def resnet(net):
    x = net.pool(net.Relu(net.norm(net.conv("x", 3, 4, 7, strides=[2, 2]), 4)), 3, pads=[1] * 4)
    x = net.Relu(net.Add(net.conv(net.Relu(net.conv(x, 4, 4)), 4, 4), x))
    branch = net.conv(net.Relu(net.conv(x, 4, 8, strides=[2, 2])), 8, 8)
    x = net.Relu(net.Add(branch, net.conv(x, 4, 8, 1, strides=[2, 2])))
    x = net.ReduceMean(x, axes=[2, 3]) if net.opset < 18 else net.ReduceMean(x, [-1, -2])
    net.dense(net.Reshape(x, [-1, 8]), 8, 10)


def mobilenet_v2(net):
    x = net.relu6(net.conv("x", 3, 4, strides=[2, 2]))
    wide = net.relu6(net.conv(net.relu6(net.conv(x, 4, 12, 1)), 12, 12, group=12))
    net.dense(net.Flatten(net.GlobalAveragePool(net.Add(x, net.conv(wide, 12, 4, 1)))), 4, 10)


def mobilenet_v3(net):
    def swish(x):
        return net.HardSwish(x) if net.opset >= 14 else net.Mul(x, net.HardSigmoid(x, alpha=1 / 6))

    x = swish(net.conv(swish(net.conv("x", 3, 8, strides=[2, 2])), 8, 8, 5, group=8))
    gate = net.conv(net.Relu(net.conv(net.GlobalAveragePool(x), 8, 4, 1)), 4, 8, 1)
    x = net.Mul(net.HardSigmoid(gate), x)
    gate = net.Sigmoid(net.dense(net.view_flat(net.GlobalAveragePool(x)), 8, 8))
    x = net.Mul(x, net.Reshape(gate, [-1, 8, 1, 1]))
    net.dense(swish(net.dense(net.Flatten(net.GlobalAveragePool(x)), 8, 12)), 12, 10)


def squeezenet(net):
    ceil = {"ceil_mode": 1} if net.opset >= 10 else {}
    x = net.Relu(net.conv(net.pool(net.Relu(net.conv("x", 3, 8)), 3, **ceil), 8, 3, 1))
    x = net.Concat(net.Relu(net.conv(x, 3, 4, 1)), net.Relu(net.conv(x, 3, 4)), axis=1)
    net.Flatten(net.GlobalAveragePool(net.Relu(net.conv(net.Dropout(x), 8, 10, 1))))


def densenet(net):
    maps = [net.conv("x", 3, 4)]
    for channels in (4, 6):
        maps.append(net.conv(net.Relu(net.norm(net.Concat(*maps, axis=1), channels)), channels, 2))
    x = net.pad(net.conv(net.Relu(net.norm(net.Concat(*maps, axis=1), 8)), 8, 4, 1), [0] * 8)
    x = net.AveragePool(x, kernel_shape=[2, 2], strides=[2, 2])
    net.dense(net.Flatten(net.GlobalAveragePool(x)), 4, 10)


def keras(net):
    """Takes N×H×W×C."""
    first, last = {"perm": [0, 3, 1, 2]}, {"perm": [0, 2, 3, 1]}
    x = net.pad(net.Add(net.Mul("x", 2.0), net.random(3)), [0, 0, 0, 0, 0, 1, 1, 0])
    x = net.Relu(net.conv(net.Transpose(x, **first), 3, 4, auto_pad="SAME_UPPER", strides=[2, 2]))
    x = net.Add(net.Mul(x, net.random(1, 4, 1, 1)), net.random(1, 4, 1, 1))
    x = net.Transpose(net.pool(net.pad(x, [0, 0, 1, 1] * 2), 3), **last)
    x = net.view_flat(net.Concat(x, net.Relu(x), axis=3))
    net.Softmax(net.Add(net.MatMul(x, net.random(6 * 5 * 8, 10) / 9), net.random(10)))


def two_heads():
    """Declares its 10 logits first, and computes its 4 auxiliary outputs last."""
    net = Net()
    x = net.Flatten(net.GlobalAveragePool(net.Relu(net.conv("x", 3, 4))))
    return net.model(net.dense(x, 4, 10), net.dense(x, 4, 4))


def caffe_block():
    net = Net()
    x = net.Relu(net.caffe_norm(net.conv("x", 3, 4), 4))
    net.dense(net.Flatten(net.GlobalAveragePool(x)), 4, 10)
    return net.model()


FAMILIES = (lenet, vgg, resnet, mobilenet_v2, mobilenet_v3, squeezenet, densenet, keras)


def member(family, opset=17, batch=1):
    net = Net((batch, 20, 17, 3) if family is keras else (batch, 3, 20, 17), opset)
    family(net)
    return net


def noise(*shape):
    return np.random.default_rng(1).normal(0, 1, shape or (3, 20, 17)).astype(np.float32)
