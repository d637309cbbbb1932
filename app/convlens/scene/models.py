"""Stored, fetched and bundled models. Each is one ONNX file, so it gains from every fix to the importer."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary, ref

from convlens.errors import SceneError
from convlens.limits import LIMITS
from convlens.scene.examples import DATA
from convlens.scene.keeping.store import Store
from convlens.scene.tensor import Shape
from convlens.scene.trained import TRAINED, fetched_model
from convlens.words import counted

if TYPE_CHECKING:
    from convlens.scene.onnx_import.graph import Graph
    from convlens.scene.onnx_import.translate import Translation

# A model this small translates in a few milliseconds.
_SMALL_BYTES, _SMALL_NODES = 1_000_000, 40
# The Python objects for one node and its layer.
_NODE_BYTES = 5000
# What exporters call the bias that folding a batch norm makes: PyTorch's two, tf2onnx and ONNX Runtime.
_FOLDED_BIAS = re.compile(r"^onnx::Conv_\d+$|weight_bias$|_bias_fused_bn|^ConvBnFusion")


class Model:
    def __init__(self, graph: "Graph") -> None:
        self._graph = graph
        self._latest: tuple[Shape, Translation] | None = None
        # C×H×W or a vector's length, with None for each size that the model leaves open.
        self.input_shape = graph.entry.shape
        self.declared = graph.declared or {}
        # The first edition's scenes ran without it, and keep their numbers.
        self.defaults = self.declared if graph.second_edition else {}
        self.notes = (*graph.notes, *_folding_note(graph))
        self.nbytes = sum(each.nbytes for each in graph.constants.values()) + _NODE_BYTES * len(graph.nodes)
        self.is_small = self.nbytes <= _SMALL_BYTES and len(graph.nodes) <= _SMALL_NODES

    def translation(self, given: Shape) -> "Translation":
        """The model's layers for an input of this shape."""
        from convlens.scene.onnx_import.translate import translate

        shape = (1, *given) if len(given) == 2 else given
        latest = self._latest
        if not latest or latest[0] != shape:
            self._check(shape)
            self._latest = latest = (shape, translate(self._graph, shape))
        return latest[1]

    def _check(self, shape: Shape) -> None:
        pairs = zip(self.input_shape, shape, strict=False)
        if len(shape) != len(self.input_shape) or any(size not in (None, given) for size, given in pairs):
            wanted, given = (
                "×".join(str(size or "any") for size in each) for each in (self.input_shape, shape)
            )
            order = " (channels × rows × columns)" if len(self.input_shape) == 3 else ""
            raise SceneError(f"the model takes an input of {wanted}{order}, but the input is {given}")


def _folding_note(graph: "Graph") -> list[str]:
    biases = [name for node in graph.nodes if node.op_type == "Conv" for name in node.input[2:]]
    folded = sum(1 for name in biases if _FOLDED_BIAS.search(name))
    note = (
        f"Batch norm is folded into at least {counted(folded, 'convolution')}, "
        "so the parameters differ from the framework's."
    )
    return [note] if folded else []


# A model too large for the cache is still read only once while somebody holds it.
_in_use: WeakValueDictionary[tuple[ref[Store], str], Model] = WeakValueDictionary()


def store_model(files: Sequence[tuple[str, bytes]], store: Store, *, uploaded: bool = True) -> str:
    """Keep a model, given as (file name, content) for the ONNX file and any weights files; give its id."""
    from convlens.scene.onnx_import.files import join
    from convlens.scene.onnx_import.graph import read_graph

    # One's own file may be larger than an upload, so that it can at least be counted.
    if uploaded:
        LIMITS.require("model_bytes", sum(len(content) for _, content in files), "the model has {} bytes")
    model, content = join(files)
    read_graph(model, keep_weights=False)
    return store.put("model", content)


def cached_model(identity: str, store: Store) -> Model | None:
    return store.cache.get(("model", identity)) or _in_use.get((ref(store), identity))


def keep_model(identity: str, model: Model, store: Store) -> None:
    _in_use[ref(store), identity] = model
    store.cache.keep(("model", identity), model)


def open_model(identity: str, store: Store) -> Model:
    if model := cached_model(identity, store):
        return model
    from convlens.scene.onnx_import.files import parse
    from convlens.scene.onnx_import.graph import read_graph

    model = Model(read_graph(parse(_content(identity, store))))
    keep_model(identity, model, store)
    return model


def _content(identity: str, store: Store) -> bytes:
    if identity in TRAINED:
        return fetched_model(identity, store)
    bundled = DATA / "models" / f"{identity}.onnx"
    return bundled.read_bytes() if bundled.is_file() else store.get("model", identity)
