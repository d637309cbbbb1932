"""Finds the class for each layer type, so that adding one needs no list to be kept."""

from importlib import import_module
from pkgutil import iter_modules
from types import ModuleType
from typing import Any

from convlens.scene.layers import KINDS


def class_for_each_type(package: ModuleType) -> dict[str, Any]:
    """The classes in a package's modules, by the layer types that each lists in its own `types`."""
    modules = (import_module(f"{package.__name__}.{each.name}") for each in iter_modules(package.__path__))
    classes = (each for module in modules for each in vars(module).values() if isinstance(each, type))
    found = {name: each for each in classes for name in vars(each).get("types", ())}
    if missing := KINDS.keys() - found.keys():
        raise NotImplementedError(f"no class in {package.__name__} lists {sorted(missing)} in its types")
    return found
