"""Which class runs each layer type, and the steps that they give."""

from typing import TYPE_CHECKING, Annotated, Union, get_type_hints

from pydantic import Field

from convlens.discovery import class_for_each_type
from convlens.engine import layers
from convlens.engine.layer import Layer, Step

LAYER_TYPES: dict[str, type[Layer]] = class_for_each_type(layers)

if TYPE_CHECKING:
    AnyStep = Step
else:
    _steps = tuple(get_type_hints(each.step)["return"] for each in LAYER_TYPES.values())
    AnyStep = Annotated[Union[_steps], Field(discriminator="kind")]  # noqa: UP007
