"""A question as a bank holds it: marked beforehand, and with no trace of its seed."""

import hashlib
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from convlens.course.practice import Question, figures, mark
from convlens.course.practice.marking import tolerance
from convlens.course.practice.question import Given
from convlens.templating import TEMPLATES
from convlens.words import dims

# Other sites read fewer ways of writing a number than `mark` does.
_HOW_TO_TYPE = {"count": "Type digits only.", "share": "Leave out the % sign."}


class Answer(NamedTuple):
    """A number that a blank recognises, give or take its tolerance."""

    value: float
    tolerance: float
    right: bool
    feedback: str


class Blank(NamedTuple):
    label: str
    # The right ones come first, since a site takes the first that matches.
    answers: list[Answer]


class Cell(NamedTuple):
    text: str
    framed: bool
    padding: bool


class Table(NamedTuple):
    title: str
    description: str
    # Empty where only a shape is given.
    rows: list[list[Cell]]

    @property
    def is_marked(self) -> bool:
        """Whether its borders say something, which must then be said in words too."""
        return any(cell.framed or cell.padding for row in self.rows for cell in row)


class Entry:
    def __init__(self, name: str, question: Question) -> None:
        self.name, self.question = name, question
        self.prompt = f"{question.prompt} {_HOW_TO_TYPE.get(question.form, '')}".strip()
        self.tables = [_table(given) for group in question.givens for given in group]

    @cached_property
    def slips(self) -> dict[tuple[float, ...], str]:
        """What the marking says to each usual wrong answer."""
        markings = {
            tuple(mistake.values): mark(self.question, [plain(value) for value in mistake.values])
            for mistake in sorted(self.question.mistakes, key=lambda each: not each.planted)
        }
        return {values: marking.message for values, marking in markings.items() if marking.mistakes}

    @cached_property
    def blanks(self) -> list[Blank]:
        labels = [label for row in self.question.blanks for label in row]
        return [Blank(label, list(self._answers(at))) for at, label in enumerate(labels)]

    @cached_property
    def identifier(self) -> str:
        """Canvas replaces a question that comes again under the same one."""
        return identifier(self.prompt, self.tables)

    def html(self, part: str, **context: object) -> str:
        return TEMPLATES.get_template(f"homework/{part}.html").render(entry=self, **context)

    def _answers(self, blank: int) -> Iterator[Answer]:
        right = self.question.answer[blank]
        said = {right: ["Right."]}
        for values, message in self.slips.items():
            if abs(values[blank] - right) > tolerance(self.question, right):
                said.setdefault(values[blank], []).append(message)
        for value, messages in said.items():
            answer = Answer(value, tolerance(self.question, value), value == right, " ".join(messages))
            yield answer
            percentage = answer._replace(value=100 * value, tolerance=100 * answer.tolerance)
            if self.question.form == "share" and abs(percentage.value) - percentage.tolerance > 1:
                yield percentage


def plain(value: float) -> str:
    """As programs read a number: an ASCII minus, and no exponent or separators."""
    return np.format_float_positional(round(value, 8) + 0.0, trim="-")


def identifier(*content: object) -> str:
    return "i" + hashlib.sha256(repr(content).encode()).hexdigest()[:32]


def _table(given: Given) -> Table:
    if not given.has_numbers:
        size = dims(given.inside.shape)
        words = given.title if given.title.endswith(size) else f"{given.title}: {size} cells"
        return Table(given.title, f"{words}.", [])
    framed = np.zeros(given.values.shape, bool)
    if given.window:
        framed[given.window] = True
    padding = np.pad(np.zeros(given.inside.shape, bool), given.padding, constant_values=True)
    rows = zip(figures.cells(given), framed.tolist(), padding.tolist(), strict=True)
    return Table(given.title, figures.caption(given), [[*map(Cell, *row)] for row in rows])
