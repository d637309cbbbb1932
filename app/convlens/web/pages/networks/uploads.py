"""Sorts the files of one drop by kind. Each is used, or refused by name."""

from collections.abc import Sequence
from pathlib import PurePath

from fastapi import UploadFile
from PIL import Image

from convlens.errors import SceneError
from convlens.limits import MEGABYTE
from convlens.scene.pasted.labels import decode_labels, read_labels
from convlens.scene.photos.images import PICTURE_SUFFIXES, read_picture
from convlens.words import counted

# The page's script reads this too: a newer file replaces the one of its kind that the page holds.
KINDS = {
    "model": (".onnx",),
    "weights": (".data", ".onnx_data"),
    "picture": PICTURE_SUFFIXES,
    "labels": (".txt", ".json", ".csv", ".names"),
}
_LONGEST_LABELS = 2 * MEGABYTE


def kind_of(file: UploadFile) -> str | None:
    suffix = PurePath(file.filename or "").suffix.lower()
    return next((kind for kind, suffixes in KINDS.items() if suffix in suffixes), None)


def only(kind: str, files: Sequence[UploadFile]) -> UploadFile | None:
    found = [each for each in files if kind_of(each) == kind]
    if len(found) > 1:
        raise SceneError(f"both {name_of(found[0])} and {name_of(found[1])} could be the {kind}; keep one")
    return found[0] if found else None


def unused(name: str) -> SceneError:
    return SceneError(
        f'"{name[:100]}" is not this model\'s weights, a picture (PNG, JPEG, WebP, HEIC, GIF or BMP) '
        f"or labels ({', '.join(KINDS['labels'])}); leave it out"
    )


def name_of(file: UploadFile) -> str:
    return f'"{(file.filename or "")[:100]}"'


def picture_in(file: UploadFile) -> Image.Image:
    try:
        return read_picture(file.file.read())
    except SceneError as error:
        raise SceneError(f"the picture {name_of(file)} cannot be used: {error}") from None


def labels_text(file: UploadFile) -> str:
    content = file.file.read(_LONGEST_LABELS + 1)
    _require_short(len(content))
    return decode_labels(content)


def fitting_labels(text: str, classes: int | None) -> list[str] | None:
    """A label too many or too few would misname every class, so that is refused."""
    _require_short(len(text.encode(errors="replace")))
    labels = read_labels(text)
    if labels and classes and len(labels) != classes:
        hint = f'; if the first, "{labels[0]}", is a heading or a spare class, delete it'
        raise SceneError(
            f"the model has {counted(classes, 'class', 'classes')}, but there "
            f"{'is' if len(labels) == 1 else 'are'} {counted(len(labels), 'label')}"
            + (hint if len(labels) == classes + 1 else "")
        )
    return labels or None


def _require_short(size: int) -> None:
    if size > _LONGEST_LABELS:
        raise SceneError(f"the labels are too long: the limit is {_LONGEST_LABELS:,} bytes")
