"""Puts the application together."""

import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Literal

from fastapi import FastAPI, Request
from fastapi.middleware.cors import CORSMiddleware
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.responses import HTMLResponse
from pydantic import BaseModel

from convlens import __version__
from convlens.settings import Settings
from convlens.static_files import STATIC
from convlens.web.api import API_ROUTERS
from convlens.web.assets import KeptFiles
from convlens.web.body_limit import BodyLimit
from convlens.web.callers import TrackCallers
from convlens.web.headers import SecurityHeaders
from convlens.web.origins import OwnSiteOnly
from convlens.web.pages import (
    classroom,
    door,
    exports,
    frames,
    inspect,
    networks,
    practice,
    rooms,
    training,
    walkthrough,
    workbench,
)
from convlens.web.problems import handle_problems
from convlens.web.render import render
from convlens.web.services import Services
from convlens.web.shared_replies import SharedReplies
from convlens.web.stopping import when_stopping
from convlens.web.sub_path import UnderSubPath

ROUTERS = (
    *API_ROUTERS,
    walkthrough.router,
    frames.router,
    *workbench.ROUTERS,
    *inspect.ROUTERS,
    *classroom.ROUTERS,
    rooms.router,
    *practice.ROUTERS,
    *networks.ROUTERS,
    *exports.ROUTERS,
    *training.ROUTERS,
)

_OBJECTS_BETWEEN_COLLECTIONS = 10_000


class Health(BaseModel):
    status: Literal["ok"] = "ok"
    version: str = __version__


def create_app(settings: Settings | None = None) -> FastAPI:
    settings = settings or Settings()
    app = FastAPI(
        title="convlens",
        version=__version__,
        summary="Every number in a CNN is a short sum. These routes give the numbers and the sums.",
        docs_url=None,
        redoc_url=None,
        lifespan=_lifespan,
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.state.services = Services(settings)
    handle_problems(app)
    app.add_middleware(TrackCallers)
    app.add_middleware(BodyLimit)
    app.add_middleware(OwnSiteOnly, settings=settings)
    if settings.origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.origins,
            allow_methods=["GET", "POST"],
            expose_headers=["Content-Disposition", "Retry-After"],
        )
    # Anything shorter fits one packet.
    app.add_middleware(GZipMiddleware, minimum_size=1400, compresslevel=5)
    app.add_middleware(SecurityHeaders)
    app.add_middleware(SharedReplies)
    if settings.root_path:
        app.add_middleware(UnderSubPath, root=settings.root_path)
    for router in ROUTERS:
        app.include_router(router)
    app.get("/healthz", tags=["Server"])(healthz)
    app.get("/docs", include_in_schema=False)(_api_page)
    # Any hash is served, so that a page which outlives an upgrade still finds its files.
    app.mount("/static/{content_hash}", KeptFiles(directory=STATIC))
    app.mount("/swagger", KeptFiles(packages=[("fastapi_swagger", "resources")]))
    return app


async def healthz() -> Health:
    """Answers once the server serves."""
    return Health()


async def _api_page(request: Request) -> HTMLResponse:
    return render(request, "api.html", {})


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    await door.warm(app.state.services)
    # What start-up made lives for ever, and the collector would pause requests to look through it all.
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    when_stopping(app.state.services.relay.stop)
    yield
    app.state.services.close()
