"""The security headers on every reply."""

from starlette.datastructures import QueryParams
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_POLICY = b"default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'self'"
_ALWAYS = [(b"x-content-type-options", b"nosniff"), (b"referrer-policy", b"same-origin")]
_FRAMED_HERE = [*_ALWAYS, (b"content-security-policy", _POLICY + b"; frame-ancestors 'self'")]
_FRAMED_ANYWHERE = [*_ALWAYS, (b"content-security-policy", _POLICY)]


class SecurityHeaders:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        query = scope.get("query_string")
        added = _FRAMED_ANYWHERE if query and QueryParams(query).get("embed") == "1" else _FRAMED_HERE

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *added]
            await send(message)

        await self.app(scope, receive, send_with_headers)
