"""Stored and bundled models. Each is kept as one ONNX file, so it gains from every fix to the importer."""

from collections.abc import Sequence
from threading import Lock
from typing import TYPE_CHECKING

from cachetools import LRUCache

from convlens.errors import SceneError
from convlens.limits import LIMITS
from convlens.scene.digits import sample_digits
from convlens.scene.examples import DATA
from convlens.scene.preprocess import Preprocess
from convlens.scene.schema import ImageInput, Scene, SeededInput
from convlens.scene.store import Store
from convlens.scene.tensor import Shape

if TYPE_CHECKING:
    from convlens.scene.onnx_import.graph import Graph
    from convlens.scene.onnx_import.translate import Translation

# A model this small translates in a few milliseconds.
_SMALL_BYTES, _SMALL_NODES = 1_000_000, 40
# The Python objects for one node and its layer.
_NODE_BYTES = 5000
_IMAGENET_CLASSES = (1000, 1001)


class Model:
    def __init__(self, graph: "Graph") -> None:
        self._graph = graph
        self._latest: tuple[Shape, Translation] | None = None
        # C×H×W or a vector's length, with None for each size that the model leaves open.
        self.input_shape = graph.entry.shape
        self.channels_last = graph.entry.axes[1:] == (1, 2, 0)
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
            order = " (channels × rows × columns)" * (len(self.input_shape) == 3)
            raise SceneError(f"the model takes an input of {wanted}{order}, but the input is {given}")


_cache: LRUCache[tuple[Store, str], Model] = LRUCache(LIMITS.cache_bytes // 2, lambda model: model.nbytes)
_lock = Lock()


def store_model(files: Sequence[tuple[str, bytes]], store: Store) -> str:
    """Keep a model, given as (file name, content) for the ONNX file and any weights files; give its id."""
    from convlens.scene.onnx_import.files import join
    from convlens.scene.onnx_import.graph import read_graph

    model, content = join(files)
    read_graph(model, keep_weights=False)
    return store.put("model", content)


def cached_model(identity: str, store: Store) -> Model | None:
    with _lock:
        return _cache.get((store, identity))


def open_model(identity: str, store: Store) -> Model:
    if model := cached_model(identity, store):
        return model
    from convlens.scene.onnx_import.files import parse
    from convlens.scene.onnx_import.graph import read_graph

    bundled = DATA / "models" / f"{identity}.onnx"
    model = Model(
        read_graph(parse(bundled.read_bytes() if bundled.is_file() else store.get("model", identity)))
    )
    if model.nbytes <= _cache.maxsize:
        with _lock:
            _cache[store, identity] = model
    return model


def first_scene(identity: str, store: Store) -> Scene:
    """A scene to open a new model with: a sample input, the likeliest preset, and shares at the end."""
    model = open_model(identity, store)
    scene = {"model": identity, "softmax": True}
    shape = tuple(size or usual for size, usual in zip(model.input_shape, (3, 224, 224), strict=False))
    if len(shape) != 3 or shape[0] not in (1, 3):
        return Scene.model_validate({**scene, "input": SeededInput(shape=list(shape))})
    if shape == (1, 28, 28):
        return Scene.model_validate({**scene, "input": sample_digits()[3], "preprocess": "digits"})
    translation = model.translation(shape)
    # Keras's ImageNet models expect other numbers than PyTorch's, so they get no guess.
    imagenet = shape[0] == 3 and translation.classes in _IMAGENET_CLASSES and not model.channels_last
    preprocess = Preprocess(preset="imagenet") if imagenet else Preprocess(size=(shape[1], shape[2]))
    return Scene.model_validate({**scene, "input": ImageInput(image="cat"), "preprocess": preprocess})
