"""Lets a queued job know whether anyone still waits for it."""

from contextvars import ContextVar
from dataclasses import dataclass, field

from fastapi import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send


@dataclass
class Caller:
    # Set once the body has been read, since listening for a departure any sooner would swallow it.
    request: Request | None = None
    admitted_by: set[object] = field(default_factory=set)

    async def has_left(self) -> bool:
        return self.request is not None and await self.request.is_disconnected()


_caller: ContextVar[Caller | None] = ContextVar("caller", default=None)


def current_caller() -> Caller:
    return _caller.get() or Caller()


class TrackCallers:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        caller = Caller(Request(scope, receive) if scope.get("method") == "GET" else None)

        async def receive_body() -> Message:
            message = await receive()
            if message["type"] == "http.request" and not message.get("more_body"):
                caller.request = Request(scope, receive)
            return message

        outer = _caller.set(caller)
        try:
            await self.app(scope, receive_body, send)
        finally:
            _caller.reset(outer)
