"""The one typeface of pages and exported files, and the width of words set in it."""

import json
from functools import cache, lru_cache
from typing import Any, Literal, get_args

from convlens.static_files import STATIC

FAMILY = "Convlens Inter"
_FONTS = STATIC / "fonts"
# Latin-1 and every sign that convlens itself writes.
CORE_FONT = _FONTS / "inter-core.woff2"
# Adds the rest of Latin, Greek and Cyrillic. It is TrueType because resvg reads no WOFF2.
FULL_FONT = _FONTS / "inter.ttf"
WIDTHS = _FONTS / "widths.json"

# Plain text, and the classes `strong` and `bold`.
Weight = Literal[400, 500, 700]

# Other letters come from the reader's own fonts. Chinese, Japanese and Korean are square; emoji are wider.
_SQUARE, _WIDEST = 1.0, 1.4


@cache
def _table() -> Any:
    return json.loads(WIDTHS.read_bytes())


@cache
def _advances(weight: Weight) -> dict[str, float]:
    table = _table()
    widths = zip(table["letters"], table[str(weight)], strict=True)
    return {letter: width / table["em"] for letter, width in widths}


@lru_cache(maxsize=4096)
def ems(words: str, weight: Weight | None) -> float:
    """The width at a size of 1. Pictures are set without kerning, so it is a plain sum."""
    if weight is None:
        # Bold letters are wider, but a bold space is narrower.
        return max(ems(words, each) for each in get_args(Weight))
    advances = _advances(weight)
    return sum(advances.get(each, _SQUARE if "\u2e80" <= each <= "\ud7ff" else _WIDEST) for each in words)


@cache
def _letters(font: str) -> frozenset[str]:
    return frozenset(_table()[font] + "\n")


def in_core_font(text: str) -> bool:
    return _letters("core").issuperset(text)


def in_full_font(text: str) -> bool:
    return _letters("letters").issuperset(text)
