"""The one route from which the player fetches the frames of any picture."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field

from convlens.engine.cursor import STEPS
from convlens.picture.walk import compact_json
from convlens.web.pages.classroom.lessons import narrated
from convlens.web.pages.walking import open_on_show, read_cursor, scene_walk
from convlens.web.services import services

router = APIRouter(include_in_schema=False)


class FrameRange(BaseModel):
    start: int = Field(ge=0)
    count: int = Field(ge=1)
    # A frame that the player already holds, whose pieces need not be sent again.
    base: int | None = Field(None, ge=0)
    # The page of a lesson that gives the scene and the sentences.
    lesson: str | None = None
    page: int = 1
    pick: int = 0


@router.get("/frames")
async def frames(request: Request, asked: Annotated[FrameRange, Query()]) -> Response:
    if asked.lesson:
        opened, page = await narrated(request, asked.lesson, asked.page, asked.pick)
    else:
        opened, page = await open_on_show(request), None
    cursor, shared = read_cursor(request, opened), services(request)

    def batch() -> Response:
        walk = scene_walk(request, opened, cursor)
        if page:
            walk.narrator, walk.span = page.narrate, page.span
        # The player asks again for whatever a short batch leaves out.
        wanted = range(asked.start, asked.start + min(asked.count, walk.view.frames_per_batch))
        base = asked.base if asked.base is not None and asked.base in walk.span else None
        frames = walk.batch([at for at in wanted if at in walk.span], base)
        return Response(compact_json(frames), media_type="application/json")

    # Other pictures draw several layers in each frame, which is slow even for a small scene.
    return await (shared.draw(opened.run.network, batch) if cursor.picture == STEPS else shared.aside(batch))
