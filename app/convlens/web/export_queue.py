"""Decides which file being exported makes its next part."""

import asyncio
from collections.abc import AsyncIterator

from convlens.errors import BusyError
from convlens.limits import LIMITS
from convlens.picture.export.options import Part, Parts
from convlens.web.workers import Worker

# How long a file keeps its turn while its last part is being received.
_PATIENCE_SECONDS = 0.25


class ExportQueue:
    """The file with the fewest parts to go is next, so short ones overtake and equal ones finish in turn.

    Only that file has a place in the heavy queue, so exports cannot crowd other work out.
    """

    def __init__(self, heavy: Worker) -> None:
        self._heavy = heavy
        self._to_go: dict[Parts, float] = {}
        self._changed = asyncio.Event()

    async def make(self, parts: Parts) -> AsyncIterator[Part]:
        if len(self._to_go) >= LIMITS.export_queue:
            raise BusyError("the server is busy with other exports; try again in a few seconds")
        made, to_go = 0, 0.0
        try:
            while True:
                self._to_go[parts] = to_go
                while min(self._to_go, key=self._to_go.__getitem__) is not parts:
                    await self._changed.wait()
                part = await self._heavy(lambda: next(parts, None))
                if part is None:
                    return
                made += 1
                self._to_go[parts] = to_go = made * (1 - part.done) / part.done if part.done else 0
                self._wake_others()
                stalled = asyncio.get_running_loop().call_later(_PATIENCE_SECONDS, self._leave, parts)
                try:
                    yield part
                finally:
                    stalled.cancel()
        finally:
            self._leave(parts)

    def _leave(self, parts: Parts) -> None:
        self._to_go.pop(parts, None)
        self._wake_others()

    def _wake_others(self) -> None:
        self._changed.set()
        self._changed.clear()
