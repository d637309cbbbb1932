"""Turns every refusal into one sentence: JSON for programs, a page for people."""

import logging

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from convlens.errors import BusyError, NotFetchedError, RoomError, SceneError, StoreFullError
from convlens.scene.messages import describe
from convlens.scene.trained import TRAINED
from convlens.web.render import render

_LOG = logging.getLogger("convlens")
_RETRY_SECONDS = "3"


def handle_problems(app: FastAPI) -> None:
    for kind in (
        SceneError,
        StoreFullError,
        BusyError,
        RoomError,
        MemoryError,
        ClientDisconnect,
        RequestValidationError,
        HTTPException,
    ):
        app.add_exception_handler(kind, _answer)


async def _answer(request: Request, error: Exception) -> Response:
    match error:
        case RequestValidationError():
            return refuse(request, 422, describe(error.errors()))
        case HTTPException(status_code=400) if isinstance(error.__cause__, SceneError):
            return refuse(request, 422, str(error.__cause__))
        case HTTPException(status_code=400) if isinstance(error.__cause__, OSError):
            return refuse(request, 507, "the server's disk is full or read-only, so the upload was not kept")
        case HTTPException(status_code=400):
            return refuse(request, 422, f"the body is damaged: {error.detail}")
        case HTTPException(status_code=404):
            return refuse(request, 404, "there is nothing at this address")
        case HTTPException():
            return refuse(request, error.status_code, error.detail, dict(error.headers or {}))
        case ClientDisconnect():
            return refuse(request, 400, "the request broke off")
        case MemoryError():
            return refuse(request, 507, "the server does not have the memory for a scene this large")
        case BusyError():
            headers = {"Retry-After": _RETRY_SECONDS}
            if request.method == "GET":
                # No script can repeat the request for a whole page, so the browser is asked to.
                headers["Refresh"] = _RETRY_SECONDS
            return refuse(request, 503, str(error), headers)
        case NotFetchedError() if not _wants_json(request):
            context = {"name": error.model, "trained": TRAINED[error.model]}
            return render(request, "models/absent.html", context, status=422)
        case RoomError():
            return refuse(request, error.status, str(error))
        case StoreFullError():
            _LOG.warning("%s. `convlens store list` shows what takes the room.", error)
            return refuse(request, 507, str(error))
    return refuse(request, 422, str(error))


def _wants_json(request: Request) -> bool:
    return "/api/" in request.url.path or request.headers.get("accept") == "application/json"


def refuse(request: Request, status: int, message: str, headers: dict[str, str] | None = None) -> Response:
    message = message.encode(errors="replace").decode()
    if _wants_json(request):
        return JSONResponse({"detail": message}, status, headers)
    waiting = "Refresh" in (headers or {})
    response = render(request, "problem.html", {"message": message, "waiting": waiting}, status=status)
    response.headers.update(headers or {})
    return response
