"""Operators that move cells without changing them."""

from dataclasses import replace
from math import prod

from onnx import TensorProto

from convlens.errors import SceneError
from convlens.scene.onnx_import.builder import Call
from convlens.scene.onnx_import.constants import output_shapes
from convlens.scene.onnx_import.flow import COPIES, POSITIONS, Flow, UnsupportedError
from convlens.scene.onnx_import.graph import BATCH, Axes
from convlens.scene.onnx_import.resizing import copies_merged
from convlens.words import dims

_ORDERS = {"chw": (0, 1, 2), "hwc": (1, 2, 0)}


def dropout(call: Call) -> Flow:
    # These matter only in training.
    call.take("ratio")
    call.take("seed")
    if call.setting("training_mode", 2):
        raise UnsupportedError("is in training mode; call model.eval() before you export")
    return call.unpadded()


def cast(call: Call) -> Flow:
    call.expect("to", TensorProto.FLOAT, TensorProto.DOUBLE, TensorProto.FLOAT16)
    call.expect("saturate", 1, 0)  # It applies only to 8-bit floats.
    return call.unpadded()


def transpose(call: Call) -> Flow:
    return turned(call, call.unpadded())


def turned_gelu(call: Call) -> Flow:
    return turned(call, call.emit("gelu", call.flow()))


def turned(call: Call, flow: Flow) -> Flow:
    dimensions = list(range(len(flow.shape)))
    order = call.take("perm", dimensions[::-1])
    if sorted(order) != dimensions:
        raise SceneError("is damaged: its perm does not name each dimension once")
    return replace(
        flow, shape=tuple(flow.shape[at] for at in order), axes=tuple(flow.axes[at] for at in order)
    )


def reshape(call: Call) -> Flow:
    """Reshape, Flatten, Squeeze and Unsqueeze: each either relabels or flattens."""
    flow = call.unpadded()
    call.optional(1)
    (shape,) = output_shapes(call.node, call.inputs, call.opset)
    call.attributes.clear()  # Inference read them all, and refuses any that the operator lacks.
    if prod(shape) != prod(flow.shape):
        raise SceneError(f"reshapes {dims(flow.shape)} to {dims(shape)}, so it needs another input size")
    if COPIES in flow.axes:
        flow = copies_merged(call, flow)
    if flow.axes == (POSITIONS, 0):
        sizes, axes = flow.positions
        flow = replace(flow, shape=(*sizes, flow.shape[1]), axes=(*axes, 0))
    if relabelled := flow.relabelled(shape):
        return relabelled
    # TensorFlow's dense layer on maps makes each position a row of one matrix.
    if flow.axes[-1] == 0 and shape[1:] == flow.shape[-1:] != (1,):
        flow = call.layers.padded(flow)
        return replace(flow, shape=shape, axes=(POSITIONS, 0), positions=(flow.shape[:-1], flow.axes[:-1]))
    for order, axes in _ORDERS.items():
        in_order = flow.long_axes == tuple(axis for axis in (BATCH, *axes) if flow.size(axis) > 1)
        if in_order and (flat := call.layers.flattened(flow, order).relabelled(shape)):
            return flat
    raise UnsupportedError(f"reshapes {dims(flow.shape)} to {dims(shape)}, and convlens can only flatten")


def concat(call: Call) -> Flow:
    flows = [call.flow(position) for position in range(len(call.inputs))]
    first = flows[0]
    along = range(len(first.shape))[call.take("axis")]
    if len(flows) == 1:
        return first
    axes: Axes = tuple(
        0 if at == along else None if axis == 0 else axis for at, axis in enumerate(first.axes)
    )
    if first.axes[along] not in (0, None) or not all(flow.lies_as(axes) for flow in flows):
        raise UnsupportedError("joins along something other than the channels")
    shape = tuple(
        sum(f.shape[at] for f in flows) if at == along else size for at, size in enumerate(first.shape)
    )
    return replace(call.emit("concat", *same_rank(call, flows)), shape=shape, axes=axes)


def same_rank(call: Call, flows: list[Flow]) -> list[Flow]:
    """Maps of one cell each are flattened when they meet a vector."""
    if all(flow.is_column for flow in flows) and not all(flow.is_maps for flow in flows):
        return [replace(flow, layer=call.layers.flattened(flow).layer, is_maps=False) for flow in flows]
    return flows
