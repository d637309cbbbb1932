"""The colour scales, clear at zero to suit both themes: orange to blue, or for a gradient purple to green."""

import base64
import io
import zlib
from functools import lru_cache
from math import copysign
from typing import TYPE_CHECKING

import numpy as np

from convlens.scene.tensor import Array

if TYPE_CHECKING:
    from PIL import Image

# Below zero and above it: for values, and for gradients.
_ENDS = {False: ((240, 124, 24), (36, 123, 220)), True: ((168, 70, 200), (24, 158, 84))}
# Behind digits the scale stops short of full colour, to keep them readable.
BEHIND_DIGITS = 0.56
CHANNEL_TINTS = {"R": (255, 176, 164), "G": (176, 240, 184), "B": (172, 204, 255)}

_GLOW = ((8, 8, 36, 215), (60, 16, 100, 185), (190, 48, 80, 140), (250, 140, 20, 105), (255, 240, 130, 85))
_GLOW_SIDE = 112
_LEVELS = 24
_SMALL_MAP = 2500
_LARGEST_SIDE = 256
_PALETTES = {
    of_gradient: bytes(
        byte
        for level in range(-_LEVELS, _LEVELS + 1)
        for byte in (*ends[level >= 0], round(255 * abs(level) / _LEVELS))
    )
    for of_gradient, ends in _ENDS.items()
}


def strength(share: float) -> float:
    """Opacity for a share of the largest value. The curve keeps small values visible."""
    return float(min(1.0, abs(share)) ** 0.8)


# A table, since a power of every cell takes longer than drawing it.
_STEPS = 1000
_LEVEL_OF = np.array(
    [
        _LEVELS + round(copysign(strength(step / _STEPS), step) * _LEVELS)
        for step in range(-_STEPS, _STEPS + 1)
    ],
    np.uint8,
)


def heat_png(
    values: Array, limit: float | None = None, side: int = _LARGEST_SIDE, *, of_gradient: bool = False
) -> bytes:
    """A map as a PNG with a pixel per cell, or per block of cells if it is longer than `side`."""
    limit = float(np.abs(values).max()) if limit is None else limit
    shares = _peaks(values, side) / (limit or 1)
    levels = _LEVEL_OF.take(((shares + 1) * _STEPS + 0.5).astype(np.intp), mode="clip")
    encode = _small_levels_png if levels.size <= _SMALL_MAP else _levels_png
    return encode(levels.tobytes(), levels.shape[::-1], of_gradient)


def _levels_png(levels: bytes, size: tuple[int, int], of_gradient: bool) -> bytes:
    from PIL import Image

    image = Image.frombytes("P", size, levels)
    image.putpalette(_PALETTES[of_gradient], "RGBA")
    return _png(image)


# An edit leaves most thumbnails as they were.
_small_levels_png = lru_cache(maxsize=512)(_levels_png)


def glow_png(shares: Array) -> bytes:
    """To lay over a photo: dark at 0 and below, through embers, to a clear warm light at 1."""
    from PIL import Image

    image = Image.fromarray((_peaks(shares, _LARGEST_SIDE).clip(0, 1) * 255).astype(np.uint8))
    if max(image.size) < _GLOW_SIDE:
        # Smoothed before it is coloured, so that every viewer draws the same.
        scale = _GLOW_SIDE // max(image.size)
        image = image.resize((image.width * scale, image.height * scale), Image.Resampling.BICUBIC)
    levels, stops = np.linspace(0, 1, 256), np.linspace(0, 1, len(_GLOW))
    ramp = np.column_stack([np.interp(levels, stops, part) for part in zip(*_GLOW, strict=True)])
    image.putpalette(ramp.astype(np.uint8).tobytes(), "RGBA")
    return _png(image)


def photo_png(pixels: Array, channel_name: str = "", side: int = _LARGEST_SIDE) -> bytes:
    """H×W bytes as a tinted grey picture, or 3×H×W bytes as a colour one."""
    from PIL import Image

    if pixels.ndim == 3:
        return _png(Image.fromarray(np.dstack([_shrink(each, side) for each in pixels])))
    image = Image.fromarray(_shrink(pixels, side) // 4)
    tint = CHANNEL_TINTS.get(channel_name, (255, 255, 255))
    image.putpalette(bytes(part * level // 63 for level in range(64) for part in tint))
    return _png(image)


def photo_webp(pixels: Array, side: int = _LARGEST_SIDE) -> bytes:
    """C×H×W bytes to look at, and not to read values from: a tenth of the size of a PNG."""
    shrunk = np.dstack([_shrink(each, side) for each in pixels])
    return _webp(shrunk.tobytes(), shrunk.shape)


# Every batch of frames draws its photo again.
@lru_cache(maxsize=16)
def _webp(pixels: bytes, shape: tuple[int, int, int]) -> bytes:
    from PIL import Image

    height, width, channels = shape
    file = io.BytesIO()
    Image.frombytes("RGB" if channels == 3 else "L", (width, height), pixels).save(file, "WEBP", quality=80)
    return file.getvalue()


def data_uri(image: bytes, kind: str = "png") -> str:
    return f"data:image/{kind};base64," + base64.b64encode(image).decode()


def _peaks(values: Array, side: int) -> Array:
    """Each block's value furthest from zero, so that a lone strong cell is not lost."""
    for axis, size in enumerate(values.shape):
        if size > side:
            starts = np.arange(0, size, -(-size // side))
            high, low = np.maximum.reduceat(values, starts, axis), np.minimum.reduceat(values, starts, axis)
            values = np.where(high >= -low, high, low)
    return values


def _shrink(values: Array, side: int) -> Array:
    down, across = (-(-size // side) for size in values.shape)
    return values[::down, ::across]


def _png(image: "Image.Image") -> bytes:
    file = io.BytesIO()
    # Run-length coding alone is several times quicker, and maps have little else to gain from.
    image.save(file, "PNG", compress_type=zlib.Z_RLE)
    return file.getvalue()
