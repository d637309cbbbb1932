"""Finds the ink in a picture, and frames it as MNIST's digits were framed."""

from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from convlens.scene.tensor import Array

SIDE = 28
_BOX = 20
# A photo's longer side when its ink is read, and when its paper is.
_INK_SIDE, _PAPER_SIDE = 512, 64
# Shades further apart than this are ink and paper.
_CONTRAST = 100


def ink_on_even_paper(image: Image.Image) -> Array:
    """Whatever differs well from the border's shade. Links to whole pictures hold these numbers."""
    grey = np.asarray(image.convert("L"))
    return _without_grain(np.abs(grey - np.float32(np.median(np.concatenate(_edges(grey))))))


def ink_on_any_paper(image: Image.Image) -> Array:
    """Whatever differs well from the paper around it, be it dark on light or light on dark.

    Light may fall unevenly. The paper is what is left when strokes are filled in from either side.
    """
    image = _shrunk(image.convert("L"), _INK_SIDE)
    grey = np.asarray(image, np.float32)
    if all(np.ptp(edge) > _CONTRAST for edge in _edges(grey)):
        # Cropped so close that the strokes have no paper around them.
        return ink_on_even_paper(image)
    small = np.asarray(_shrunk(image.convert("F"), _PAPER_SIDE))
    # Filling the wrong shade leaves the strokes in, and so a rougher paper.
    papers = {sign: _dark_strokes_filled(sign * small) for sign in (1, -1)}
    sign = min(papers, key=lambda sign: sum(np.abs(np.diff(papers[sign], axis=at)).sum() for at in (0, 1)))
    # Taking the darkest paper nearby keeps the rim of a shadow from passing as ink.
    darkest = sliding_window_view(np.pad(papers[sign], 1, "edge"), (3, 3)).min(axis=(2, 3))
    paper = Image.fromarray(darkest).resize(image.size, Image.Resampling.BILINEAR)
    return _without_grain(np.asarray(paper) - sign * grey)


def _shrunk(image: Image.Image, side: int) -> Image.Image:
    return image.reduce(-(-max(image.size) // side))


def _edges(grey: Array) -> list[Array]:
    return [grey[0], grey[-1], grey[:, 0], grey[:, -1]]


def _dark_strokes_filled(grey: Array) -> Array:
    """A morphological closing, by a square of a third of the longer side. It keeps slopes and shadows."""
    reach = max(grey.shape) // 3
    grey = np.pad(grey, reach, "edge")
    for extreme, axis in product((np.max, np.min), (0, 1)):
        grey = extreme(sliding_window_view(grey, reach + 1, axis), axis=-1)
    return grey


def _without_grain(ink: Array) -> Array:
    return np.where(ink < ink.max() / 5, 0, ink)


def centre_digit(ink: Array) -> Array:
    """Fit a drawing in a 20×20 box, and put its centre of mass in the middle of 28×28.

    `ink` is H×W of any size: 0 for paper, more for ink. The result runs from 0 to 1 in hundredths,
    so that its cells print exactly. A blank drawing stays blank.
    """
    ink = np.maximum(ink, 0)
    framed = np.zeros((SIDE, SIDE))
    if not ink.any():
        return framed
    drawing = Image.fromarray((ink / ink.max() * 255).round().astype(np.uint8))
    drawing = drawing.crop(drawing.getbbox())
    width, height = (max(1, round(side * _BOX / max(drawing.size))) for side in drawing.size)
    digit = np.asarray(drawing.convert("F").resize((width, height), Image.Resampling.HAMMING))
    top, left = (_start(digit.sum(axis=other)) for other in (1, 0))
    framed[top : top + height, left : left + width] = digit / digit.max()
    return framed.round(2)


def _start(mass: Array) -> int:
    centre = np.average(np.arange(len(mass)), weights=mass)
    return int(np.clip(round(SIDE / 2 - centre), 0, SIDE - len(mass)))
