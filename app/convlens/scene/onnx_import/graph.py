"""An ONNX file's nodes and weights, before any input size is chosen."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from heapq import heappop, heappush
from typing import Any

from onnx import ModelProto, NodeProto, TensorProto, ValueInfoProto, numpy_helper

from convlens.errors import SceneError
from convlens.scene.onnx_import.declared import declared_preprocessing
from convlens.scene.onnx_import.edition import is_second_edition, rescales_batch_norms
from convlens.scene.onnx_import.files import REEXPORT, is_external
from convlens.scene.onnx_import.idioms import fused
from convlens.scene.onnx_import.modules import Modules, recorded_modules
from convlens.scene.onnx_import.signals import signal_channels
from convlens.scene.onnx_import.trained import Trained, trained_in
from convlens.scene.tensor import Array, Shape
from convlens.words import dims

OLDEST_OPSET = 7
# In `axes`, the dimension that counts the images of a batch.
BATCH = -1

Axes = tuple[int | None, ...]
Sizes = tuple[int | None, ...]

_TO_CHANNELS_FIRST = [0, 3, 1, 2]
_SIGNALS: dict[str, Axes] = {"first": (BATCH, 0, 2), "last": (BATCH, 2, 0), "one": (BATCH, 2)}


@dataclass(frozen=True)
class Entry:
    """The model's input. `sizes` are as declared, None where dynamic; `axes` are as in a Flow."""

    name: str
    sizes: Sizes
    axes: Axes

    @property
    def shape(self) -> Sizes:
        """As the engine sees it: C×H×W, or a vector."""
        sizes = dict(zip(self.axes, self.sizes, strict=True))
        return tuple(sizes.get(axis, 1) for axis in range(3 if 2 in sizes else 1))

    def sized(self, shape: Shape) -> Shape:
        """The ONNX shape for an input of this shape."""
        pairs = zip(self.axes, self.sizes, strict=True)
        return tuple(size or 1 if axis in (BATCH, None) else shape[axis or 0] for axis, size in pairs)


@dataclass(frozen=True)
class Graph:
    entry: Entry
    nodes: list[NodeProto]
    outputs: list[str]
    constants: dict[str, Array]
    opset: int
    # The fields of `Preprocess` that the file itself states: `range`, `order` or both.
    declared: dict[str, Any] | None
    # Sentences for the reader, on where convlens departs from the file.
    notes: tuple[str, ...]
    second_edition: bool
    modules: Modules
    trained: Trained


def read_graph(model: ModelProto, *, keep_weights: bool = True) -> Graph:
    """Holds no part of `model`, so that its copy of the weights can be freed.

    Without `keep_weights` it only checks the model, and passes over weights that are in another file.
    """
    opset = next((each.version for each in model.opset_import if is_standard(each.domain)), 0)
    if not OLDEST_OPSET <= opset < 1000:
        raise SceneError(f"this model uses opset {opset}; export it with opset 9 or later")
    second_edition = is_second_edition(model)
    outputs = [each.name for each in model.graph.output][: 1 if second_edition else None]
    tensors = {tensor.name: tensor for tensor in model.graph.initializer}
    nodes = []
    ordered = _in_order(model.graph.node)
    if second_edition and (idioms := fused(ordered, model.graph.initializer)):
        ordered = [idioms.get(at, each) for at, each in enumerate(ordered)]
        # A branch inside an idiom is read no more, and must not keep the nodes before it.
        read = {name for each in needed_nodes(ordered, outputs, branches=False) for name in each.output}
        ordered = [each for each in ordered if each.op_type != "If" or read.intersection(each.output)]
    for node in needed_nodes(ordered, outputs):
        if node.op_type == "Constant" and [each.name for each in node.attribute] == ["value"]:
            tensors[node.output[0]] = node.attribute[0].t
        else:
            nodes.append(NodeProto.FromString(node.SerializeToString()))
    # Protobuf gives bytes for a name that is not valid text.
    if not all(isinstance(name, str) for node in nodes for name in (node.op_type, *node.input, *node.output)):
        raise SceneError(f"the model is damaged: its names are not text; {REEXPORT}")
    if not nodes:
        raise SceneError(f"the model is damaged: none of its nodes leads to an output; {REEXPORT}")
    inputs = [each for each in model.graph.input if each.name not in tensors]
    if len(inputs) != 1:
        names = ", ".join(str(each.name[:60]) for each in inputs[:4])
        raise SceneError(
            f"this model has {len(inputs)} inputs ({names}); export it with the image as its only one"
        )
    arrays = (
        (name, _array(tensor)) for name, tensor in tensors.items() if keep_weights or not is_external(tensor)
    )
    constants = {name: array for name, array in arrays if keep_weights}
    declared = declared_preprocessing(model, inputs[0])
    entry, notes = _entry(inputs[0], nodes, tensors), tuple(_notes(model, nodes[-1]))
    recorded = recorded_modules(model), trained_in(model)
    return Graph(entry, nodes, outputs, constants, opset, declared, notes, second_edition, *recorded)


def is_standard(domain: str) -> bool:
    return domain in ("", "ai.onnx")


def _in_order(nodes: Sequence[NodeProto]) -> list[NodeProto]:
    """As in the file, except that each node waits for its inputs. Some converters append nodes at the end."""
    makers = {name: at for at in reversed(range(len(nodes))) for name in nodes[at].output if name}
    sorter = TopologicalSorter(
        {at: [makers[name] for name in node.input if name in makers] for at, node in enumerate(nodes)}
    )
    try:
        sorter.prepare()
    except CycleError:
        raise SceneError(f"the model is damaged: its nodes form a loop; {REEXPORT}") from None
    ready: list[int] = []
    ordered = []
    while sorter.is_active():
        for at in sorter.get_ready():
            heappush(ready, at)
        ordered.append(nodes[ready[0]])
        sorter.done(heappop(ready))
    return ordered


def needed_nodes(nodes: list[NodeProto], outputs: list[str], *, branches: bool = True) -> list[NodeProto]:
    wanted, needed = set(outputs), []
    for node in reversed(nodes):
        # A branch or loop reads values that it does not list, so every node before it may matter.
        if branches and any(each.HasField("g") for each in node.attribute):
            wanted.update(name for each in nodes for name in each.output)
        if wanted.intersection(node.output):
            wanted.update(filter(None, node.input))
            needed.append(node)
    return needed[::-1]


def _notes(model: ModelProto, last: NodeProto) -> Iterator[str]:
    graph = model.graph
    if len(graph.output) > 1:
        first, shown = (f'"{name[:60]}"' for name in (graph.output[0].name, last.output[0]))
        count = f"This model has {len(graph.output)} outputs."
        if is_second_edition(model):
            yield f"{count} Only the first, {first}, is computed."
        elif first != shown:
            yield f"{count} Its layers end at {shown}. Open the file again to end at the first, {first}."
    if is_second_edition(model) and rescales_batch_norms(graph):
        yield "Each batch norm's scale and shift include the multiplication and addition that follow it."
    if any(each.data_type == TensorProto.FLOAT16 for each in graph.initializer):
        yield "This model's weights are float16. Here its sums are in float32, so their last digits differ."


def _array(tensor: TensorProto) -> Array:
    try:
        if not is_external(tensor):
            return numpy_helper.to_array(tensor)
    except (ValueError, TypeError, KeyError, OverflowError):
        pass
    raise SceneError(f'the model is damaged: its weights "{tensor.name[:100]}" cannot be read; {REEXPORT}')


def _entry(given: ValueInfoProto, nodes: list[NodeProto], tensors: dict[str, TensorProto]) -> Entry:
    declared = given.type.tensor_type
    sizes: Sizes = tuple(each.dim_value if each.dim_value > 0 else None for each in declared.shape.dim)
    if not declared.HasField("shape"):
        sizes = (None,) * 4
    if len(sizes) in (2, 3) and (channels := signal_channels(given.name, sizes, nodes, tensors)):
        return Entry(given.name, sizes, _SIGNALS[channels][-len(sizes) :])
    axes: Axes
    match sizes:
        case (_, _, _, _):
            axes = (BATCH, 1, 2, 0) if _channels_last(given.name, sizes, nodes) else (BATCH, 0, 1, 2)
        case (first, _, _):
            axes = (BATCH, 1, 2) if first in (None, 1) else (0, 1, 2)
        case (_, _):
            axes = (BATCH, 0)
        case _:
            shape = dims(size or 1 for size in sizes[:8]) or "a single number"
            raise SceneError(
                f"this model's input is {shape}; convlens opens models of pictures and of 1-D signals"
            )
    return Entry(given.name, sizes, axes)


def _channels_last(name: str, sizes: Sizes, nodes: list[NodeProto]) -> bool:
    """ONNX slides windows over channels-first maps, so a channels-last model turns its input first."""
    reached = {name}
    for node in nodes:
        if node.op_type == "Shape" or reached.isdisjoint(node.input):
            continue
        if node.op_type == "Transpose":
            return any(each.ints == _TO_CHANNELS_FIRST for each in node.attribute)
        if node.op_type.startswith("Conv") or node.op_type.endswith("Pool"):
            return False
        if node.op_type in ("Reshape", "Flatten"):
            # One channel is turned by a reshape, so only the sizes tell.
            return sizes[3] in (1, 3) and sizes[1] not in (1, 2, 3, 4)
        reached.update(node.output)
    return False
