"""The data folder: files named by their content, written once and removed only by the operator."""

import errno
import hashlib
import os
import re
from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from convlens.errors import SceneError, StoreFullError
from convlens.limits import LIMITS
from convlens.scene.keeping.cache import Cache

Kind = Literal["scene", "image", "model"]

FORMAT = "v1"
_ID = re.compile(r"[0-9a-f]{32}")
# A small file still takes a whole block of the disk.
_BLOCK = 4096


def identity_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def is_identity(name: str) -> bool:
    """False for the name of a bundled model or picture."""
    return bool(_ID.fullmatch(name))


class Stored(NamedTuple):
    kind: Kind
    identity: str
    size: int
    stored_at: float


class Store:
    def __init__(self, folder: Path) -> None:
        self._root = folder / FORMAT
        self._cache = Cache()
        self._last_removal: int | None = None

    @property
    def cache(self) -> Cache:
        """What has been made from the files. A removal by any process empties it."""
        with suppress(OSError):
            if (removal := (self._root / "removed").stat().st_mtime_ns) != self._last_removal:
                self._cache.clear()
                self._last_removal = removal
        return self._cache

    def put(self, kind: Kind, content: bytes) -> str:
        """Storing a file again renews its date, and repairs a damaged copy."""
        identity = identity_of(content)
        path = self._root / kind / identity
        try:
            if _holds(path, content):
                with suppress(OSError):
                    os.utime(path)
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                with self._lock():
                    self._add(path, content)
        except OSError as error:
            cause = (
                "disk is full" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "folder is not writable"
            )
            raise StoreFullError(f"the server's data {cause}, so this {kind} was not saved") from error
        return identity

    def get(self, kind: Kind, identity: str) -> bytes:
        self.require(kind, identity)
        try:
            content = (self._root / kind / identity).read_bytes()
        except OSError:
            raise SceneError(f"this server cannot read its copy of {kind} {identity}") from None
        if identity_of(content) != identity:
            raise SceneError(
                f"this server's copy of {kind} {identity} is damaged; sending it again repairs it"
            )
        return content

    def require(self, kind: Kind, identity: str) -> None:
        if not (is_identity(identity) and (self._root / kind / identity).is_file()):
            raise SceneError(
                f"this server has no {kind} {identity[:64]}; it was removed, or is stored on another one"
            )

    def give_name(self, name: str, model: str) -> None:
        """Lets scenes ask for a stored model by a name."""
        with self._lock():
            (self._root / "named").mkdir(exist_ok=True)
            self._write(self._root / "named" / name, model.encode())

    def named(self, name: str) -> str | None:
        """The id of the model that has this name, if it is still here."""
        with suppress(OSError, ValueError):
            model = (self._root / "named" / name).read_text("ascii")
            if is_identity(model) and (self._root / "model" / model).is_file():
                return model
        return None

    def files(self) -> list[Stored]:
        """The largest first."""
        found = []
        for kind in get_args(Kind):
            for path in self._root.glob(f"{kind}/*"):
                with suppress(FileNotFoundError):
                    status = path.stat()
                    found.append(Stored(kind, path.name, status.st_size, status.st_mtime))
        return sorted((each for each in found if is_identity(each.identity)), key=lambda each: -each.size)

    def is_whole(self, file: Stored) -> bool:
        return identity_of((self._root / file.kind / file.identity).read_bytes()) == file.identity

    def remove(self, files: Iterable[Stored]) -> None:
        """Also counts the folder afresh, and clears away an interrupted write."""
        if not self._root.is_dir():
            return
        with self._lock():
            for file in files:
                (self._root / file.kind / file.identity).unlink(missing_ok=True)
                (self._root / "removed").touch()
            self._write(self._root / "used", str(self._measure()).encode())

    def _lock(self) -> AbstractContextManager[object]:
        # Slow to import, and most commands never write.
        from filelock import FileLock

        return FileLock(self._root / "lock")

    def _add(self, path: Path, content: bytes) -> None:
        if _holds(path, content):
            return
        path.unlink(missing_ok=True)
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
        try:
            return int((self._root / "used").read_bytes())
        except (FileNotFoundError, ValueError):
            return self._measure()

    def _measure(self) -> int:
        return sum(_on_disk(file.size) for file in self.files())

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


def _holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.read_bytes() == content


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
