"""Convolutions, pools and the padding before them."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from onnx import defs, helper

from convlens.errors import SceneError
from convlens.limits import LIMITS
from convlens.scene.layers import PaddingMode
from convlens.scene.onnx_import.builder import Call, Value
from convlens.scene.onnx_import.constants import output_shapes
from convlens.scene.onnx_import.flow import MAPS, SIGNAL, UNPADDED, Flow, UnsupportedError
from convlens.scene.onnx_import.graph import BATCH, Axes
from convlens.words import dims

_AUTO_PADDING = {"VALID": UNPADDED, "SAME_UPPER": "same", "SAME_LOWER": "same_lower"}
_MODES: dict[str, PaddingMode] = {
    "constant": "zeros",
    "reflect": "reflect",
    "edge": "replicate",
    "wrap": "circular",
}


def conv(call: Call) -> Flow:
    maps, options = _maps(call), _filters(call)
    if options["padding"] == UNPADDED or (maps.padding_mode == "zeros" and _is_numeric(options)):
        options |= {"padding": _total_padding(maps, options), "padding_mode": maps.padding_mode}
    else:
        maps = call.flow()
    return _slide(call, "conv", maps, options)


def conv_transpose(call: Call) -> Flow:
    maps, options = call.layers.padded(_maps(call)), _filters(call)
    if not _is_numeric(options):
        raise UnsupportedError("has an auto_pad, which convlens does not implement here")
    extra = _sizes(call, "output_padding", 0)
    return _slide(call, "conv_transpose", maps, {**options, "output_padding": extra})


def max_pool(call: Call) -> Flow:
    maps, options = _maps(call), _pool(call)
    call.expect("storage_order", 0, 1)  # It orders only the indexes, an output that is refused if read.
    # Zeros and the pool's own padding, which never wins, agree when no cell is negative.
    source = call.layers.fields(maps.layer)
    never_negative = source.get("type") == "relu" or source.get("min") == 0
    kernel = options["kernel"][-1:] if _is_1d(call) else options["kernel"]
    touches_data = max(maps.padding) < min(kernel) and options["dilation"] in (1, [1, 1])
    return _pooled(call, "max_pool", maps, options, takes_zeros=never_negative and touches_data)


def avg_pool(call: Call) -> Flow:
    maps, options = _maps(call), _pool(call)
    counts = call.expect("count_include_pad", 0, 1) or options["padding"] == UNPADDED
    return _pooled(call, "avg_pool", maps, {**options, "count_include_pad": bool(counts)}, takes_zeros=True)


def mean_of_map(call: Call, maps: Flow) -> Flow:
    return call.emit("global_avg_pool", maps)


def max_of_map(call: Call, maps: Flow) -> Flow:
    return call.emit("max_pool", maps, kernel=(maps.size(1), maps.size(2)))


def global_pool(summary: Callable[[Call, Flow], Flow], call: Call) -> Flow:
    maps = call.layers.padded(_maps(call))
    return replace(summary(call, maps), shape=(*maps.shape[:2], 1, 1)[: len(maps.shape)], axes=_axes(call))


def reduce(summary: Callable[[Call, Flow], Flow], call: Call) -> Flow:
    maps, keep = call.flow(), call.expect("keepdims", 1, 0)
    call.expect("noop_with_empty_axes", 0, 1)  # With no axes, the node is refused below.
    reduced = {range(len(maps.shape))[each] for each in call.setting("axes", 1, [])}
    long = {maps.axes[each] for each in reduced if maps.shape[each] > 1}
    plane = set(maps.long_axes) - {BATCH, 0}
    if not (maps.is_maps and reduced and long <= plane):
        raise UnsupportedError("reduces over something other than rows and columns")
    kept = [at for at in range(len(maps.shape)) if keep or at not in reduced]
    shape = tuple(1 if at in reduced else maps.shape[at] for at in kept)
    if long == plane:
        made = summary(call, maps)
    else:
        kind = "avg_pool" if summary is mean_of_map else "max_pool"
        made = call.emit(kind, maps, kernel=[maps.size(axis) if axis in long else 1 for axis in (1, 2)])
    return replace(made, shape=shape, axes=tuple(maps.axes[at] for at in kept))


def pad(call: Call) -> Flow:
    flow, mode = call.flow(), _MODES[call.expect("mode", *_MODES)]
    rank, amounts, fill = len(flow.shape), call.setting("pads", 1), call.setting("value", 2, 0)
    if mode == "zeros" and np.any(fill):
        raise UnsupportedError("pads with a value other than 0")
    dimensions = call.setting("axes", 3, range(rank))
    shape, padding = list(flow.shape), [0, 0, 0, 0]
    for at, before, after in zip(
        dimensions, amounts[: len(dimensions)], amounts[len(dimensions) :], strict=True
    ):
        if not (before or after):
            continue
        axis = flow.axes[at]
        if axis is None or axis < 1 or min(before, after) < 0:
            raise UnsupportedError("crops, or pads something other than rows and columns")
        padding[axis - 1], padding[axis + 1] = before, after
        shape[at] += before + after
        LIMITS.require("side", shape[at], "pads its input to {} cells on one side")
    return replace(flow, shape=tuple(shape), padding=tuple(padding), padding_mode=mode, private=False)


def circular_pad(call: Call) -> Flow:
    """Rows and then columns make one padding."""
    flow, (at, before, after) = call.unpadded(), map(call.take, ("axis", "before", "after"))
    axis = flow.axes[at]
    if axis not in (1, 2) or max(before, after) > flow.shape[at]:
        raise UnsupportedError("joins along something other than the channels")
    if flow.padding_mode != "circular" or any(flow.padding[axis - 1 :: 2]):
        flow = call.flow()
    shape, padding = list(flow.shape), list(flow.padding)
    padding[axis - 1 :: 2] = before, after
    shape[at] += before + after
    LIMITS.require("side", shape[at], "pads its input to {} cells on one side")
    return replace(flow, shape=tuple(shape), padding=tuple(padding), padding_mode="circular", private=False)


def _is_1d(call: Call) -> bool:
    return len(call.unpadded().shape) == len(SIGNAL)


def _axes(call: Call) -> Axes:
    return SIGNAL if _is_1d(call) else MAPS


def _sizes(call: Call, attribute: str, neutral: int) -> Any:
    """For rows and columns. A signal has one row, across which the window does nothing."""
    sizes = call.take(attribute, neutral)
    return [neutral, *sizes] if _is_1d(call) and isinstance(sizes, list) else sizes


def _maps(call: Call) -> Flow:
    flow = call.unpadded()
    if not (flow.is_maps and flow.lies_as(_axes(call))):
        raise UnsupportedError(f"slides over {dims(flow.shape)}, which is not channels × rows × columns")
    return flow


def _window(call: Call) -> dict[str, Any]:
    automatic, padding = call.expect("auto_pad", "NOTSET", *_AUTO_PADDING), tuple(call.take("pads", UNPADDED))
    if _is_1d(call) and len(padding) == 2:
        padding = (0, padding[0], 0, padding[1])
    if len(padding) != len(UNPADDED) or (automatic != "NOTSET" and any(padding)):
        raise SceneError("is damaged: its pads are not four numbers, or contradict its auto_pad")
    return {
        "stride": _sizes(call, "strides", 1),
        "dilation": _sizes(call, "dilations", 1),
        "padding": _AUTO_PADDING.get(automatic, padding),
    }


def _filters(call: Call) -> dict[str, Any]:
    weights = call.weights(1)
    if weights.ndim != len(_axes(call)):
        raise SceneError(f"is damaged: its weights are {dims(weights.shape)}")
    call.expect("kernel_shape", list(weights.shape[2:]))
    weights, bias = weights[:, :, None] if _is_1d(call) else weights, call.weights(2, required=False)
    return {**_window(call), "weights": weights, "bias": bias, "groups": call.take("group", 1)}


def _pool(call: Call) -> dict[str, Any]:
    options, ceil_mode = _window(call), bool(call.expect("ceil_mode", 0, 1))
    if "kernel_shape" not in call.attributes:
        raise SceneError("is damaged: it has no kernel_shape")
    return {**options, "kernel": _sizes(call, "kernel_shape", 1), "ceil_mode": ceil_mode}


def _is_numeric(options: dict[str, Any]) -> bool:
    return isinstance(options["padding"], tuple)


def _total_padding(maps: Flow, options: dict[str, Any]) -> tuple[int, ...]:
    return tuple(own + earlier for own, earlier in zip(options["padding"], maps.padding, strict=True))


def _pooled(call: Call, kind: str, maps: Flow, options: dict[str, Any], *, takes_zeros: bool) -> Flow:
    plain = options["padding"] == UNPADDED and not options["ceil_mode"]
    if takes_zeros and plain and maps.padding_mode == "zeros":
        return _slide(call, kind, maps, {**options, "padding": maps.padding})
    return _slide(call, kind, call.flow(), options)


def _slide(call: Call, kind: str, maps: Flow, options: dict[str, Any]) -> Flow:
    # The layer comes first, since making it checks the numbers that inference divides by.
    flow = call.emit(kind, maps, **options)
    LIMITS.require("side", max(maps.shape[2:]), "reads maps of {} cells on one side")
    inputs: list[Value | None] = [maps, call.weights(1)] if "weights" in options else [maps]
    node = helper.make_node(call.node.op_type, ["maps", "weights"][: len(inputs)], ["output"])
    node.attribute.extend(call.node.attribute)
    # Only the latest opsets drop a last window that starts in the padding, as runtimes do.
    (shape,) = output_shapes(node, inputs, defs.onnx_opset_version())
    if not all(shape):
        raise SceneError(f"has a kernel that is larger than its {dims(maps.shape[2:])} input")
    return replace(flow, shape=shape, axes=_axes(call))
