"""The scene: an input and the layers that read it."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import (
    BeforeValidator,
    Discriminator,
    Field,
    StrictBool,
    StrictInt,
    Tag,
    ValidationError,
    model_validator,
)

from convlens.errors import SceneError
from convlens.limits import LIMITS
from convlens.scene.changes import Changes
from convlens.scene.json_text import read_json
from convlens.scene.layers import LARGEST, Count, LayerSpec, Name, Seed, Strict
from convlens.scene.messages import describe
from convlens.scene.photos.framing import Framing
from convlens.scene.photos.preprocess import Preprocess
from convlens.scene.plan import Plan
from convlens.scene.tensor import Values

# How a scene file carries a picture, in place of its id.
EMBEDDED = "data:image/png;base64,"

AssetId = Annotated[str, Field(pattern=r"^[a-z0-9-]{1,64}$")]
_Index = Annotated[StrictInt, Field(ge=0)]


class ImageInput(Strict):
    image: str = Field(pattern=r"^([a-z0-9-]{1,64}|data:image/png;base64,[A-Za-z0-9+/=]+)$")
    framed: Framing | None = Field(None, description="How these pixels were already cut from a photo.")


class SeededInput(Strict):
    shape: list[Count] = Field(min_length=1, max_length=3)
    seed: Seed = 0


def _input_form(value: Any) -> str:
    if isinstance(value, list):
        return "(values)"
    if isinstance(value, ImageInput) or (isinstance(value, dict) and "image" in value):
        return "(image)"
    return "(seeded)" if isinstance(value, SeededInput | dict) else "(values)"


Input = Annotated[
    Annotated[Values, Tag("(values)")]
    | Annotated[ImageInput, Tag("(image)")]
    | Annotated[SeededInput, Tag("(seeded)")],
    Discriminator(_input_form),
]


Labels = Annotated[
    Annotated[list[Name], Field(fail_fast=True), Tag("(names)")]
    | Annotated[Literal["imagenet"], Tag("(known)")],
    Discriminator(lambda given: "(known)" if given == "imagenet" else "(names)"),
]
Target = Annotated[
    Annotated[_Index, Field(le=LARGEST), Tag("(class)")] | Annotated[Values, Tag("(values)")],
    Discriminator(
        lambda value: "(values)" if isinstance(value, list | tuple) or np.ndim(value) else "(class)"
    ),
]
Rate = Annotated[float, Field(strict=True, ge=0, le=LARGEST)]
DEFAULT_RATE = 0.01


def _preset_by_name(value: Any) -> Any:
    return {"preset": value} if isinstance(value, str) else value


# Which of a layer's tensors a gradient is of. "input" is the first that it reads.
Gradient = Literal["output", "input", "weights", "bias"]


class Landing(Strict):
    layer: Annotated[StrictInt, Field(ge=-1)]
    cell: Annotated[tuple[_Index, ...], Field(min_length=1, max_length=4)]
    channel: _Index | None = None
    gradient: Gradient | None = None


class Scene(Strict):
    version: Literal[1] = 1
    title: Name | None = None
    input: Input
    changes: Changes | None = None
    layers: list[LayerSpec] = Field(default_factory=list, fail_fast=True)
    model: AssetId | None = None
    preprocess: (
        Annotated[Preprocess, BeforeValidator(_preset_by_name, json_schema_input_type=Preprocess | str)]
        | None
    ) = Field(
        None, description="How a picture becomes the input. Numbers that are sent as lists are never changed."
    )
    softmax: StrictBool = Field(False, description="Add a softmax to a model that ends in logits.")
    labels: Labels | None = Field(
        None, description='A name for each final output, or "imagenet" for its 1,000.'
    )
    target: Target | None = Field(
        None, description="For the loss: the right class, or numbers in the last layer's shape."
    )
    rate: Rate | None = Field(None, description=f"The learning rate of an update; by default {DEFAULT_RATE}.")
    training: Plan | None = Field(None, description="What /train and the training picture do by default.")
    # It is no part of the scene's JSON, so that a scene has one token wherever it was saved.
    landing: Landing | None = Field(
        None, exclude=True, description="Where a scene file opens. Requests name their own layer and cell."
    )

    @model_validator(mode="after")
    def _one_network(self) -> Self:
        if self.model and self.layers:
            raise ValueError("a scene takes layers or a model, not both")
        if self.softmax and not self.model:
            raise ValueError('"softmax" is for a model; end the layers with {"type": "softmax"}')
        LIMITS.require("layers", len(self.layers), "the scene has {} layers")
        return self

    def to_json(self) -> bytes:
        """The shortest JSON of the scene alone, whatever else a request put beside it."""
        fields = set(Scene.model_fields)
        return self.model_dump_json(include=fields, exclude_unset=True, exclude_none=True).encode()


def read_scene(source: bytes | str | dict[str, Any]) -> Scene:
    """A scene from JSON text or a dict, or a SceneError that says what is wrong with it."""
    text = source.encode(errors="replace") if isinstance(source, str) else source
    try:
        return Scene.model_validate(read_json(text) if isinstance(text, bytes) else text)
    except ValidationError as error:
        raise SceneError(describe(error.errors())) from None
