"""Walks a graph at one input size, and turns each node into layers, a view or a constant."""

import re
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
from onnx import NodeProto
from pydantic import ValidationError

from convlens.errors import SceneError
from convlens.scene.layers import LayerSpec
from convlens.scene.messages import describe
from convlens.scene.onnx_import.builder import Call, Layers, Value
from convlens.scene.onnx_import.constants import FOLDABLE, MEASURING, Folder
from convlens.scene.onnx_import.files import REEXPORT
from convlens.scene.onnx_import.flow import UNPADDED, VECTOR, Flow, UnsupportedError
from convlens.scene.onnx_import.graph import Graph, is_standard
from convlens.scene.onnx_import.modules import layer_names, renamed
from convlens.scene.onnx_import.operators import OPERATORS
from convlens.scene.tensor import Shape

_QUANTISED = re.compile("Quantize|^QLinear|Integer$")


@dataclass(frozen=True)
class Translation:
    layers: list[LayerSpec]
    # For each layer, the ONNX value that holds the same numbers.
    origins: dict[str, tuple[str, Flow]]
    # Why the layers end before the model does.
    fault: SceneError | None
    # The length of the output, if it is a vector.
    classes: int
    # The layer that holds each module's output, where the file names its modules.
    aliases: dict[str, str]

    @property
    def ends_in_logits(self) -> bool:
        last = next((each.type for each in reversed(self.layers) if each.type != "flatten"), None)
        return self.classes > 1 and last not in ("softmax", "sigmoid")


def translate(graph: Graph, shape: Shape) -> Translation:
    walk = _Translator(graph, shape)
    for node in graph.nodes:
        made = len(walk.layers.specs)
        try:
            with np.errstate(all="ignore"):
                walk.visit(node)
        # The onnx package raises many kinds of error on a damaged node, and each must become a message.
        except Exception as error:
            fault = SceneError(f"{_label(node)} {_cause(node, error)}", layer=made)
            return walk.translation(made, fault, 0)
    classes = walk.finish()
    return walk.translation(len(walk.layers.specs), None, classes)


class _Translator:
    def __init__(self, graph: Graph, shape: Shape) -> None:
        self.graph, self.layers = graph, Layers()
        self.origins: dict[str, tuple[str, Flow]] = {}
        self.folder = Folder(sum(each.size for each in graph.constants.values()))
        self.readers = Counter(graph.outputs)
        self.readers.update(
            name for node in graph.nodes if node.op_type not in MEASURING for name in node.input
        )
        entry = graph.entry
        self.values: dict[str, Value] = {**graph.constants}
        # A file that marks none of its numbers as trained tells nothing about any.
        self.trained = dict(
            graph.trained if any(graph.trained.values()) else dict.fromkeys(graph.constants, True)
        )
        self.values[entry.name] = Flow("input", entry.sized(shape), entry.axes, len(shape) > 1)
        # The layer that each module gave.
        self.gave = dict.fromkeys(graph.modules.get(entry.name, ()), "input")

    def visit(self, node: NodeProto) -> None:
        operator = node.op_type if is_standard(node.domain) else ""
        if operator not in OPERATORS and operator not in FOLDABLE:
            raise UnsupportedError("is an operator that convlens does not support")
        if missing := [name for name in node.input if name and name not in self.values]:
            raise SceneError(f'reads "{missing[0][:100]}", which no earlier node gives; {REEXPORT}')
        inputs = [self.values[name] if name else None for name in node.input]
        if any(self.readers[name] for name in node.output[1:] if name) and operator not in FOLDABLE:
            raise UnsupportedError("has a second output in use, which convlens does not compute")
        call = Call(node, inputs, self.graph, self.layers)
        constant = operator in MEASURING or not call.layer_positions
        is_trained = operator not in MEASURING and any(map(self.trained.get, node.input))
        for name in node.output if constant else ():
            self.trained.setdefault(name, is_trained)
        if constant and operator == "Identity":
            self.values[node.output[0]] = self.values[node.input[0]]
        elif constant and operator in FOLDABLE:
            self.values.update(zip(node.output, self.folder.fold(call), strict=True))
        elif constant or operator not in OPERATORS:
            where = "on constants" if constant else "on a layer's output"
            raise UnsupportedError(f"is an operator that convlens does not support {where}")
        else:
            for at, name in enumerate(node.output):
                if not at or (name and self.readers[name]):
                    call = Call(node, inputs, self.graph, self.layers, at, is_trained=is_trained)
                    self._keep(name, OPERATORS[operator](call), call)

    def _keep(self, name: str, flow: Flow, call: Call) -> None:
        if call.attributes:
            raise UnsupportedError(
                f"has the attribute {min(call.attributes)[:60]}, which convlens does not implement"
            )
        if flow.unfinished and name in self.graph.outputs:
            raise UnsupportedError(f"ends in {flow.unfinished}")
        if self.graph.modules.get(name) and not flow.unfinished:
            flow = self._whole(flow)
            self.gave |= dict.fromkeys(self.graph.modules[name], flow.layer)
        self.values[name] = replace(flow, private=flow.private and self.readers[name] == 1)
        if flow.padding == UNPADDED and not flow.unfinished:
            self.origins[flow.layer] = (name, flow)

    def _whole(self, flow: Flow) -> Flow:
        """A module's output as a layer, with nothing left to do, and which no later node may join."""
        flow = self.layers.padded(flow)
        return replace(
            self.layers.flattened(flow) if flow.is_column and flow.lies_as(VECTOR) else flow, private=False
        )

    def translation(self, made: int, fault: SceneError | None, classes: int) -> Translation:
        specs = list(self.layers.specs.values())[:made]
        if not self.graph.modules:
            return Translation(specs, self.origins, fault, classes, {})
        names = layer_names(self.layers.specs, self.gave)
        origins = {names[layer]: origin for layer, origin in self.origins.items()}
        aliases = {module: names[layer] for module, layer in self.gave.items() if module != "input"}
        return Translation([renamed(spec, names) for spec in specs], origins, fault, classes, aliases)

    def finish(self) -> int:
        """Make the last layer hold the model's output in its shape. Gives its length, or 0 for maps."""
        first, *others = self.graph.nodes[-1].output
        name = next((each for each in others[::-1] if each in self.values), first)
        flow = self.values[name]
        if not isinstance(flow, Flow):
            raise SceneError(f"the model is damaged: its output does not depend on its input; {REEXPORT}")
        flow = self.layers.padded(flow)
        if flow.is_column and len(flow.shape) < 3:
            flow = self.layers.flattened(flow)
        self.origins[flow.layer] = (name, flow)
        return flow.size(0) if flow.is_column else 0


def _label(node: NodeProto) -> str:
    operator = node.op_type if is_standard(node.domain) else f"{node.domain}.{node.op_type}"
    return f'the model stops at node "{(node.name or node.output[0])[-100:]}" ({operator[:60]}): it'


def _next_step(node: NodeProto) -> str:
    if _QUANTISED.search(node.op_type):
        return "open the model as it was before it was quantised"
    if str(node.domain).startswith("com.microsoft"):
        return "open the model as it was before ONNX Runtime optimised it"
    return "export the model without this step, or cut it off here with onnx.utils.extract_model"


def _cause(node: NodeProto, error: Exception) -> str:
    if isinstance(error, UnsupportedError):
        return f"{error}; {_next_step(node)}"
    if isinstance(error, SceneError):
        return str(error)
    if isinstance(error, ValidationError):
        findings = [{**each, "loc": each["loc"][1:]} for each in error.errors()]
        return f"is damaged: {describe(findings)}"
    detail = " ".join(str(error)[:160].split())
    return f"is damaged, or does not fit this input size ({detail}); {REEXPORT}"
