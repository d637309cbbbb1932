"""Names that say which value each of a framework's modules gave, and the layers that take those names.

An exporter's own names only hint at this, so a model that convlens exports itself carries them.
"""

from collections.abc import Mapping

from onnx import ModelProto
from pydantic import TypeAdapter

from convlens.scene.layers import LayerSpec, Name
from convlens.scene.onnx_import.records import read_record, write_record

# For each ONNX value, the modules whose output it is, from the innermost out.
Modules = dict[str, list[str]]

_KEY = "convlens.modules"
_MODULES: TypeAdapter[Modules] = TypeAdapter(dict[str, list[Name]])


def record_modules(model: ModelProto, modules: Modules) -> None:
    write_record(model, _KEY, modules)


def recorded_modules(model: ModelProto) -> Modules:
    return read_record(model, _KEY, _MODULES, "modules' names")


def layer_names(layers: Mapping[str, LayerSpec], gave: dict[str, str]) -> dict[str, str]:
    """Each layer's new name: that of the first module that `gave` it, or else one that no module has."""
    owners = {layer: module for module, layer in reversed(gave.items()) if module != "input"}
    names, taken = {"input": "input"}, {"input", *gave}
    for layer, spec in layers.items():
        # A step on the way to a module's output, such as the convolution before its activation.
        stem = f"{layer}.{spec.type}" if layer in gave and layer != spec.type else layer
        name, count = stem, 1
        while name in taken:
            count += 1
            name = f"{stem}_{count}"
        names[layer] = owners.get(layer, name)
        taken.add(names[layer])
    return names


def renamed(spec: LayerSpec, names: Mapping[str, str]) -> LayerSpec:
    sources = [names[each] for each in spec.sources or ()]
    return spec.model_copy(update={"name": names[str(spec.name)], "sources": sources})
