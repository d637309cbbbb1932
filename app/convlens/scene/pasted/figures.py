"""One number, in the ways that it is typed, printed or saved by a spreadsheet."""

import math
import re
import unicodedata
from collections.abc import Iterable
from typing import Literal

from convlens.errors import SceneError

DecimalMark = Literal[".", ","]

_SPELLINGS = str.maketrans(
    dict.fromkeys("\u2212\u2010\u2011\u2012\u2013\u2014\ufe63\uff0d", "-")
    | dict.fromkeys("\xa0\u2002\u2003\u2007\u2009\u200a\u202f\u3000", " ")
    | dict.fromkeys("\r\v\f\x85\u2028\u2029", "\n")
    | dict.fromkeys("\u200b\u200e\u200f\u2060\ufeff\x1a", "")
    | dict.fromkeys("\u2044\u2215\xf7", "/")
    | dict.fromkeys("⎡⎢⎣⎤⎥⎦⎛⎜⎝⎞⎟⎠", " ")
    | {"\uff0c": ",", "\uff1b": ";", "\uff0e": ".", "\u2019": "'"}
)
_NARROW_GROUP = re.compile(r"(?<=\d)\u202f(?=\d{3}(?!\d))")
# A letter that is no exponent, or a date.
WORD = re.compile(r"[^\W\d_eE¼-¾⅐-⅞]|(?<![\d.,])[eE]|\d{4}-\d\d-")
NUMBER = re.compile(r"(?<!\w)[\d¼-¾⅐-⅞]")  # The digits in float32 or conv1 are part of a name.
_LONGEST = 400
_DIGIT = re.compile(r"[\d¼-¾⅐-⅞]")
_PLAIN = re.compile(r"(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?")
_GROUPED = re.compile(r"[1-9]\d{0,2}([,.' ])\d{3}(?:\1\d{3})*(?:(?!\1)([.,])\d+)?")
# One mark before three digits: 1,234 is a different number in London and in Berlin.
_EITHER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_VULGAR = re.compile(r"(\d*)([¼-¾⅐-⅞])")
_PARTS = re.compile(r"([+-]?) ?(?:(\d+) (?=\d\d?/\d))?([^/%]+?)(?: ?/ ?([^/%]+?))? ?(%?)")


def tidy(text: str) -> str:
    """One spelling each for minus signs, spaces and line ends."""
    return _NARROW_GROUP.sub("", text).replace("\r\n", "\n").translate(_SPELLINGS)


def parse_number(text: str, *, whole: bool = False) -> float:
    """A typed number, such as −3, 0,5, 1/2 or 67%. Where a `whole` one is expected, 13,456 is 13456."""
    figure = tidy(text).strip()
    if not figure:
        raise SceneError("type a number, such as −3, 0.5 or 1/2")
    digits = figure.removeprefix("≈").removeprefix("=").strip()
    # 3.000 is 3 as a program prints it, but 1.350 can only be a whole number as 1350.
    if whole and _EITHER.fullmatch(digits) and not digits.endswith(".000"):
        digits = digits.replace(".", ",")
    value = read_figure(digits, "." if whole else None)
    if value is None:
        raise SceneError(f"{quoted(figure)} is not a number; write one as −3, 0.5 or 1/2")
    return value + 0.0  # Adding zero turns −0 into 0.


def read_figure(figure: str, mark: DecimalMark | None = ".") -> float | None:
    """None if this is not a finite number. `mark` is the decimal mark of its neighbours, if they show one."""
    parts = len(figure) <= _LONGEST and _PARTS.fullmatch(figure.lower())
    if not parts:
        return None
    sign, whole, above, below, percent = parts.groups()
    value, divisor = _unsigned(above, mark), _unsigned(below, mark) if below else 1.0
    if value is None or not divisor or not math.isfinite(value := float(whole or 0) + value / divisor):
        return None
    if percent:
        value = float(f"{value / 100:.15g}")  # 1.1 ÷ 100 is not quite 0.011.
    return -value if sign == "-" else value


def is_figure(figure: str) -> bool:
    return bool(_DIGIT.search(figure)) and read_figure(figure) is not None


def decimal_mark(figures: Iterable[str]) -> DecimalMark | None:
    """The decimal mark that these figures show beyond doubt, if they agree on one."""
    marks = set()
    for figure in figures:
        digits = figure[:_LONGEST].strip("+-% ").lower()
        if grouped := _GROUPED.fullmatch(digits):
            if not _EITHER.fullmatch(digits):
                marks.add(grouped[2] or {",": ".", ".": ","}.get(grouped[1]))
        elif _PLAIN.fullmatch(digits):
            marks.update(mark for mark in ".," if mark in digits)
    marks.discard(None)
    return "." if marks == {"."} else "," if marks == {","} else None


def quoted(text: str, most: int = 24) -> str:
    shown = "".join(letter if letter.isprintable() else " " for letter in text[:most])
    return f'"{shown}…"' if len(text) > most else f'"{shown}"'


def named(phrase: str, text: str) -> str:
    """How to speak of text that is left out: it is quoted if it holds a number."""
    return f"{phrase} {quoted(text.strip(), 48)}" if NUMBER.search(text) else phrase


def _unsigned(digits: str, mark: DecimalMark | None) -> float | None:
    if _EITHER.fullmatch(digits):
        own, grouped = digits[-4], digits[:-4] + digits[-3:]
        if (own, mark) == (",", "."):
            return float(grouped)
        if (own, mark) in ((",", None), (".", ",")):
            raise SceneError(
                f"{quoted(digits)} could be {digits.replace(',', '.')} or {grouped}; "
                "write numbers with a decimal point and no thousands separator"
            )
    if _PLAIN.fullmatch(digits):
        return float(digits.replace(",", "."))
    if parts := _GROUPED.fullmatch(digits):
        return float(digits.replace(parts[1], "").replace(",", "."))
    if parts := _VULGAR.fullmatch(digits):
        return float(parts[1] or 0) + unicodedata.numeric(parts[2])
    return None
