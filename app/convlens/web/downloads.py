"""Makes a file for a request: a part at a time, in turn with other heavy work."""

import asyncio
from collections.abc import AsyncIterator
from urllib.parse import quote
from weakref import WeakKeyDictionary

from fastapi import Request, Response
from fastapi.responses import StreamingResponse

from convlens.engine.cursor import Cursor
from convlens.engine.run import Run
from convlens.errors import BusyError
from convlens.limits import LIMITS
from convlens.picture.export.files import export, file_name
from convlens.picture.export.options import MEDIA_TYPES, Format, Look, Part, Parts, joined
from convlens.picture.export.raster import RasterProcess
from convlens.web.services import Services, services

_RETRY_SECONDS = 0.2
# Drawing one step takes about a millisecond, as it does for a page.
_LIGHT_FORMATS = ("svg", "tex", "txt")

rasteriser = RasterProcess()


class _Line:
    """The files being made share one place in the queue, so that they cannot crowd other work out."""

    def __init__(self) -> None:
        self._turn = asyncio.Lock()
        self.waiting = 0

    async def next_part(self, shared: Services, parts: Parts, *, begun: bool) -> Part | None:
        """A file that has begun waits out a full queue."""
        self.waiting += 1
        try:
            async with self._turn:
                while True:
                    try:
                        return await shared.heavy(lambda: next(parts, None))
                    except BusyError:
                        if not begun:
                            raise
                        await asyncio.sleep(_RETRY_SECONDS)
        finally:
            self.waiting -= 1


_lines: WeakKeyDictionary[Services, _Line] = WeakKeyDictionary()


async def started(request: Request, parts: Parts) -> AsyncIterator[Part]:
    """The first part is made before any reply starts, so that a refusal is an ordinary one."""
    shared = services(request)
    line = _lines.setdefault(shared, _Line())
    if line.waiting >= LIMITS.queue:
        raise BusyError("the server is busy with other exports; try again in a few seconds")

    async def in_turns(part: Part | None) -> AsyncIterator[Part]:
        while part is not None:
            yield part
            part = await line.next_part(shared, parts, begun=True)

    return in_turns(await line.next_part(shared, parts, begun=False))


async def figure_reply(request: Request, run: Run, cursor: Cursor, look: Look) -> Response:
    parts, name = export(run, cursor, look, rasteriser), file_name(run, cursor, look)
    if look.format in _LIGHT_FORMATS and not look.overview:
        return Response(joined(parts), headers=attachment(name), media_type=MEDIA_TYPES[look.format])
    return await download(request, parts, name, look.format)


async def download(request: Request, parts: Parts, name: str, kind: Format) -> Response:
    """Sent as it is made, so it is never held whole, and is given up when the caller leaves."""
    turns = await started(request, parts)
    content = (part.content async for part in turns if part.content)
    return StreamingResponse(content, headers=attachment(name), media_type=MEDIA_TYPES[kind])


def attachment(name: str) -> dict[str, str]:
    named = f'filename="{name}"' if name.isascii() else f"filename*=utf-8''{quote(name)}"
    return {"Content-Disposition": f"attachment; {named}"}
