"""The scene: an input and the layers that read it."""

from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, Tag, ValidationError, model_validator

from convlens.errors import SceneError
from convlens.limits import LIMITS
from convlens.scene.layers import Count, LayerSpec, Name, Seed, Strict
from convlens.scene.messages import describe
from convlens.scene.tensor import Values

AssetId = Annotated[str, Field(pattern=r"^[a-z0-9-]{1,64}$")]


class ImageInput(Strict):
    image: AssetId


class SeededInput(Strict):
    shape: list[Count] = Field(min_length=1, max_length=3)
    seed: Seed = 0


def _input_form(value: Any) -> str:
    if isinstance(value, ImageInput) or (isinstance(value, dict) and "image" in value):
        return "(image)"
    return "(seeded)" if isinstance(value, SeededInput | dict) else "(values)"


Input = Annotated[
    Annotated[Values, Tag("(values)")]
    | Annotated[ImageInput, Tag("(image)")]
    | Annotated[SeededInput, Tag("(seeded)")],
    Discriminator(_input_form),
]


class Scene(Strict):
    version: Literal[1] = 1
    title: Name | None = None
    input: Input
    layers: list[LayerSpec] = Field(default_factory=list, fail_fast=True)
    model: AssetId | None = None
    labels: list[Name] | None = Field(None, fail_fast=True, description="A name for each final output.")

    @model_validator(mode="after")
    def _one_network(self) -> Self:
        if self.model and self.layers:
            raise ValueError("a scene takes layers or a model, not both")
        LIMITS.require("layers", len(self.layers), "the scene has {} layers")
        return self

    def to_json(self) -> bytes:
        """The shortest JSON of the scene alone, whatever else a request put beside it."""
        fields = set(Scene.model_fields)
        return self.model_dump_json(include=fields, exclude_unset=True, exclude_none=True).encode()


def read_scene(source: bytes | str | dict[str, Any]) -> Scene:
    """A scene from JSON text or a dict, or a SceneError that says what is wrong with it."""
    try:
        return Scene.model_validate(source) if isinstance(source, dict) else Scene.model_validate_json(source)
    except ValidationError as error:
        raise SceneError(describe(error.errors())) from None
