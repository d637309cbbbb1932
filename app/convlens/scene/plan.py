"""How a scene is to be trained, at its own rate."""

from typing import Literal

from pydantic import Field, ValidationError

from convlens.errors import SceneError
from convlens.scene.layers import Count, Seed, Strict
from convlens.scene.messages import describe

DataName = Literal["digits", "lines"]


class Plan(Strict):
    steps: Count = Field(100, description="One example a step.")
    seed: Seed = Field(0, description="With data: the examples' order, and any weights that are not given.")
    data: DataName | None = Field(None, description="Bundled examples, in place of the input and target.")

    @staticmethod
    def over(own: "Plan | None", **given: object) -> "Plan":
        """A scene's own plan, with these fields in place of its own."""
        try:
            return Plan.model_validate((own.model_dump() if own else {}) | given)
        except ValidationError as error:
            raise SceneError(describe(error.errors())) from None
