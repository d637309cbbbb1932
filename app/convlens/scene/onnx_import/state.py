"""A ResNet's layers and its PyTorch state dict, as the ONNX file that the data folder keeps."""

from collections.abc import Mapping, Sequence
from typing import Any

from onnx import ModelProto, TensorProto, helper, numpy_helper

from convlens.scene.layers import ConvSpec, LayerSpec, MaxPoolSpec
from convlens.scene.tensor import Array

# Each type's operator, and the tensors that it takes from the state dict.
_OPERATORS = {
    "conv": ("Conv", "weight"),
    "batch_norm": ("BatchNormalization", "weight", "bias", "running_mean", "running_var"),
    "relu": ("Relu",),
    "max_pool": ("MaxPool",),
    "add": ("Add",),
    "global_avg_pool": ("GlobalAveragePool",),
    "flatten": ("Flatten",),
    "dense": ("Gemm", "weight", "bias"),
}


def with_state(layers: Sequence[LayerSpec], state: Mapping[str, Array]) -> ModelProto:
    nodes, tensors, previous = [], [], "input"
    for spec in layers:
        name = spec.name or spec.type
        operator, *parts = _OPERATORS[spec.type]
        keys = [f"{name}.{part}" for part in parts]
        tensors += [numpy_helper.from_array(state[key], key) for key in keys]
        inputs = [*(spec.sources or [previous]), *keys]
        nodes.append(helper.make_node(operator, inputs, [name], name, **_attributes(spec)))
        previous = name
    picture = helper.make_tensor_value_info("input", TensorProto.FLOAT, [1, 3, "rows", "columns"])
    logits = helper.make_tensor_value_info(previous, TensorProto.FLOAT, [1, "classes"])
    graph = helper.make_graph(nodes, "trained", [picture], [logits], tensors)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def _attributes(spec: LayerSpec) -> dict[str, Any]:
    if isinstance(spec, ConvSpec | MaxPoolSpec):
        return {"kernel_shape": [spec.kernel] * 2, "strides": [spec.stride] * 2, "pads": [spec.padding] * 4}
    return {"transB": 1} if spec.type == "dense" else {}
