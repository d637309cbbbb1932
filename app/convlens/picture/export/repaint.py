"""Rasterises a frame of an animation by redrawing only where it differs from another."""

import io
import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress, count
from math import ceil, floor

import numpy as np
from PIL.PngImagePlugin import PngImageFile

from convlens.picture.export.marks import STROKE, Mark, bounds_of, follows_beat, is_cover, marks_in, markup_of
from convlens.picture.export.raster import Rasteriser
from convlens.scene.tensor import Array

# Left, top, right and bottom, in whole pixels.
Patch = tuple[int, int, int, int]

_HEAD = re.compile(r"<svg.*? class='(.*?)'.*? viewBox='(.*?)'.*? font-size='(.*?)'.*?<style>([^<]*)</style>")
# Sentences and sums come round again. Small patches are kept, up to 25 MB of them.
_KEPT_PATCHES, _KEPT_PIXELS = 128, 50_000


@dataclass(frozen=True)
class Painting:
    # Rows of packed RGBA.
    pixels: Array
    classes: str
    marks: set[Mark]


class Painter:
    """Paints figures that have the same size as the one that it is first given."""

    def __init__(self, figure: str, width: int, rasterise: Rasteriser) -> None:
        _, view_box, font_size, rules, _ = _taken_apart(figure)
        left, top, across, down = map(float, view_box.split())
        self._size = width, round(down * width / across)
        self._scale = min(self._size[0] / across, self._size[1] / down)
        self._left = left + (across - self._size[0] / self._scale) / 2
        self._top = top + (down - self._size[1] / self._scale) / 2
        self._font_size, self._rasterise = float(font_size), rasterise
        # Each rule, with a class that it cannot apply without. resvg tries every rule on every element.
        self._rules = [(_needed_class(rule), rule) for rule in re.findall(r"[^}]+}", rules)]
        self._patch_of = lru_cache(4096)(self._find_patch)
        self._remembered = lru_cache(_KEPT_PATCHES)(self._pixels)

    def paint(self, figure: str, over: Painting | None = None) -> Painting:
        classes, _, _, _, content = _taken_apart(figure)
        marks = marks_in(content)
        if over is None:
            pixels, stale = np.empty(self._size[::-1], "<u4"), [(0, 0, *self._size)]
        else:
            changed = over.marks.symmetric_difference(marks)
            if classes != over.classes:
                changed.update(filter(follows_beat, marks))
            pixels, stale = over.pixels.copy(), _merged({*map(self._patch_of, changed)})
        lefts, tops, rights, bottoms = np.array([self._patch_of(mark) for mark in marks]).T
        shown, inset = np.ones(len(marks), bool), ceil(STROKE * self._scale) + 1
        for at in compress(count(), map(is_cover, marks)):
            across = (lefts[:at] >= lefts[at] + inset) & (rights[:at] <= rights[at] - inset)
            shown[:at] &= ~(across & (tops[:at] >= tops[at] + inset) & (bottoms[:at] <= bottoms[at] - inset))
        for patch in stale:
            left, top, right, bottom = patch
            inside = shown & (lefts < right) & (left < rights) & (tops < bottom) & (top < bottoms)
            within = markup_of(list(compress(marks, inside.tolist())))
            draw = self._remembered if (right - left) * (bottom - top) <= _KEPT_PIXELS else self._pixels
            pixels[top:bottom, left:right] = draw(classes, within, patch)
        return Painting(pixels, classes, set(marks))

    def _find_patch(self, mark: Mark) -> Patch:
        corner = self._left, self._top
        left, top, right, bottom = (
            min(max(0, (edge - corner[side % 2]) * self._scale), self._size[side % 2])
            for side, edge in enumerate(bounds_of(mark, self._font_size))
        )
        return floor(left), floor(top), ceil(right), ceil(bottom)

    def _pixels(self, classes: str, content: str, patch: Patch) -> Array:
        left, top, right, bottom = patch
        width, height, scale = right - left, bottom - top, self._scale
        view_box = f"{self._left + left / scale} {self._top + top / scale} {width / scale} {height / scale}"
        used = {"", *classes.split(), *" ".join(re.findall(r"class='([^']*)'", content)).split()}
        rules = "".join(rule for needed, rule in self._rules if needed in used)
        svg = (
            f"<svg xmlns='http://www.w3.org/2000/svg' class='{classes}' font-size='{self._font_size}' "
            f"width='{width}' height='{height}' viewBox='{view_box}'><style>{rules}</style>{content}</svg>"
        )
        with PngImageFile(io.BytesIO(self._rasterise(svg, width))) as image:
            return np.frombuffer(image.tobytes("raw", "RGBA"), "<u4").reshape(height, width)


def _taken_apart(figure: str) -> tuple[str, ...]:
    """The root's classes, viewBox and font size, its stylesheet, and what it draws."""
    head = _HEAD.match(figure)
    assert head
    return *head.groups(), figure[head.end() : figure.rindex("</svg>")]


def _needed_class(rule: str) -> str:
    found = re.match(r"[^,{(]*\.([\w-]+)\s*{", rule)
    return found[1] if found else ""


def _overlap(one: Patch, other: Patch) -> bool:
    return one[0] < other[2] and other[0] < one[2] and one[1] < other[3] and other[1] < one[3]


def _merged(patches: set[Patch]) -> list[Patch]:
    """Patches that overlap become the one around them."""
    apart: list[Patch] = []
    for patch in sorted(patches):
        while touched := [each for each in apart if _overlap(each, patch)]:
            apart = [each for each in apart if each not in touched]
            lefts, tops, rights, bottoms = zip(patch, *touched, strict=True)
            patch = min(lefts), min(tops), max(rights), max(bottoms)
        if patch[0] < patch[2] and patch[1] < patch[3]:
            apart.append(patch)
    return apart
