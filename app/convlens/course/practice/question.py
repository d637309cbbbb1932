"""A question: what is given, what is asked, and how the answer comes about."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import dist
from typing import Any, Literal, NamedTuple

import numpy as np

from convlens.course.practice.mistakes import Mistake
from convlens.engine.cursor import Cursor
from convlens.engine.network import Network
from convlens.engine.run import Run
from convlens.picture.drawing.numbers import printed
from convlens.picture.typeset import PlainText
from convlens.picture.walk import Narrator
from convlens.scene.blueprint import Blueprint
from convlens.scene.schema import Scene, read_scene
from convlens.scene.tensor import Array

# A value that two decimals cannot hold may be typed this far off.
TOLERANCE = 0.01


class Given(NamedTuple):
    """One grid in a question's picture. It holds no result, so the picture cannot give one away."""

    title: str
    # With its padding. NaN is a blank cell.
    values: Array
    colour: str = ""
    role: Literal["input", "weights", "gradient", "shape", "asked"] = "input"
    padding: int = 0
    window: tuple[slice, slice] | None = None
    # How many maps of this size lie in a pile.
    depth: int = 1
    # For a grid that shows only a shape, the side of a cell in the picture's units.
    cell_side: int = 30

    @property
    def inside(self) -> Array:
        """The cells without their padding."""
        return self.values[tuple(slice(self.padding, length - self.padding) for length in self.values.shape)]

    @property
    def has_numbers(self) -> bool:
        return self.role in ("input", "weights", "gradient")


class Replay(NamedTuple):
    """Where the stage shows the working: `landings` cells of a layer, ending at the cursor."""

    cursor: Cursor
    landings: int = 1
    narrator: Narrator | None = None


class Worked(NamedTuple):
    scene: Scene
    run: Run


@dataclass
class Question:
    prompt: str
    # Grids in one inner list stay together, one above the other.
    givens: list[list[Given]]
    worked: Worked
    answer: list[float]
    mistakes: list[Mistake]
    working: list[str]
    replay: Replay
    form: Literal["number", "count", "side", "size", "map", "share"] = "number"
    # A label for each number of the answer, in rows.
    blanks: Sequence[Sequence[str]] = (("Your answer",),)
    # How far off an answer may be, for a question whose given numbers are printed rounded.
    tolerance: float | None = None

    @property
    def is_fair(self) -> bool:
        return all_differ(self.mistakes, self.answer)

    def written(self, values: Sequence[float]) -> str:
        """An answer, right or wrong, as a sentence shows it."""
        texts = [figure(value) for value in values]
        if self.form != "map":
            return "×".join(texts)
        width = len(self.blanks[0])
        return " ".join(f"[{', '.join(texts[at : at + width])}]" for at in range(0, len(texts), width))

    @property
    def written_answer(self) -> str:
        if self.form == "share":
            return f"about {self.answer[0]:.2f}, or {self.answer[0]:.0%}"
        return self.written(self.answer)


def all_differ(mistakes: Sequence[Mistake], *others: list[float]) -> bool:
    """True if no typed answer could match two of these."""
    answers = [*others, *(mistake.values for mistake in mistakes if mistake.planted)]
    return all(dist(*pair) > 4 * TOLERANCE for pair in combinations(answers, 2))


def work_out(given: Array, *layers: dict[str, Any], **learning: Any) -> Worked:
    """`learning` may hold a target and a rate."""
    scene = read_scene({"input": given.tolist(), "layers": list(layers), **learning})
    return Worked(scene, Run(Network(Blueprint(given, scene.layers, **learning))))


def blank(rows: int, columns: int) -> Array:
    return np.full((rows, columns), np.nan)


def square(row: int, column: int, side: int = 1, step: int = 1) -> tuple[slice, slice]:
    """The window whose top left corner is here."""
    span = (side - 1) * step + 1
    return slice(row, row + span, step), slice(column, column + span, step)


def figure(value: float) -> str:
    return printed(float(value)).marked


def added(terms: Iterable[float], total: float) -> str:
    text = PlainText()
    return text.equals(text.total(terms), total)


def multiplied(values: Array, weights: Array, total: float) -> str:
    text = PlainText()
    return text.equals(text.weighted(values, weights), total)
