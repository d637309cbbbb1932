"""Finds a formula among a graph's nodes, reading back from the node that ends it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import isclose, prod
from typing import Any

from onnx import NodeProto, TensorProto, helper, numpy_helper

_FLOATS = (TensorProto.FLOAT, TensorProto.DOUBLE, TensorProto.FLOAT16)
_EITHER_ORDER = ("Add", "Mul")
# Converters put a cast or two between nodes, and a damaged file's may form a loop.
_MOST_CASTS = 4
_LONGEST_SETTING = 16


@dataclass(frozen=True)
class Op:
    """A node whose first inputs match these. One with a `name` is kept under it."""

    operator: str
    inputs: tuple["Pattern", ...]
    name: str


@dataclass(frozen=True)
class AnyOf:
    options: tuple["Pattern", ...]


# A name stands for any value, and for the same one wherever it comes again. A number stands for itself.
Pattern = Op | AnyOf | str | float
# For each name in a pattern, its value's name or its node.
Found = dict[str, Any]


def op(operator: str, *inputs: Pattern, name: str = "") -> Op:
    return Op(operator, inputs, name)


def any_of(*options: Pattern) -> AnyOf:
    return AnyOf(options)


class Matcher:
    def __init__(self, nodes: Sequence[NodeProto], initializers: Sequence[TensorProto]) -> None:
        self._makers = {
            name: node for node in nodes if node.domain in ("", "ai.onnx") for name in node.output[:1]
        }
        self._tensors = {each.name: each for each in initializers}

    def find(self, pattern: Pattern, node: NodeProto) -> Found | None:
        ends = len(node.output) == 1 and self._uncast(node.output[0]) == node.output[0]
        return next(self._matches(pattern, node.output[0], {}), None) if ends else None

    def numbers(self, name: str) -> list[Any] | None:
        """A short constant that the file spells out."""
        name = self._uncast(name)
        tensor, node = self._tensors.get(name), self._makers.get(name)
        if node and node.op_type == "Constant" and node.attribute:
            value = helper.get_attribute_value(node.attribute[0])
            if not isinstance(value, TensorProto):
                return value if isinstance(value, list) else [value]
            tensor = value
        if not tensor or tensor.data_location == TensorProto.EXTERNAL or prod(tensor.dims) > _LONGEST_SETTING:
            return None
        try:
            numbers: list[Any] = numpy_helper.to_array(tensor).ravel().tolist()
        except (ValueError, TypeError, KeyError, OverflowError):
            return None
        return numbers

    def setting(self, node: NodeProto, attribute: str, position: int | None = None) -> Any:
        """What older opsets give as an attribute, and newer ones as an input."""
        if position is not None and position < len(node.input):
            return self.numbers(node.input[position])
        return next(
            (helper.get_attribute_value(each) for each in node.attribute if each.name == attribute), None
        )

    def _uncast(self, name: str) -> str:
        for _ in range(_MOST_CASTS):
            node = self._makers.get(name)
            if not (node and node.input and node.op_type in ("Identity", "Cast", "CastLike")):
                break
            if node.op_type == "Cast" and self.setting(node, "to") not in _FLOATS:
                break
            name = node.input[0]
        return name

    def _matches(self, pattern: Pattern, value: str, found: Found) -> Iterator[Found]:
        value = self._uncast(value)
        if isinstance(pattern, str):
            if found.get(pattern, value) == value:
                yield found | {pattern: value}
        elif isinstance(pattern, AnyOf):
            for option in pattern.options:
                yield from self._matches(option, value, found)
        elif isinstance(pattern, Op):
            node = self._makers.get(value)
            if node and node.op_type == pattern.operator and len(node.input) >= len(pattern.inputs):
                inputs = list(node.input)
                for order in (inputs, inputs[::-1])[: 1 + (node.op_type in _EITHER_ORDER)]:
                    yield from self._all(pattern.inputs, order, found | {pattern.name: node})
        else:
            match self.numbers(value):
                # As close as float16 can hold it.
                case [int(number) | float(number)] if isclose(number, pattern, rel_tol=5e-4):
                    yield found

    def _all(self, patterns: Sequence[Pattern], values: Sequence[str], found: Found) -> Iterator[Found]:
        if not patterns:
            yield found
            return
        for more in self._matches(patterns[0], values[0], found):
            yield from self._all(patterns[1:], values[1:], more)
