"""Activations, normalisation, sums and products, and the head of a classifier."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from convlens.scene.onnx_import.builder import Call, short
from convlens.scene.onnx_import.flow import MAPS, POSITIONS, VECTOR, Flow, UnsupportedError
from convlens.scene.onnx_import.graph import BATCH
from convlens.scene.onnx_import.layout import same_rank
from convlens.scene.onnx_import.norms import channels_first
from convlens.scene.tensor import Array
from convlens.words import dims

# The order in which a batch norm applies its numbers.
_STAGES = ("mean", "variance", "scale", "shift")
_NORMS = ("batch_norm", "group_norm", "layer_norm")
_UNBOUNDED = float(np.finfo(np.float32).max)


def activation(kind: str, **options: tuple[str, float]) -> Callable[[Call], Flow]:
    """Each of the layer's options is given as its ONNX attribute and that attribute's default."""
    return lambda call: call.emit(
        kind, call.flow(), **{name: short(call.take(*each)) for name, each in options.items()}
    )


def clip(call: Call) -> Flow:
    bounds = {"min": call.setting("min", 1, -np.inf), "max": call.setting("max", 2, np.inf)}
    finite = {name: short(each) for name, each in bounds.items() if not np.abs(each) >= _UNBOUNDED}
    return call.emit("clip", call.flow(), **finite)


def prelu(call: Call) -> Flow:
    """Keras multiplies the negated cell by the negated slope."""
    sign = -1 if call.take("negated") else 1
    if len(slopes := np.unique(call.weights(1))) == 1:
        return call.emit("leaky_relu", call.flow(), slope=short(sign * slopes))
    flow, slopes = _layer_and_numbers(call)
    return call.emit("prelu", flow, slope=sign * slopes)


def gelu(call: Call) -> Flow:
    return call.emit("gelu", call.flow(), approximate=call.expect("approximate", "none", "tanh"))


def batch_norm(call: Call) -> Flow:
    flow = channels_first(call)
    call.take("momentum")  # It matters only in training.
    call.expect("spatial", 1)
    if call.take("training_mode") or any(call.node.output[1:]):
        raise UnsupportedError("is in training mode; call model.eval() before you export")
    numbers = {name: call.weights(at) for at, name in enumerate(("scale", "shift", "mean", "variance"), 1)}
    return call.emit("batch_norm", flow, **numbers, epsilon=short(call.take("epsilon", 1e-5)))


def add(call: Call) -> Flow:
    if len(call.layer_positions) == len(call.inputs):
        return _merge(call, "add")
    flow, numbers = _layer_and_numbers(call)
    return _rescale(call, flow, shift=numbers)


def multiply(call: Call) -> Flow:
    if len(call.layer_positions) == len(call.inputs):
        return _merge(call, "multiply")
    flow, numbers = _layer_and_numbers(call)
    return _rescale(call, flow, scale=numbers)


def subtract(call: Call) -> Flow:
    if len(call.layer_positions) == len(call.inputs):
        return _merge(call, "add", negate_second=True)
    flow, numbers = _layer_and_numbers(call)
    if call.layer_positions == [0]:
        return _rescale(call, flow, mean=numbers)
    return _rescale(call, flow, scale=-1, shift=numbers)


def divide(call: Call) -> Flow:
    if call.layer_positions != [0]:
        raise UnsupportedError("divides by a layer")
    flow, numbers = _layer_and_numbers(call)
    return _rescale(call, flow, scale=1 / numbers)


def dense(call: Call) -> Flow:
    """Gemm and MatMul."""
    is_listed = call.unpadded().axes == (POSITIONS, 0)
    flow = call.unpadded() if is_listed and call.node.op_type == "MatMul" else call.flow()
    weights, bias = call.weights(1), call.weights(2, required=False)
    call.expect("transA", 0)
    on_maps = (is_listed or not flow.is_column) and flow.axes[-1] == 0
    if on_maps and weights.ndim == len(VECTOR) and call.node.op_type == "MatMul":
        # At every position alike, which is what a 1×1 convolution does.
        mixed = call.emit("conv", flow, weights=weights.T[:, :, None, None])
        return replace(mixed, shape=(*flow.shape[:-1], weights.shape[1]), positions=flow.positions)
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
    """Before opset 13 it takes in every dimension from `axis` on."""
    flow, whole_tail = call.flow(), call.opset < 13
    start = range(len(flow.shape))[call.take("axis", 1 if whole_tail else -1)]
    span = range(start, len(flow.shape) if whole_tail else start + 1)
    if not flow.is_column or [flow.axes[at] for at in span if flow.shape[at] > 1] != (
        [0] if flow.size(0) > 1 else []
    ):
        raise UnsupportedError("works on maps, and convlens takes a softmax of one vector")
    shares = call.emit("softmax", call.layers.flattened(flow))
    return replace(shares, shape=flow.shape, axes=flow.axes)


def log_softmax(call: Call) -> Flow:
    return call.emit("log", softmax(call))


def _merge(call: Call, kind: str, *, negate_second: bool = False) -> Flow:
    flows = [call.flow(at) for at in call.layer_positions]
    if len(flows) == 1:
        return flows[0]
    shape = np.broadcast_shapes(*(flow.shape for flow in flows))
    flows = [flow.relabelled((1,) * (len(shape) - len(flow.shape)) + flow.shape) or flow for flow in flows]
    axes = tuple(next((f.axes[at] for f in flows if f.shape[at] > 1), None) for at in range(len(shape)))
    long = [axis for axis in axes if axis is not None]
    if len(set(long)) < len(long) or not all(flow.lies_as(axes) for flow in flows):
        raise UnsupportedError("pairs one layer's channels, rows or columns with different ones of another")
    if negate_second:
        flows[1] = call.emit("batch_norm", flows[1], scale=-1, epsilon=0, frozen=True)
    flows = same_rank(call, flows)
    merged = call.emit(kind, *flows)
    is_maps = any(flow.is_maps for flow in flows)
    merged = replace(merged, shape=shape, axes=axes, is_maps=is_maps)
    return replace(merged, axes=MAPS) if is_maps and merged.lies_as(MAPS) else merged


def _layer_and_numbers(call: Call) -> tuple[Flow, Array]:
    """The two inputs, in either order: a layer, and one number for all its channels or one for each."""
    if len(call.inputs) != 2:
        raise UnsupportedError("sums several layers with constants")
    (at,) = call.layer_positions
    flow, numbers = call.flow(at), call.weights(1 - at)
    sides = list(zip(reversed(numbers.shape), reversed(flow.shape), reversed(flow.axes), strict=False))
    if numbers.ndim > len(flow.shape) or any(
        own != 1 and (axis != 0 or own != size) for own, size, axis in sides
    ):
        raise UnsupportedError(
            f"has a constant of {dims(numbers.shape)}, and convlens takes one number per channel"
        )
    return flow, numbers.reshape(-1 if numbers.size > 1 else ())


def _rescale(call: Call, flow: Flow, **stages: Array | int) -> Flow:
    """Join the layer before, as its bias or its later stages, or else start a batch norm."""
    before = call.layers.fields(flow.layer) if flow.private else {}
    unset = {field for field, value in before.items() if value is None}
    # A rescaling of the picture is its preprocessing, however the file keeps the numbers.
    on_picture = flow.layer == "input" or (before.get("epsilon") == 0 and before["sources"] == ["input"])
    is_fixed = on_picture or not call.is_trained
    if "bias" in unset and list(stages) == ["shift"]:
        call.layers.amend(flow.layer, bias=np.broadcast_to(stages["shift"], flow.size(0)))
    elif before.get("type") in _NORMS and unset >= set(_STAGES[min(map(_STAGES.index, stages)) :]):
        call.layers.amend(flow.layer, **stages, frozen=before["frozen"] and is_fixed)
    elif call.second_edition and before.get("variance") is not None:
        scale = stages.get("scale", 1)
        shift = (before["shift"] - stages.get("mean", 0)) * scale + stages.get("shift", 0)
        call.layers.amend(flow.layer, scale=before["scale"] * scale, shift=shift)
    else:
        return call.emit("batch_norm", flow, **stages, epsilon=0, frozen=is_fixed)
    return flow


def _is_row(flow: Flow) -> bool:
    return flow.is_column and flow.shape[-1] == flow.size(0) and (flow.size(0) == 1 or flow.axes[-1] == 0)


def _without_channels(flow: Flow) -> list[int | None]:
    return [axis if axis == BATCH else None for axis in flow.axes]
