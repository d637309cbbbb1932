"""Puts a picture on paper with its styles and a caption, as an SVG that stands alone."""

import re
from collections.abc import Sequence
from html import escape
from math import ceil, isqrt
from textwrap import wrap

from convlens.errors import SceneError
from convlens.picture.drawing import svg
from convlens.picture.drawing.metrics import in_core_font, in_full_font
from convlens.picture.export.options import LONGEST_SIDE, Look
from convlens.picture.export.styles import font_face, picture_rules

_MARGIN = 12
_SENTENCE, _LINE = 23, 31
_NOTE, _NOTE_LINE = 16, 28
_NUMBER = re.compile(r"−?[0-9][0-9.]*")
_PICTURE = re.compile(r"<svg\b([^>]*?) viewBox='0 0 ([\d.]+) ([\d.]+)'([^>]*)>(.*)</svg>\s*", re.DOTALL)


class Captioned:
    """Sized for one picture and the longest of its sentences, so that a series of frames holds still."""

    def __init__(self, picture: str, sentences: Sequence[str], look: Look) -> None:
        self._look = look
        self._rules = picture_rules(look.theme or "light")
        _, width, height, _, _ = _taken_apart(picture)
        self._inner_width, self._top = float(width), float(height)
        self._lines = max((len(self._wrapped(each)) for each in sentences), default=0)
        caption = self._lines * _LINE + _NOTE_LINE if look.caption else 0
        self.width, self.height = (
            ceil(self._inner_width) + 2 * _MARGIN,
            ceil(self._top) + caption + 2 * _MARGIN,
        )

    def pixels(self, scale: float, most: int) -> int:
        """The width that was asked for, or else the one at this scale, for at most `most` pixels in all."""
        widest = max(1, min(LONGEST_SIDE, isqrt(most * self.width // self.height)))
        if (self._look.width or 0) > widest:
            raise SceneError(f"this {self._look.format.upper()} can be at most {widest:,} pixels wide")
        return self._look.width or min(widest, round(self.width * scale))

    def draw(self, picture: str, sentence: str, notes: tuple[str, str], *, fonts: bool = False) -> str:
        """`notes` go in the bottom corners. `fonts` embeds them, for a browser. resvg is handed its own."""
        before, _, _, after, content = _taken_apart(picture)
        if self._look.caption:
            content += self._caption(sentence, notes)
        face = font_face(core=in_core_font(content)) if fonts else ""
        # The paper runs past the edges, which rounding to whole pixels would otherwise leave sheer.
        paper = svg.rect(-self.width, -self.height, 3 * self.width, 3 * self.height, "paper")
        scale = (self._look.width or self.width) / self.width
        return (
            f"<svg{before} width='{round(self.width * scale)}' height='{round(self.height * scale)}' "
            f"viewBox='{-_MARGIN} {-_MARGIN} {self.width} {self.height}'{after}>"
            f"<style>{escape(self._rules, quote=False)}{face}</style>"
            f"{paper}{content}</svg>\n"
        )

    def _wrapped(self, sentence: str) -> list[str]:
        """In lines of about equal length."""
        if not sentence:
            return []
        room = int(len(sentence) * (self._inner_width - 60) / _length(sentence))
        return wrap(sentence, min(room, len(sentence) // ceil(len(sentence) / room) + 10))

    def _line(self, words: str, y: float) -> str:
        middle = self._inner_width / 2
        if self._look.format != "gif" or not in_full_font(words):
            return svg.text(middle, y, words, "", _SENTENCE)
        # Centred as if every number were alike, so that the words hold still from frame to frame.
        start = min(middle - _length(_NUMBER.sub("00", words)) / 2, self._inner_width - _length(words))
        return _in_parts(start, y, words, "start", _SENTENCE)

    def _caption(self, sentence: str, notes: tuple[str, str]) -> str:
        lines = self._wrapped(sentence)
        first = self._top + (self._lines - len(lines) + 1) * _LINE / 2
        texts = [self._line(line, first + at * _LINE) for at, line in enumerate(lines)]
        size = _NOTE * min(1, (self._inner_width - 60) / svg.text_width("".join(notes), _NOTE, 400))
        foot = self._top + self._lines * _LINE + 18
        texts.append(svg.text(_MARGIN, foot, notes[0], "muted start", size))
        place = self._inner_width - _MARGIN - svg.text_width(notes[1], size, 400)
        write = _in_parts if self._look.format == "gif" and in_full_font(notes[1]) else svg.text
        texts.append(write(place, foot, notes[1], "muted start", size))
        return "".join(texts)


def _in_parts(x: float, y: float, words: str, style: str, size: float) -> str:
    """Each number is a text of its own, so that an animation can redraw it alone."""
    texts = []
    for part in re.finditer(r"\S*\d\S*|[^\d\s]+(?: [^\d\s]+)*(?!\S)", words):
        indent = svg.text_width(words[: part.start()], size, 400)
        texts.append(svg.text(x, y, part[0], style, size, extra=f" dx='{svg.at(indent)}'"))
    return "".join(texts)


def _length(words: str) -> float:
    return svg.text_width(words, _SENTENCE, 400)


def _taken_apart(picture: str) -> tuple[str, ...]:
    """The attributes before the viewBox, its width and height, the attributes after it, and the content."""
    found = _PICTURE.fullmatch(picture)
    assert found
    return found.groups()
