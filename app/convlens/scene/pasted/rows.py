"""Lines of text as rows of cells."""

import csv
import re

from convlens.errors import SceneError
from convlens.scene.pasted.cells import Row, refuse_decimals
from convlens.scene.pasted.figures import WORD, is_figure, quoted

_TOKEN = re.compile(r"\S+")
_SAMPLED_LINES = 50


class Header(Row):
    """A header over rows that have labels, even if both are numbers."""


def split_rows(lines: list[str]) -> list[Row]:
    if (separator := _separator(lines)) != ";":
        lines = [line.removesuffix(";") for line in lines]
    if separator == " ":
        return _split_printed(lines)
    if separator == ",":
        refuse_decimals(line for line in lines if "," in line)
    return [split_line(line, separator) for line in lines]


def split_line(line: str, separator: str) -> Row:
    line = line.strip().removeprefix("|") if separator == "|" else line
    if not any(mark in line for mark in " \t\"'".replace(separator, "")):
        return line.split(separator)
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        raise SceneError(f"the line that starts {quoted(line)} has a cell that is far too long") from None
    return [cell.strip().strip("'") for cell in cells]  # Spreadsheets mark a number kept as text with '.


def _separator(lines: list[str]) -> str:
    """The mark between cells, judged from the lines that hold numbers."""
    numbered = [line for line in lines if any(map(str.isdigit, line))]
    plain = [line for line in numbered[:_SAMPLED_LINES] if not WORD.search(line)]
    sample = [re.sub('"[^"]*"', "0", line).strip(" ;") for line in plain or numbered[-_SAMPLED_LINES:]]
    for mark in ";|&\t":
        parted = [line for line in sample if mark in (line.strip("|") if line.count("|") < 3 else line)]
        # Tabs that only line up a typed table count as spaces.
        if parted and not (mark == "\t" and any(",\t" in line or _is_spaced(line) for line in parted)):
            return mark
    is_spaced = any(map(_is_spaced, sample if plain else sample[-2:-1]))
    return "," if any("," in line for line in sample) and not is_spaced else " "


def _is_spaced(line: str) -> bool:
    """True if some cell between tabs or commas holds two numbers with a space between them."""
    if " " not in line or ("\t" in line and all(is_figure(cell.strip()) for cell in line.split("\t"))):
        return False
    cells = map(str.split, re.split("[\t,]", line))
    return any(len(parts) > 1 and all(map(is_figure, parts[-2:])) for parts in cells)


def _split_printed(lines: list[str]) -> list[Row]:
    """pandas and R print row labels to the left of the header, and end each column where its name ends."""
    if len(lines) > 1 and re.match(r"(0|[^\W\d]\S*)  ", lines[0]):  # A header copied without its indent?
        indented = lines[0].rstrip().rjust(len(lines[1].rstrip()))
        lines = [indented, *lines[1:]] if _label_edge(indented, lines[1:3]) else lines
    rows: list[Row] = []
    edge = 0
    for at, line in enumerate(lines):
        cells = [cell.strip('"').removesuffix(",") for cell in line.strip("| ").split()] or [""]
        if line[:edge].strip():
            labels = sum(token.end() <= edge for token in _TOKEN.finditer(line)) or 1
            cells[:labels] = [" ".join(cells[:labels])]
        elif edge or not rows or not is_figure(rows[-1][0]):
            edge = _label_edge(line, lines[at + 1 : at + 3])
            cells = Header(["", *line[edge:].split()]) if edge else cells
        rows.append(cells)
    # R's write.table quotes the names, and leaves the corner out.
    if len(rows) > 1 and lines[0][:1] == lines[1][:1] == '"' and len(rows[0]) + 1 == len(rows[1]):
        rows[0] = Header(["", *rows[0]])
    return rows


def _label_edge(header: str, below: list[str]) -> int:
    """Where the row labels end, if this line is a header over some. Otherwise 0."""
    if not below or not (names := list(_TOKEN.finditer(header))):
        return 0
    # An index's name has a padded line to itself, and the columns' name then stands in the corner.
    is_named = len(below) > 1 and len(below[0].rstrip()) < names[-1].start() < len(below[0])
    names = names[1:] if is_named and not names[0].start() else names
    row, edge, heads = below[is_named], names[0].start(), [name.end() for name in names]
    ends = [token.end() for token in _TOKEN.finditer(row)]
    columns = [end for end in ends if end > edge]
    if not columns or not (len(ends) == len(columns) + 1 or (ends[0] <= edge and WORD.search(row[:edge]))):
        return 0
    if WORD.search(header):
        return edge if set(columns) <= set(heads) and columns[-1] == heads[-1] else 0
    # pandas pads short column numbers to the length of the longest, and sets them two spaces apart.
    aligned = len(columns) == len(heads) and all(0 <= a - b < 3 for a, b in zip(columns, heads, strict=True))
    return edge if aligned and (WORD.search(row) or not re.search(r"\d [\d-]", header)) else 0
