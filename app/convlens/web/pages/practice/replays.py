"""A question's working on the stage."""

from fastapi import Request

from convlens.course.practice import Question
from convlens.course.practice.replay import working_walk
from convlens.engine.cursor import cursor_fields
from convlens.picture.walk import Walk
from convlens.web.pages.walking import space_of


def replay_walk(request: Request, question: Question, here: str) -> Walk:
    """`here` is the page's address, without a cell."""
    asked, with_cell = cursor_fields(request.query_params), f"{here}{'&' if '?' in here else '?'}cell="
    return working_walk(
        question,
        space_of(request),
        lambda _layer, cell: with_cell + ",".join(map(str, cell)) if cell else here,
        asked.get("cell"),
        asked.get("beat"),
    )
