"""Reads an answer as it was typed, and names the mistake that gives it, if one does."""

import re
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from convlens.course.practice.mistakes import Mistake
from convlens.course.practice.question import TOLERANCE, Question
from convlens.errors import SceneError
from convlens.scene.pasted import parse_number
from convlens.words import counted

# A count has no decimals, so 1.350 is 1350.
_THOUSANDS_POINT = re.compile(r"(?<=\d)\.(?=\d{3}\b)")
_BETWEEN_NUMBERS = re.compile(r"(?:,?[\s;×x*\[\]()]|by),?", re.IGNORECASE)


class Marking(NamedTuple):
    right: bool
    # Every mistake that gives this answer. The planted one comes first, and a second is a coincidence.
    mistakes: list[Mistake]
    message: str


class UnreadableError(SceneError):
    """An answer that cannot be marked, with the blank at fault."""

    def __init__(self, message: str, blank: int) -> None:
        super().__init__(message)
        self.blank = blank


def mark(question: Question, typed: Sequence[str]) -> Marking:
    """`typed` has a text for each blank, or one for them all."""
    values = read_answer(question, typed)
    matches = partial(_matches, question)
    parts = [matches(*pair) for pair in zip(values, question.answer, strict=True)]
    if all(parts):
        return Marking(True, [], f"The answer is {question.written_answer}.")
    found: dict[str, Mistake] = {}
    for mistake in sorted(question.mistakes, key=lambda each: not each.planted):
        if all(map(matches, values, mistake.values)):
            found.setdefault(mistake.name, mistake)
    mistakes, written = list(found.values()), question.written(values)
    if mistakes:
        causes = ", or if ".join(mistake.cause for mistake in mistakes)
        return Marking(False, mistakes, f"{written} is what you get if {causes}. {mistakes[0].remedy}")
    message = f"{written} matches none of the usual mistakes, so compare your steps with the working."
    if question.form == "share" and values[0] == round(question.answer[0], 1):
        message = f"{written} is close, but one decimal is not enough."
    elif any(parts):
        labels = (label for row in question.blanks for label in row)
        wrong = [label.lower() for label, right in zip(labels, parts, strict=True) if not right]
        message = f"{written} is partly right. Look again at the {' and the '.join(wrong)}."
    return Marking(False, [], message)


def tolerance(question: Question, value: float) -> float:
    """How far from this value an answer may be. As a rule that is nothing, if two decimals hold it."""
    return question.tolerance or (0 if abs(value - round(value, 2)) < 1e-9 else TOLERANCE)


def _matches(question: Question, typed: float, value: float) -> bool:
    return abs(typed - value) < (tolerance(question, value) or 1e-9)


def read_answer(question: Question, typed: Sequence[str]) -> list[float]:
    labels = [label for row in question.blanks for label in row]
    if len(typed) == 1 and (len(labels) > 1 or question.form == "side"):
        typed = _split(typed[0], len(labels))
    elif question.form == "size" and typed and not "".join(typed[1:]).strip():
        whole_size = _split(typed[0], 1)
        typed = whole_size if len(whole_size) == len(labels) else typed  # 8x10, all in the first blank
    if question.form == "side" and len(set(typed)) == 1:
        typed = typed[:1]  # 8×8
    if len(typed) != len(labels):
        raise UnreadableError(f"the answer is {counted(len(labels), 'number')}, but this has {len(typed)}", 0)
    values = []
    for label, text in zip(labels, typed, strict=True):
        whole = question.form == "count"
        try:
            values.append(parse_number(_THOUSANDS_POINT.sub("", text) if whole else text, whole=whole))
        except SceneError as error:
            message = f"{label}: {error}" if len(labels) > 1 else str(error)
            raise UnreadableError(message, len(values)) from None
    if question.form == "share" and abs(values[0]) > 1 and "%" not in typed[0]:
        values[0] /= 100  # A phone's keypad has no % key.
    return values


def _split(text: str, expected: int) -> list[str]:
    """A comma is a decimal mark, unless that leaves too few numbers."""
    figures = _BETWEEN_NUMBERS.sub(" ", text).split()
    if len(figures) < expected:
        figures = " ".join(figures).replace(",", " ").split()
    return figures or [""] * expected
