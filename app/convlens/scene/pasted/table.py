"""A matrix as lines of cells: typed, copied from a spreadsheet or slide, or saved as .csv or .tsv."""

import csv
import re
from contextlib import suppress
from itertools import pairwise

import numpy as np

from convlens.errors import SceneError
from convlens.scene.pasted.cells import Row, filled_width, read_cells, require_rows
from convlens.scene.pasted.figures import AmbiguousError, is_figure, quoted
from convlens.scene.tensor import Array, to_lists

# A Markdown rule, or a comment.
_SKIPPED = re.compile(r"(?=[ |:+=_-]*$).*?[=_-]{3}|\s*(#(?![A-Z/0]+[!?]|N/A)|//|```)")
_WORD = re.compile(r"[^\W\d_eE¼-¾⅐-⅞]|(?<![\d.,])[eE]")
# Words that stand for a missing number, and so never for a heading.
_MISSING = re.compile(r"[+-]?(nan|inf|infinity)|n/?a|null|none|true|false|#.*", re.IGNORECASE)
_QUOTED = re.compile(r'"[^"]*"')
_SPACE_BETWEEN_FIGURES = re.compile(r"[^\s,] +[^\s,]")
_LOOSE_SIGN = re.compile(r"(?<!\S)- (?=\d)")
# How R prints the names of rows and columns.
_R_LABEL = re.compile(r"\[(\d+,|,\d+)\]")
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum|mean|average", re.IGNORECASE)
_NUMBERED_TITLE = re.compile(
    r"(channel|map|slice|filter|kernel|matrix|table|figure|example) \d+", re.IGNORECASE
)
_SAMPLED_LINES = 50


def read_table(text: str) -> Array:
    require_rows(text.count("\n"))
    lines = [line for line in _R_LABEL.sub("label", text).split("\n") if not _SKIPPED.match(line)]
    filled = [line for line in lines if line.strip()]
    if len(filled) == 1 and ";" in filled[0].strip("; "):
        return _read_one_line(filled[0])
    return _read_lines(lines)


def _read_one_line(line: str) -> Array:
    """Semicolons part either the cells of one row or, as in MATLAB, whole rows."""
    cells = line.strip().removesuffix(";").split(";")
    require_rows(len(cells))
    as_row = None
    with suppress(SceneError):
        as_row = read_cells(_split([line], ";"))
    try:
        as_rows = read_cells(_split(cells, _separator(cells)))
    except SceneError:
        return (
            read_cells(_split([line], ";")) if as_row is not None or " " not in line else _read_lines(cells)
        )
    if as_row is None or as_row.size == as_rows.size:
        return as_rows if as_row is None else as_row
    first, second = (str(to_lists(each[:3, :3])) for each in (as_row, as_rows))
    raise AmbiguousError(
        f"this could be {first} or {second}; use decimal points, or put each row on its own line"
    )


def _read_lines(lines: list[str]) -> Array:
    rows = _split(lines, _separator(lines))
    blocks = _blocks(rows)
    values = read_cells([row for block in blocks for row in block])
    # Tables of one size, set apart by empty lines or titles, are channels.
    if len(blocks) > 1 and len({len(block) for block in blocks}) == 1 and len(blocks[0]) > 1:
        return np.stack(np.split(values, len(blocks)))
    return values


def _separator(lines: list[str]) -> str:
    """The mark between cells, judged from the lines that hold numbers."""
    numbered = [line for line in lines if any(map(str.isdigit, line))]
    plain = [line for line in numbered[:_SAMPLED_LINES] if not _WORD.search(line)]
    sample = [_QUOTED.sub("0", line).strip(" ;") for line in plain or numbered[-_SAMPLED_LINES:]]
    for mark in ";|&\t":
        parted = [inner for line in sample if mark in (inner := line.strip("\t|"))]
        # Tabs that only line up a typed table count as spaces.
        if parted and not (mark == "\t" and any(",\t" in line or _is_spaced(line) for line in parted)):
            return mark
    if any(line.endswith(";") and "," not in line for line in lines) and not any(map(_is_spaced, sample)):
        return "," if any("," in line for line in sample) else ";"
    commas = any("," in line for line in sample)
    return "," if commas and not (plain and any(map(_is_spaced, sample))) else " "


def _is_spaced(line: str) -> bool:
    """True if some cell between tabs or commas holds two numbers with a space between them."""
    cells = re.split("[\t,]", line) if _SPACE_BETWEEN_FIGURES.search(line) else []
    return any(
        len(parts := cell.split()) > 1 and is_figure(parts[-1]) and is_figure(parts[-2]) for cell in cells
    ) and not ("\t" in line and all(is_figure(cell.strip()) for cell in line.split("\t")))


def _split(lines: list[str], separator: str) -> list[Row]:
    if separator != ";":
        lines = [line.rstrip(" ").removesuffix(";").removesuffix("\\\\") for line in lines]
    if separator == " ":
        spaced = (_LOOSE_SIGN.sub("-", line) if "- " in line[:3] else line for line in lines)
        rows = [[cell.strip('"').removesuffix(",") for cell in line.strip("| ").split()] for line in spaced]
        for number, (line, following) in enumerate(pairwise(lines)):
            # As pandas prints a table: the header is set in, over a column of row numbers.
            if line.startswith("   ") and following.startswith("0 "):
                rows[number][:0] = [""] * (len(rows[number + 1]) == len(rows[number]) + 1)
        return rows
    return [_split_line(line, separator) for line in lines]


def _split_line(line: str, separator: str) -> Row:
    if not any(mark in line for mark in " \t\"'".replace(separator, "")):
        return line.split(separator)
    try:
        cells = (
            next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            if '"' in line
            else line.split(separator)
        )
    except csv.Error:
        raise SceneError(f"the line that starts {quoted(line)} has a quote that is never closed") from None
    # Spreadsheets mark a number that is stored as text with an apostrophe.
    return [cell.strip().strip("'") for cell in cells]


def _blocks(rows: list[Row]) -> list[list[Row]]:
    """The runs of rows that hold numbers, without titles, headers, notes and row labels."""
    margin = min((_indent(row) for row in rows if _has_figure(row)), default=0)
    rows = [row[margin:] if _indent(row) >= margin else row for row in rows]
    numbered = [row for row in rows if _has_figure(row)]
    labelled = _have_labels(numbered)
    width = filled_width(next((row for row in numbered if labelled or is_figure(row[0])), []))
    blocks: list[list[Row]] = [[]]
    header: Row = []
    for row, following in pairwise([*rows, []]):
        if not any(row):
            blocks.append([])
        elif header and not any(blocks) and not (_has_figure(row) or any(map(_MISSING.fullmatch, row))):
            header = row if any(map(_is_label, row)) else header  # Or else a row of units, such as % and -.
        elif _is_words(row, width, labelled, inside=bool(blocks[-1]), alone=not any(following)):
            header = header if any(blocks) else row
            blocks.append([])
        else:
            blocks[-1].append(row)
    return [_without_labels(block, header, labelled) for block in blocks if block]


def _indent(row: Row) -> int:
    return next((number for number, cell in enumerate(row) if cell), len(row))


def _has_figure(row: Row) -> bool:
    return any(map(is_figure, filter(None, row)))


def _is_label(cell: str) -> bool:
    return bool(_WORD.search(cell)) and not _MISSING.fullmatch(cell)


def _have_labels(rows: list[Row]) -> bool:
    """True if every row of numbers starts with a name."""
    return len(rows) > 1 and all(_is_label(row[0]) or not row[0] for row in rows) and _is_label(rows[-1][0])


def _is_words(row: Row, width: int, labelled: bool, *, inside: bool, alone: bool) -> bool:
    """True for a title, header or note. A row of the table with a slip in it must never pass for one."""
    first, fits = row[_indent(row)], filled_width(row) == width
    if is_figure(first) or _MISSING.fullmatch(first) or not (words := list(filter(_is_label, row))):
        return False
    if _NUMBERED_TITLE.fullmatch(" ".join(row[:3]).strip()) and filled_width(row) <= 2 and not labelled:
        return True
    if inside and fits:
        return False
    if not (figures := sum(map(is_figure, row))):
        return True
    if labelled:
        return not fits
    is_prose = sum(map(str.isalpha, "".join(words))) > 2 and figures <= len(words) + 1
    return is_prose and (figures < width or len(words) > 1) and (not fits or alone or len(words) > 1)


def _without_labels(block: list[Row], header: Row, labelled: bool) -> list[Row]:
    if labelled:
        if total := next((row[0] for row in block if _TOTAL.fullmatch(row[0])), None):
            raise SceneError(f"the row {quoted(total)} looks like a total, not part of the matrix; remove it")
        return [row[1:] for row in block if row[0] or not _counts_up(row[1:])]
    top, *below = block
    if below and _counts_up(top[1:]) and _is_indexed(below, top):
        return [row[1:] for row in below]
    if _is_indexed(block, header):
        return [row[1:] for row in block]
    return block


def _is_indexed(rows: list[Row], header: Row) -> bool:
    """pandas numbers its rows, under a header that has nothing above those numbers."""
    has_corner = len(header) > 1 and not header[0] and all(header[1 : filled_width(rows[0])])
    return (
        has_corner and filled_width(header) == filled_width(rows[0]) and _counts_up([row[0] for row in rows])
    )


def _counts_up(cells: Row) -> bool:
    return any(all(cell == str(at) for at, cell in enumerate(cells, start)) for start in (0, 1))
