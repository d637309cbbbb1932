"""A layer's input plane, with the rows and columns that no window reads picked out."""

from collections.abc import Sequence

from markupsafe import Markup

from convlens.picture.drawing import svg
from convlens.scene.tensor import Shape

_SIDE = 120
_MOST_RULED = 32
_MOST_LISTED = 8


def unread_words(rows: Sequence[int], columns: Sequence[int], *, is_signal: bool = False) -> str:
    """As in "No window reads row 5 or column 5." Empty if every row and column is read."""
    nouns = (("row", rows), ("position" if is_signal else "column", columns))
    parts = [_listed(noun, lines) for noun, lines in nouns if lines]
    return f"No window reads {(', or ' if len(rows) > 1 else ' or ').join(parts)}." if parts else ""


def _listed(noun: str, lines: Sequence[int]) -> str:
    if len(lines) == 1:
        return f"{noun} {lines[0]}"
    if len(lines) > _MOST_LISTED:
        return f"{len(lines):,} {noun}s ({lines[0]}, {lines[1]}, {lines[2]} … {lines[-1]})"
    return f"{noun}s {', '.join(map(str, lines[:-1]))} and {lines[-1]}"


def unread_svg(plane: Shape, rows: Sequence[int], columns: Sequence[int]) -> Markup:
    """A decoration: `unread_words` says the same in words."""
    cell = _SIDE / max(plane)
    height, width = (max(3, cell * size) for size in plane)
    down, across = height / plane[0], width / plane[1]
    # One in so many stands for its neighbours, where they are too close to tell apart.
    rows, columns = (lines[:: -(len(lines) // _SIDE + 1)] for lines in (rows, columns))
    unread = "".join(svg.block(0, row * down, width, max(down, 1)) for row in rows)
    unread += "".join(svg.block(column * across, 0, max(across, 1), height) for column in columns)
    rules = svg.block(0, 0, width, height)
    if max(plane) <= _MOST_RULED:
        rules += "".join(svg.line((0, row * down), (width, row * down)) for row in range(1, plane[0]))
        rules += "".join(svg.line((col * across, 0), (col * across, height)) for col in range(1, plane[1]))
    return Markup(
        f"<svg class='picture' viewBox='-1 -1 {width + 2:.0f} {height + 2:.0f}' aria-hidden='true'>"
        f"{svg.rect(0, 0, width, height, 'empty')}{svg.path(unread, 'neg')}{svg.path(rules, 'axis')}</svg>"
    )
