"""Pixel and channel shuffles, and the splits and slices that take some of the channels, rows or columns."""

from dataclasses import replace

from convlens.limits import LIMITS
from convlens.scene.onnx_import.builder import Call
from convlens.scene.onnx_import.constants import output_shapes, reshaped
from convlens.scene.onnx_import.flow import MAPS, Flow, UnsupportedError
from convlens.words import dims


def depth_to_space(call: Call) -> Flow:
    """TensorFlow's order of channels is PyTorch's after a channel shuffle."""
    flow, by = _maps(call), call.take("blocksize")
    if call.expect("mode", "DCR", "CRD") == "DCR" and flow.size(0) > by**2:
        flow = call.emit("channel_shuffle", flow, groups=by**2)
    return _resized(call, "pixel_shuffle", flow, by)


def space_to_depth(call: Call) -> Flow:
    given = _maps(call)
    flow = _resized(call, "pixel_unshuffle", given, call.take("blocksize"))
    return call.emit("channel_shuffle", flow, groups=given.size(0)) if given.size(0) > 1 else flow


def spelt_shuffle(call: Call) -> Flow:
    """A reshape that parts axes, a transpose, and a reshape that joins them."""
    flow, kind, order = call.flow(), call.take("kind"), call.take("perm")
    view, channels = reshaped(flow.shape, call.optional(1)), flow.size(0)
    back = reshaped(tuple(view[at] for at in order), call.optional(2))
    if kind == "channel_shuffle":
        at = next(at for at, source in enumerate(order) if at != source)
        is_parted = view[:at] == flow.shape[:at] and view[at] * view[at + 1] == channels
        if is_parted and flow.axes[at] == 0 and back == flow.shape:
            return call.emit(kind, flow, groups=view[at])
    elif flow.lies_as(MAPS):
        (batch, _, rows, columns), by = flow.shape, view[3]
        parts = {
            "pixel_shuffle": (batch, channels // by**2, by, by, rows, columns),
            "pixel_unshuffle": (batch, channels, rows // by, by, columns // by, by),
        }
        if view == parts[kind] and (made := _resized(call, kind, flow, by)).shape == back:
            return made
    raise UnsupportedError(f"turns {dims(view)} into {dims(back)}, which is no pixel or channel shuffle")


def _maps(call: Call) -> Flow:
    if not ((flow := call.flow()).is_maps and flow.lies_as(MAPS)):
        raise UnsupportedError(f"shuffles {dims(flow.shape)}, which is not channels × rows × columns")
    return flow


def _resized(call: Call, kind: str, flow: Flow, by: int) -> Flow:
    made, (batch, channels, *plane) = call.emit(kind, flow, factor=by), flow.shape
    if kind == "pixel_shuffle":
        shape = (batch, channels // by**2, *(side * by for side in plane))
    else:
        shape = (batch, channels * by**2, *(side // by for side in plane))
    LIMITS.require("side", max(shape[2:]), "makes maps of {} cells on one side")
    return replace(made, shape=shape, axes=MAPS)


def sliced(call: Call) -> Flow:
    flow, starts, ends = call.flow(), call.setting("starts", 1), call.setting("ends", 2)
    dimensions, steps = (
        call.setting("axes", 3, range(len(starts))),
        call.setting("steps", 4, [1] * len(starts)),
    )
    for at, *bounds in zip(dimensions, starts, ends, steps, strict=True):
        flow = _taken(call, flow, at, range(flow.shape[at])[slice(*bounds)])
    return flow


def picked(call: Call) -> Flow:
    """One index, as where a causal network keeps its last position."""
    flow, index = call.flow(), call.optional(1)
    if index is None or index.ndim:
        raise UnsupportedError("gathers a list of indexes, and convlens takes one")
    at = range(len(flow.shape))[call.take("axis", 0)]
    first = range(flow.shape[at])[index.item()]
    made = _taken(call, flow, at, range(first, first + 1))
    return replace(
        made, shape=made.shape[:at] + made.shape[at + 1 :], axes=made.axes[:at] + made.axes[at + 1 :]
    )


def split(call: Call) -> Flow:
    """The one of its outputs that `call.output` names."""
    flow, at = call.flow(), call.take("axis", 0)
    call.optional(1)
    sizes = [shape[at] for shape in output_shapes(call.node, call.inputs, call.opset)]
    call.attributes.clear()  # Inference read them all, and refuses any that the operator lacks.
    first = sum(sizes[: call.output])
    return _taken(call, flow, at, range(first, first + sizes[call.output]))


def _taken(call: Call, flow: Flow, at: int, taken: range) -> Flow:
    if taken == range(flow.shape[at]):
        return replace(flow, private=False)
    axis = flow.axes[at]
    if not (flow.is_maps and axis in (0, 1, 2) and taken and taken.step == 1):
        raise UnsupportedError("takes something other than a run of whole maps, rows or columns")
    shape = list(flow.shape)
    shape[at] = len(taken)
    if axis:
        margins = [0, 0, 0, 0]
        margins[axis - 1 :: 2] = taken.start, flow.shape[at] - taken.stop
        made = call.emit("crop", flow, margins=margins)
    else:
        made = call.emit("take_channels", flow, first=taken.start, count=len(taken))
    return replace(made, shape=tuple(shape))
