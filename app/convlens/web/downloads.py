"""Makes a file for a request: a part at a time, in turn with other heavy work."""

from collections.abc import AsyncIterator
from contextlib import suppress
from urllib.parse import quote

from fastapi import Request, Response
from fastapi.responses import StreamingResponse
from starlette.requests import ClientDisconnect

from convlens.engine.cursor import Cursor
from convlens.engine.run import Run
from convlens.picture.export.files import export, file_name
from convlens.picture.export.options import MEDIA_TYPES, Format, Look, Part, Parts, joined
from convlens.picture.export.raster import RasterProcess
from convlens.web.services import services

# Drawing one step takes about a millisecond, as it does for a page.
_LIGHT_FORMATS = ("svg", "tex", "txt")

rasteriser = RasterProcess()


async def started(request: Request, parts: Parts) -> AsyncIterator[Part]:
    """The first part is made before any reply starts, so that a refusal is an ordinary one."""
    made = services(request).exports.make(parts)
    first = await anext(made)

    async def from_the_first() -> AsyncIterator[Part]:
        yield first
        with suppress(ClientDisconnect):
            async for part in made:
                yield part

    return from_the_first()


async def figure_reply(request: Request, run: Run, cursor: Cursor, look: Look) -> Response:
    if work := await services(request).slow_work(run, cursor):
        await services(request).heavy.in_turns(work.parts())
    parts, name = export(run, cursor, look, rasteriser), file_name(run, cursor, look)
    if look.format in _LIGHT_FORMATS and not look.overview:
        content = await services(request).draw(run.network, lambda: joined(parts))
        return Response(content, headers=attachment(name), media_type=MEDIA_TYPES[look.format])
    return await download(request, parts, name, look.format)


async def download(request: Request, parts: Parts, name: str, kind: Format) -> Response:
    """Sent as it is made, so it is never held whole, and is given up when the caller leaves."""
    turns = await started(request, parts)
    content = (part.content async for part in turns if part.content)
    return StreamingResponse(content, headers=attachment(name), media_type=MEDIA_TYPES[kind])


def attachment(name: str) -> dict[str, str]:
    named = f'filename="{name}"' if name.isascii() else f"filename*=utf-8''{quote(name)}"
    return {"Content-Disposition": f"attachment; {named}"}
