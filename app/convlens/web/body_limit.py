"""Bounds request bodies, and words the refusal."""

from fastapi import Request
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from convlens.limits import LIMITS
from convlens.web.problems import refuse


class BodyLimit:
    """Replaces the framework's plain-text 413, which no exception handler sees."""

    def __init__(self, app: ASGIApp) -> None:
        self.app, self._limited = app, RequestBodyLimitMiddleware(app, LIMITS.body_bytes)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        too_large = False

        async def send_unless_too_large(message: Message) -> None:
            nonlocal too_large
            too_large = too_large or message.get("status") == 413
            if not too_large:
                await send(message)

        await self._limited(scope, receive, send_unless_too_large)
        if too_large:
            message = (
                f"the request is too large: the limit is {LIMITS.body_bytes:,} bytes "
                f"(CONVLENS_MAX_BODY_BYTES), or {LIMITS.model_bytes:,} for a model (CONVLENS_MAX_MODEL_BYTES)"
            )
            await refuse(Request(scope), 413, message)(scope, receive, send)
