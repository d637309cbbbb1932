"""Frames a drawing as MNIST's digits were framed."""

import numpy as np
from PIL import Image

from convlens.scene.tensor import Array

SIDE = 28
_BOX = 20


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
