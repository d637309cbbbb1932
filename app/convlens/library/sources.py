"""Reads what the command and Python are given: files, links and arrays. Nothing is ever fetched."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

import numpy as np

from convlens.engine.cursor import cursor_fields
from convlens.engine.network import Network
from convlens.errors import SceneError
from convlens.library.model_files import model_files
from convlens.limits import LIMITS
from convlens.opening.choices import as_declared, choices, framed_each_way, is_undecided, question
from convlens.opening.models import first_scene
from convlens.opening.pictures import Picture, fits_pictures, sample_picture, with_picture
from convlens.scene.blueprint import resolve
from convlens.scene.examples import DATA
from convlens.scene.keeping.links import open_token
from convlens.scene.keeping.store import Kind, Store, identity_of
from convlens.scene.models import Model, open_model, store_model
from convlens.scene.schema import ImageInput, Scene, read_scene

StrPath = str | os.PathLike[str]

_NOT_SCENES = (".onnx", ".data", ".pt", ".pth", ".ckpt", ".safetensors", ".h5", ".keras", ".tflite")


class HeldStore(Store):
    """Reads the data folder, but keeps new files in memory until a link or a server needs them."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._held: dict[tuple[Kind, str], bytes] = {}
        # Keeps a model that is too large for the cache from being read again at each use.
        self.model: Model | None = None

    def put(self, kind: Kind, content: bytes) -> str:
        identity = identity_of(content)
        self._held[kind, identity] = content
        return identity

    def get(self, kind: Kind, identity: str) -> bytes:
        if (kind, identity) in self._held:
            return self._held[kind, identity]
        return super().get(kind, identity)

    def require(self, kind: Kind, identity: str) -> None:
        try:
            super().require(kind, identity)
        except SceneError:
            raise SceneError(
                f"the {kind} {identity[:64]} is not in the data folder here, and convlens fetches nothing; "
                "use the file that it came from, or set CONVLENS_DATA_DIR to the server's folder"
            ) from None

    def keep(self) -> None:
        for (kind, _), content in self._held.items():
            super().put(kind, content)
        self._held.clear()


def open_source(source: StrPath, store: HeldStore) -> tuple[Scene, dict[str, Any]]:
    """A scene file, an ONNX file, a link or an example's name; and the fields of a link's cursor."""
    text = os.fspath(source)
    if "?" in text and "scene=" in text:
        return _open_link(text.strip(), store)
    if "://" in text:
        raise SceneError("this address holds no scene, and convlens fetches nothing; copy a link from Share")
    path = Path(text).expanduser()
    if not path.is_file() and (DATA / "examples" / f"{path.name}.json").is_file() and path.name == text:
        return open_token(text, store), {}
    if is_model_file(source):
        return amended(open_model_files(model_files(path), store), title=printable(path.stem)), {}
    content = _read(path, "body_bytes")
    # PowerShell writes UTF-16, and Notepad may put a mark in front.
    try:
        return read_scene(content.decode(json.detect_encoding(content))), {}
    except UnicodeDecodeError:
        raise SceneError(f"{path.name} is neither a scene (JSON, saved as UTF-8) nor an .onnx file") from None


def amended(scene: Scene, **fields: Any) -> Scene:
    """A field that is None is taken away."""
    merged = {name: getattr(scene, name) for name in scene.model_fields_set} | fields
    return read_scene({name: value for name, value in merged.items() if value is not None})


def printable(words: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in words[:200])


def open_model_files(files: Sequence[tuple[str, bytes]], store: HeldStore) -> Scene:
    """The model on sample numbers."""
    identity = store_model(files, store, uploaded=False)
    store.model = open_model(identity, store)
    return first_scene(identity, store)


def is_model_file(source: StrPath) -> bool:
    return "scene=" not in os.fspath(source) and Path(source).suffix.lower() in _NOT_SCENES


def is_picture_file(given: Any) -> bool:
    if not isinstance(given, str | os.PathLike):
        return False
    from convlens.scene.photos.images import PICTURE_SUFFIXES

    return Path(given).suffix.lower() in PICTURE_SUFFIXES


def with_input(
    base: Scene,
    given: Any,
    fields: dict[str, Any],
    store: Store,
    *,
    size: int | None = None,
    is_new: bool = False,
) -> Scene:
    """`base` with other fields and input. Given none, a new model gets a sample picture if it may."""
    is_picture = is_picture_file(given) or (isinstance(given, Mapping) and "image" in given)
    if given is not None and not is_picture:
        return amended(
            base, **{"input": read_input(given, store), "changes": None, "preprocess": None, **fields}
        )
    scene = amended(base, **fields) if fields else base
    if not (is_picture or is_new):
        return scene
    if not (scene.model or (scene.preprocess and scene.preprocess.spelt_out().size)):
        return amended(scene, input=read_input(given, store, size), changes=fields.get("changes"))
    shape = Network(resolve(base, store)).input_shape
    declared = scene
    if is_undecided(base):
        declared = as_declared(scene.model_copy(update={"preprocess": None}), store, scene.preprocess)
    picture: Picture
    if is_picture_file(given):
        from convlens.scene.photos.images import read_picture

        picture = read_picture(_read(Path(given).expanduser(), "model_bytes"), size=size)
    elif is_picture:
        picture = ImageInput.model_validate(amended(scene, input=dict(given)).input)
    elif declared.preprocess and fits_pictures(shape):
        picture = sample_picture(shape)
    else:
        return scene
    if is_undecided(declared) and fits_pictures(shape):
        raise question(list(choices(framed_each_way(scene, picture, shape, store), shape, store)))
    return amended(with_picture(declared, picture, shape, store), changes=fields.get("changes"))


def read_input(given: Any, store: Store, size: int | None = None) -> Any:
    """A scene's `input`, from an array, a picture file or a file of numbers."""
    if isinstance(given, str | os.PathLike):
        path = Path(given).expanduser()
        if is_picture_file(path):
            from convlens.scene.photos.images import store_image

            return {"image": store_image(_read(path, "model_bytes"), store, size=size)[0]}
        from convlens.scene.pasted import parse_matrix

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
        # NumPy has no such type.
        value = value.float() if str(value.dtype) == "torch.bfloat16" else value
    if hasattr(value, "__array__") or hasattr(value, "__array_interface__") or isinstance(value, memoryview):
        array = np.asarray(value).copy()
        return array if array.ndim else array.item()
    return value


def _open_link(link: str, store: Store) -> tuple[Scene, dict[str, Any]]:
    query = dict(parse_qsl(link.partition("?")[2].partition("#")[0]))
    if "scene" not in query:
        raise SceneError("this link is damaged: its scene cannot be read")
    return open_token(query["scene"], store), cursor_fields(query)


def _read(path: Path, limit: str) -> bytes:
    LIMITS.require(limit, path.stat().st_size, "the file has {} bytes")
    return path.read_bytes()
