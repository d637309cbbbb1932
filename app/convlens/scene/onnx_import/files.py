"""Joins an uploaded model and its weights files into one ONNX file that needs no other.

Weights are looked up among the uploads by name. No path in a model is ever opened.
"""

import io
from collections.abc import Iterator, Sequence
from math import prod
from pathlib import PureWindowsPath

from google.protobuf.message import DecodeError
from onnx import GraphProto, ModelProto, TensorProto

from convlens.errors import SceneError
from convlens.limits import LIMITS

Upload = tuple[str, bytes]

REEXPORT = "export it again, or copy it again if the copy was cut short"
_FROM_TORCH = "is a PyTorch checkpoint, not an ONNX file; export the model with torch.onnx.export"
_FROM_KERAS = 'is a Keras file, not an ONNX file; export the model with model.export(path, format="onnx")'
_WEIGHTS_ALONE = "holds only weights; add the .onnx file that was written beside it"
_OTHER_FORMATS = {
    **dict.fromkeys((".pt", ".pth", ".ckpt", ".safetensors"), _FROM_TORCH),
    **dict.fromkeys((".h5", ".keras"), _FROM_KERAS),
    **dict.fromkeys((".data", ".onnx_data"), _WEIGHTS_ALONE),
}


def parse(content: bytes, name: str = "the model") -> ModelProto:
    try:
        model = ModelProto.FromString(content)
    except DecodeError:
        model = ModelProto()
    if not (model.graph.node and model.opset_import):
        cause = f"is damaged, or is not an ONNX model; {REEXPORT}"
        if content.startswith(b"version https://git-lfs"):
            cause = "is a Git LFS pointer; fetch the model itself with git lfs pull"
        raise SceneError(f"{name[:100]} {_OTHER_FORMATS.get(_suffix(name), cause)}")
    LIMITS.require("model_nodes", len(model.graph.node), "the model has {} nodes")
    return model


def join(uploads: Sequence[Upload]) -> tuple[ModelProto, bytes]:
    """The model as it was sent, for checking, and its self-contained bytes, for keeping."""
    LIMITS.require("model_bytes", sum(len(content) for _, content in uploads), "the model has {} bytes")
    files = {_base(name): content for name, content in uploads}
    name = _model_name(list(files))
    content = files.pop(name)
    model = parse(content, name or "the file")
    spans = [_Span(tensor) for tensor in _tensors(model.graph) if is_external(tensor)]
    if not spans:
        return model, content
    weights = _match(spans, files)
    if sum(len(span.within(weights)) for span in spans) > 2 * sum(map(len, weights.values())):
        raise SceneError(f"{name[:100]} is damaged: its weights overlap; {REEXPORT}")
    return model, _inline(model, weights)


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


def _match(spans: list[_Span], files: dict[str, bytes]) -> dict[str, bytes]:
    wanted = {span.file for span in spans}
    # Browsers rename a second download, so a lone file of just the right size will do.
    if len(wanted) == 1 and [len(each) for each in files.values()] == [max(each.stop or 0 for each in spans)]:
        return dict(zip(wanted, files.values(), strict=True))
    if missing := wanted - files.keys():
        more = f" and {len(missing) - 1} more" * (len(missing) > 1)
        raise SceneError(
            f'this model keeps its weights in "{min(missing)[:100]}"{more}, which is missing; '
            "upload the model and its weights file together"
        )
    return files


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


def _model_name(names: list[str]) -> str:
    if not names:
        raise SceneError("no file was sent; choose an .onnx file")
    models = names if len(names) == 1 else [name for name in names if _suffix(name) == ".onnx"]
    if len(models) != 1:
        raise SceneError(
            f"{len(models) or 'none'} of these {len(names)} files end in .onnx; "
            "send one model, with its weights file if it has one"
        )
    return models[0]


def _base(path: str) -> str:
    # This flavour parts a path at both kinds of slash.
    return PureWindowsPath(path).name


def _suffix(name: str) -> str:
    return PureWindowsPath(name).suffix.lower()
