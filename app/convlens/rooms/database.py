"""The SQLite file that every worker and replica on a host shares."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from convlens.errors import BusyError, RoomError
from convlens.limits import LIMITS

FILE_NAME = "rooms-1.sqlite"
_PAGE_BYTES = 4096
# A write takes well under a millisecond, so it runs on the event loop. Only a stalled process is waited for.
_PATIENCE_SECONDS = 3

_SCHEMA = """
CREATE TABLE IF NOT EXISTS rooms (
    code TEXT PRIMARY KEY, key_hash BLOB NOT NULL, expires REAL NOT NULL, address TEXT, moves INTEGER NOT NULL
);
CREATE TABLE IF NOT EXISTS polls (
    code TEXT REFERENCES rooms ON DELETE CASCADE, number INTEGER, round INTEGER NOT NULL,
    subject TEXT NOT NULL, title TEXT NOT NULL, prompt TEXT NOT NULL, solution TEXT NOT NULL,
    revealed INTEGER NOT NULL, total INTEGER NOT NULL,
    PRIMARY KEY (code, number)
);
CREATE TABLE IF NOT EXISTS answers (
    code TEXT, number INTEGER, voter BLOB, written TEXT NOT NULL, is_right INTEGER NOT NULL,
    mistakes TEXT NOT NULL, message TEXT NOT NULL,
    PRIMARY KEY (code, number, voter), FOREIGN KEY (code, number) REFERENCES polls ON DELETE CASCADE
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS audiences (
    code TEXT REFERENCES rooms ON DELETE CASCADE, worker TEXT, phones INTEGER NOT NULL, seen REAL NOT NULL,
    PRIMARY KEY (code, worker)
);
"""


class Database:
    """Opened on first use, so a server that holds no room writes nothing."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / FILE_NAME
        self._connection: sqlite3.Connection | None = None

    @property
    def exists(self) -> bool:
        with _worded():
            return self._connection is not None or self._path.is_file()

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with _worded():
            yield self._connected()

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction, which holds the write lock from its first read."""
        with _worded(), self._connected() as connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    @property
    def version(self) -> tuple[int, int]:
        """Differs after a write by any process, and costs microseconds."""
        with self.reading() as connection:
            return connection.execute("PRAGMA data_version").fetchone()[0], connection.total_changes

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _connected(self) -> sqlite3.Connection:
        if self._connection:
            return self._connection
        # Slow to import, and most servers never open a room.
        from filelock import FileLock

        self._path.parent.mkdir(parents=True, exist_ok=True)
        # SQLite does not wait for another process that is changing the journal's mode.
        with FileLock(self._path.with_suffix(".lock")), ExitStack() as unless_ready:
            connection = sqlite3.connect(self._path, _PATIENCE_SECONDS, isolation_level=None)
            unless_ready.callback(connection.close)
            connection.executescript(
                f"PRAGMA page_size = {_PAGE_BYTES}; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                f"PRAGMA foreign_keys = ON; {_SCHEMA}"
                f"PRAGMA max_page_count = {-(-LIMITS.room_bytes // _PAGE_BYTES)};"
            )
            unless_ready.pop_all()
        self._connection = connection
        return connection


@contextmanager
def _worded() -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.OperationalError) as error:
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith("SQLITE_BUSY"):
            raise BusyError("the server is busy with other rooms; try again in a few seconds") from error
        if name == "SQLITE_FULL":
            cause = f"disk is full, or its rooms fill {LIMITS.room_bytes:,} bytes (CONVLENS_MAX_ROOM_BYTES)"
            raise RoomError(507, f"the server's {cause}") from error
        raise RoomError(
            507, "rooms are kept in the server's data folder, which is not writable (CONVLENS_DATA_DIR)"
        ) from error
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorname", "") not in ("SQLITE_NOTADB", "SQLITE_CORRUPT"):
            raise
        raise RoomError(
            507, f"{FILE_NAME} in the server's data folder is damaged; stop the server and delete it"
        ) from error
