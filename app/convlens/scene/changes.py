"""Single cells laid over a large tensor, so that an edit to a seed or a photo need not spell out the rest."""

from typing import Annotated

from pydantic import Field, FiniteFloat

from convlens.errors import SceneError
from convlens.scene.tensor import Array, Shape
from convlens.words import dims

Index = Annotated[str, Field(pattern=r"^[0-9]{1,10}(,[0-9]{1,10}){0,3}$")]
Changes = Annotated[
    dict[Index, Annotated[FiniteFloat, Field(strict=True)]],
    Field(max_length=10_000, description='Cells that differ from the rest, such as {"0,2,1": 5}.'),
]


def index_of(key: str) -> Shape:
    return tuple(map(int, key.split(",")))


def key_of(index: Shape) -> str:
    return ",".join(map(str, index))


def lies_within(index: Shape, shape: Shape) -> bool:
    return len(index) == len(shape) and all(0 <= at < size for at, size in zip(index, shape, strict=True))


def check_changes(changes: Changes | None, shape: Shape, owner: str = "") -> None:
    """The message continues a layer's label, unless `owner` names something else."""
    for key in changes or ():
        if not lies_within(index_of(key), shape):
            raise SceneError(f"{owner} has a change at {key}, outside its {dims(shape)} numbers".lstrip())


def with_changes(values: Array, changes: Changes | None) -> Array:
    if not changes:
        return values
    values = values.copy()
    for key, value in changes.items():
        values[index_of(key)] = value
    return values
