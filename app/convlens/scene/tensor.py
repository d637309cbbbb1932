"""Nested lists of numbers, checked once and held as arrays."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import (
    Field,
    PlainSerializer,
    PlainValidator,
    SerializationInfo,
    TypeAdapter,
    ValidationError,
    WithJsonSchema,
)

from convlens.words import counted

Array = NDArray[Any]
Shape = tuple[int, ...]

_AXES = ("filter", "channel", "row", "column")
_Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
_READERS: list[TypeAdapter[Any]] = [
    TypeAdapter(_Number),
    TypeAdapter(Annotated[list[_Number], Field(fail_fast=True)]),
    TypeAdapter(Annotated[list[list[_Number]], Field(fail_fast=True)]),
    TypeAdapter(Annotated[list[list[list[_Number]]], Field(fail_fast=True)]),
    TypeAdapter(Annotated[list[list[list[list[_Number]]]], Field(fail_fast=True)]),
]


def to_array(value: Any) -> Array:
    """Read a number, nested lists or an array. Only a float32 array stays float32."""
    array = _from_array(value) if hasattr(value, "__array__") else _from_lists(value)
    if array.size == 0:
        raise ValueError("has no numbers")
    return array


def to_lists(array: Array) -> Any:
    """Whole numbers are written without ".0", which keeps links and files short."""
    whole = bool((array == np.rint(array)).all() and np.abs(array).max() < 2**53)
    return (array.astype(np.int64) if whole else array).tolist()


def _from_array(value: Any) -> Array:
    array = np.asarray(value)
    if array.dtype.kind not in "biuf":
        raise ValueError(f"holds {array.dtype} values, not real numbers")
    _check_depth(array.ndim)
    finite = np.isfinite(array)
    if not finite.all():
        raise ValueError(f"has NaN or infinity{_place(np.argwhere(~finite)[0].tolist(), array.ndim)}")
    return array if array.dtype == np.float32 else array.astype(np.float64)


def _from_lists(value: Any) -> Array:
    depth, first = 0, value
    while isinstance(first, (list, tuple)) and depth <= len(_AXES):
        depth, first = depth + 1, first[0] if first else None
    _check_depth(depth)
    try:
        lists = _READERS[depth].validator.validate_python(value)
    except ValidationError as error:
        problem = error.errors()[0]
        cause = {"finite_number": "NaN or infinity", "list_type": "no list where its neighbours have one"}
        found = cause.get(problem["type"], "something that is not a finite number")
        raise ValueError(f"has {found}{_place(problem['loc'], depth)}") from None
    try:
        return np.array(lists, np.float64)
    except ValueError:
        raise ValueError(f"is ragged: {_first_uneven(lists, depth)}") from None


def _check_depth(depth: int) -> None:
    if depth > len(_AXES):
        raise ValueError(f"is nested more than {len(_AXES)} lists deep")


def _path(indexes: Any, depth: int) -> str:
    axes = ("entry",) if depth == 1 else _AXES[-depth:]
    return ", ".join(f"{axis} {index}" for axis, index in zip(axes, indexes, strict=False))


def _place(indexes: Any, depth: int) -> str:
    return f" at {_path(indexes, depth)}" if indexes else ""


def _first_uneven(lists: list[Any], depth: int) -> str:
    level: list[tuple[Shape, Any]] = [((), lists)]
    for noun in (*_AXES[1 - depth : -1], "value"):
        level = [((*path, index), item) for path, items in level for index, item in enumerate(items)]
        first_path, first = level[0]
        for path, items in level:
            if len(items) != len(first):
                return (
                    f"{_path(path, depth)} has {counted(len(items), noun)} "
                    f"where {_path(first_path, depth)} has {len(first)}"
                )
    raise AssertionError("NumPy refused lists that are even")


def _schema(*depths: int) -> WithJsonSchema:
    forms: list[dict[str, Any]] = [{"type": "number"}]
    while len(forms) <= max(depths):
        forms.append({"type": "array", "items": forms[-1], "minItems": 1})
    return WithJsonSchema({"anyOf": [forms[depth] for depth in depths]})


# What a user sends.
_Read = Annotated[Array, PlainValidator(to_array), PlainSerializer(to_lists)]
Values = Annotated[_Read, _schema(1, 2, 3)]
Weights = Annotated[_Read, _schema(1, 2, 3, 4)]
PerChannel = Annotated[_Read, _schema(0, 1)]


def _outgoing(array: Array, info: SerializationInfo) -> Any:
    """In float64, so that a float32 cell reads the same in an output as in its step."""
    if info.mode_is_json():
        return array.tolist()
    return array.astype(np.float64) if array.dtype == np.float32 else array


# What the engine sends back, and has already checked.
Computed = Annotated[Array, PlainValidator(np.asarray), PlainSerializer(_outgoing), _schema(1, 2, 3, 4)]


def is_vector(shape: Shape) -> bool:
    """Maps of one cell each count as a vector too."""
    return all(size == 1 for size in shape[1:])
