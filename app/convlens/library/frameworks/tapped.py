"""A model that was exported with each module's output as an extra output."""

from collections.abc import Sequence

from onnx import ModelProto

from convlens.scene.onnx_import.graph import needed_nodes
from convlens.scene.onnx_import.modules import Modules, record_modules

# What an exporter adds to hand a value out in the framework's own layout.
_HANDING_OUT = ("Identity", "Transpose", "Reshape", "Squeeze", "Unsqueeze", "Cast")


def with_module_names(model: ModelProto, modules: Sequence[str]) -> bytes:
    """The model with its first output alone. `modules` name the last outputs, in the order that they ran."""
    graph, found = model.graph, Modules()
    makers = {value: node for node in graph.node for value in node.output}
    needed = {
        value for node in needed_nodes(list(graph.node), [graph.output[0].name]) for value in node.output
    }
    for module, output in zip(modules, graph.output[len(graph.output) - len(modules) :], strict=True):
        value = output.name
        while value not in needed and value in makers and makers[value].op_type in _HANDING_OUT:
            value = makers[value].input[0]
        found.setdefault(value, []).append(module)
    del graph.output[1:]
    record_modules(model, found)
    return model.SerializeToString()
