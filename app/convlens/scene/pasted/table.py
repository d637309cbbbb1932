"""A matrix as lines of cells: typed, printed, copied from a spreadsheet or slide, or saved as .csv."""

import re
from dataclasses import dataclass, field

from convlens.errors import SceneError
from convlens.scene.pasted.cells import Reading, Row, filled_width, read_cells, refuse_shortened, require_rows
from convlens.scene.pasted.figures import NUMBER, WORD, is_figure, named, quoted
from convlens.scene.pasted.rows import Header, split_line, split_rows
from convlens.scene.tensor import Array, to_lists

_FOUR_AXES = re.compile(r"^ *(?:, , \w+, \w|\w*\(:,:,\d+,\d)", re.MULTILINE)
_RULE = re.compile(r"(?=[ |:+=_-]*$).*?(?:[=_-]{3}|-:|:-)|\s*(?:```|\\[a-z]+rule|\\hline|\\\w+\{tabular)")
# What stands for a missing number, and so never for a heading or a comment: NaN, #N/A, #####.
_ERROR = r"#{3,40}|#[^\s\da-z,;#][^\sa-z,;]{1,12}"
_MISSING = re.compile(rf"(?i:[+-]?(nan|inf|infinity)|<?n/?a>?|null|none|true|false)|{_ERROR}")
_COMMENT = re.compile(rf"\s*(?://|(?!(?:{_ERROR})(?:[\t,;]|$| +[-\d#.,]+(?!\S)))#)")
_R_POSITION = re.compile(r"^ {0,9}\[\d+\] ", re.MULTILINE)
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum|mean|average", re.IGNORECASE)
_TITLE = re.compile(r"(channel|map|slice|filter|kernel|matrix|table|figure|example) \w+:?", re.IGNORECASE)
_INDEX_NAME = re.compile(r"id|idx|index|row|no\.?|unnamed: 0", re.IGNORECASE)


@dataclass
class _Table:
    above: list[Row] = field(default_factory=list)
    header: Row = field(default_factory=list)  # Only one that shows that the rows have labels.
    rows: list[Row] = field(default_factory=list)


def read_table(text: str) -> Reading:
    require_rows(text.count("\n"))
    if _FOUR_AXES.search(text):
        raise SceneError("R and MATLAB print four axes in another order; paste one filter")
    if _R_POSITION.match(text.lstrip()):
        return read_cells([_R_POSITION.sub("", text.lstrip()).split()]), ["the positions in brackets"]
    # R's [1,] and [,1] become words of the same length, so that the columns stay in line.
    text = re.sub(r"\[(\d*),(\d*)\]", r"[\1n\2]", re.sub(r"(?m)^ *, , (?=\w+ *$)", "slice ", text))
    lines, left_out = [], []
    for line in text.strip("\n").split("\n"):
        if not (_COMMENT.match(line) or _RULE.match(line)):
            lines.append(line.rstrip(" \\") if "\\" in line or ";" in line else line)
        elif "#" in line or NUMBER.search(line):
            left_out.append(named("a comment", line))
    filled = [line for line in lines if line.strip()]
    if filled and re.fullmatch(r"(.*, )?dtype: \w+ *", filled[-1]):  # A pandas Series.
        left_out += ["the row labels", named("a note", filled.pop())]
        lines = [line.split()[-1] for line in filled]
    elif len(filled) == 1 and ";" in filled[0].strip("; "):
        return _read_one_line(filled[0].strip().removesuffix(";")), left_out
    return _read_tables(_tables(split_rows(lines)), left_out), left_out


def _read_one_line(line: str) -> Array:
    """Semicolons part either the cells of one row or, as in MATLAB, whole rows."""
    require_rows(line.count(";"))
    if not all(map(is_figure, filter(None, cells := split_line(line, ";")))):
        return read_cells(split_rows(line.split(";")) if re.search(r"\d[ ,]", line) else [cells])
    if '"' not in line and all(cell.count(",") == 1 and "." not in cell for cell in cells):
        as_row, as_rows = read_cells([cells[:3]], ","), read_cells([cell.split(",") for cell in cells[:3]])
        raise SceneError(f"this could be {to_lists(as_row)} or {to_lists(as_rows)}; use decimal points")
    return read_cells([cells])


def _read_tables(found: list[_Table], left_out: list[str]) -> Array:
    *tables, notes = found
    names = [row[0] for table in tables for row in table.rows]
    labelled = all(map(_is_label, names)) and len(set(names)) > (0 if found[0].above and not names[1:] else 1)
    blocks: list[list[Row]] = []
    previous = _Table()
    for table in tables:
        left_out += _words_above(table)
        body, labels = table.rows, [row[0] for row in table.rows]
        if labelled or table.header or (previous.header and not table.above):
            if total := next(filter(_TOTAL.fullmatch, labels), None):
                raise SceneError(f"the row {quoted(total)} looks like a total, not part of the matrix")
            refuse_shortened(" ".join(cell for cell in labels + table.header if not WORD.search(cell)))
            body = [row[1:] for row in body]
            left_out.append("the row labels")
        # A table that is too wide is printed in parts, each with the same labels under another header.
        goes_on = table.above[:1] == [table.header] and previous.header not in ([], table.header)
        if goes_on and labels == [row[0] for row in previous.rows] and len(body) == len(blocks[-1]):
            for row, more in zip(blocks[-1], body, strict=True):
                row.extend(more)
        else:
            blocks.append(body)
        previous = table if table.above else previous
    left_out += [named("a note", _text(row)) for row in notes.above]
    values = read_cells([row for block in blocks for row in block])
    heights = set(map(len, blocks))
    if len(heights) > 1 and any(table.above not in ([], tables[0].above[-1:]) for table in tables[1:]):
        raise SceneError("these are tables of different sizes; paste one at a time")
    # Tables of one size, set apart by empty lines or titles, are channels.
    are_channels = len(blocks) > 1 and len(heights) == 1 and heights != {1}
    return values.reshape(len(blocks), -1, values.shape[1]) if are_channels else values


def _tables(rows: list[Row]) -> list[_Table]:
    """The runs of rows that hold numbers, each with the words above it. The last has only words."""
    numbered = [row for row in rows if any(map(is_figure, row))] or [[]]
    margin = min(map(_indent, numbered))
    bare = next((row for row in numbered if any(map(is_figure, row[margin : margin + 1]))), None)
    width = filled_width(bare or numbered[len(numbered) // 2]) - margin
    rows = [row[margin:] if margin and _indent(row) >= margin else row for row in rows]
    tables = [_Table()]
    for at, row in enumerate(rows):
        table = tables[-1]
        heads = isinstance(row, Header) or (not table.rows and _heads_labels(row, rows[at + 1 : at + 4]))
        has_label = len(row) == len(table.header) and any(map(is_figure, row[1:]))
        if any(row) and not heads and (has_label or not _is_words(row, width, table)):
            table.rows.append(row)
            continue
        if table.rows:
            tables.append(table := _Table())
        table.above += [row] if any(row) else []
        table.header = row if heads else table.header
    return [*tables, _Table()] if tables[-1].rows else tables


def _heads_labels(row: Row, below: list[Row]) -> bool:
    """A row of numbers with its first one missing must not pass for a header with an empty corner."""
    width = filled_width(row)
    labels = [each[0] for each in below if each and each[0] and filled_width(each) == width]
    if width < 2 or not labels or not all(names := row[1:width]):
        return False
    if row[0]:
        return bool(_INDEX_NAME.fullmatch(row[0])) and _counts(labels, 0, 1)
    return _is_label(labels[0]) or all(map(_is_label, names)) or _counts(labels, 0, 1) or _counts(names, 0)


def _is_words(row: Row, width: int, table: _Table) -> bool:
    """True for a title, header or note. A row of the table with a slip in it must never pass for one."""
    if is_figure(first := row[_indent(row)]) or _MISSING.fullmatch(first):
        return False
    text, fits = _text(row), filled_width(row) == width
    if not any(map(_is_label, row)):
        return bool(table.above) and not table.rows and not re.search(r"[\d.…⋮]", text)  # Units: % and -.
    if _TITLE.fullmatch(text) and not (fits and table.rows and _is_label(table.rows[-1][0])):
        return True
    figures, words = sum(map(is_figure, row)), len(re.findall(r"[^\W\d]{2,}", text))
    return figures <= words and not (
        fits and (table.rows or (figures and (figures == width - 1 or words < 2)))
    )


def _words_above(table: _Table) -> list[str]:
    width, counted = filled_width(table.rows[0]), _counts([row[0] for row in table.rows], 0, 1)
    if (
        counted
        and table.rows[2:]
        and table.above
        and 1 < len(table.above[-1]) == width - 1
        and not table.header
    ):
        raise SceneError(f"{quoted(_text(table.above[-1]))} could be a title, or a header over numbered rows")
    if table.above and width < filled_width(table.above[-1]) == len(table.rows[0]):
        raise SceneError(f"row 1, column {width + 1} is empty")
    return [
        named("a header row" if filled_width(row) == width else "the title", _text(row))
        if row is not table.header
        else "a header row"
        for row in table.above
    ]


def _text(row: Row) -> str:
    return " ".join(filter(None, row))


def _indent(row: Row) -> int:
    return next((number for number, cell in enumerate(row) if cell), len(row))


def _is_label(cell: str) -> bool:
    return bool(WORD.search(cell)) and not _MISSING.fullmatch(cell)


def _counts(cells: Row, *starts: int) -> bool:
    return any(all(cell == str(at) for at, cell in enumerate(cells, start)) for start in starts)
