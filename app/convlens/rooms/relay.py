"""Tells a worker's listeners what any worker has written. One task watches the database for all of them."""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass, field

import orjson

from convlens.errors import BusyError, RoomError
from convlens.limits import LIMITS
from convlens.rooms.register import AUDIENCE_SECONDS, Register
from convlens.words import counted

_WATCH_SECONDS = 0.02
# How often expiry is noticed, and this worker's phones are reported.
_CHORE_SECONDS = 1
# Keeps proxies from closing a quiet stream, and lets a phone notice a dead one.
_PULSE_SECONDS = 15
_PULSE, _END = b"event: pulse\ndata: {}\n\n", b"event: end\ndata: {}\n\n"


@dataclass(eq=False)
class _Listener:
    # A wall hears each new count. A phone does not, or 500 answers would make 250,000 events.
    is_wall: bool
    woken: asyncio.Event = field(default_factory=asyncio.Event)


@dataclass
class _Channel:
    """Only the latest event of each kind is kept, so a slow listener skips steps and holds no memory."""

    listeners: set[_Listener] = field(default_factory=set)
    place: bytes = b""
    count: bytes = b""
    ended: bool = False

    def wake(self, *, walls_only: bool = False) -> None:
        for listener in self.listeners:
            if listener.is_wall or not walls_only:
                listener.woken.set()


class Relay:
    def __init__(self, register: Register) -> None:
        self._register = register
        self._channels: dict[str, _Channel] = {}
        self._watcher: asyncio.Task[None] | None = None
        self._worker = secrets.token_hex(8)
        self._pulses = 0
        self._stopping = False

    def stop(self) -> None:
        """Ends every stream, so that the server need not wait for them. Safe in a signal handler."""
        self._stopping = True

    def admit(self) -> None:
        if sum(len(each.listeners) for each in self._channels.values()) >= LIMITS.listeners:
            raise BusyError(
                f"this server already has {LIMITS.listeners:,} listeners, which is its limit "
                "(CONVLENS_MAX_LISTENERS)"
            )

    async def events(self, code: str, *, is_wall: bool = False) -> AsyncIterator[bytes]:
        """Server-sent events, starting with the room as it is now."""
        channel, listener = self._channels.setdefault(code, _Channel()), _Listener(is_wall)
        channel.listeners.add(listener)
        if not self._watcher or self._watcher.done():
            self._watcher = asyncio.create_task(self._watch())
        place, count, pulses = b"", b"", self._pulses
        try:
            self.refresh(code)
            yield b"retry: 1000\n\n"
            while not (self._stopping or channel.ended):
                listener.woken.clear()
                news = channel.place if channel.place != place else b""
                news += channel.count if is_wall and channel.count != count else b""
                news += _PULSE if self._pulses != pulses else b""
                place, count, pulses = channel.place, channel.count, self._pulses
                if news:
                    yield news
                await listener.woken.wait()
            if channel.ended:
                yield _END
        finally:
            channel.listeners.remove(listener)
            if not channel.listeners:
                del self._channels[code]

    def refresh(self, code: str) -> None:
        """Passes on a room's changes. The worker that made them need not wait for its watcher."""
        if not (channel := self._channels.get(code)):
            return
        try:
            room, (phones, asked) = self._register.room(code), self._register.attendance(code)
        except BusyError:
            return
        except RoomError as error:
            if error.status == 404:
                channel.ended = True
                channel.wake()
            return
        place = _event("place", address=room.address, move=room.moves) if room.address else b""
        total = asked.total if asked else 0
        words = {
            "phones": counted(phones, "phone"),
            "total": f"{total:,}",
            "answers": counted(total, "answer"),
        }
        count = _event("count", question=asked and asked.number, phones=phones, total=total, words=words)
        if (place, count) != (channel.place, channel.count):
            channel.wake(walls_only=place == channel.place)
            channel.place, channel.count = place, count

    async def _watch(self) -> None:
        version, reported = None, dict[str, int]()
        chores = reported_at = pulsed_at = time.monotonic()
        while self._channels and not self._stopping:
            await asyncio.sleep(_WATCH_SECONDS)
            now = time.monotonic()
            # A database that is locked or full is tried again. Listeners stay where they are meanwhile.
            with suppress(BusyError, RoomError):
                if due := now - chores >= _CHORE_SECONDS:
                    chores = now
                if (latest := self._register.database.version) != version or due:
                    version = latest
                    for code in self._channels:
                        self.refresh(code)
                phones = self._phones() if due else reported
                if phones != reported or (due and now - reported_at > AUDIENCE_SECONDS / 3):
                    self._register.report(self._worker, phones)
                    reported, reported_at = phones, now
            if now - pulsed_at >= _PULSE_SECONDS:
                pulsed_at, self._pulses = now, self._pulses + 1
                self._wake_all()
        self._wake_all()
        with suppress(BusyError, RoomError):
            self._register.report(self._worker, {})

    def _phones(self) -> dict[str, int]:
        return {
            code: sum(not each.is_wall for each in channel.listeners)
            for code, channel in self._channels.items()
        }

    def _wake_all(self) -> None:
        for channel in self._channels.values():
            channel.wake()


def _event(name: str, **fields: object) -> bytes:
    return b"event: %b\ndata: %b\n\n" % (name.encode(), orjson.dumps(fields))
