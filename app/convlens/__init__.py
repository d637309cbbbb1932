"""See how every number in a convolutional network comes about."""

from importlib import import_module
from typing import TYPE_CHECKING

from convlens.collector import collector_paused

if TYPE_CHECKING:
    from convlens.checking.functions import check, check_backward, check_pool
    from convlens.checking.layers import check_layer
    from convlens.checking.report import Report
    from convlens.errors import SceneError
    from convlens.library.explanation import Explanation
    from convlens.library.scene import Scene, load

__version__ = "0.1.0"
__all__ = [
    "Explanation",
    "Report",
    "Scene",
    "SceneError",
    "__version__",
    "check",
    "check_backward",
    "check_layer",
    "check_pool",
    "load",
]

# Imported on first use, so that the command starts without NumPy.
_HOMES = {
    "Explanation": "library.explanation",
    "Report": "checking.report",
    "Scene": "library.scene",
    "SceneError": "errors",
    "check": "checking.functions",
    "check_backward": "checking.functions",
    "check_layer": "checking.layers",
    "check_pool": "checking.functions",
    "load": "library.scene",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'convlens' has no attribute {name!r}")
        with collector_paused():
            return getattr(import_module(f"convlens.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
