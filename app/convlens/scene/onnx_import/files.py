"""Joins an uploaded model and its weights files into one ONNX file that needs no other.

Weights are looked up among the uploads by name. No path in a model is ever opened.
"""

import io
import re
from collections.abc import Iterator, Sequence
from math import prod
from pathlib import PureWindowsPath

from google.protobuf.message import DecodeError
from onnx import GraphProto, ModelProto, TensorProto

from convlens.errors import SceneError
from convlens.limits import LIMITS
from convlens.scene.onnx_import.edition import stamp_for
from convlens.scene.onnx_import.formats import other_format, suffix

Upload = tuple[str, bytes]

REEXPORT = "export it again, or copy it again if the copy was cut short"
# What a browser adds to the name of a second download.
_COPY_NUMBER = re.compile(r" ?\(\d+\)")


def parse(content: bytes, name: str = "the model") -> ModelProto:
    try:
        model = ModelProto.FromString(content)
    except DecodeError:
        model = ModelProto()
    if not (model.graph.node and model.opset_import):
        damaged = f"the file {name[:100]} is damaged, or is not an ONNX model; {REEXPORT}"
        raise SceneError(other_format(name, content) or damaged)
    LIMITS.require("model_nodes", len(model.graph.node), "the model has {} nodes")
    return model


def join(uploads: Sequence[Upload]) -> tuple[ModelProto, bytes]:
    """The model as it was sent, for checking, and its self-contained bytes, for keeping."""
    files = {_base(name): content for name, content in uploads}
    name = _model_name(files)
    content = files.pop(name)
    model = parse(content, name or "the file")
    spans = [_Span(tensor) for tensor in _tensors(model.graph) if is_external(tensor)]
    if spans:
        weights = _match({span.file for span in spans}, files)
        if sum(len(span.within(weights)) for span in spans) > 2 * sum(map(len, weights.values())):
            raise SceneError(f"the file {name[:100]} is damaged: its weights overlap; {REEXPORT}")
        content = _inline(model, weights)
    stamp = stamp_for(model)
    model.MergeFromString(stamp)
    return model, content + stamp


def spare_files(uploads: Sequence[Upload]) -> list[str]:
    """The names of the uploads that `join` has no use for."""
    files = {_base(name): content for name, content in uploads}
    content = files.pop(_model_name(files))
    tensors = _tensors(parse(content).graph) if files else ()
    used = _match({_Span(tensor).file for tensor in tensors if is_external(tensor)}, files).values()
    return [name for name, each in files.items() if not any(each is weights for weights in used)]


def is_external(tensor: TensorProto) -> bool:
    return tensor.data_location == TensorProto.EXTERNAL


class _Span:
    """Where in which file a tensor's bytes are."""

    def __init__(self, tensor: TensorProto) -> None:
        entries = {entry.key: str(entry.value) for entry in tensor.external_data}
        self.file = _base(entries.get("location", ""))
        numbers = [entries.get(key, "0") for key in ("offset", "length")]
        if not all(number.isdecimal() and len(number) < 20 for number in numbers):
            raise SceneError(f"the model is damaged: it does not say where its weights are; {REEXPORT}")
        self.start, length = map(int, numbers)
        self.stop = self.start + length if length else None

    def within(self, weights: dict[str, bytes]) -> memoryview:
        content = weights[self.file]
        if (self.stop or self.start) > len(content):
            raise SceneError(
                f'the weights file "{self.file[:100]}" is too short, at {len(content):,} bytes; '
                "add the one that was written with the model, in full"
            )
        return memoryview(content)[self.start : self.stop]


def _match(wanted: set[str], files: dict[str, bytes]) -> dict[str, bytes]:
    """By name alone: nothing in a weights file, its size included, says whose weights it holds."""
    if len(files) == 1 and not wanted & files.keys():
        files = {_COPY_NUMBER.sub("", name): content for name, content in files.items()}
    if missing := wanted - files.keys():
        more = f" and {len(missing) - 1} more" if len(missing) > 1 else ""
        raise SceneError(
            f'this model keeps its weights in "{min(missing)[:100]}"{more}, which is missing; '
            "upload the model and its weights file together, under the names that they were written with"
        )
    return {name: files[name] for name in wanted}


def _inline(model: ModelProto, weights: dict[str, bytes]) -> bytes:
    def fill(tensor: TensorProto) -> None:
        if is_external(tensor):
            tensor.raw_data = bytes(_Span(tensor).within(weights))
            tensor.ClearField("external_data")
            tensor.ClearField("data_location")

    # Protobuf merges messages that follow one another, so the weights are copied one at a time.
    whole, frame = io.BytesIO(), ModelProto()
    frame.CopyFrom(model)
    frame.graph.ClearField("initializer")
    for tensor in _tensors(frame.graph):
        fill(tensor)
    whole.write(frame.SerializeToString())
    # The largest go first, so that their passing copies are gone before the file is long.
    for tensor in sorted(model.graph.initializer, key=lambda each: -prod(each.dims[:8])):
        piece = ModelProto(graph=GraphProto(initializer=[tensor]))
        fill(piece.graph.initializer[0])
        whole.write(piece.SerializeToString())
    return whole.getvalue()


def _tensors(graph: GraphProto) -> Iterator[TensorProto]:
    yield from graph.initializer
    yield from (each.t for node in graph.node for each in node.attribute if each.HasField("t"))


def _model_name(files: dict[str, bytes]) -> str:
    if not files:
        raise SceneError("no file was sent; choose an .onnx file")
    models = [name for name in files if len(files) == 1 or suffix(name) == ".onnx"]
    if len(models) == 1:
        return models[0]
    if not models and (known := next(filter(None, map(other_format, files, files.values())), None)):
        raise SceneError(known)
    raise SceneError(
        f"{len(models) or 'none'} of these {len(files)} files end in .onnx; "
        "send one model, with its weights file if it has one"
    )


def _base(path: str) -> str:
    # This flavour parts a path at both kinds of slash.
    return PureWindowsPath(path).name
