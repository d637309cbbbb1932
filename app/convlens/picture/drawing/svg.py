"""SVG elements as strings. Colours come from classes, styled in static/css/picture.css.

Attributes use single quotes so that the same markup travels in JSON unescaped.
"""

from functools import lru_cache
from html import escape

from convlens.picture.drawing.colour import data_uri
from convlens.picture.drawing.layout import Box, Point
from convlens.picture.drawing.metrics import Weight, ems
from convlens.picture.drawing.numbers import Printed

# The size of a number in a grid. Nothing on the stage that holds a digit is smaller.
DIGITS = 24


def text_width(words: str, size: float = DIGITS, weight: Weight | None = None) -> float:
    """Exact for that weight. Without one, it is enough for any."""
    return size * ems(words, weight)


def clipped(words: str, most: int = 18) -> str:
    return words if len(words) <= most else words[: most - 1] + "…"


def clipped_name(name: str, most: int = 18) -> str:
    """Layers' names are paths, which differ at the end."""
    return name if len(name) <= most else "…" + name[1 - most :]


def at(coordinate: float) -> str:
    return f"{round(coordinate, 2):g}"


@lru_cache(maxsize=4096)
def text(x: float, y: float, words: str, style: str = "", size: float = DIGITS, *, extra: str = "") -> str:
    """Words centred on a point, unless the style has `start` or `end`."""
    styled = f" class='{style}'" if style else ""
    placed = f"x='{x:.0f}' y='{y + size * 0.35:.0f}' font-size='{size:.3g}'"
    return f"<text {placed}{styled}{extra}>{escape(words)}</text>"


@lru_cache(maxsize=4096)
def number(point: Point, value: Printed, style: str, size: float, room: float, words: str = "") -> str:
    """Shrinks towards the least size to fit its room and, if rounded, carries its full value."""
    words = words or value.marked.replace("≈", "≈\N{THIN SPACE}")
    size = max(DIGITS, min(size, int(size * room / text_width(words, size))))
    return text(*point, words, f"num {style}", size, extra=full_value(value))


def full_value(value: Printed) -> str:
    return "" if value.exact else f" data-full='{value.full}'"


def rect(x: float, y: float, width: float, height: float, style: str, radius: float = 0) -> str:
    rounded = f" rx='{radius}'" if radius else ""
    return (
        f"<rect class='{style}' x='{at(x)}' y='{at(y)}' width='{at(width)}' height='{at(height)}'{rounded}/>"
    )


def around(box: Box, style: str, radius: float = 0) -> str:
    return rect(box.x, box.y, box.width, box.height, style, radius)


def image(box: Box, content: bytes, style: str = "", kind: str = "png") -> str:
    size = f"x='{at(box.x)}' y='{at(box.y)}' width='{at(box.width)}' height='{at(box.height)}'"
    return f"<image {size} preserveAspectRatio='none' class='{style}' href='{data_uri(content, kind)}'/>"


def path(outline: str, style: str, extra: str = "") -> str:
    return f"<path class='{style}' d='{outline}'{extra}/>" if outline else ""


def block(x: float, y: float, width: float, height: float) -> str:
    """A rectangle as part of a path."""
    return f"M{at(x)} {at(y)}h{at(width)}v{at(height)}h{at(-width)}z"


def line(start: Point, end: Point) -> str:
    return f"M{at(start[0])} {at(start[1])}L{at(end[0])} {at(end[1])}"


@lru_cache(maxsize=1024)
def curve(start: Point, end: Point, *, downward: bool = False) -> str:
    """An S-shaped wire, as part of a path."""
    (x, y), (to_x, to_y) = start, end
    half_x, half_y = (x + to_x) / 2, (y + to_y) / 2
    handles = (x, half_y, to_x, half_y) if downward else (half_x, y, half_x, to_y)
    return f"M{x:.0f} {y:.0f}C" + " ".join(f"{each:.0f}" for each in (*handles, to_x, to_y))


def group(style: str, *parts: str) -> str:
    return f"<g class='{style}'>{''.join(parts)}</g>"


def from_beat(beat: int, *parts: str) -> str:
    return group(f"b{beat}", *parts)


def flying(beat: int, target: Point, *parts: str) -> str:
    """On this beat, the player sends copies of these numbers to the target."""
    return f"<g data-fly='{beat} {target[0]:.0f} {target[1]:.0f}'>{''.join(parts)}</g>"


def result(value: float, part: str) -> str:
    """Marks the figure that is the step's value, for tools that read the page."""
    return f"<g data-value='{repr(value).removesuffix('.0')}'>{part}</g>"


def sign(point: Point, symbol: str) -> str:
    """⊙ and the arrows are drawn, to match the weight of the wires."""
    x, y = (round(each) for each in point)
    if symbol == "⊙":
        return (
            f"<circle class='sign' cx='{x}' cy='{y}' r='10'/><circle class='dot' cx='{x}' cy='{y}' r='2.4'/>"
        )
    if symbol == "→":
        return path(f"M{x - 11} {y}h22m-8-8l8 8l-8 8", "sign faint")
    if symbol == "↓":
        return path(f"M{x} {y - 11}v22m-8-8l8 8l8-8", "sign faint")
    if symbol in "⊣⊥":
        bar = f"M{x - 13} {y}h20m0-14v28" if symbol == "⊣" else f"M{x} {y - 11}v18m-14 0h28"
        return path(bar, "frame barrier")
    return text(x, y, symbol, "", 30)
