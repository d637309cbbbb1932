"""Resize, Upsample, and the tiling that Keras writes instead, where PyTorch's rules reproduce them."""

from dataclasses import replace
from typing import Any

import numpy as np

from convlens.limits import LIMITS
from convlens.scene.onnx_import.builder import Call, short
from convlens.scene.onnx_import.constants import output_shapes
from convlens.scene.onnx_import.flow import COPIES, MAPS, SIGNAL, Flow, UnsupportedError
from convlens.scene.tensor import Shape
from convlens.words import dims

_CENTRED = ("half_pixel", "pytorch_half_pixel")
# Pairs of a coordinate rule and a rounding. At a whole scale they all repeat each cell.
_REPEATING = {
    ("asymmetric", "floor"),
    ("tf_half_pixel_for_nn", "floor"),
    *((rule, rounding) for rule in _CENTRED for rounding in ("round_prefer_floor", "round_prefer_ceil")),
}


def resize(call: Call) -> Flow:
    flow = call.flow()
    usual = MAPS if len(flow.shape) == len(MAPS) else SIGNAL
    axes = usual if not {1, 2} <= set(flow.axes) and flow.lies_as(usual) else flow.axes
    shape, scales = _asked(call, flow.shape)
    changed = {axis for axis, scale in zip(axes, scales, strict=True) if scale != 1}
    if not (flow.is_maps and changed <= {1, 2} and 2 in axes):
        raise UnsupportedError("resizes something other than rows and columns")
    plane = [axes.index(axis) for axis in (1, 2) if axis in axes]
    before, after = ([sides[at] for at in plane] for sides in (flow.shape, shape))
    scale = [scales[at] for at in plane]
    LIMITS.require("side", max(after), "makes maps of {} cells on one side")
    options = _rule(call, after, scale)
    if np.any(np.equal(before, after) & np.not_equal(scale, 1)):
        raise UnsupportedError("has a scale that shifts cells without changing their number")
    if call.optional(3) is None and np.array_equal(np.multiply(before, scale) // 1, after):
        options["scale"] = scale
    elif np.allclose(np.multiply(before, scale), after, 1e-6, 0):
        options["size"] = after
    else:
        raise UnsupportedError(f"has scales that give {dims(after)} only through rounding in float32")
    steps = np.divide(before, after) if "size" in options else np.divide(1, scale)
    if options["mode"] == "nearest" and not all(map(_picks_agree, before, after, scale, steps)):
        raise UnsupportedError(
            f"resizes {dims(before)} to {dims(after)} by the coordinate rule asymmetric, "
            "at a scale where PyTorch and ONNX Runtime round to different cells"
        )
    if len(plane) == 1:
        options |= {name: [1, *options[name]] for name in options.keys() & {"scale", "size"}}
    return replace(call.emit("upsample", flow, **options), shape=shape, axes=axes)


def spelt_linear(call: Call) -> Flow:
    """PyTorch's current exporter lists, for each output of a signal, its two neighbours and a share."""
    flow, (left, right, shares) = call.flow(), (call.weights(at) for at in (1, 2, 3))
    size, outputs = flow.shape[-1], shares.size
    LIMITS.require("side", outputs, "makes maps of {} cells on one side")
    is_listed = left.shape == right.shape == (outputs, 1) and shares.shape[-1:] == (outputs,)
    if is_listed and flow.is_maps and flow.lies_as(SIGNAL) and (right == (left + 1).clip(0, size - 1)).all():
        places = left[:, 0] + (right - left)[:, 0] * shares.ravel()
        centred = ((np.arange(outputs) + 0.5) * size / outputs - 0.5).clip(0, size - 1)
        for corners, rule in ((False, centred), (True, np.linspace(0, size - 1, outputs))):
            if np.allclose(places, rule, 1e-6, 1e-6):
                made = call.emit("upsample", flow, size=(1, outputs), mode="bilinear", align_corners=corners)
                return replace(made, shape=(*flow.shape[:2], outputs), axes=SIGNAL)
    raise UnsupportedError("blends neighbouring positions by a rule which convlens does not reproduce")


def _picks_agree(size: int, outputs: int, scale: float, step: float) -> bool:
    """ONNX divides by the scale, and PyTorch multiplies by its inverse. Both round in float32."""
    places = np.arange(outputs, dtype=np.float32)
    picks = np.floor([places / np.float32(scale), places * np.float32(step)]).clip(0, size - 1)
    return np.array_equal(*picks)


def _asked(call: Call, given: Shape) -> tuple[Shape, list[float]]:
    """The output's shape, and the scale of each dimension."""
    call.expect("keep_aspect_ratio_policy", "stretch")
    shape, scales = np.array(given), np.ones(len(given), np.float32)
    listed = call.take("axes", list(range(len(given))))
    if (sizes := call.optional(3)) is not None:
        shape[listed] = sizes
        return tuple(shape.tolist()), (shape / given).tolist()
    scales[listed] = call.setting("scales", 1 if call.opset < 11 else 2)
    return tuple(map(int, shape.astype(np.float32) * scales)), list(map(short, scales))


def _rule(call: Call, after: list[int], scale: list[float]) -> dict[str, Any]:
    # These matter only to cubic resizing and to crops, which are refused.
    for unused in ("cubic_coeff_a", "exclude_outside", "extrapolation_value"):
        call.take(unused)
    call.expect("antialias", 0)
    rule, rounding = "asymmetric", "floor" if min(scale) >= 1 else "ceil"
    if call.opset >= 11:
        rule = call.take("coordinate_transformation_mode", "half_pixel")
        rounding = call.take("nearest_mode", "round_prefer_floor")
    named = f"the coordinate rule {rule[:40]}" + (
        " (the only one before opset 11)" if call.opset < 11 else ""
    )
    if call.expect("mode", "nearest", "linear") == "nearest":
        is_whole = all(each.is_integer() for each in scale)
        if (rule, rounding) == ("asymmetric", "floor") or (is_whole and (rule, rounding) in _REPEATING):
            return {"mode": "nearest"}
        named += f" with {rounding[:40]} at this scale"
    # The second centred rule has an exception for a side of one cell.
    elif rule in ("align_corners", *_CENTRED[: min(after)]):
        return {"mode": "bilinear", "align_corners": rule == "align_corners"}
    raise UnsupportedError(f"resizes by {named}, which convlens does not reproduce")


def tile(call: Call) -> Flow:
    """Keras upsamples by a Tile or Expand of a new dimension, which a reshape merges into rows or columns."""
    flow = call.flow()
    call.optional(1)
    (shape,) = output_shapes(call.node, call.inputs, call.opset)
    if shape == flow.shape:
        return flow
    grown = [at for at, (old, new) in enumerate(zip(flow.shape, shape, strict=False)) if old != new]
    if len(shape) != len(flow.shape) or [flow.shape[at] for at in grown] != [1]:
        raise UnsupportedError("repeats whole maps, and convlens can only repeat each cell")
    axes = tuple(COPIES if at in grown else axis for at, axis in enumerate(flow.axes))
    return replace(flow, shape=shape, axes=axes)


def copies_merged(call: Call, flow: Flow) -> Flow:
    """The copies of each cell join the rows or columns that they follow."""
    axis = dict(zip(flow.long_axes[1:], flow.long_axes, strict=False)).get(COPIES)
    if axis not in (1, 2):
        raise UnsupportedError("repeats something other than rows or columns")
    count, before = flow.size(COPIES), call.layers.fields(flow.layer) if flow.private else {}
    LIMITS.require("side", flow.size(axis) * count, "makes maps of {} cells on one side")
    kept = [
        (size * count if own == axis else size, own)
        for size, own in zip(flow.shape, flow.axes, strict=True)
        if own != COPIES
    ]
    shape, axes = zip(*kept, strict=True)
    # Rows and then columns make one layer.
    if axis == 2 and before.get("mode") == "nearest" and before["scale"] and before["scale"][1] == 1:
        call.layers.amend(flow.layer, scale=(before["scale"][0], count))
    else:
        flow = call.emit("upsample", flow, scale=(count, 1) if axis == 1 else (1, count))
    return replace(flow, shape=shape, axes=axes)
