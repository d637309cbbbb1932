"""Names a mistake only if making it gives the student's own answer on every case."""

from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import permutations

import numpy as np

from convlens.checking.cases import Case
from convlens.checking.slips import Slip, Solve
from convlens.scene.tensor import Array

Answers = Sequence[tuple[Case, Array]]

# Of the largest value. Right code in float32 passes.
_TOLERANCE = 1e-4
# Pairs of slips are hundreds of runs, so a layer with more work than this is tried with one at a time.
_WORK_FOR_PAIRS = 1_000_000


def wrong_cells(given: Array, right: Array) -> Array:
    """A mask. Both have one shape."""
    return ~np.isclose(given, right, rtol=0, atol=_TOLERANCE * np.abs(right).max(initial=0) or 1e-12)


def agrees(given: Array, right: Array) -> bool:
    return given.shape == right.shape and not wrong_cells(given, right).any()


def explanations(answers: Answers, solve: Solve, slips: Sequence[Slip]) -> list[tuple[str, ...]]:
    """Each way to get these answers with one mistake or, failing that, with two at once."""
    wrong = [each for each in answers if not agrees(each[1], solve(each[0]))]
    if not wrong:
        return []
    is_small = wrong[0][0].layer().work <= _WORK_FOR_PAIRS
    for count in (1, 2) if is_small else (1,):
        found = [
            tuple(sorted({slip.name for slip in made}))
            for made in permutations(slips, count)
            if _gives(wrong, answers, made, solve)
        ]
        if found:
            return list(dict.fromkeys(found))
    return []


def _gives(wrong: Answers, answers: Answers, made: Iterable[Slip], solve: Solve) -> bool:
    """It must account for the first wrong answer, and contradict none."""
    slipped = reduce(lambda inner, slip: slip.on(inner), made, solve)
    for at, (case, given) in enumerate([wrong[0], *answers]):
        try:
            with np.errstate(all="ignore"):
                if not agrees(given, slipped(case)):
                    return False
        except ValueError:
            if not at:
                return False
    return True
