"""Local response, group, instance and layer norm."""

from collections.abc import Iterable
from math import prod

import numpy as np

from convlens.scene.onnx_import.builder import Call, short
from convlens.scene.onnx_import.constants import reshaped
from convlens.scene.onnx_import.flow import Flow, UnsupportedError
from convlens.scene.onnx_import.graph import BATCH
from convlens.scene.onnx_import.layout import turned
from convlens.scene.tensor import Array


def lrn(call: Call) -> Flow:
    if not (size := call.take("size", 0)) % 2:
        raise UnsupportedError("has an even size, at which ONNX and PyTorch take different neighbours")
    return _local_response(call, size)


def spelt_lrn(call: Call) -> Flow:
    """PyTorch's: the squares are viewed as one volume, and pooled along its depth."""
    shape, size = call.unpadded().shape, call.take("size")
    pads = [0, 0, size // 2, 0, 0, 0, 0, (size - 1) // 2, 0, 0]
    if reshaped(shape, call.optional(1))[:3] != (shape[0], 1, shape[1]) or call.setting("pads", 2) != pads:
        raise UnsupportedError("pools its squares over something other than neighbouring channels")
    return _local_response(call, size)


def _local_response(call: Call, size: int) -> Flow:
    flow = channels_first(call)
    alpha, beta, k = (short(call.take(*each)) for each in (("alpha", 1e-4), ("beta", 0.75), ("bias", 1)))
    return call.emit("local_response_norm", flow, size=size, alpha=alpha, beta=beta, k=k)


def instance_norm(call: Call) -> Flow:
    flow = channels_first(call)
    return _emit(call, "group_norm", flow, call.weights(1), call.weights(2), groups=flow.size(0))


def group_norm(call: Call) -> Flow:
    call.take("stash_type")
    flow, groups = channels_first(call), call.take("num_groups")
    # Before opset 21 there is a scale and a shift for each group.
    numbers = (call.weights(at).repeat(flow.size(0) // groups if call.opset < 21 else 1) for at in (1, 2))
    return _emit(call, "group_norm", flow, *numbers, groups=groups)


def spelt_group_norm(call: Call) -> Flow:
    """PyTorch's: an instance norm of the groups. Each channel's own scale and shift follow as nodes."""
    flow = channels_first(call)
    view = reshaped(flow.shape, call.optional(1))
    batch, groups = view[:2]
    if batch != flow.shape[0] or flow.size(0) % groups or reshaped(view, call.optional(4)) != flow.shape:
        raise UnsupportedError("normalises something other than groups of channels")
    scale, shift = (call.weights(at).repeat(flow.size(0) // groups) for at in (2, 3))
    is_plain = (scale == 1).all() and not shift.any()
    return _emit(call, "group_norm", flow, *((None, None) if is_plain else (scale, shift)), groups=groups)


def layer_norm(call: Call) -> Flow:
    call.take("stash_type")
    flow = call.flow()
    dimensions = range(len(flow.shape))
    numbers = (_per_channel(flow, call.weights(at, required=False)) for at in (1, 2))
    return _over(call, flow, dimensions[dimensions[call.take("axis", -1)] :], *numbers)


def spelt_layer_norm(call: Call) -> Flow:
    """With no axes, the means are global pools."""
    flow = call.flow()
    dimensions = range(len(flow.shape))
    over = [dimensions[each] for each in call.take("axes", dimensions[2:])]
    means = tuple(1 if at in over else size for at, size in enumerate(flow.shape))
    order = call.attributes.setdefault("perm", list(dimensions))
    views = zip(map(call.optional, (2, 3, 4)), (means, means, tuple(means[at] for at in order)), strict=True)
    kept = [at for at in order if means[at] > 1]
    if kept != sorted(kept) or any(view is not None and reshaped(means, view) != own for view, own in views):
        raise UnsupportedError("takes its means from other cells than those that it normalises")
    return turned(call, _over(call, flow, over, _per_channel(flow, call.weights(1, required=False)), None))


def _over(call: Call, flow: Flow, dimensions: Iterable[int], *numbers: Array | None) -> Flow:
    axes = {flow.axes[at] for at in dimensions if flow.shape[at] > 1}
    if axes == {0}:
        return _emit(call, "layer_norm", flow, *numbers)
    if axes == set(flow.long_axes) - {BATCH}:
        return _emit(call, "group_norm", flow, *numbers, groups=1)
    if axes == set(flow.long_axes) - {BATCH, 0}:
        return _emit(call, "group_norm", flow, *numbers, groups=flow.size(0))
    raise UnsupportedError("normalises over something other than the channels, or whole maps")


def _per_channel(flow: Flow, numbers: Array | None) -> Array | None:
    if numbers is None:
        return None
    channels = flow.axes.index(0) if 0 in flow.axes else 0
    numbers = numbers.reshape((1,) * (len(flow.shape) - numbers.ndim) + numbers.shape)
    lines = np.moveaxis(numbers, channels, 0).reshape(-1, prod(numbers.shape) // numbers.shape[channels])
    if (lines != lines[:, :1]).any():
        raise UnsupportedError("has a scale or a shift for each cell, and convlens takes one per channel")
    return lines[:, 0] if len(lines) > 1 else lines[0, :1].reshape(())


def channels_first(call: Call) -> Flow:
    flow = call.flow()
    if flow.shape[1] != flow.size(0) or (flow.shape[1] > 1 and flow.axes[1] != 0):
        raise UnsupportedError("normalises something other than the channels")
    return flow


def _emit(call: Call, kind: str, flow: Flow, *numbers: Array | None, **options: int) -> Flow:
    scale, shift = numbers
    return call.emit(
        kind, flow, scale=scale, shift=shift, epsilon=short(call.take("epsilon", 1e-5)), **options
    )
