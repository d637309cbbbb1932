"""What an operator's translation works with: its node, and the layers made so far."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
from onnx import NodeProto, helper
from pydantic import TypeAdapter

from convlens.errors import SceneError
from convlens.limits import LIMITS
from convlens.scene.layers import SPECS, LayerSpec, LearningNode
from convlens.scene.onnx_import.flow import UNPADDED, VECTOR, Flow, UnsupportedError
from convlens.scene.onnx_import.graph import BATCH, Graph
from convlens.scene.onnx_import.names import readable_name
from convlens.scene.tensor import Array

Value = Array | Flow

_SPEC: TypeAdapter[LayerSpec] = TypeAdapter(LayerSpec)


class Layers:
    """The layers made so far, by name and in order."""

    def __init__(self) -> None:
        self.specs: dict[str, LayerSpec] = {}
        self._uses: Counter[str] = Counter()

    def add(self, wish: str, kind: str, sources: list[str], **options: Any) -> str:
        LIMITS.require("layers", len(self.specs) + 1, "brings the model to {} layers")
        # Nodes that share a name, and merges, which carry their block's, are told apart by what they do.
        shared = wish in self.specs and self.specs[wish].type != kind
        blocks = len(sources) > 1 and any(each.startswith(f"{wish}.") for each in self.specs)
        name = stem = f"{wish}.{kind}" if shared or blocks else wish or kind
        while name in self.specs or name == "input":
            self._uses[stem] += 1
            name = f"{stem}_{self._uses[stem] + 1}"
        self.specs[name] = _SPEC.validate_python({"type": kind, "name": name, "from": sources, **options})
        return name

    def amend(self, name: str, **options: Any) -> None:
        fields = {key: value for key, value in self.specs[name] if key != "sources"}
        self.specs[name] = _SPEC.validate_python({**fields, "from": self.specs[name].sources, **options})

    def fields(self, name: str) -> dict[str, Any]:
        """A layer's type and options. The input has none."""
        return dict(self.specs.get(name, ()))

    def padded(self, flow: Flow) -> Flow:
        """Padding that no window can take over becomes a layer: a 1×1 convolution that copies."""
        if flow.unfinished:
            raise UnsupportedError(f"reads {flow.unfinished}")
        if flow.padding == UNPADDED:
            return flow
        channels = flow.size(0)
        LIMITS.require("weights", channels, "pads {} channels")
        copies = np.broadcast_to(np.float32(1), (channels, 1, 1, 1))
        options = {"groups": channels, "padding": flow.padding, "padding_mode": flow.padding_mode}
        name = self.add("pad", "conv", [flow.layer], weights=copies, frozen=True, **options)
        return replace(flow, layer=name, padding=UNPADDED, padding_mode="zeros")

    def flattened(self, flow: Flow, order: str = "chw") -> Flow:
        if not flow.is_maps:
            return flow
        name = self.add("", "flatten", [self.padded(flow).layer], order=order)
        return Flow(name, (flow.size(BATCH), flow.size(0) * flow.size(1) * flow.size(2)), VECTOR, False)


class Call:
    """One node, with the values of its inputs. `attributes` holds those that are still unread."""

    def __init__(
        self,
        node: NodeProto,
        inputs: list[Value | None],
        graph: Graph,
        layers: Layers,
        output: int = 0,
        *,
        is_trained: bool = False,
    ) -> None:
        self.is_trained = is_trained
        self.node, self.inputs, self.layers, self.output = node, inputs, layers, output
        self.opset, self.second_edition = graph.opset, graph.second_edition
        self.attributes = {each.name: helper.get_attribute_value(each) for each in node.attribute}

    def take(self, attribute: str, default: Any = None) -> Any:
        value = self.attributes.pop(attribute, default)
        return value.decode() if isinstance(value, bytes) else value

    def expect(self, attribute: str, default: Any, *others: Any) -> Any:
        """Take an attribute that is implemented only for these values."""
        value = self.take(attribute, default)
        if value not in (default, *others):
            raise UnsupportedError(f"has {attribute} = {str(value)[:40]}, which convlens does not implement")
        return value

    @property
    def layer_positions(self) -> list[int]:
        """Which inputs depend on the image."""
        return [at for at, each in enumerate(self.inputs) if isinstance(each, Flow)]

    def unpadded(self, position: int = 0) -> Flow:
        """An input whose padding, if any, is left for the caller to apply."""
        value = self.inputs[position]
        if not isinstance(value, Flow):
            raise UnsupportedError(f"has a constant as input {position}, where convlens needs a layer")
        return value

    def flow(self, position: int = 0) -> Flow:
        return self.layers.padded(self.unpadded(position))

    def optional(self, position: int) -> Array | None:
        value = self.inputs[position] if position < len(self.inputs) else None
        if isinstance(value, Flow):
            raise UnsupportedError(f"computes input {position} from the image, and convlens needs a constant")
        return value

    def weights(self, position: int, *, required: bool = True) -> Any:
        value = self.optional(position)
        if value is None and required:
            raise SceneError(f"is damaged: it lacks input {position}")
        return None if value is None else value.astype(np.float32, copy=False)

    def setting(self, attribute: str, position: int, default: Any = None) -> Any:
        """What older opsets give as an attribute, and newer ones as an input."""
        value = self.optional(position)
        return self.take(attribute, default) if value is None else value.tolist()

    def emit(self, kind: str, *sources: Flow, **options: Any) -> Flow:
        """Add a layer. The result lies as its first source does."""
        if issubclass(SPECS[kind], LearningNode):
            options.setdefault("frozen", not self.is_trained)
        name = self.layers.add(readable_name(self.node), kind, [each.layer for each in sources], **options)
        return Flow(name, sources[0].shape, sources[0].axes, sources[0].is_maps)


def short(number: object) -> float:
    """The shortest decimal that gives the same float32, so that 0.2 is not shown as 0.200000003."""
    numbers = np.asarray(number, np.float32).reshape(-1)
    if len(numbers) != 1:
        raise SceneError("is damaged: it has a list where one number belongs")
    return float(str(numbers[0]))
