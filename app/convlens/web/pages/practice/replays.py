"""A question's working on the stage."""

from fastapi import Request

from convlens.course.practice import Question
from convlens.engine.cursor import cursor_fields
from convlens.engine.layer import Cell
from convlens.picture.catalogue import view_of
from convlens.picture.walk import Walk
from convlens.web.pages.walking import space_of


def replay_walk(request: Request, question: Question, here: str) -> Walk:
    """`here` is the page's address, without a cell."""
    replay, run, span = question.replay, question.worked.run, _span(question)
    (layer, end, *_), asked = replay.cursor, cursor_fields(request.query_params)
    with_cell = f"{here}{'&' if '?' in here else '?'}cell="
    return Walk(
        view_of(run, replay.cursor, space_of(request)),
        asked["cell"] if asked.get("cell") in [run.cell_at(layer, at) for at in span] else end,
        lambda _layer, cell: with_cell + ",".join(map(str, cell)) if cell else here,
        beat=asked.get("beat"),
        within=span,
        sent=span,
        narrator=replay.narrator,
    )


def first_cell(question: Question) -> Cell:
    return question.worked.run.cell_at(question.replay.cursor.layer, _span(question)[0])


def _span(question: Question) -> range:
    last = question.worked.run.position_of(*question.replay.cursor[:2])
    return range(last - question.replay.landings + 1, last + 1)
