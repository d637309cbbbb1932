"""What a room can be asked, and the poll that any worker makes of it."""

import secrets
from typing import Annotated, Self

from fastapi import Request
from pydantic import Field, model_validator

from convlens.course.practice import LARGEST_SEED, TOPICS
from convlens.course.practice.question import Worked
from convlens.engine.cursor import Cursor
from convlens.errors import SceneError
from convlens.rooms.polls import Poll, cell_poll, lesson_poll, practice_poll
from convlens.scene.layers import Strict
from convlens.web.addresses import local
from convlens.web.pages.classroom.lessons import narrated
from convlens.web.services import services

LONGEST_ADDRESS = 16_000
_Index = Annotated[int, Field(strict=True, ge=0, le=10**12)]
_KINDS = {"topic": {"seed"}, "lesson": {"page"}, "scene": {"layer", "cell"}}


class Subject(Strict):
    topic: str | None = Field(None, description="A practice topic.", json_schema_extra={"enum": [*TOPICS]})
    seed: int | None = Field(None, strict=True, ge=0, le=LARGEST_SEED, description="By default a secret one.")
    lesson: str | None = Field(None, max_length=200, description="A lesson's name, as in its address.")
    page: _Index | None = Field(None, description="The lesson's page, which has a question.")
    scene: str | None = Field(None, max_length=LONGEST_ADDRESS, description="The scene's token in a link.")
    layer: _Index | None = Field(None, description="A convolution, or the ReLU after one.")
    cell: list[_Index] | None = Field(None, max_length=3, description="[map, row, column]")

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        given = {name for name in Subject.model_fields if getattr(self, name) is not None}
        if given and not any(kind in given and given <= {kind, *rest} for kind, rest in _KINDS.items()):
            raise ValueError('give one of "topic" with "seed", "lesson" with "page", or "scene" with "cell"')
        return self

    def settled(self) -> str:
        """As it is stored, with a seed if it needs one. Empty if it names no question."""
        fields = self.model_dump(include=set(Subject.model_fields), exclude_none=True)
        if self.topic is not None:
            fields.setdefault("seed", secrets.randbelow(LARGEST_SEED))
        return Subject(**fields).model_dump_json(exclude_none=True) if fields else ""


async def poll_of(request: Request, code: str, subject: str) -> Poll:
    shared = services(request)
    # A room keeps the question that it was asked, even if the lesson's file is edited meanwhile.
    key = ("poll", code, subject)
    poll: Poll | None = shared.store.cache.get(key)
    if not poll:
        poll = await _made(request, Subject.model_validate_json(subject))
        shared.store.cache.keep(key, poll)
    return poll


async def _made(request: Request, subject: Subject) -> Poll:
    if subject.topic is not None:
        return practice_poll(subject.topic, subject.seed or 0)
    if subject.lesson is not None:
        opened, page = await narrated(request, subject.lesson, subject.page or 1, 0)
        return lesson_poll(page, Worked(opened.scene, opened.run))
    if not subject.scene:
        raise SceneError("the scene is the token in a link, or an example's name")
    opened = await services(request).open(subject.scene)
    cursor = Cursor.on(opened.run.network, subject.layer, subject.cell)
    return cell_poll(Worked(opened.scene, opened.run), cursor.layer, cursor.cell)


def poll_address(request: Request, code: str, number: int, part: str = "") -> str:
    """The page of a question, or its "results" or "working". It names no topic, seed or scene."""
    return local(request, f"/room/{code}/{number}/{part}".rstrip("/"))
