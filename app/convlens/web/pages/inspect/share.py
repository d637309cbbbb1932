"""The share dialog, and the files and code that it offers."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import PlainTextResponse

from convlens.picture.code import FRAMEWORKS, NUMBERS_FILE, Framework, needs_numbers_file, script
from convlens.picture.code.script import Script
from convlens.picture.export.files import slug
from convlens.scene.keeping.files import scene_file, stored_picture
from convlens.scene.keeping.links import is_stored
from convlens.scene.keeping.store import is_identity
from convlens.scene.schema import Landing
from convlens.web.addresses import local, public
from convlens.web.downloads import attachment
from convlens.web.pages.walking import open_on_show, open_scene, read_cursor
from convlens.web.qr import qr_code
from convlens.web.render import render
from convlens.web.services import Opened, services

router = APIRouter(include_in_schema=False)


# The lesson, trail or other page that is on show: an address on this server, and never on another.
_OwnAddress = Annotated[str | None, Query(pattern=r"^/[A-Za-z0-9][!-~]*$")]


@router.get("/share")
async def share(request: Request, page: _OwnAddress = None) -> Response:
    opened = await open_on_show(request)
    landing = {"scene": opened.token, **read_cursor(request, opened)._replace(beat=None).query()}
    address, embedded = page or local(request, "/", **landing), local(request, "/", **landing, embed=1)
    if page and page.startswith((local(request, "/course/"), local(request, "/wiring?"))):
        embedded = f"{page}{'&' if '?' in page else '?'}embed=1"
    scene, shared = opened.scene, services(request)
    has_stored_model = is_identity(scene.model or "")
    context = {
        "opened": opened,
        "in_dialog": "hx-request" in request.headers,
        "address": address,
        "qr": await shared.aside(lambda: qr_code(request, address)),
        "embed_url": public(request, embedded),
        "needs_this_server": is_stored(opened.token) or stored_picture(scene) or has_stored_model,
        "has_stored_model": has_stored_model,
        "file_url": local(request, "/share/scene.json", **landing),
        "frameworks": {
            kind.title: local(request, "/share/code", **landing, framework=name)
            for name, kind in FRAMEWORKS.items()
        },
    }
    return render(request, "share/share.html", context)


@router.get("/share/scene.json")
async def save(request: Request) -> Response:
    opened, shared = await open_scene(request), services(request)
    cursor = read_cursor(request, opened)
    landing = Landing(layer=cursor.layer, cell=cursor.cell, channel=cursor.channel, gradient=cursor.gradient)
    content = await shared.compute(
        opened.run.network, lambda: scene_file(opened.scene, shared.store, landing)
    )
    name = slug(opened.scene.title or "") or "scene"
    return Response(content, headers=attachment(f"{name}.json"), media_type="application/json")


@router.get("/share/code")
async def code(request: Request, framework: Framework) -> Response:
    """For htmx, a box to copy from; for a plain link, the script itself."""
    opened = await open_scene(request)
    written = await _script(request, opened, framework)
    if "hx-request" not in request.headers:
        return PlainTextResponse(written.text, headers={"Vary": "HX-Request"})
    numbers_url = local(request, "/share/numbers.npz", scene=opened.token, framework=framework)
    context = {
        "script": written,
        "framework": framework,
        "numbers_file": NUMBERS_FILE,
        "numbers_url": numbers_url if needs_numbers_file(opened.run) else None,
    }
    return render(request, "share/code.html", context)


@router.get("/share/numbers.npz")
async def numbers(request: Request, framework: Framework) -> Response:
    written = await _script(request, await open_scene(request), framework)
    content = await services(request).heavy(written.numbers_file)
    return Response(content, headers=attachment(NUMBERS_FILE), media_type="application/octet-stream")


async def _script(request: Request, opened: Opened, framework: Framework) -> Script:
    cursor = read_cursor(request, opened)
    return await services(request).compute(opened.run.network, lambda: script(opened.run, framework, cursor))
