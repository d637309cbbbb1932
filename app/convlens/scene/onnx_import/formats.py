"""Model files that are not ONNX: what each is, and how to get an ONNX file from it."""

import re
from pathlib import PureWindowsPath
from typing import NamedTuple

# Every signature below lies within this many bytes of a file's start.
_HEAD = 4096
_TF2ONNX = "convert it with python -m tf2onnx.convert {} --output model.onnx"
_FROM_SOURCE = "export ONNX from the PyTorch or Keras model that it was made from"


class _Format(NamedTuple):
    title: str
    advice: str
    suffixes: tuple[str, ...] = ()
    signature: bytes | None = None


_FORMATS = (
    _Format("a Git LFS pointer", "fetch the model itself with git lfs pull", (), rb"version https://git-lfs"),
    _Format(
        "a web page", "download the model itself, not the page that shows it", (), rb"(?i)\s*<!doctype h"
    ),
    _Format("a TensorFlow Lite model", _TF2ONNX.format("--tflite model.tflite"), (".tflite",), rb".{4}TFL3"),
    _Format(
        "a TensorFlow.js model",
        f"{_FROM_SOURCE}, or if it is a graph model, {_TF2ONNX.format('--tfjs model.json')}",
        signature=rb'\s*\{.*"(modelTopology|weightsManifest)"',
    ),
    _Format("a TensorFlow model", _TF2ONNX.format("--saved-model FOLDER"), (".pb",)),
    _Format(
        "a Keras file",
        'export the model with model.export(path, format="onnx")',
        (".h5", ".hdf5", ".keras"),
        rb"\x89HDF",
    ),
    _Format(
        "a PyTorch checkpoint",
        "export the model with torch.onnx.export",
        (".pt", ".pt2", ".pth", ".ckpt", ".safetensors"),
    ),
    _Format("a Core ML model", _FROM_SOURCE, (".mlmodel", ".mlpackage")),
    _Format("a Caffe model", "convert it to ONNX first", (".caffemodel", ".prototxt")),
    _Format(
        "a model packed for one runtime", "send the .onnx file that it was made from", (".ort", ".engine")
    ),
    _Format("an archive", "unpack it, and send the .onnx file", (".zip", ".tar", ".gz", ".tgz", ".7z")),
    _Format("weights alone", "add the .onnx file that was written beside it", (".data", ".onnx_data")),
)


def other_format(name: str, content: bytes) -> str | None:
    """A message for a file in a known format other than ONNX. Its content counts before its name."""
    by_content = (
        each for each in _FORMATS if each.signature and re.match(each.signature, content[:_HEAD], re.S)
    )
    by_name = (each for each in _FORMATS if suffix(name) in each.suffixes)
    found = next(by_content, None) or next(by_name, None)
    return f"the file {name[:100]} is {found.title}, not an ONNX model; {found.advice}" if found else None


def suffix(name: str) -> str:
    return PureWindowsPath(name).suffix.lower()
