"""The data folder: files named by their content, written once and never dropped."""

import errno
import hashlib
import os
import re
from pathlib import Path
from typing import Literal

from filelock import FileLock

from convlens.errors import SceneError, StoreFullError
from convlens.limits import LIMITS

Kind = Literal["scene", "image", "model"]

FORMAT = "v1"
_ID = re.compile(r"[0-9a-f]{32}")
# A small file still takes a whole block of the disk.
_BLOCK = 4096


def identity_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


class Store:
    def __init__(self, folder: Path) -> None:
        self._root = folder / FORMAT

    def put(self, kind: Kind, content: bytes) -> str:
        identity = identity_of(content)
        path = self._root / kind / identity
        try:
            if not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                with FileLock(self._root / "lock"):
                    self._add(path, content)
        except OSError as error:
            cause = (
                "disk is full" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "folder is not writable"
            )
            raise StoreFullError(f"the server's data {cause}, so this {kind} was not saved") from error
        return identity

    def get(self, kind: Kind, identity: str) -> bytes:
        path = self._root / kind / identity
        if not (_ID.fullmatch(identity) and path.is_file()):
            raise SceneError(f"this server has no {kind} {identity[:64]}; it may be stored on another one")
        return path.read_bytes()

    def _add(self, path: Path, content: bytes) -> None:
        if path.exists():
            return
        used = self._used() + _on_disk(len(content))
        if used > LIMITS.store_bytes:
            # The tally runs high after an interrupted write, or when files were removed by hand.
            used = self._measure() + _on_disk(len(content))
        if used > LIMITS.store_bytes:
            raise StoreFullError(
                f"the server's store is full, so this {path.parent.name} was not saved; "
                f"its quota is {LIMITS.store_bytes:,} bytes (CONVLENS_MAX_STORE_BYTES)"
            )
        self._write(self._root / "used", str(used).encode())
        self._write(path, content)

    def _used(self) -> int:
        tally = self._root / "used"
        return int(tally.read_bytes()) if tally.exists() else self._measure()

    def _measure(self) -> int:
        return sum(_on_disk(path.stat().st_size) for path in self._root.glob("*/*"))

    def _write(self, path: Path, content: bytes) -> None:
        # One name serves every write, since the lock is held: a killed writer's leftover is overwritten.
        partial = self._root / "partial"
        try:
            with partial.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
            _sync_folder(path.parent)
        finally:
            partial.unlink(missing_ok=True)


def _sync_folder(folder: Path) -> None:
    """Until its folder is on the disk too, a power cut can lose a file whose link is already out."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _on_disk(size: int) -> int:
    return -(-size // _BLOCK) * _BLOCK
