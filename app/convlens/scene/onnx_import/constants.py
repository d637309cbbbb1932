"""Shapes and constant values, worked out by the onnx package's own inference and reference operators."""

from collections.abc import Sequence
from math import prod

import numpy as np
from onnx import NodeProto, TensorProto, TypeProto, defs, helper, numpy_helper, shape_inference

from convlens.errors import SceneError
from convlens.limits import LIMITS
from convlens.scene.onnx_import.builder import Call, Value
from convlens.scene.onnx_import.flow import Flow, UnsupportedError
from convlens.scene.tensor import Array, Shape
from convlens.words import dims

# Each takes time in proportion to its inputs and outputs, whose sizes are known before it runs.
FOLDABLE = {
    *("Abs", "Add", "Ceil", "Div", "Floor", "Max", "Min", "Mod", "Mul", "Neg", "Pow", "Reciprocal", "Sqrt"),
    *(
        "Sub",
        "And",
        "Equal",
        "Greater",
        "Less",
        "Not",
        "Or",
        "Where",
        "ReduceProd",
        "ReduceL2",
        "Cast",
        "CastLike",
    ),
    *("Concat", "Constant", "ConstantOfShape", "Expand", "Flatten", "Gather", "Reshape", "Shape"),
    *("Size", "Slice", "Split", "Squeeze", "Tile", "Transpose", "Unsqueeze"),
}
# These read only an input's shape, so they fold even when it depends on the image.
MEASURING = ("Shape", "Size")

_MOST_DIMENSIONS = 8
# Inference reads the values of shapes, axes and bounds, which are all short.
_LONGEST_SETTING = 64


def output_shapes(node: NodeProto, inputs: Sequence[Value | None], opset: int) -> list[Shape]:
    named = {name: value for name, value in zip(node.input, inputs, strict=True) if value is not None}
    settings = {
        name: numpy_helper.from_array(value)
        for name, value in named.items()
        if not isinstance(value, Flow) and value.size <= _LONGEST_SETTING
    }
    types = {name: _type(value) for name, value in named.items()}
    schema, imports = defs.get_schema(node.op_type, opset), [helper.make_opsetid("", opset)]
    found = shape_inference.infer_node_outputs(schema, node, types, settings, opset_imports=imports)
    return [_shape(found[name]) for name in node.output]


def reshaped(shape: Shape, wanted: Array | None) -> Shape:
    """What a Reshape to `wanted` gives."""
    node = helper.make_node("Reshape", ["given", "wanted"], ["made"])
    (made,) = output_shapes(node, [Flow("", shape, ()), wanted], 13)
    if prod(made) != prod(shape):
        raise SceneError(f"reshapes {dims(shape)} to {dims(made)}, so it needs another input size")
    return made


class Folder:
    """Folds nodes whose inputs are constants, within a budget that grows with the file's own weights."""

    def __init__(self, weights: int) -> None:
        self._cells_left = 1_000_000 + min(8 * weights, 2 * LIMITS.weights)

    def fold(self, call: Call) -> list[Array]:
        from onnx.reference import ReferenceEvaluator  # Slow to load, and many models never need it.

        node = call.node
        read = [each for each in call.inputs if each is not None and node.op_type not in MEASURING]
        shapes = [*output_shapes(node, call.inputs, call.opset), *(each.shape for each in read)]
        # An empty array can still be slow to build, if its other sides are long.
        self._cells_left -= sum(prod(size or 1 for size in shape) for shape in shapes)
        if self._cells_left < 0:
            raise SceneError("builds constants far larger than the file's own weights")
        feeds = {
            name: np.broadcast_to(np.float32(0), value.shape) if isinstance(value, Flow) else value
            for name, value in zip(node.input, call.inputs, strict=True)
            if value is not None
        }
        given, wanted = (
            [helper.make_empty_tensor_value_info(n) for n in each] for each in (feeds, node.output)
        )
        evaluator = ReferenceEvaluator(
            helper.make_graph([node], "fold", given, wanted), opsets={"": call.opset}
        )
        return [np.asarray(each) for each in evaluator.run(None, feeds)]


def _type(value: Value) -> TypeProto:
    kind = TensorProto.FLOAT if isinstance(value, Flow) else helper.np_dtype_to_tensor_dtype(value.dtype)
    if kind == TensorProto.STRING:
        raise UnsupportedError("works on text")
    return helper.make_tensor_type_proto(kind, value.shape)


def _shape(inferred: TypeProto) -> Shape:
    tensor = inferred.tensor_type
    sides = tensor.shape.dim
    known = tensor.HasField("shape") and all(each.HasField("dim_value") for each in sides)
    if not known or len(sides) > _MOST_DIMENSIONS or tensor.elem_type == TensorProto.STRING:
        raise UnsupportedError("has an output whose shape cannot be worked out")
    if any(each.dim_value < 0 for each in sides):
        raise SceneError("has an input that is too small for it")
    return tuple(each.dim_value for each in sides)
