"""Turns every refusal into one sentence: JSON for programs, a page for people."""

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from convlens.errors import BusyError, SceneError, StoreFullError
from convlens.limits import LIMITS
from convlens.scene.messages import describe
from convlens.web.render import render

_RETRY_SECONDS = "3"


def handle_problems(app: FastAPI) -> None:
    for kind in (SceneError, StoreFullError, BusyError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _answer)


async def _answer(request: Request, error: Exception) -> Response:
    match error:
        case RequestValidationError():
            return refuse(request, 422, describe(error.errors()))
        case HTTPException(status_code=400):
            return refuse(request, 422, f"the body is damaged, or nested too deeply ({error.detail})")
        case HTTPException(status_code=404):
            return refuse(request, 404, "there is nothing at this address")
        case HTTPException():
            return refuse(request, error.status_code, error.detail, dict(error.headers or {}))
        case BusyError():
            return refuse(request, 503, str(error), {"Retry-After": _RETRY_SECONDS})
    return refuse(request, 507 if isinstance(error, StoreFullError) else 422, str(error))


def refuse(request: Request, status: int, message: str, headers: dict[str, str] | None = None) -> Response:
    message = message.encode(errors="replace").decode()
    if "/api/" in request.url.path or request.headers.get("accept") == "application/json":
        return JSONResponse({"detail": message}, status, headers)
    response = render(request, "problem.html", {"message": message}, status=status)
    response.headers.update(headers or {})
    return response


class ExplainTooLarge:
    """Replaces the framework's plain-text 413, which no exception handler sees."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        too_large = False

        async def send_unless_too_large(message: Message) -> None:
            nonlocal too_large
            too_large = too_large or message.get("status") == 413
            if not too_large:
                await send(message)

        await self.app(scope, receive, send_unless_too_large)
        if too_large:
            message = (
                f"the request is too large: the limit is {LIMITS.body_bytes:,} bytes "
                f"(CONVLENS_MAX_BODY_BYTES), or {LIMITS.model_bytes:,} for a model (CONVLENS_MAX_MODEL_BYTES)"
            )
            await refuse(Request(scope), 413, message)(scope, receive, send)
