"""See how every number in a convolutional network comes about."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from convlens.errors import SceneError
    from convlens.library.explanation import Explanation
    from convlens.library.scene import Scene, load

__version__ = "0.1.0"
__all__ = ["Explanation", "Scene", "SceneError", "__version__", "load"]

# Imported on first use, so that the command starts without NumPy.
_HOMES = {
    "Explanation": "library.explanation",
    "Scene": "library.scene",
    "SceneError": "errors",
    "load": "library.scene",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'convlens' has no attribute {name!r}")
        return getattr(import_module(f"convlens.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
