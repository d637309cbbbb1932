"""Takes a figure apart into the marks that it makes, each with a box that is sure to hold its ink."""

import re
from html import unescape
from math import inf
from typing import NamedTuple

from convlens.picture.drawing.metrics import in_core_font
from convlens.picture.drawing.svg import text_width

# Left, top, right and bottom.
Bounds = tuple[float, float, float, float]

_ANYWHERE: Bounds = (-inf, -inf, inf, inf)
# How far the widest stroke in picture.css reaches from its line, corners included.
STROKE = 5
_TAG = re.compile(r"</g>|<g\b[^>]*(?<!/)>|<[^>]*/>|<(\w+)[^>]*>.*?</\1>", re.DOTALL)
_ATTRIBUTE = re.compile(r"([\w-]+)='([^']*)'")
# These are for scripts, and change nothing that is drawn.
_HOOK = re.compile(r" data-[\w-]+='[^']*'")
_BLOCK = re.compile(r"<path class='(paper|empty)' d='M[\d. ]+h[\d.]+v[\d.]+h-[\d.]+z'/>")
_NUMBER = re.compile(r"-?[\d.]+(?:e[-+]?\d+)?")


class Mark(NamedTuple):
    """An element that draws, inside the opening tags of its groups."""

    groups: tuple[str, ...]
    element: str


def marks_in(content: str) -> list[Mark]:
    marks: list[Mark] = []
    groups: tuple[str, ...] = ()
    for found in _TAG.finditer(content):
        if (tag := found[0]) == "</g>":
            groups = groups[:-1]
        elif tag.startswith(("<g ", "<g>")):
            groups = (*groups, _HOOK.sub("", tag))
        else:
            marks.append(Mark(groups, tag))
    return marks


def markup_of(marks: list[Mark]) -> str:
    parts: list[str] = []
    opened: tuple[str, ...] = ()
    for groups, element in marks:
        while opened != groups[: len(opened)]:
            parts.append("</g>")
            opened = opened[:-1]
        parts += *groups[len(opened) :], element
        opened = groups
    return "".join(parts) + "</g>" * len(opened)


def follows_beat(mark: Mark) -> bool:
    return bool(re.search(r"[' ][bu]\d[' ]", "".join((*mark.groups, mark.element))))


def is_cover(mark: Mark) -> bool:
    """Whether it is a plain block that always hides what lies beneath, as a window's paper does."""
    return bool(_BLOCK.fullmatch(mark.element)) and not (
        follows_beat(mark) or re.search("sheer|unseen|opacity", "".join(mark.groups))
    )


def bounds_of(mark: Mark, font_size: float) -> Bounds:
    """Markup that is not understood here may draw anywhere."""
    opening, _, rest = mark.element.partition(">")
    inherited = _ATTRIBUTE.findall("".join((*mark.groups, opening)))
    given, across, down = dict(inherited), 0.0, 0.0
    for transform in (value for name, value in inherited if name == "transform"):
        if not (moved := re.fullmatch(r"translate\(([-\d.]+) ([-\d.]+)\)", transform)):
            return _ANYWHERE
        across, down = across + float(moved[1]), down + float(moved[2])
    x, y = float(given.get("x", given.get("cx", 0))), float(given.get("y", given.get("cy", 0)))
    reach = STROKE + float(given.get("stroke-width", 0))
    match opening.split()[0]:
        case "<rect" | "<image":
            xs, ys = [x, x + float(given["width"])], [y, y + float(given["height"])]
        case "<circle":
            xs, ys, reach = [x], [y], reach + float(given["r"])
        case "<path" if not re.search("[AaSsTt]", given["d"]):
            xs, ys = _points(given["d"])
        case "<text" if rest.count("<") == 1:
            size, words = float(given.get("font-size", font_size)), unescape(rest.removesuffix("</text>"))
            width = text_width(words, size)
            styles = " ".join(value for name, value in inherited if name == "class").split()
            x, y = x + float(given.get("dx", 0)), y + float(given.get("dy", 0))
            left = x - width * (1 if "end" in styles else 0 if "start" in styles else 0.5)
            # Beyond Latin-1, accents stack and tails hang low.
            reach = size * (0.1 if in_core_font(words) else 1)
            xs, ys = [left, left + width], [y - size * 0.9, y + size * 0.2]
        case _:
            return _ANYWHERE
    return min(xs) + across - reach, min(ys) + down - reach, max(xs) + across + reach, max(ys) + down + reach


def _points(outline: str) -> tuple[list[float], list[float]]:
    """A path's ends and handles. No line or curve leaves the box around them."""
    xs: list[float] = []
    ys: list[float] = []
    x = y = 0.0
    start = x, y
    for command, arguments in re.findall(r"([MLHVCQZ])([^MLHVCQZ]*)", outline, re.IGNORECASE):
        numbers = [float(each) for each in _NUMBER.findall(arguments)]
        from_x, from_y = (x, y) if command.islower() else (0, 0)
        match command.upper():
            case "Z":
                points = [start]
            case "H":
                points = [(from_x + numbers[0], y)]
            case "V":
                points = [(x, from_y + numbers[0])]
            case _:
                points = [(from_x + a, from_y + b) for a, b in zip(numbers[::2], numbers[1::2], strict=True)]
        x, y = points[-1]
        if command in "Mm":
            start = points[0]
        xs += (point[0] for point in points)
        ys += (point[1] for point in points)
    return xs, ys
