"""A question's working on the stage."""

from fastapi import Request

from convlens.course.practice import Question
from convlens.engine.cursor import cursor_fields
from convlens.engine.layer import Cell, cell_at, position_of
from convlens.picture.catalogue import view_of
from convlens.picture.walk import Walk
from convlens.web.pages.walking import space_of


def replay_walk(request: Request, question: Question, here: str) -> Walk:
    """`here` is the page's address, without a cell."""
    replay, run, span = question.replay, question.worked.run, _span(question)
    shape, asked = replay.cursor.shape(run.network), cursor_fields(request.query_params)
    with_cell = f"{here}{'&' if '?' in here else '?'}cell="
    return Walk(
        view_of(run, replay.cursor, space_of(request)),
        asked["cell"] if asked.get("cell") in [cell_at(shape, at) for at in span] else replay.cursor.cell,
        lambda _layer, cell: with_cell + ",".join(map(str, cell)) if cell else here,
        beat=asked.get("beat"),
        within=span,
        sent=span,
        narrator=replay.narrator,
    )


def first_cell(question: Question) -> Cell:
    return cell_at(question.replay.cursor.shape(question.worked.run.network), _span(question)[0])


def _span(question: Question) -> range:
    cursor = question.replay.cursor
    last = position_of(cursor.shape(question.worked.run.network), cursor.cell)
    return range(last - question.replay.landings + 1, last + 1)
