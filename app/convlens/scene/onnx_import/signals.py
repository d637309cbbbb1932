"""Tells a model of 1-D signals from one of pictures. ONNX says only how many dimensions an input has."""

from collections.abc import Mapping, Sequence
from typing import Literal

from onnx import NodeProto, TensorProto

_PER_DIRECTION = ("kernel_shape", "strides", "dilations")


def signal_channels(
    name: str, sizes: Sequence[int | None], nodes: list[NodeProto], tensors: Mapping[str, TensorProto]
) -> Literal["first", "last", "one"] | None:
    """Where the input's channels are, if the first window that reads it slides along a signal."""
    reached, swapped = {name}, False
    for node in nodes:
        if node.op_type == "Shape" or reached.isdisjoint(node.input):
            continue
        if node.op_type in ("Gemm", "MatMul"):
            break
        attributes = {each.name: each for each in node.attribute}
        if node.op_type == "Transpose" and "perm" in attributes and attributes["perm"].ints == [0, 2, 1]:
            swapped = not swapped
        if node.op_type in ("Conv", "ConvTranspose", "MaxPool", "AveragePool"):
            weights: Sequence[int] = next(
                (tensors[each].dims for each in node.input[1:2] if each in tensors), ()
            )
            sides = (attributes[each].ints for each in _PER_DIRECTION if each in attributes)
            kernel = weights[2:] or next(sides, ())
            groups = attributes["group"].i if "group" in attributes else 1
            channels = weights[1] * groups if len(weights) > 1 else 1
            if len(kernel) == 1 and len(sizes) == 2:
                return "first" if channels == sizes[0] != 1 else "one"
            if len(kernel) == 1:
                return "last" if swapped or sizes[2] == 1 != sizes[1] else "first"
            # TensorFlow slides a 1×k kernel over a picture of one row.
            is_one_row = len(sizes) == 3 and list(kernel[:1]) == [1] and sizes[2] == channels
            return "last" if is_one_row else None
        reached.update(node.output)
    return None
