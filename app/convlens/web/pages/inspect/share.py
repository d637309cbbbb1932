"""The share dialog, and the files and code that it offers."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import PlainTextResponse
from pydantic import Field

from convlens.picture.code import FRAMEWORKS, NUMBERS_FILE, Framework, needs_numbers_file, script
from convlens.picture.code.script import Script
from convlens.picture.export.files import slug
from convlens.scene.files import scene_file, stored_picture
from convlens.scene.links import is_stored
from convlens.scene.schema import Landing
from convlens.web.addresses import local, public
from convlens.web.downloads import attachment
from convlens.web.pages.walking import CursorQuery, SceneCursor
from convlens.web.qr import qr_code
from convlens.web.render import render
from convlens.web.services import Opened, services

router = APIRouter(include_in_schema=False)

_BUNDLED_MODELS = (None, "digits")


class ShareQuery(SceneCursor):
    # The lesson, trail or other page that is on show: an address on this server, and never on another.
    page: str | None = Field(None, pattern=r"^/[A-Za-z0-9][!-~]*$")


class CodeQuery(SceneCursor):
    framework: Framework


@router.get("/share")
async def share(request: Request, cursor: Annotated[ShareQuery, Query()]) -> Response:
    opened = await _open(request, cursor)
    layer, cell = cursor.locate(opened.run.network)
    landing = {"scene": opened.token, "layer": layer, "cell": cell}
    address = cursor.page or local(request, "/", **landing, channel=cursor.channel)
    embedded = local(request, "/", **landing, channel=cursor.channel, embed=1)
    if cursor.page and cursor.page.startswith((local(request, "/course/"), local(request, "/wiring?"))):
        embedded = f"{cursor.page}{'&' if '?' in cursor.page else '?'}embed=1"
    scene, shared = opened.scene, services(request)
    has_stored_model = scene.model not in _BUNDLED_MODELS
    context = {
        "opened": opened,
        "in_dialog": "hx-request" in request.headers,
        "address": address,
        "qr": await shared.aside(lambda: qr_code(request, address)),
        "embed_url": public(request, embedded),
        "needs_this_server": is_stored(opened.token) or stored_picture(scene) or has_stored_model,
        "has_stored_model": has_stored_model,
        "file_url": local(request, "/share/scene.json", **landing, channel=cursor.channel),
        "frameworks": {
            kind.title: local(request, "/share/code", **landing, framework=name)
            for name, kind in FRAMEWORKS.items()
        },
    }
    return render(request, "share/share.html", context)


@router.get("/share/scene.json")
async def save(request: Request, cursor: CursorQuery) -> Response:
    opened, shared = await _open(request, cursor), services(request)
    layer, cell = cursor.locate(opened.run.network)
    landing = Landing(layer=layer, cell=cell, channel=cursor.channel)
    content = await shared.compute(
        opened.run.network, lambda: scene_file(opened.scene, shared.store, landing)
    )
    name = slug(opened.scene.title or "") or "scene"
    return Response(content, headers=attachment(f"{name}.json"), media_type="application/json")


@router.get("/share/code")
async def code(request: Request, asked: Annotated[CodeQuery, Query()]) -> Response:
    """For htmx, a box to copy from; for a plain link, the script itself."""
    opened = await _open(request, asked)
    written = await _script(request, opened, asked)
    if "hx-request" not in request.headers:
        return PlainTextResponse(written.text, headers={"Vary": "HX-Request"})
    numbers_url = local(request, "/share/numbers.npz", scene=opened.token, framework=asked.framework)
    context = {
        "script": written,
        "framework": asked.framework,
        "numbers_file": NUMBERS_FILE,
        "numbers_url": numbers_url if needs_numbers_file(opened.run) else None,
    }
    return render(request, "share/code.html", context)


@router.get("/share/numbers.npz")
async def numbers(request: Request, asked: Annotated[CodeQuery, Query()]) -> Response:
    written = await _script(request, await _open(request, asked), asked)
    content = await services(request).heavy(written.numbers_file)
    return Response(content, headers=attachment(NUMBERS_FILE), media_type="application/octet-stream")


async def _open(request: Request, cursor: SceneCursor) -> Opened:
    shared = services(request)
    return await shared.open(shared.token_or_home(cursor.scene))


async def _script(request: Request, opened: Opened, asked: CodeQuery) -> Script:
    layer, cell = asked.locate(opened.run.network)
    return await services(request).compute(
        opened.run.network, lambda: script(opened.run, asked.framework, layer, cell)
    )
