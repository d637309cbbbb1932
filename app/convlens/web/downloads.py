"""Makes a file for a request: a part at a time, in turn with other heavy work."""

import asyncio
from collections.abc import AsyncIterator
from urllib.parse import quote

from fastapi import Request, Response
from fastapi.responses import StreamingResponse

from convlens.errors import BusyError
from convlens.picture.export.files import export, file_name
from convlens.picture.export.options import MEDIA_TYPES, Format, Look, Part, Parts, Subject, joined
from convlens.picture.export.raster import RasterProcess
from convlens.web.services import Services, services

_RETRY_SECONDS = 0.2
# Drawing one step takes about a millisecond, as it does for a page.
_LIGHT_FORMATS = ("svg", "tex", "txt")

rasteriser = RasterProcess()


async def started(request: Request, parts: Parts) -> AsyncIterator[Part]:
    """The first part is made before any reply starts, so that a refusal is an ordinary one."""
    shared = services(request)
    first = await shared.heavy(lambda: next(parts))

    async def in_turns() -> AsyncIterator[Part]:
        part: Part | None = first
        while part is not None:
            yield part
            part = await _next_part(shared, parts)

    return in_turns()


async def _next_part(shared: Services, parts: Parts) -> Part | None:
    """A file that has begun waits out a full queue."""
    while True:
        try:
            return await shared.heavy(lambda: next(parts, None))
        except BusyError:
            await asyncio.sleep(_RETRY_SECONDS)


async def figure_reply(request: Request, subject: Subject, look: Look) -> Response:
    parts, name = export(subject, look, rasteriser), file_name(subject, look)
    if look.format in _LIGHT_FORMATS and not look.overview:
        return Response(joined(parts), headers=_attachment(name), media_type=MEDIA_TYPES[look.format])
    return await download(request, parts, name, look.format)


async def download(request: Request, parts: Parts, name: str, kind: Format) -> Response:
    """Sent as it is made, so it is never held whole, and is given up when the caller leaves."""
    turns = await started(request, parts)
    content = (part.content async for part in turns if part.content)
    return StreamingResponse(content, headers=_attachment(name), media_type=MEDIA_TYPES[kind])


def _attachment(name: str) -> dict[str, str]:
    named = f'filename="{name}"' if name.isascii() else f"filename*=utf-8''{quote(name)}"
    return {"Content-Disposition": f"attachment; {named}"}
