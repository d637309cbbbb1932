"""A question marked beforehand: the browser has only to look an answer up."""

from collections.abc import Iterator, Sequence
from typing import Any

from convlens.course.practice import Marking, Question, mark
from convlens.course.practice.marking import tolerance

# Its message follows the answer as it was typed.
UNKNOWN = Marking(False, [], "matches none of the usual mistakes, so compare your steps with the working.")


def verdicts(question: Question) -> Iterator[tuple[list[Any], Marking]]:
    """The first whose ranges, one for each blank, hold the answer is the one to show."""
    mistakes = sorted(question.mistakes, key=lambda each: not each.planted)
    for values in dict.fromkeys(map(tuple, [question.answer, *(each.values for each in mistakes)])):
        marking, ranges = mark(question, [*map(str, values)]), _ranges(question, values)
        yield ranges, marking
        low, high = (100 * end for end in ranges[0])
        if question.form == "share" and (low > 1 or high < -1):
            yield [(low, high)], marking


def _ranges(question: Question, values: Sequence[float]) -> list[tuple[float, float]]:
    margins = (tolerance(question, value) or 1e-9 for value in values)
    return [(value - margin, value + margin) for value, margin in zip(values, margins, strict=True)]
