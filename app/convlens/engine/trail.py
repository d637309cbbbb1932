"""Follows a cell's terms back towards the input."""

from math import prod

import numpy as np

from convlens.engine.cursor import Cursor
from convlens.engine.run import Run
from convlens.errors import SceneError
from convlens.scene.tensor import Array

_NO_CHOICE = ("function", "copy")


class TrailStop:
    """A cell with its terms. `upward` ranks them by what raises the sum, rather than by what lowers it."""

    def __init__(self, run: Run, cursor: Cursor, *, is_score: bool = False) -> None:
        step = run.step(cursor.layer, cursor.cell)
        self.run, self.cursor, self.value, self.terms = run, cursor, step.value, step.terms.from_cells()
        # A class is explained by what raises its score, and any other cell by what gives it its sign.
        self.is_score, self.upward = is_score, is_score or step.value >= 0

    def source(self, term: int) -> Cursor:
        if not 0 <= term < len(self.terms):
            raise SceneError(f"this link is damaged: layer {self.cursor.layer} has no term {term} there")
        layer, position = self.terms.source(term)
        return Cursor(layer, self.run.cell_at(layer, position))

    def ranking(self) -> Array:
        """Term numbers, the strongest first."""
        terms = self.terms
        if terms.rule == "product":
            # A gate only scales a map, so the map comes first.
            keys = np.array([prod(self.run.network.shape(layer)) for layer in np.ravel(terms.layers)])
        else:
            keys = terms.amounts if self.upward or terms.rule == "max" else -terms.amounts
        return np.argsort(-keys, kind="stable")

    @property
    def top_term(self) -> int | None:
        return int(self.ranking()[0]) if len(self.terms) else None


class Trail:
    """The stops on a way back from one cell, and the term that was followed from each."""

    def __init__(self, run: Run, start: Cursor, choices: list[int]) -> None:
        self.stops = [TrailStop(run, start, is_score=start.layer in run.network.class_layers[:1])]
        self.choices: list[int] = []
        for choice in choices:
            self.follow(choice)

    def follow(self, term: int) -> None:
        last = self.stops[-1]
        is_score = last.is_score and last.terms.rule in _NO_CHOICE
        self.stops.append(TrailStop(last.run, last.source(term), is_score=is_score))
        self.choices.append(term)

    def follow_top_terms(self, *, to_first_sum: bool = False) -> None:
        """On to the input, or only past the layers that offer no choice."""
        while (term := self.stops[-1].top_term) is not None:
            if to_first_sum and self.stops[-1].terms.rule not in _NO_CHOICE:
                return
            self.follow(term)
