"""Every room's state: its place, its questions and their answers."""

import hashlib
import secrets
import sqlite3
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from convlens.errors import RoomError, SceneError
from convlens.limits import LIMITS
from convlens.rooms.database import Database
from convlens.rooms.polls import Poll, Verdict

LIFE_SECONDS = 24 * 3600
# A worker that has not reported its phones for this long has stopped.
AUDIENCE_SECONDS = 30
# No vowels, so that a code spells nothing, and no two signs that look alike from the back row.
_SIGNS, _CODE_LENGTH = "CDFHJKMNPRTVWXY3469", 6
_ASKED = "SELECT number, round, subject, title, prompt, solution, revealed, total FROM polls WHERE code = ?"
_OWN = "FROM answers WHERE code = ? AND number = ? AND voter = ?"


class Room(NamedTuple):
    code: str
    address: str | None
    # Grows with every move, so that going to the same address again is seen as one.
    moves: int


class Asked(NamedTuple):
    """One round of a question. Rounds are numbered from 1 through the room."""

    number: int
    round: int
    # What rebuilds the poll. It holds the seed, so it never leaves the server.
    subject: str
    title: str
    prompt: str
    solution: str
    revealed: bool
    total: int


class Count(NamedTuple):
    """How many gave one answer."""

    written: str
    right: bool
    mistakes: tuple[str, ...]
    voters: int


class Register:
    def __init__(self, folder: Path) -> None:
        self.database = Database(folder)

    def open(self) -> tuple[str, str]:
        """A new room's code and key. Only a hash of the key is kept."""
        key = secrets.token_urlsafe(24)
        with self.database.writing() as db:
            db.execute("DELETE FROM rooms WHERE expires <= ?", (time.time(),))
            _require_space("rooms", db.execute("SELECT count(*) FROM rooms").fetchone()[0], "this server")
            while True:
                code = "".join(secrets.choice(_SIGNS) for _ in range(_CODE_LENGTH))
                row = code, _hashed(key), time.time() + LIFE_SECONDS
                if db.execute("INSERT OR IGNORE INTO rooms VALUES (?, ?, ?, NULL, 0)", row).rowcount:
                    return code, key

    def room(self, code: str, key: str | None = None) -> Room:
        """The room with a code, as anyone may type it. Given a key, it must be the lecturer's."""
        code, found = "".join(filter(str.isalnum, code)).upper(), None
        if self.database.exists:
            with self.database.reading() as db:
                query = "SELECT address, moves, key_hash FROM rooms WHERE code = ? AND expires > ?"
                found = db.execute(query, (code, time.time())).fetchone()
        if not found:
            raise RoomError(404, "no room has that code; a room ends when it is closed, or after a day")
        if key is not None and not secrets.compare_digest(_hashed(key), found[2]):
            raise RoomError(403, "that is not this room's key")
        return Room(code, *found[:2])

    def close(self, code: str) -> None:
        with self.database.writing() as db:
            db.execute("DELETE FROM rooms WHERE code = ?", (code,))

    def place(self, code: str, address: str) -> None:
        with self.database.writing() as db:
            _place(db, code, address)

    def ask(self, code: str, subject: str, poll: Poll, address: Callable[[int], str]) -> Asked:
        """Asks, and leads the room to the `address` of its number. The same subject again is a new round."""
        with self.database.writing() as db:
            self.room(code)
            last = self._latest(db, code)
            again = last.round if last and last.subject == subject else 0
            # So that a request which is repeated opens one round.
            if not (last and again and not last.total and not last.revealed):
                number = last.number if last else 0
                _require_space("room_questions", number, "this room", "questions")
                last = Asked(number + 1, again + 1, subject, poll.title, poll.prompt, poll.solution, False, 0)
                db.execute("INSERT INTO polls VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", (code, *last))
            _place(db, code, address(last.number))
        return last

    def reveal(self, code: str, number: int, address: str) -> None:
        with self.database.writing() as db:
            db.execute("UPDATE polls SET revealed = 1 WHERE code = ? AND number = ?", (code, number))
            _place(db, code, address)

    def answer(self, code: str, number: int, voter: str, verdict: Verdict) -> None:
        """Takes the place of the voter's earlier answer."""
        with self.database.writing() as db:
            asked, whose = self.asked(code), (code, number, _hashed(voter))
            if asked.number != number or asked.revealed:
                raise RoomError(409, "this question has closed, so that answer was not counted")
            if not db.execute(f"DELETE {_OWN}", whose).rowcount:
                _require_space("voters", asked.total, "this question", "answers")
                db.execute("UPDATE polls SET total = total + 1 WHERE code = ? AND number = ?", (code, number))
            marked = verdict.written, verdict.right, " ".join(verdict.mistakes), verdict.message
            db.execute("INSERT INTO answers VALUES (?, ?, ?, ?, ?, ?, ?)", (*whose, *marked))

    def asked(self, code: str, number: int | None = None) -> Asked:
        """A round by its number, or else the latest."""
        with self.database.reading() as db:
            last = self._latest(db, code)
            if not last:
                raise RoomError(409, "this room has not been asked a question yet")
            if number is None:
                return last
            if not 1 <= number <= last.number:
                raise SceneError(f"this room has no question {number}")
            return Asked(*db.execute(f"{_ASKED} AND number = ?", (code, number)).fetchone())

    def history(self, code: str) -> list[Asked]:
        with self.database.reading() as db:
            return [Asked(*row) for row in db.execute(f"{_ASKED} ORDER BY number", (code,))]

    def verdict(self, code: str, number: int, voter: str) -> Verdict | None:
        query = f"SELECT written, is_right, mistakes, message {_OWN}"
        with self.database.reading() as db:
            row = db.execute(query, (code, number, _hashed(voter))).fetchone()
        return Verdict(row[0], bool(row[1]), tuple(row[2].split()), row[3]) if row else None

    def counts(self, code: str, number: int) -> list[Count]:
        """The commonest answer first."""
        query = """SELECT written, is_right, mistakes, count(*) FROM answers WHERE code = ? AND number = ?
            GROUP BY 1, 2, 3 ORDER BY 4 DESC, 1"""
        with self.database.reading() as db:
            rows = db.execute(query, (code, number)).fetchall()
        return [
            Count(written, bool(right), tuple(names.split()), many) for written, right, names, many in rows
        ]

    def report(self, worker: str, phones: Mapping[str, int]) -> None:
        """How many phones one worker holds in each room."""
        with self.database.writing() as db:
            db.execute("DELETE FROM audiences WHERE worker = ?", (worker,))
            rows = [(worker, many, time.time(), code) for code, many in phones.items()]
            db.executemany("INSERT INTO audiences SELECT code, ?, ?, ? FROM rooms WHERE code = ?", rows)

    def attendance(self, code: str) -> tuple[int, Asked | None]:
        """The phones on all workers, and the latest round."""
        query = "SELECT total(phones) FROM audiences WHERE code = ? AND seen > ?"
        with self.database.reading() as db:
            phones = db.execute(query, (code, time.time() - AUDIENCE_SECONDS)).fetchone()[0]
            return int(phones), self._latest(db, code)

    def _latest(self, db: sqlite3.Connection, code: str) -> Asked | None:
        row = db.execute(f"{_ASKED} ORDER BY number DESC LIMIT 1", (code,)).fetchone()
        return Asked(*row) if row else None


def _place(db: sqlite3.Connection, code: str, address: str) -> None:
    db.execute("UPDATE rooms SET address = ?, moves = moves + 1 WHERE code = ?", (address, code))


def _require_space(limit: str, held: int, holder: str, things: str = "") -> None:
    if held >= getattr(LIMITS, limit):
        message = f"{holder} already has {held:,} {things or limit}, which is its limit"
        raise RoomError(429, f"{message} (CONVLENS_MAX_{limit.upper()})")


def _hashed(secret: str) -> bytes:
    return hashlib.sha256(secret.encode(errors="surrogatepass")).digest()[:16]
