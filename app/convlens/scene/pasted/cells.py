"""Rows of figures as an array, or a message that names the row and column at fault, counted from 1."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain

import numpy as np

from convlens.errors import SceneError
from convlens.limits import LIMITS
from convlens.scene.pasted.figures import DecimalMark, decimal_mark, quoted, read_figure
from convlens.scene.tensor import Array
from convlens.words import counted

Row = list[str]
Reading = tuple[Array, list[str]]  # The numbers, and a phrase for each thing that was left out.

_NOT_PLAIN = re.compile(r"[^0-9.eE+ -]")
_SAMPLED = 200
_PAIR = re.compile(r"\s*-?(\d+),(\d+)\s*")
_ELLIPSES = ("..", "…", "⋯", "⋮", "⋱", "dots")


def require_rows(count: int) -> None:
    LIMITS.require("pasted_rows", count, "the text has {} rows")


def refuse_shortened(text: str) -> None:
    if any(mark in text for mark in _ELLIPSES):
        raise SceneError(
            'the print-out is shortened with "...", so numbers are missing; print .tolist() to get them all'
        )


def refuse_decimals(lines: Iterable[str]) -> None:
    """1,2 over 3,4 is two columns, but 0,5 over 1,25 looks as much like one, with decimal commas."""
    pairs = []
    for line in lines:
        if not (pair := _PAIR.fullmatch(line)) or pair[2] == "0":
            return
        pairs.append(pair.groups())
    wholes, parts = {whole for whole, _ in pairs}, {part for _, part in pairs}
    longer = max(map(len, parts), default=0) > max(map(len, wholes), default=0)
    if longer or wholes == {"0"} or parts == {"5"} or any(part[0] == "0" for part in parts):
        raise SceneError(
            f"{quoted(','.join(pairs[0]))} could be one column, or two; "
            "use decimal points, or put a space after each comma that parts two numbers"
        )


def read_cells(rows: Sequence[Row], mark: DecimalMark | None = None) -> Array:
    """Without `mark`, the figures themselves say which decimal mark they use."""
    rows = _even(rows)
    LIMITS.require("reply_numbers", len(rows) * len(rows[0]), "the matrix has {} numbers")
    figures = list(chain.from_iterable(rows))
    if (values := _read_plain(figures, mark)) is not None:
        return values.reshape(len(rows), -1)
    distinct = dict.fromkeys(figures)
    mark = mark or decimal_mark(distinct)
    known: dict[str, float] = {}
    for figure in distinct:
        try:
            value = read_figure(figure, mark)
        except SceneError as error:
            raise SceneError(f"{_place(rows, figures.index(figure))}: {error}") from None
        if value is None:
            refuse_shortened(figure)
            cause = f"is not a number: {quoted(figure)}" if figure else "is empty"
            raise SceneError(f"{_place(rows, figures.index(figure))} {cause}")
        known[figure] = value
    return np.fromiter(map(known.__getitem__, figures), float, len(figures)).reshape(len(rows), -1)


def _read_plain(figures: Row, mark: DecimalMark | None) -> Array | None:
    """Quick, for the usual file, whose figures are all plain decimals. None for any other."""
    text = " ".join(figures)
    if "," in text and "." not in text and (mark or decimal_mark(figures[:_SAMPLED])) == ",":
        text = text.replace(",", ".")
    with suppress(ValueError):
        if not _NOT_PLAIN.search(text) and len(plain := text.split(" ")) == len(figures):
            values = np.fromiter(map(float, plain), float, len(plain))
            return values if np.isfinite(values).all() else None
    return None


def filled_width(row: Row) -> int:
    width = len(row)
    while width and not row[width - 1]:
        width -= 1
    return width


def _even(rows: Sequence[Row]) -> Sequence[Row]:
    """Rows of one length, without the empty cells that a trailing separator leaves."""
    widths = [filled_width(row) for row in rows]
    width = max(widths, default=0)
    if not width:
        raise SceneError("there are no numbers here; paste rows such as 1 0 −1, one to a line")
    if any(len(row) < width for row in rows):
        refuse_shortened(" ".join(chain.from_iterable(rows)))
        odd = next(number for number, each in enumerate(widths) if each != widths[0])
        raise SceneError(f"row {odd + 1} has {counted(widths[odd], 'value')} where row 1 has {widths[0]}")
    return [row if len(row) == width else row[:width] for row in rows]


def _place(rows: Sequence[Row], position: int) -> str:
    row, column = divmod(position, len(rows[0]))
    return f"row {row + 1}, column {column + 1}"
