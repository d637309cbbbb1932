"""What environment variables say: a model's fields, and whether there is a screen."""

import os
import sys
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


def has_display() -> bool:
    """Without one, `webbrowser` would start a text browser in this process's own terminal."""
    display = (
        sys.platform in ("darwin", "win32") or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    )
    return bool(display) and "SSH_CONNECTION" not in os.environ
