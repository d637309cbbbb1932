"""The convlens command. Heavy imports wait until a subcommand needs them."""

import gc
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from io import TextIOWrapper
from types import ModuleType
from typing import TYPE_CHECKING

from convlens.cli.arguments import parser
from convlens.errors import SceneError, StoreFullError, UndecidedError

if TYPE_CHECKING:
    from pydantic_core import ErrorDetails

_INTERRUPTED = 130
_MODULES = {"store": "store", "fetch": "fetch", "quiz": "teaching", "site": "teaching"}


def main(arguments: Sequence[str] | None = None) -> None:
    # A pipe may otherwise have an encoding without × and −.
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    warnings.formatwarning = lambda message, *_, **__: f"convlens: {message}\n"
    options = parser().parse_args(arguments)
    try:
        getattr(_module_of(options.command), options.command)(options)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as head, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    except (ValueError, OSError, StoreFullError) as error:
        cause = _cause(error)
        sys.exit(f"convlens: {cause if isinstance(error, UndecidedError) else ' '.join(cause.split())}")


def _module_of(command: str) -> ModuleType:
    """Starting up is most of a short command's work."""
    if command == "serve":
        return import_module("convlens.cli.serve")
    # Idle BLAS threads spin for 2 to this power of cycles, and Pydantic searches every package for plugins.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    # What imports create lives until the end, so the collector need never look at it.
    gc.disable()
    try:
        return import_module(f"convlens.cli.{_MODULES.get(command, 'commands')}")
    finally:
        gc.freeze()
        gc.enable()


def _cause(error: Exception) -> str:
    from pydantic import ValidationError

    match error:
        case OSError(filename=str() | os.PathLike() as name):
            return f"{name}: {error.strerror}"
        case ValidationError(title="Settings" | "Limits"):
            return _bad_setting(error.title, error.errors()[0])
        case SceneError() | OSError() | StoreFullError():
            return str(error)
    raise error


def _bad_setting(kind: str, finding: "ErrorDetails") -> str:
    field = str(finding["loc"][0])
    variable = f"CONVLENS_{'MAX_' if kind == 'Limits' else ''}{field.upper()}"
    name = variable if kind == "Limits" else f"--{field.replace('_', '-')} ({variable})"
    rule = finding["msg"].removeprefix("Input ").partition(", unable to")[0]
    if field == "public_url":
        rule = "should be an address such as https://example.org/convlens"
    return f"{name} {rule}; got {finding['input']!r}"
