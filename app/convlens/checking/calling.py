"""Calls a student's function, and says in words what went wrong if it gives no arrays."""

import inspect
import traceback
from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any

import numpy as np

from convlens.errors import SceneError
from convlens.library.sources import plain
from convlens.scene.tensor import Array
from convlens.words import counted

Function = Callable[..., Any]


class NoAnswerError(Exception):
    """The message is for the student."""


def takes(function: Function, count: int) -> bool:
    if not callable(function):
        raise SceneError("give the function itself, with no brackets after its name, as in check(my_conv)")
    try:
        inspect.signature(function).bind(*range(count))
    except TypeError:
        return False
    except ValueError:
        pass  # A built-in function may not say.
    return True


def answers_of(function: Function, arguments: dict[str, Any], parts: Sequence[str]) -> list[Array]:
    """An array for each of the `parts` that it should return."""
    if not takes(function, len(arguments)):
        raise NoAnswerError(f"It must take {len(arguments)} arguments: {', '.join(arguments)}.")
    handed = deepcopy(arguments)
    try:
        returned = function(*handed.values())
    except Exception as error:
        raise NoAnswerError(_raised(error)) from error
    for name, value in arguments.items():
        if not np.array_equal(handed[name], value):
            raise NoAnswerError(
                f"It changes its argument {name}, which its caller still needs. Work on {name}.copy()."
            )
    if returned is None:
        raise NoAnswerError("It returns None. Is its return statement missing?")
    if len(parts) == 1:
        if isinstance(returned, tuple) and len(returned) == 2 and isinstance(returned[1], tuple | dict):
            raise NoAnswerError("It returns a pair. Return the output alone, without a cache.")
        return [as_array(returned, parts[0])]
    if not isinstance(returned, tuple | list) or len(returned) != len(parts):
        given = counted(len(returned), "value") if isinstance(returned, tuple | list) else "one value"
        raise NoAnswerError(f"It returns {given}, and should return {len(parts)}: {', '.join(parts)}.")
    return [as_array(each, part) for each, part in zip(returned, parts, strict=True)]


def as_array(value: Any, part: str) -> Array:
    try:
        array = np.asarray(plain(value))
    except (TypeError, ValueError):
        raise NoAnswerError(f"For {part} it gives lists of different lengths, which make no array.") from None
    if array.dtype.kind not in "biuf":
        kind = "None" if value is None else f"a {type(value).__name__}"
        raise NoAnswerError(f"For {part} it gives {kind}, which is not an array of real numbers.")
    return array.astype(np.float64)


def _raised(error: Exception) -> str:
    """With the last line that ran in the student's own file."""
    frames = traceback.extract_tb(error.__traceback__)[1:]
    words = f"It raises {type(error).__name__}: {str(error).strip()[:400]}".rstrip(": ")
    if own := [each for each in frames if each.filename == frames[0].filename]:
        words += f"\n  at line {own[-1].lineno}, in {own[-1].name}: {own[-1].line or ''}".rstrip(": ")
    if "Tensor" in str(error) and "ndarray" in str(error):
        words += "\nThe arguments are NumPy arrays. torch.from_numpy makes a tensor of one."
    return words
