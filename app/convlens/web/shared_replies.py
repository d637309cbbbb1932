"""Draws a page once for all the phones that follow a lecturer to it."""

import asyncio
from weakref import WeakValueDictionary

from cachetools import TTLCache
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Long enough for a hall to ask, and too short for an edited lesson or a removed file to linger.
_KEPT_SECONDS, _KEPT_BYTES = 5, 32_000_000
_ENTRY_BYTES = 2000
# All that a page depends on, besides its address.
_VARIES = ("host", "origin", "accept", "accept-encoding", "convlens-space")
# Whole replies, which do not depend on who asks.
_SECTIONS = ("", "frames", "course", "wiring", "room")

_Reply = list[Message]


def _size(reply: _Reply) -> int:
    return _ENTRY_BYTES + sum(len(message.get("body", b"")) for message in reply)


def _is_shared(scope: Scope) -> bool:
    if scope.get("method") != "GET" or "convlens-following" not in Headers(scope=scope):
        return False
    return scope["path"].removeprefix(scope.get("root_path", ""))[1:].partition("/")[0] in _SECTIONS


class SharedReplies:
    """Only for requests that carry the Convlens-Following header. It keeps them compressed."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self._kept: TTLCache[object, _Reply] = TTLCache(_KEPT_BYTES, _KEPT_SECONDS, getsizeof=_size)
        self._drawing: WeakValueDictionary[object, asyncio.Lock] = WeakValueDictionary()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not _is_shared(scope):
            await self.app(scope, receive, send)
            return
        headers = Headers(scope=scope)
        is_phone = "Mobi" in headers.get("user-agent", "")
        key = scope["path"], scope["query_string"], is_phone, *map(headers.get, _VARIES)
        async with self._drawing.setdefault(key, asyncio.Lock()):
            reply = self._kept.get(key) or await self._draw(key, scope, receive)
        for message in reply:
            await send(dict(message))

    async def _draw(self, key: object, scope: Scope, receive: Receive) -> _Reply:
        reply: _Reply = []

        async def record(message: Message) -> None:
            reply.append(message)

        await self.app(scope, receive, record)
        if reply and reply[0]["status"] == 200 and _size(reply) < _KEPT_BYTES:
            self._kept[key] = reply
        return reply
