"""The security headers of replies."""

from starlette.datastructures import QueryParams
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_POLICY = b"default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'self'"
_NO_SNIFFING = (b"x-content-type-options", b"nosniff")
# The types that a browser opens as a document, and in which it would run a script.
_DOCUMENTS = (b"text/html", b"image/svg")


class SecurityHeaders:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = headers = [*message["headers"], _NO_SNIFFING]
                if dict(headers).get(b"content-type", b"").startswith(_DOCUMENTS):
                    embedded = QueryParams(scope["query_string"]).get("embed") == "1"
                    policy = _POLICY if embedded else _POLICY + b"; frame-ancestors 'self'"
                    headers += (b"content-security-policy", policy), (b"referrer-policy", b"same-origin")
            await send(message)

        await self.app(scope, receive, send_with_headers)
