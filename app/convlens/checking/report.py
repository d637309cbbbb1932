"""What a check found, as text for a terminal and with the stage for a notebook."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Any

import numpy as np

from convlens.checking.diagnosis import agrees, wrong_cells
from convlens.course.practice.mistakes import WORDINGS
from convlens.engine.layer import Cell
from convlens.library.explanation import Explanation
from convlens.library.notebook import Walkthrough
from convlens.scene.tensor import Array
from convlens.words import dims

# A map with more rows or columns than this is not printed.
_LARGEST_MAP = 8


@dataclass(frozen=True, repr=False)
class Report:
    """True if the check passed. The other fields describe the smallest case that failed."""

    ok: bool
    # Paragraphs, of which the first stands alone.
    findings: Sequence[str]
    # Names from practice's list. Empty if no usual mistake gives these answers.
    mistakes: list[str] = field(default_factory=list)
    # By name and in order, so that function(*report.arguments.values()) fails again.
    arguments: dict[str, Any] = field(default_factory=dict)
    given: Array | None = None
    expected: Array | None = None
    # The first that is wrong, if the shape is right.
    cell: Cell | None = None
    # What the function raised.
    error: BaseException | None = None
    # The right arithmetic for that cell, or else for the first, written out and on the stage.
    working: Explanation | None = None
    stage: Callable[[], Walkthrough] | None = None

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        working = [f"The right working:\n{self.working!r}"] if self.working and self.cell else []
        return "\n\n".join([*self.findings, *working])

    def _repr_html_(self) -> str:
        first, *rest = map(escape, self.findings)
        mark, colour = ("✓", "#2e8b57") if self.ok else ("✗", "#d9662b")
        # A finding of several lines is laid out in columns.
        paragraphs = "".join(
            f'<pre style="margin:.7em 0;overflow-x:auto">{each}</pre>'
            if "\n" in each
            else f'<p style="margin:.7em 0">{each}</p>'
            for each in rest
        )
        stage = f"<p>The right working:</p>{self.stage()._repr_html_()}" if self.stage else ""
        return (
            f'<div style="border-left:4px solid {colour};padding:.2em 0 .2em 1em;margin-bottom:.7em">'
            f"<strong>{mark} {first}</strong>{paragraphs}</div>{stage}"
        )


def difference(part: str, given: Array, right: Array) -> tuple[Cell | None, list[str]]:
    """The first wrong cell, and the findings on an answer that is not right."""
    if given.shape != right.shape:
        shape = dims(given.shape) or "a single number"
        words = f"{part.capitalize()} should be {dims(right.shape)}, and yours is {shape}."
        return None, [words + _shape_hint(given, right)]
    wrong = wrong_cells(given, right)
    cell = tuple(np.argwhere(wrong)[0].tolist())
    words = (
        f"In {part}, cell {list(cell)} should be {_number(right[cell])}, "
        f"and yours is {_number(given[cell])}. Wrong cells: {wrong.sum():,} of {wrong.size:,}."
    )
    if not np.isfinite(given[cell]):
        words += " Look for a cell that is never set, an empty window or a division by 0."
    return cell, [words, *_side_by_side(given, right, cell)]


def causes(explanations: Sequence[tuple[str, ...]], part: str = "") -> list[str]:
    """A finding for each way to get the student's answers."""
    findings = []
    for at, names in enumerate(explanations):
        opening = (
            "You would also get them if"
            if at
            else f"Your numbers{part and f' for {part}'} are what you get if"
        )
        cause = " and ".join(WORDINGS[name].cause for name in names)
        findings.append(f"{opening} {cause}. {' '.join(WORDINGS[name].remedy for name in names)}")
    return findings


def _shape_hint(given: Array, right: Array) -> str:
    if agrees(given.squeeze(), right.squeeze()):
        fix = "drop the extra" if given.ndim > right.ndim else "keep each"
        return f" The numbers are right, so {fix} axis of size 1."
    if given.ndim == 3 and agrees(np.moveaxis(given, -1, 0), right):
        return " The numbers are right, but their channels come last. Put them first."
    return ""


def _side_by_side(given: Array, right: Array, cell: Cell) -> list[str]:
    """The map that holds the cell, with a star on each wrong number."""
    outer = cell[:-2]
    yours, wanted, wrong = (np.atleast_2d(each[outer]) for each in (given, right, wrong_cells(given, right)))
    if max(yours.shape) > _LARGEST_MAP:
        return []
    width = max(len(_number(value)) for value in (*yours.flat, *wanted.flat))

    def line(values: Array, stars: Array) -> str:
        return " ".join(
            f"{_number(value):>{width}}{'*' if star else ' '}"
            for value, star in zip(values, stars, strict=True)
        )

    title = f"Yours{f', in {list(outer)}' if given.size > yours.size else ''}"
    pairs = [
        (title, "Right"),
        *((line(a, stars), line(b, stars & False)) for a, b, stars in zip(yours, wanted, wrong, strict=True)),
    ]
    room = max(len(left) for left, _ in pairs)
    return ["\n".join(f"  {left:<{room}}    {other}".rstrip() for left, other in pairs)]


def _number(value: float) -> str:
    return f"{value + 0.0:.6g}".replace("-", "−")
