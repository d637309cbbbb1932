"""The Export dialog, and the files that its buttons fetch."""

import base64
import json
from collections.abc import AsyncIterator
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import Field

from convlens.course.lesson_files import read_lessons
from convlens.course.offline import lesson_file
from convlens.limits import LIMITS
from convlens.picture.export.arithmetic import latex, plain_text
from convlens.picture.export.files import export, file_name, slug
from convlens.picture.export.gif import describe_sample
from convlens.picture.export.offline import landings_that_fit, layer_sizes
from convlens.picture.export.options import MEDIA_TYPES, Format, Look
from convlens.web.addresses import local
from convlens.web.downloads import download, figure_reply, rasteriser, started
from convlens.web.pages.walking import open_on_show, open_scene, read_cursor
from convlens.web.render import render
from convlens.web.services import services

router = APIRouter(include_in_schema=False)


class FileQuery(Look):
    # An unticked box sends nothing.
    caption: bool = False
    progress: bool = Field(False, description="Send the file as events, each with the share that is done.")


@router.get("/export")
async def dialog(request: Request) -> Response:
    opened = await open_on_show(request)
    run, cursor = opened.run, read_cursor(request, opened)._replace(beat=None)
    place = {"scene": opened.token, **cursor.query()}
    still = {"place": place, "preview": local(request, "/export/step.svg", **place, caption=1)}
    if not run.has_values:
        return render(request, "export/dialog.html", still)
    formula, text = await services(request).draw(
        run.network, lambda: (latex(run, cursor), plain_text(run, cursor))
    )
    context = still | {
        "sample": describe_sample(run, cursor),
        "total": sum(layer_sizes(run)),
        "most_frames": LIMITS.frames,
        "landings": landings_that_fit(run, LIMITS.frames),
        "latex": formula,
        "text": text,
    }
    return render(request, "export/dialog.html", context)


@router.get("/export/lesson/{name}")
async def lesson(request: Request, name: str) -> Response:
    shared = services(request)
    try:
        found = read_lessons(shared.settings.lessons_dir, shared.store).find(name)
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
    look = asked.model_copy(update={"format": kind, "overview": what == "overview"})
    opened = await (open_on_show if look.is_one_picture else open_scene)(request)
    run, cursor = opened.run, read_cursor(request, opened)
    if not asked.progress:
        return await figure_reply(request, run, cursor, look)
    parts = await started(request, export(run, cursor, look, rasteriser))

    async def events() -> AsyncIterator[str]:
        async for part in parts:
            yield _event(done=part.done, content=base64.b64encode(part.content).decode())
        yield _event(name=file_name(run, cursor, look), type=MEDIA_TYPES[kind])

    # Proxies and compressors pass this type on without holding it back.
    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    return StreamingResponse(events(), media_type="text/event-stream", headers=headers)


def _event(**fields: object) -> str:
    return f"data: {json.dumps(fields)}\n\n"
