"""A matrix in brackets, as Python, NumPy, PyTorch, TensorFlow, MATLAB, C and LaTeX write it."""

import re

import numpy as np

from convlens.errors import SceneError
from convlens.scene.pasted.cells import Reading, read_cells, refuse_decimals, refuse_shortened, require_rows
from convlens.scene.pasted.figures import NUMBER, named, quoted, read_figure
from convlens.scene.tensor import Array

# Brackets open a matrix at the start of a line or after an operator, unless they hold a title or a position.
_START = re.compile(
    r"(?:^|[=*×·:+-]|/\d{1,9})[ \t]{0,80}(?!\[\d+,?\] +[-\dN]|\[\d+ rows|\(\d+(/\d+)?\)[^*×\[])"
    r"(?!\([^()\[\n]{0,80}\):?\n+[^(\n])(?P<body>[\[{(][\s\[{(]{0,80}[+-]?(?:\.?\d|nan|inf|\.\.\.))",
    re.MULTILINE,
)
_REMARK = re.compile(
    r"((?:#|//(?! ?[\d.]+$)|(?<![\d ])%|^```).*|^(?:>>>|In \[\d+\]:)(?:.*(?=\n+[^.\s]))?|^Out\[\d+\]:"
    r"|(?:, {0,8}\n? {0,80})?\b(?:dtype|device|requires_grad|grad_fn|shape|name)="
    r"(?:\([^()]{0,80}\)|<[^<>]{0,80}>|[\w.'\":]{1,80})"
    r"|<tf\.Tensor:|(?<=\))>|, ?(?:np|tf)\.float\d\d(?=\))|(?<=[\d.])f\b"
    r"|\b(?i:(?:\w{1,12}\.){0,3}(?:as_?)?(?:array|matrix|\w{0,6}tensor|constant|variable|parameter|float\d\d))"
    r" ?(?=\())",
    re.MULTILINE,
)
_SCALAR = re.compile(r"np\.(?:float|u?int)\d{1,2}\(([^()\[]{1,40})\)")
_INNERMOST = re.compile(r"\[[^\[\]{}()]*\]|\{[^\[\]{}()]*\}|\([^\[\]{}()]*\)")
_ENVIRONMENT = re.compile(r"\\(?:begin|end)\{(?:array\}(?:\{[lcr| ]{0,200}\})?|[a-zA-Z]{0,6}matrix\*?\})")
_FRACTION = re.compile(r"\\[dt]?frac ?(?:\{([^{}]{1,40})\}|(\d)) ?(?:\{([^{}]{1,40})\}|(\d))")
_DECORATION = re.compile(
    r"(?:\\(?:left|right) ?\\?[\[\](){}|.]|\\[\[\](),;! ]|[$~{} ]"
    r"|\\(?:hline|quad|displaystyle|phantom\{[^{}]{0,9}\}|(?:begin|end)\{[a-z*]{1,12}\}))+"
)
_ROW_END = re.compile(r"\\\\(?:\[[\d.]{1,8}[a-z]{2}\])?")
_FACTOR = r"\(? ?(?P<top>[+-]? ?[\d.]+(?:e[+-]?\d+)?)(?: ?/ ?(?P<bottom>[\d.]+))? ?\)?"
_TIMES = r"(?:\.?\*|×|·|\\cdot|\\times)"
_BEFORE = re.compile(rf"(?:^|(?<=[=:]))\s*{_FACTOR}(?:\s*{_TIMES}\s*| *)\Z", re.MULTILINE)
_AFTER = re.compile(rf"(?<=[\]}})]) ?(?:{_TIMES}|(?P<divide>\.?/)) ?{_FACTOR}\Z")
_NOT_A_TITLE = re.compile(rf"^[+-]?[\d.]+([\s,;]|$)|(?<!\*)(?:{_TIMES}|[\d ][/+-]|^-)$")
_NEAR = 200
# How long a full line is when NumPy wraps at its usual 75 columns, and one too short to have been wrapped.
_FULL_LINE, _SHORT_LINE = range(56, 76), 20


def read_notation(text: str) -> Reading | None:
    """None if the text is not in brackets."""
    remarks: list[str] = []
    if _ENVIRONMENT.search(text):
        head, values = _read_latex(text)
    elif not any(bracket in text for bracket in "[{("):
        return None
    else:
        if re.search(r"[^0-9.,eE\[\]\s+-]", text):
            pieces = _REMARK.split(_SCALAR.sub(r"\1", text))
            text, remarks = "".join(pieces[::2]), pieces[1::2]
        if not (start := _START.search(text)):
            return None
        head, body = text[: start.start("body")], text[start.start("body") :].rstrip("; \t\n")
        after = _AFTER.search(body, max(len(body) - _NEAR, 0))
        values = _scaled(_read_brackets(body[: after.start()] if after else body), after)
    # Before the matrix can come titles, then a name, then a factor, and nothing else.
    factor = _BEFORE.search(head, max(len(head) - _NEAR, 0))
    *titles, name = map(str.strip, (head[: factor.start()] if factor else head).split("\n"))
    if stray := next(filter(_NOT_A_TITLE.search, titles), "" if name.endswith(("=", ":")) else name):
        raise SceneError(f"{quoted(stray)} stands outside the matrix, and cannot be applied to it")
    numbered = filter(NUMBER.search, (*titles, name, *remarks))
    return _scaled(values, factor), [named("the text", each.lstrip(", \n")) for each in numbered]


def _read_latex(text: str) -> tuple[str, Array]:
    text = _FRACTION.sub(lambda parts: f" {parts[1] or parts[2]}/{parts[3] or parts[4]} ", text)
    if len(pieces := _ENVIRONMENT.split(_ROW_END.sub("\0", text.replace("{,}", ",")))) != 3:
        raise SceneError("paste one LaTeX matrix, from its \\begin to its \\end")
    head, body, tail = (_DECORATION.sub(" ", piece).strip() for piece in pieces)
    if extra := tail.strip(".,;\0 \n"):
        raise SceneError(f"{quoted(extra)} stands beside the matrix, and cannot be applied to it")
    require_rows(body.count("\0"))
    lines = filter(str.strip, body.split("\0"))
    return head, read_cells([[cell.strip() for cell in line.split("&")] for line in lines])


def _scaled(values: Array, factor: re.Match[str] | None) -> Array:
    if not factor:
        return values
    top, bottom = read_figure(factor["top"]), read_figure(factor["bottom"] or "1")
    if factor.groupdict().get("divide"):
        top, bottom = bottom, top
    if top is None or not bottom:
        raise SceneError(f"the matrix cannot be scaled by {quoted(factor[0].strip())}")
    with np.errstate(over="ignore"):
        return values * top / bottom


def _read_brackets(text: str) -> Array:
    refuse_shortened(text)
    require_rows(sum(map(text.count, "[{(;")))
    if any(text.count(opener) != text.count(closer) for opener, closer in ("[]", "{}", "()")):
        raise SceneError("the brackets do not match: one is never closed, or never opened")
    lines = [each[1:-1] for each in _INNERMOST.findall(text)]
    shape = _shape(f"({_INNERMOST.sub(chr(0), text)})")
    if not shape and len(lines := _rows_of_one_list(lines[0])) > 1:
        refuse_decimals(lines)
    if ", " in text:
        refuse_decimals(part for line in lines for part in line.split(", "))
    # In [0,5 1,5] spaces part the cells, so the commas are decimal.
    if text.count(",") > 1 and all(" " in line and not re.search(r"\D,|,\D|,\d+,", line) for line in lines):
        values = read_cells([line.split() for line in lines])
    else:
        rows = [list(map(str.strip, line.split(","))) if "," in line else line.split() for line in lines]
        values = read_cells(rows, ".")
    return values.reshape(*shape, -1) if shape else values


def _shape(text: str) -> list[int]:
    """How the innermost lists are arranged. A list at each depth becomes one mark: chr(0), chr(1), …"""
    shape: list[int] = []
    for depth in range(4):
        mark = chr(depth)
        for _ in range(4):  # Round brackets around one list, as in array([…]), add no axis.
            text = re.sub(rf"\([\s,]*{mark}[\s,]*\)", mark, text)
        if text == mark:
            return shape
        groups = [each[1:-1] for each in _INNERMOST.findall(text)]
        if not groups or any(chr(less) in text for less in range(depth)):
            break
        if stray := next(filter(None, (each.replace(mark, "").strip(",; \t\n") for each in groups)), None):
            raise SceneError(f"{quoted(stray)} stands outside the rows' brackets; paste the numbers alone")
        sizes = [each.count(mark) for each in groups]
        if odd := next((at for at, size in enumerate(sizes) if size != sizes[0]), None):
            raise SceneError(f"block {odd + 1} has a length of {sizes[odd]} where block 1 has {sizes[0]}")
        shape, text = [sizes[0], *shape], _INNERMOST.sub(chr(depth + 1), text)
    raise SceneError("the brackets are nested unevenly, or more than 4 deep")


def _rows_of_one_list(text: str) -> list[str]:
    """In one pair of brackets, a new line ends a row in MATLAB, but only wraps a vector in Python."""
    require_rows(text.count("\n"))
    lines = [line.rstrip() for line in re.split("[;\n]", text) if line.strip()]
    if ";" in text or len(lines) < 2:
        return lines
    if "," in text:
        return [text] if all(line.endswith(",") for line in lines[:-1]) else lines
    (*full, last), longest = (len(line.split()) for line in lines), max(map(len, lines))
    if longest < _SHORT_LINE or "\n " not in text or len(set(full)) > 1 or last > full[0]:
        return lines
    if last == full[0] and longest not in _FULL_LINE:
        raise SceneError(f"this could be {len(lines)} rows, or one that is wrapped; end each row with ;")
    return [text]
