"""Reads what the command and Python are given: files, links and arrays. Nothing is ever fetched."""

import json
import os
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any
from urllib.parse import parse_qsl

import numpy as np

from convlens.errors import SceneError
from convlens.limits import LIMITS
from convlens.scene.examples import DATA
from convlens.scene.images import store_image
from convlens.scene.links import open_token
from convlens.scene.models import first_scene, store_model
from convlens.scene.pasted import parse_matrix
from convlens.scene.schema import Scene, read_scene
from convlens.scene.store import Kind, Store, identity_of

StrPath = str | os.PathLike[str]

_PICTURES = (".png", ".jpg", ".jpeg", ".webp")
_NOT_SCENES = (".onnx", ".data", ".pt", ".pth", ".ckpt", ".safetensors", ".h5", ".keras")


class HeldStore(Store):
    """Reads the data folder, but keeps new files in memory until a link or a server needs them."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._held: dict[tuple[Kind, str], bytes] = {}

    def put(self, kind: Kind, content: bytes) -> str:
        identity = identity_of(content)
        self._held[kind, identity] = content
        return identity

    def get(self, kind: Kind, identity: str) -> bytes:
        if (kind, identity) in self._held:
            return self._held[kind, identity]
        try:
            return super().get(kind, identity)
        except SceneError:
            raise SceneError(
                f"the {kind} {identity[:64]} is not in the data folder here, and convlens fetches nothing; "
                "use the file that it came from, or set CONVLENS_DATA_DIR to the server's folder"
            ) from None

    def keep(self) -> None:
        for (kind, _), content in self._held.items():
            super().put(kind, content)
        self._held.clear()


@dataclass(frozen=True)
class Place:
    """Where a link points."""

    layer: int | None = None
    cell: tuple[int, ...] | None = None
    beat: int | None = None
    channel: int | None = None


def open_source(source: StrPath, store: Store) -> tuple[Scene, Place]:
    """A scene file, an ONNX file, a link or an example's name."""
    text = os.fspath(source)
    if "?" in text and "scene=" in text:
        return _open_link(text.strip(), store)
    if "://" in text:
        raise SceneError("this address holds no scene, and convlens fetches nothing; copy a link from Share")
    path = Path(text).expanduser()
    if not path.is_file() and (DATA / "examples" / f"{path.name}.json").is_file() and path.name == text:
        return open_token(text, store), Place()
    if path.suffix.lower() in _NOT_SCENES:
        scene = first_scene(open_model_file(path, store), store)
        return amended(scene, title=printable(path.stem)), Place()
    content = _read(path, "body_bytes")
    # PowerShell writes UTF-16, and Notepad may put a mark in front.
    try:
        return read_scene(content.decode(json.detect_encoding(content))), Place()
    except UnicodeDecodeError:
        raise SceneError(f"{path.name} is neither a scene (JSON, saved as UTF-8) nor an .onnx file") from None


def amended(scene: Scene, **fields: Any) -> Scene:
    """A field that is None is taken away."""
    merged = {name: getattr(scene, name) for name in scene.model_fields_set} | fields
    return read_scene({name: value for name, value in merged.items() if value is not None})


def printable(words: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in words[:200])


def open_model_file(path: Path, store: Store) -> str:
    """Weights are looked for in the files beside the model, and nowhere else."""
    from convlens.scene.onnx_import.files import parse

    content = _read(path, "model_bytes")
    entries = (
        entry for tensor in parse(content, path.name).graph.initializer for entry in tensor.external_data
    )
    beside = {
        path.parent / PureWindowsPath(str(entry.value)).name for entry in entries if entry.key == "location"
    }
    weights = [(each.name, _read(each, "model_bytes")) for each in beside if each.is_file()]
    return store_model([(path.name, content), *weights], store)


def read_input(given: Any, store: Store, size: int | None = None) -> Any:
    """A scene's `input`, from an array, a picture file or a file of numbers."""
    if isinstance(given, str | os.PathLike):
        path = Path(given).expanduser()
        if path.suffix.lower() in _PICTURES:
            return {"image": store_image(_read(path, "model_bytes"), store, size=size)[0]}
        given = parse_matrix(_read(path, "body_bytes"))
    given = plain(given)
    return given[0] if isinstance(given, np.ndarray) and given.ndim == 4 and len(given) == 1 else given


def plain(value: Any) -> Any:
    """Copies of any library's arrays as NumPy's, and NumPy's single numbers as Python's."""
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        items = [each if type(each) in (int, float) else plain(each) for each in value]
        return [each.tolist() if isinstance(each, np.ndarray) else each for each in items]
    if hasattr(value, "detach"):
        # PyTorch gives no array of a tensor that tracks gradients, or that is on a GPU.
        value = value.detach().cpu()
    if hasattr(value, "__array__") or hasattr(value, "__array_interface__") or isinstance(value, memoryview):
        array = np.asarray(value).copy()
        return array if array.ndim else array.item()
    return value


def _open_link(link: str, store: Store) -> tuple[Scene, Place]:
    query = dict(parse_qsl(link.partition("?")[2].partition("#")[0]))
    try:
        layer, beat, channel = (
            int(query[name]) if name in query else None for name in ("layer", "beat", "channel")
        )
        cell = tuple(map(int, query["cell"].split(","))) if "cell" in query else None
        if min(beat or 0, channel or 0) < 0:
            raise ValueError
        token = query["scene"]
    except (ValueError, KeyError):
        raise SceneError("this link is damaged: its scene, layer or cell cannot be read") from None
    return open_token(token, store), Place(layer, cell, beat, channel)


def _read(path: Path, limit: str) -> bytes:
    LIMITS.require(limit, path.stat().st_size, "the file has {} bytes")
    return path.read_bytes()
