"""What a question gives, drawn with the stage's own grids, and put in words for a screen reader."""

import numpy as np
from markupsafe import Markup

from convlens.course.practice.question import Given, figure
from convlens.picture.diagrams.base import Squares
from convlens.picture.drawing import svg
from convlens.picture.drawing.grid import Grid
from convlens.picture.drawing.layout import padded
from convlens.picture.drawing.numbers import Notation
from convlens.picture.drawing.panels import Titled
from convlens.picture.view import HATCH
from convlens.scene.tensor import Array
from convlens.words import counted

# A page holds many figures, and they share one pattern for padding.
SHARED = Markup(f"<svg class='picture unseen' aria-hidden='true'>{HATCH}</svg>")

_ROOM = (9999, 9999)
_MARGIN = 4
_PILE_STEP = 9
# Tints share one scale, so that a grid of small numbers does not look strong.
_NOTATION = Notation(np.array([-9.0, 9.0]))
_GRADIENTS = Notation(np.array([-9.0, 9.0]), of_gradient=True)


def draw(given: Given) -> Markup:
    """One grid, sized in em so that the page's CSS sets the scale."""
    rows, columns = given.values.shape
    if given.role == "shape":
        grid: Grid = Squares((rows, columns), given.cell_side)
    else:
        grid = Grid(
            rows, columns, _GRADIENTS if given.role == "gradient" else notation_of(given.values), _ROOM
        )
    pile = (given.depth - 1) * _PILE_STEP
    heading = Titled(padded(grid, top=pile, right=pile), given.title)
    heading.place(_MARGIN, 0)
    parts = [heading.title(given.title, f"bold {given.colour}")]
    for shift in range(pile, 0, -_PILE_STEP):
        parts.append(svg.rect(grid.x + shift, grid.y - shift, grid.width, grid.height, "card"))
    if given.role == "asked":
        parts.append(grid.blank())
    else:
        style = "bold" if given.role == "weights" else "strong"
        parts.append(grid.draw(given.values, given.role, style=style, padding=_padding(given)))
    if given.window:
        framed = grid.part(*given.window)
        parts.append(framed.outline(given.colour or "ink"))
        if given.role == "asked":
            parts.append(svg.text(*framed.middle, "?", "bold", svg.DIGITS))
    elif given.role == "weights" and given.colour:
        parts.append(grid.outline(given.colour))
    width, height = round(heading.width) + 2 * _MARGIN, round(heading.height) + _MARGIN
    size = f"width='{width / svg.DIGITS:.2f}em' viewBox='0 0 {width} {height}'"
    body = f"<g font-size='{svg.DIGITS}'>{''.join(parts)}</g>"
    return Markup(f"<svg class='picture' {size} aria-hidden='true'>{body}</svg>")


def notation_of(values: Array) -> Notation:
    """A lecturer's own numbers may need decimals, or wider cells."""
    known = values[~np.isnan(values)]
    return _NOTATION if np.all((np.abs(known) < 100) & (known % 1 == 0)) else Notation(known)


def caption(given: Given) -> str:
    rows, columns = given.inside.shape
    words = given.title
    if given.role != "shape" and given.values.size > 1:
        words += f", {counted(rows, 'row')} by {counted(columns, 'column')}"
    if given.padding:
        words += f", shown with padding {given.padding}"
    if given.window and given.role != "shape":
        down, across = given.window
        words += f". The frame is on {_span('row', down)}, {_span('column', across)}, counted from 0"
    return f"{words}."


def cells(given: Given) -> list[list[str]]:
    return [[figure(each) if each == each else "padding" for each in row] for row in given.values.tolist()]


def _padding(given: Given) -> Array | None:
    if not given.padding:
        return None
    return np.pad(np.zeros(given.inside.shape, bool), given.padding, constant_values=True)


def _span(noun: str, places: slice) -> str:
    first, last = places.start, places.stop - 1
    return f"{noun} {first}" if first == last else f"{noun}s {first} to {last}"
