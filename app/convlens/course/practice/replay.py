"""A question's working, as a walk on the stage."""

from collections.abc import Callable

from convlens.course.practice.question import Question
from convlens.engine.layer import Cell, cell_at, position_of
from convlens.picture.catalogue import view_of
from convlens.picture.drawing.space import Space
from convlens.picture.walk import Walk


def working_walk(
    question: Question,
    space: Space,
    address: Callable[[int, Cell | None], str],
    cell: Cell | None = None,
    beat: int | None = None,
) -> Walk:
    """It rests at its end, unless `cell` is one of its landings."""
    replay, span = question.replay, _span(question)
    view = view_of(question.worked.run, replay.cursor, space)
    if cell is None or cell not in [cell_at(view.shape, at) for at in span]:
        cell = replay.cursor.cell
    return Walk(view, cell, address, beat=beat, within=span, sent=span, narrator=replay.narrator)


def first_cell(question: Question) -> Cell:
    return cell_at(question.replay.cursor.shape(question.worked.run.network), _span(question)[0])


def _span(question: Question) -> range:
    cursor = question.replay.cursor
    last = position_of(cursor.shape(question.worked.run.network), cursor.cell)
    return range(last - question.replay.landings + 1, last + 1)
