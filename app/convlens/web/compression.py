"""Starlette's gzip, set up only once a reply turns out to be long enough to gain from it."""

from starlette.middleware.gzip import GZipResponder
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Anything shorter fits one packet.
_SHORTEST = 1400
_LEVEL = 5


class Compression:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        onward = send

        async def send_compressed_if_long(message: Message) -> None:
            nonlocal onward
            if message["type"] == "http.response.start":
                long = int(dict(message["headers"]).get(b"content-length", _SHORTEST)) >= _SHORTEST
                if long and b"gzip" in dict(scope["headers"]).get(b"accept-encoding", b""):
                    responder = GZipResponder(self.app, _SHORTEST, compresslevel=_LEVEL)
                    responder.send, onward = send, responder.send_with_compression
            await onward(message)

        await self.app(scope, receive, send_compressed_if_long)
