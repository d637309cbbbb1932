"""The Export dialog, and the files that its buttons fetch."""

import base64
import json
from collections.abc import AsyncIterator
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import Field

from convlens.course.offline import lesson_file
from convlens.course.shelf import read_shelf
from convlens.limits import LIMITS
from convlens.picture.export.arithmetic import latex, plain_text
from convlens.picture.export.files import export, file_name, slug
from convlens.picture.export.gif import describe_sample
from convlens.picture.export.offline import landings_that_fit, layer_sizes
from convlens.picture.export.options import MEDIA_TYPES, Format, Look, Subject
from convlens.web.addresses import local
from convlens.web.downloads import download, figure_reply, rasteriser, started
from convlens.web.pages.walking import SceneCursor
from convlens.web.render import render
from convlens.web.services import services

router = APIRouter(include_in_schema=False)


class PictureCursor(SceneCursor):
    picture: str | None = None


class FileQuery(PictureCursor, Look):
    # An unticked box sends nothing.
    caption: bool = False
    progress: bool = Field(False, description="Send the file as events, each with the share that is done.")


async def _subject(request: Request, cursor: PictureCursor) -> tuple[str, Subject]:
    shared = services(request)
    opened = await shared.open(shared.token_or_home(cursor.scene))
    layer, cell = cursor.locate(opened.run.network)
    return opened.token, Subject(
        opened.run, opened.scene.title, layer, cell, cursor.beat, cursor.channel, cursor.picture
    )


@router.get("/export")
async def dialog(request: Request, cursor: Annotated[PictureCursor, Query()]) -> Response:
    token, subject = await _subject(request, cursor)
    place = {"scene": token, "layer": subject.layer, "cell": ",".join(map(str, subject.cell))}
    if subject.channel is not None:
        place["channel"] = subject.channel
    if subject.picture:
        place["picture"] = subject.picture
    formula, text = await services(request).draw(
        subject.run.network, lambda: (latex(subject), plain_text(subject))
    )
    context = {
        "place": place,
        "preview": local(request, "/export/step.svg", **place, caption=1),
        "sample": describe_sample(subject),
        "total": sum(layer_sizes(subject.run)),
        "most_frames": LIMITS.frames,
        "landings": landings_that_fit(subject.run, LIMITS.frames),
        "latex": formula,
        "text": text,
    }
    return render(request, "export/dialog.html", context)


@router.get("/export/lesson/{name}")
async def lesson(request: Request, name: str) -> Response:
    shared = services(request)
    try:
        found = read_shelf(shared.settings.lessons_dir).find(name)
    except LookupError:
        raise HTTPException(404) from None
    return await download(request, lesson_file(found, shared.store), f"{slug(name)}.html", "html")


@router.get("/export/{what}.{kind}")
async def file(
    request: Request,
    what: Literal["step", "overview", "layer", "scene"],
    kind: Format,
    asked: Annotated[FileQuery, Query()],
) -> Response:
    _, subject = await _subject(request, asked)
    look = asked.model_copy(update={"format": kind, "overview": what == "overview"})
    if not asked.progress:
        return await figure_reply(request, subject, look)
    parts = await started(request, export(subject, look, rasteriser))

    async def events() -> AsyncIterator[str]:
        async for part in parts:
            yield _event(done=part.done, content=base64.b64encode(part.content).decode())
        yield _event(name=file_name(subject, look), type=MEDIA_TYPES[kind])

    # Proxies and compressors pass this type on without holding it back.
    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    return StreamingResponse(events(), media_type="text/event-stream", headers=headers)


def _event(**fields: object) -> str:
    return f"data: {json.dumps(fields)}\n\n"
