"""A matrix in brackets, as Python, NumPy, PyTorch, TensorFlow, MATLAB, C and LaTeX write it."""

import re
from dataclasses import dataclass, field

import numpy as np

from convlens.errors import SceneError
from convlens.scene.pasted.cells import Row, read_cells, refuse_shortened, require_rows
from convlens.scene.pasted.figures import quoted, read_figure
from convlens.scene.tensor import Array, Shape
from convlens.words import dims

_CLOSERS = {"[": "]", "{": "}", "(": ")"}
_DEEPEST = 8
_MAKERS = r"\b(?:\w{1,12}\.){0,3}(?:as_?)?(?:array|matrix|\w{0,6}tensor|constant|variable|parameter)"
_MAKER = re.compile(_MAKERS + r" ?(?=\()", re.IGNORECASE)
_OPENING = r"[\[{(][\s\[{(]{0,80}(?:[+-]?\.?\d|np\.|nan|\.\.\.)"
# Brackets open a matrix at the start of a line or after an operator; elsewhere they are part of a title.
_START = re.compile(
    rf"(?:^[ \t]{{0,80}}|[=*×·:] {{0,8}}|/\d{{1,9}} ?|{_MAKERS} ?)(?!\[\d+,\] |\(\d+(/\d+)?\)[^*×\[])"
    + _OPENING,
    re.IGNORECASE | re.MULTILINE,
)
_BEYOND_LISTS = re.compile(r"[^0-9.,eE\[\]\s+-]")
_COMMENT = re.compile(r"(#|//|(?<![\d ])%|^```|^>>>|^Out\[\d+\]:)(?:(?<=[#/%`])[^\n]*)?", re.MULTILINE)
_KEYWORD = re.compile(
    r"(?:, {0,8}\n? {0,80})?\b(?:dtype|device|requires_grad|grad_fn|shape|name)="
    r"(?:\([^()]{0,80}\)|<[^<>]{0,80}>|[\w.'\":]{1,80})|<tf\.Tensor:|(?<=\))>|, ?(?:np|tf)\.float\d\d(?=\))"
)
_SCALAR = re.compile(r"np\.(?:float|u?int)\d{1,2}\(([^()]{1,40})\)")
_C_SUFFIX = re.compile(r"(?<=[\d.])f\b")
_ENVIRONMENT = re.compile(r"\\(?:begin|end)\{(?:array\}(?:\{[lcr| ]{0,200}\})?|[a-zA-Z]{0,6}matrix\*?\})")
_FRACTION = re.compile(r"\\[dt]?frac ?(?:\{([^{}]{1,40})\}|(\d)) ?(?:\{([^{}]{1,40})\}|(\d))")
_DECORATION = re.compile(
    r"\\(?:left|right) ?(?:\\?[\[\](){}|.])"
    r"|\\(?:hline|quad|phantom\{[^{}]{0,9}\}|(?:begin|end)\{[a-z*]{1,12}\})"
    r"|(?<!\\)\\[\[\](),;! ]|[$~]"
)
_ROW_END = re.compile(r"\\\\(?:\[[^\[\]]{1,12}\])?")
_BRACKET = re.compile(r"([\[\]{}()])")
_FACTOR = r"\(?([+-]?[\d.]+(?:e[+-]?\d+)?(?: ?/ ?[\d.]+)?)\)?"
_BEFORE = re.compile(_FACTOR + r"\s*(?:\.?\*|×|·|\\cdot|\\times)?\s*(?=[\[{(]|$)")
_AFTER = re.compile(r"\.?([*/×]) ?" + _FACTOR + r"$")


@dataclass
class _Group:
    opener: str
    text: str = ""
    groups: list["_Group"] = field(default_factory=list)


def read_notation(text: str) -> Array | None:
    """None if the text is not in brackets."""
    if _ENVIRONMENT.search(text):
        return _read_latex(text)
    if not any(bracket in text for bracket in _CLOSERS):
        return None
    if _BEYOND_LISTS.search(text):
        text = _C_SUFFIX.sub("", _SCALAR.sub(r"\1", _KEYWORD.sub("", _COMMENT.sub("", text))))
    if not (start := _START.search(text)):
        return None
    refuse_shortened(text[start.start() :])
    line_start = text.rfind("\n", 0, start.start() + 1) + 1
    _refuse_rows_before(text[:line_start])
    named = max(text.rfind(mark, line_start, start.end()) for mark in "=:") + 1
    body = text[max(line_start, named) :]
    body = (_MAKER.sub("", body) if "(" in body else body).strip().rstrip(";").strip()
    before, after = _BEFORE.match(body[:200]), _AFTER.search(body[-200:])
    # In (1, 2) or (5), the opening number is a cell.
    before = before if before and before.end() < len(body[:200]) and body[before.end()] in _CLOSERS else None
    after = after if after and body[: -len(after[0])].rstrip().endswith(tuple(_CLOSERS.values())) else None
    body = body[before.end() if before else 0 : len(body) - len(after[0]) if after else None]
    values = _scaled(_read_brackets(body), before[1] if before else "1")
    return _scaled(values, after[2], divide=after[1] == "/") if after else values


def _refuse_rows_before(titles: str) -> None:
    if line := next(
        (each for each in titles.split("\n") if re.match(r"\s*[+-]?[\d.]+([\s,;]|$)", each)), None
    ):
        raise SceneError(f"{quoted(line.strip())} stands outside the brackets; paste one matrix alone")


def _read_latex(text: str) -> Array:
    text = _FRACTION.sub(lambda parts: f"{parts[1] or parts[2]}/{parts[3] or parts[4]}", text)
    pieces = [_DECORATION.sub("", piece).strip() for piece in _ENVIRONMENT.split(_ROW_END.sub("\0", text))]
    if len(pieces) != 3:
        raise SceneError("paste one LaTeX matrix, from its \\begin to its \\end")
    before, body, after = pieces
    factor = before.rpartition("=")[2].strip()
    scale = _BEFORE.fullmatch(factor[:200])
    if extra := (factor if not scale else "") or after.strip(".,;\0 \n"):
        raise SceneError(f"{quoted(extra)} stands beside the matrix, and cannot be applied to it")
    require_rows(body.count("\0"))
    lines = filter(str.strip, body.replace("{,}", ",").split("\0"))
    values = read_cells([[cell.strip().strip("{}") for cell in line.split("&")] for line in lines])
    return _scaled(values, scale[1] if scale else "1")


def _scaled(values: Array, factor: str, *, divide: bool = False) -> Array:
    above, _, below = factor.partition("/")
    top, bottom = read_figure(above.strip()), read_figure(below.strip() or "1")
    if divide:
        top, bottom = bottom, top
    if top is None or not bottom:
        raise SceneError(f"the matrix cannot be scaled by {quoted(factor)}")
    with np.errstate(over="ignore"):
        return values * top / bottom


def _read_brackets(text: str) -> Array:
    require_rows(sum(map(text.count, _CLOSERS)))
    whole = _unwrapped(_nest(text))
    if not whole.groups:
        # As in MATLAB, a semicolon or a new line ends a row.
        require_rows(whole.text.count(";") + whole.text.count("\n"))
        return read_cells([_cells(line) for line in re.split("[;\n]", whole.text) if line.strip()], ".")
    rows: list[Row] = []
    shape = _gather(whole, rows)
    return read_cells(rows, ".").reshape(*shape, -1)


def _nest(text: str) -> _Group:
    open_groups = [_Group("(")]
    for piece in _BRACKET.split(text):
        if piece in _CLOSERS:
            open_groups[-1].groups.append(group := _Group(piece))
            open_groups.append(group)
            if len(open_groups) > _DEEPEST:
                raise SceneError("the brackets are nested more than 4 deep")
        elif piece in _CLOSERS.values():
            if len(open_groups) == 1 or piece != _CLOSERS[open_groups.pop().opener]:
                raise SceneError(f'the brackets do not match: a "{piece}" closes nothing')
        elif not open_groups[-1].groups or piece.strip(",; \t\n"):
            open_groups[-1].text += piece
    if len(open_groups) > 1:
        raise SceneError(f'the brackets do not match: a "{open_groups[-1].opener}" is never closed')
    return open_groups[0]


def _unwrapped(group: _Group) -> _Group:
    """Round brackets around one list, as in array([…]), add no axis."""
    if group.groups and (stray := group.text.strip(",; \t\n")):
        raise SceneError(f"{quoted(stray)} stands outside the rows' brackets; paste the numbers alone")
    return _unwrapped(group.groups[0]) if group.opener == "(" and len(group.groups) == 1 else group


def _gather(group: _Group, rows: list[Row]) -> Shape:
    """Collect the innermost lists, and give the shape that they are arranged in."""
    if not group.groups:
        rows.append(_cells(group.text))
        return ()
    first, *others = (_gather(_unwrapped(each), rows) for each in group.groups)
    for number, shape in enumerate(others, 2):
        if shape != first:
            sizes = (f"{dims(each)} rows" if each else "no brackets of its own" for each in (shape, first))
            raise SceneError("block {} has {} where block 1 has {}".format(number, *sizes))
    return (len(group.groups), *first)


def _cells(line: str) -> Row:
    parts = line.split(",")
    return [cell for part in parts for cell in ([part.strip()] if " / " in part else part.split() or [""])]
