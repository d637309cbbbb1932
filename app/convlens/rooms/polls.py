"""A question as a room asks it, whatever it came from."""

from dataclasses import dataclass
from string import ascii_uppercase
from typing import NamedTuple

from convlens.course.lesson_page import LessonPage
from convlens.course.practice import TOPICS, Question, ask, mark
from convlens.course.practice.marking import read_answer
from convlens.course.practice.own_cell import cell_question
from convlens.course.practice.question import Worked
from convlens.engine.layer import Cell
from convlens.errors import SceneError


class Verdict(NamedTuple):
    """A marked answer. Nothing of what was typed is left in it but its numbers."""

    written: str
    right: bool
    # The names of the mistakes that give it, the likeliest first.
    mistakes: tuple[str, ...]
    message: str


@dataclass
class Poll:
    title: str
    prompt: str
    # The right answer, as it is shown after the reveal.
    solution: str
    # What marks a number. A lesson's question has one only if it asks for a convolution's cell.
    question: Question | None
    # Whether an answer can be negative, and so needs a minus key.
    signed: bool = False
    # For a lesson's question, its page.
    page: LessonPage | None = None

    @property
    def choices(self) -> dict[str, str]:
        """By letter. Empty if the answer is typed."""
        asked = self.page and self.page.question
        return dict(zip(ascii_uppercase, asked.choices, strict=False)) if asked else {}

    def mark(self, typed: list[str]) -> Verdict:
        if self.choices:
            return self._mark_choice("".join(typed).strip().upper())
        assert self.question
        marking = mark(self.question, typed)
        written = self.question.written(read_answer(self.question, typed))
        return Verdict(written, marking.right, tuple(each.name for each in marking.mistakes), marking.message)

    def _mark_choice(self, letter: str) -> Verdict:
        if letter not in self.choices:
            raise SceneError(f"the answer is one of the letters {', '.join(self.choices)}")
        written = f"{letter}: {self.choices[letter]}"
        if written == self.solution:
            return Verdict(written, True, (), "")
        marking = self.question and _marked(self.question, self.choices[letter])
        if marking and marking.mistakes:
            return marking._replace(written=written)
        return Verdict(written, False, (), "")


def practice_poll(topic: str, seed: int) -> Poll:
    return _typed(ask(topic, seed), TOPICS[topic].title, TOPICS[topic].signed)


def cell_poll(worked: Worked, layer: int, cell: Cell) -> Poll:
    return _typed(cell_question(worked, layer, cell), "What is this cell?")


def lesson_poll(page: LessonPage, worked: Worked) -> Poll:
    if not (asked := page.question):
        raise SceneError(f"page {page.slide.number} of this lesson has no question")
    solution = f"{ascii_uppercase[asked.choices.index(asked.answer)]}: {asked.answer}"
    question = _about_a_cell(page, worked, asked.answer)
    return Poll(page.slide.page.title, asked.ask, solution, question, page=page)


def _typed(question: Question, title: str = "", signed: bool = True) -> Poll:
    return Poll(title, question.prompt, question.written_answer, question, signed)


def _about_a_cell(page: LessonPage, worked: Worked, answer: str) -> Question | None:
    """The convolution's cell, or that of the ReLU after it, if the lesson's own answer is that value."""
    written = page.slide.page.question
    figure = written.answer if written else ""
    if figure not in ("{value}", "{relu.value}") or page.view.cursor.is_on_the_way_back:
        return None
    try:
        question = cell_question(worked, page.view.index + (figure != "{value}"), page.first)
    except SceneError:
        return None
    marking = _marked(question, answer)
    return question if marking and marking.right else None


def _marked(question: Question, choice: str) -> Verdict | None:
    """None for a choice that is not a number."""
    try:
        return _typed(question).mark([choice])
    except SceneError:
        return None
