"""Activations, normalisation, sums and products, and the head of a classifier."""

from dataclasses import replace

import numpy as np

from convlens.errors import SceneError
from convlens.scene.layers import BatchNormSpec, ConvSpec, ConvTransposeSpec, DenseSpec
from convlens.scene.onnx_import.builder import Call
from convlens.scene.onnx_import.flow import MAPS, VECTOR, Flow, UnsupportedError
from convlens.scene.onnx_import.graph import BATCH
from convlens.scene.onnx_import.layout import same_rank
from convlens.scene.tensor import Array
from convlens.words import dims

# Each operator's layer type, and for each of its options the attribute and ONNX's default.
ACTIVATIONS: dict[str, tuple[str, dict[str, tuple[str, float]]]] = {
    "Relu": ("relu", {}),
    "Sigmoid": ("sigmoid", {}),
    "Tanh": ("tanh", {}),
    "Log": ("log", {}),
    "HardSwish": ("hard_swish", {}),
    "LeakyRelu": ("leaky_relu", {"slope": ("alpha", 0.01)}),
    "HardSigmoid": ("hard_sigmoid", {"slope": ("alpha", 0.2), "offset": ("beta", 0.5)}),
}
# The order in which a batch norm applies its numbers.
_STAGES = ("mean", "variance", "scale", "shift")
_UNBOUNDED = float(np.finfo(np.float32).max)


def activation(call: Call) -> Flow:
    kind, options = ACTIVATIONS[call.node.op_type]
    return call.emit(kind, call.flow(), **{name: _short(call.take(*each)) for name, each in options.items()})


def clip(call: Call) -> Flow:
    bounds = {"min": call.setting("min", 1, -np.inf), "max": call.setting("max", 2, np.inf)}
    finite = {name: _short(each) for name, each in bounds.items() if not np.abs(each) >= _UNBOUNDED}
    return call.emit("clip", call.flow(), **finite)


def prelu(call: Call) -> Flow:
    slopes = np.unique(call.weights(1))
    if len(slopes) != 1:
        raise UnsupportedError("has a slope for each channel, and convlens takes one for all")
    return call.emit("leaky_relu", call.flow(), slope=_short(slopes))


def batch_norm(call: Call) -> Flow:
    flow = call.flow()
    call.take("momentum")  # It matters only in training.
    call.expect("spatial", 1)
    if call.take("training_mode") or any(call.node.output[1:]):
        raise UnsupportedError("is in training mode; call model.eval() before you export")
    if flow.shape[1] != flow.size(0) or (flow.shape[1] > 1 and flow.axes[1] != 0):
        raise UnsupportedError("normalises something other than the channels")
    numbers = {name: call.weights(at) for at, name in enumerate(("scale", "shift", "mean", "variance"), 1)}
    return call.emit("batch_norm", flow, **numbers, epsilon=_short(call.take("epsilon", 1e-5)))


def combine(call: Call) -> Flow:
    """Add, Sum, Sub, Mul and Div, of layers or of a layer and one number per channel."""
    operator = call.node.op_type
    layers = [at for at, each in enumerate(call.inputs) if isinstance(each, Flow)]
    if len(layers) == len(call.inputs):
        return _merge(call, [call.flow(at) for at in layers])
    if len(call.inputs) != 2 or (operator == "Div" and layers == [1]):
        raise UnsupportedError("divides by a layer, or sums layers with constants")
    flow = call.flow(layers[0])
    numbers = _per_channel(flow, call.weights(1 - layers[0]))
    if operator == "Sub":
        return _rescale(call, flow, {"mean": numbers} if layers == [0] else {"scale": -1, "shift": numbers})
    if operator == "Div":
        return _rescale(call, flow, {"scale": 1 / numbers})
    return _rescale(call, flow, {"scale" if operator == "Mul" else "shift": numbers})


def dense(call: Call) -> Flow:
    """Gemm and MatMul."""
    flow, weights, bias = call.flow(), call.weights(1), call.weights(2, required=False)
    call.expect("transA", 0)
    if not (_is_row(flow) and weights.ndim == len(VECTOR)):
        raise UnsupportedError(
            f"multiplies {dims(flow.shape)} by {dims(weights.shape)}, not a vector by a matrix"
        )
    weights = weights if call.expect("transB", 0, 1) else weights.T
    if (alpha := call.take("alpha", 1)) != 1:
        weights = weights * alpha
    beta, units = call.take("beta", 1), len(weights)
    bias = None if bias is None else np.broadcast_to(bias * beta, (1, units))[0]
    output = call.emit("dense", call.layers.flattened(flow), weights=weights, bias=bias)
    return replace(output, shape=(*flow.shape[:-1], units), axes=(*_without_channels(flow)[:-1], 0))


def softmax(call: Call) -> Flow:
    """Softmax and LogSoftmax. Before opset 13 they take in every dimension from `axis` on."""
    flow, whole_tail = call.flow(), call.opset < 13
    start = range(len(flow.shape))[call.take("axis", 1 if whole_tail else -1)]
    span = range(start, len(flow.shape) if whole_tail else start + 1)
    if not flow.is_column or [flow.axes[at] for at in span if flow.shape[at] > 1] != [0] * (flow.size(0) > 1):
        raise UnsupportedError("works on maps, and convlens takes a softmax of one vector")
    shares = call.emit("softmax", call.layers.flattened(flow))
    if call.node.op_type == "LogSoftmax":
        shares = call.emit("log", shares)
    return replace(shares, shape=flow.shape, axes=flow.axes)


def _merge(call: Call, flows: list[Flow]) -> Flow:
    operator = call.node.op_type
    if operator == "Div":
        raise UnsupportedError("divides by a layer")
    if len(flows) == 1:
        return flows[0]
    shape = np.broadcast_shapes(*(flow.shape for flow in flows))
    flows = [flow.relabelled((1,) * (len(shape) - len(flow.shape)) + flow.shape) or flow for flow in flows]
    axes = tuple(next((f.axes[at] for f in flows if f.shape[at] > 1), None) for at in range(len(shape)))
    long = [axis for axis in axes if axis is not None]
    if len(set(long)) < len(long) or not all(flow.lies_as(axes) for flow in flows):
        raise UnsupportedError("pairs one layer's channels, rows or columns with different ones of another")
    if operator == "Sub":
        flows[1] = call.emit("batch_norm", flows[1], scale=-1, epsilon=0)
    flows = same_rank(call, flows)
    merged = call.emit("multiply" if operator == "Mul" else "add", *flows)
    is_maps = any(flow.is_maps for flow in flows)
    merged = replace(merged, shape=shape, axes=axes, is_maps=is_maps)
    return replace(merged, axes=MAPS) if is_maps and merged.lies_as(MAPS) else merged


def _per_channel(flow: Flow, numbers: Array) -> Array:
    sides = list(zip(reversed(numbers.shape), reversed(flow.shape), reversed(flow.axes), strict=False))
    if numbers.ndim > len(flow.shape) or any(
        own != 1 and (axis != 0 or own != size) for own, size, axis in sides
    ):
        raise UnsupportedError(
            f"has a constant of {dims(numbers.shape)}, and convlens takes one number per channel"
        )
    return numbers.reshape(-1 if numbers.size > 1 else ())


def _rescale(call: Call, flow: Flow, stages: dict[str, Array | int]) -> Flow:
    """Join the layer before, as its bias or its later stages, or else start a batch norm."""
    before = call.layers.specs.get(flow.layer) if flow.private else None
    if isinstance(before, ConvSpec | ConvTransposeSpec | DenseSpec):
        if before.bias is None and list(stages) == ["shift"]:
            call.layers.amend(flow.layer, bias=np.broadcast_to(stages["shift"], flow.size(0)))
            return flow
    elif isinstance(before, BatchNormSpec):
        first = min(map(_STAGES.index, stages))
        if all(getattr(before, stage) is None for stage in _STAGES[first:]):
            call.layers.amend(flow.layer, **stages)
            return flow
    return call.emit("batch_norm", flow, **stages, epsilon=0)


def _is_row(flow: Flow) -> bool:
    return flow.is_column and flow.shape[-1] == flow.size(0) and (flow.size(0) == 1 or flow.axes[-1] == 0)


def _without_channels(flow: Flow) -> list[int | None]:
    return [axis if axis == BATCH else None for axis in flow.axes]


def _short(number: object) -> float:
    """The shortest decimal that gives the same float32, so that 0.2 is not shown as 0.200000003."""
    numbers = np.asarray(number, np.float32).reshape(-1)
    if len(numbers) != 1:
        raise SceneError("is damaged: it has a list where one number belongs")
    return float(str(numbers[0]))
