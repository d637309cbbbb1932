"""Writes an export to disk."""

from collections.abc import Callable
from pathlib import Path

from convlens.errors import SceneError
from convlens.picture.export.options import MEDIA_TYPES, Parts


def format_of(path: Path) -> str:
    ending = path.suffix.lower().removeprefix(".")
    if ending not in MEDIA_TYPES:
        raise SceneError(
            f"{path.name} must end in one of {', '.join(f'.{each}' for each in MEDIA_TYPES)} or .json"
        )
    return ending


def write(path: Path, parts: Parts, progress: Callable[[float], None] | None = None) -> Path:
    """A file that is already there is replaced only once the new one is whole."""
    # Fails before the slow part, if the folder is missing.
    path.parent.stat()
    pieces = []
    for part in parts:
        pieces.append(part.content)
        if progress:
            progress(part.done)
    path.write_bytes(b"".join(pieces))
    return path
