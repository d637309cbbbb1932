"""A question's answers grouped by mistake: for the wall, and as a spreadsheet."""

import csv
import io
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from convlens.course.practice.mistakes import WORDINGS
from convlens.rooms.register import Asked, Count, Register
from convlens.words import capitalised

Outcome = Literal["right", "mistake", "choice", "other"]

# More than this cannot be read from the back row, so the rarest mistakes share a bar.
_MOST_BARS = 6
_MOST_EXAMPLES = 3
_COLUMNS = [
    "question",
    "round",
    "title",
    "prompt",
    "right_answer",
    "outcome",
    "mistake",
    "cause",
    "answer",
    "count",
]


@dataclass
class Bar:
    outcome: Outcome
    label: str
    # How many are in it in each round that is shown, the latest last.
    voters: list[int]
    remedy: str = ""
    answers: Counter[str] = field(default_factory=Counter)

    @property
    def examples(self) -> list[str]:
        """Its commonest answers."""
        shown = [written for written, _ in self.answers.most_common(_MOST_EXAMPLES)]
        return [*shown, "…"] if len(self.answers) > len(shown) else shown


@dataclass
class Results:
    bars: list[Bar]
    totals: list[int]

    def percent(self, bar: Bar, at: int = -1) -> str:
        share = 100 * bar.voters[at] / (self.totals[at] or 1)
        return "<1%" if 0 < share < 1 else ">99%" if 99 < share < 100 else f"{int(share + 0.5)}%"

    def length(self, bar: Bar, at: int = -1) -> str:
        return f"{bar.voters[at] / (self.totals[at] or 1):.2%}"

    @property
    def commonest_mistake(self) -> Bar | None:
        return next((bar for bar in self.bars if bar.remedy and bar.voters[-1]), None)


def results(register: Register, code: str, asked: Asked, choices: Mapping[str, str]) -> Results:
    """This round, beside the first one of the same question that anyone answered."""
    earlier = range(asked.number - asked.round + 1, asked.number)
    first = next(filter(None, (register.counts(code, number) for number in earlier)), None)
    rounds = [counts for counts in (first, register.counts(code, asked.number)) if counts] or [[]]
    bars = _bars(rounds, asked.solution, [f"{letter}: {text}" for letter, text in choices.items()])
    return Results(bars, [sum(count.voters for count in counts) for counts in rounds])


def _bars(rounds: Sequence[list[Count]], solution: str, choices: list[str]) -> list[Bar]:
    def bar(outcome: Outcome, label: str, remedy: str = "") -> Bar:
        return Bar(outcome, label, [0] * len(rounds), remedy)

    right, other = bar("right", "Right"), bar("other", "Other answers")
    wrong = {choice: bar("choice", choice) for choice in choices if choice != solution}
    for at, counts in enumerate(rounds):
        for count in counts:
            if count.right:
                group = right
            elif count.mistakes:
                key = count.written if choices else _causes(count)
                if key not in wrong or wrong[key].outcome == "choice":
                    wrong[key] = bar("mistake", _causes(count), WORDINGS[count.mistakes[0]].remedy)
                group = wrong[key]
            else:
                group = wrong.get(count.written, other)
            group.voters[at] += count.voters
            if group.outcome in ("mistake", "other"):
                group.answers[count.written] += count.voters
    right.answers[solution] = 1
    ranked = sorted(wrong.values(), key=lambda each: (-sum(each.voters), -each.voters[-1]))
    places = _MOST_BARS - 1 - (any(other.voters) or len(ranked) >= _MOST_BARS)
    for rare in ranked[places:]:
        other.voters = [sum(pair) for pair in zip(other.voters, rare.voters, strict=True)]
        other.answers += rare.answers
    shown = sorted(ranked[:places], key=lambda each: -each.voters[-1])
    return [right, *shown, *([other] if any(other.voters) else [])]


def _causes(count: Count) -> str:
    """Where two mistakes give the same number, the wall does not choose between them."""
    return capitalised(", or ".join(WORDINGS[name].cause for name in count.mistakes))


def spreadsheet(register: Register, code: str) -> str:
    """A row for each different answer in each round."""
    text, question = io.StringIO(), 0
    writer = csv.writer(text)
    writer.writerow(_COLUMNS)
    for asked in register.history(code):
        question += asked.round == 1
        for count in register.counts(code, asked.number):
            outcome = "right" if count.right else "mistake" if count.mistakes else "other"
            about = asked.title, asked.prompt, asked.solution
            answer = outcome, " ".join(count.mistakes), _causes(count), count.written
            writer.writerow([question, asked.round, *map(_inert, (*about, *answer)), count.voters])
    return text.getvalue()


def _inert(text: str) -> str:
    """A number as a spreadsheet reads it, and never a lesson's words as a formula."""
    if re.fullmatch(r"−?[\d.]+", text):
        return text.replace("−", "-")
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
