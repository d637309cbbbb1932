"""Models whose fields can be set by environment variables."""

import os
from typing import Any, ClassVar

from pydantic import BaseModel, model_validator


class FromEnvironment(BaseModel, extra="forbid"):
    """A field that is not given comes from its name after `prefix`, in either case. Empty means unset.

    pydantic-settings does this too, but importing it takes a tenth of a short command's time.
    """

    prefix: ClassVar[str]

    @model_validator(mode="before")
    @classmethod
    def _with_variables(cls, given: dict[str, Any]) -> dict[str, Any]:
        variables = {name.upper(): value for name, value in os.environ.items() if value}
        names = {field: cls.prefix + field.upper() for field in cls.model_fields}
        return {field: variables[name] for field, name in names.items() if name in variables} | given
