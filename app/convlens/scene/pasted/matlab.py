"""A matrix as MATLAB prints it, when it takes out a common factor or wraps the columns."""

import re

from convlens.errors import SceneError
from convlens.scene.pasted.cells import Reading, Row, read_cells, require_rows

_COLUMNS = re.compile(r"^ *Columns? (\d{1,9})(?: (?:through|and) (\d{1,9}))?:? *$", re.MULTILINE)
_FACTOR = re.compile(r"^ *1\.0+(e[+-]\d{1,3}) \* *$", re.MULTILINE)
_NAME = re.compile(r"(?:\w+ =)?")
_PARTIAL = "this is not one whole matrix as MATLAB prints it; paste what mat2str(A) gives"


def read_matlab(text: str) -> Reading | None:
    """None if the text has neither mark."""
    if not (mark := _FACTOR.search(text) or _COLUMNS.search(text)):
        return None
    require_rows(text.count("\n"))
    head, exponent, body = text[: mark.start()], "", text[mark.start() :]
    if mark.re is _FACTOR:
        exponent, body = mark[1], text[mark.end() :]
    if not _NAME.fullmatch(head.strip()) or "=" in body or not (rows := _unwrapped(body)):
        raise SceneError(_PARTIAL)
    # Joined as text, since multiplying would round.
    return read_cells([[cell + exponent for cell in row] for row in rows]), []


def _unwrapped(body: str) -> list[Row]:
    unheaded, *parts = _COLUMNS.split(body)
    rows = _rows(unheaded)
    for first, last, text in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        block = _rows(text)
        rows = rows or [[] for _ in block]
        if len(block) != len(rows) or any(len(row) + 1 != int(first) for row in rows):
            raise SceneError(_PARTIAL)
        for row, more in zip(rows, block, strict=True):
            row += more
        if any(len(row) != int(last or first) for row in rows):
            raise SceneError(_PARTIAL)
    return rows


def _rows(text: str) -> list[Row]:
    return [line.split() for line in text.split("\n") if line.strip()]
