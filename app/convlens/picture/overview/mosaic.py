"""Many maps as one picture: tiles in rows, which a browser fetches as a single PNG."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from convlens.engine.signals import is_signal
from convlens.picture.drawing import svg
from convlens.picture.drawing.colour import heat_png
from convlens.picture.drawing.layout import Point
from convlens.picture.drawing.signal import TILE_HEIGHT, bar_pixels
from convlens.scene.tensor import Array, Shape, is_vector

# A tile has about this many pixels for each unit of its length, unless the map has fewer cells.
_PIXELS_PER_UNIT = 1.8
# Small maps are enlarged this far, so that the gap between tiles can be a whole number of pixels.
_LEAST_PIXELS = 24


def plane_of(shape: Shape) -> tuple[int, int]:
    """A vector's entries count as maps of one cell."""
    return (shape[1], shape[2]) if len(shape) == 3 else (1, 1)


def tile_shares(shape: Shape) -> tuple[float, float]:
    """A tile's height and width, as shares of its longer side. A signal has room for its bars."""
    height, width = (max(1 / 8, size / max(plane_of(shape))) for size in plane_of(shape))
    return TILE_HEIGHT if is_signal(shape) else height, width


@dataclass(slots=True)
class Mosaic:
    """`rows` × `lanes` tiles of a layer, filled row by row. Tile and pitch are (across, down) in pixels."""

    layer: int
    shape: Shape
    maps: Sequence[int]
    rows: int
    lanes: int
    tile: tuple[int, int]
    pitch: tuple[int, int]
    # A pixel's size in the picture's units.
    unit: float
    x: float = 0
    y: float = 0

    @classmethod
    def of(
        cls,
        layer: int,
        shape: Shape,
        maps: Sequence[int],
        *,
        lanes: int,
        side: float,
        gap: float,
        step: float,
    ) -> "Mosaic":
        """Tiles about `side` long, `gap` apart in a row, in rows exactly `step` apart."""
        height, width = plane_of(shape)
        cells = max(height, width)
        least = 1 if gap == 0 else _LEAST_PIXELS
        pixels = min(cells * -(-least // cells), max(least, round(side * _PIXELS_PER_UNIT)))
        across, down = (max(1, pixels // 8, round(pixels * size / cells)) for size in (width, height))
        if is_signal(shape):
            pixels = across = round(side * _PIXELS_PER_UNIT)
            down = round(across * TILE_HEIGHT)
        pitch_down = max(down, round(step * pixels / side))
        pitch = (across + round(gap * pixels / side), pitch_down)
        return cls(
            layer, shape, maps, -(-len(maps) // lanes), lanes, (across, down), pitch, step / pitch_down
        )

    @property
    def width(self) -> float:
        return ((self.lanes - 1) * self.pitch[0] + self.tile[0]) * self.unit

    @property
    def height(self) -> float:
        return ((self.rows - 1) * self.pitch[1] + self.tile[1]) * self.unit

    @property
    def is_whole(self) -> bool:
        return len(self.maps) == self.shape[0]

    def edge(self, slot: int, *, right: bool) -> Point:
        """Where a wire meets the row that holds a tile."""
        down = (slot // self.lanes * self.pitch[1] + self.tile[1] / 2) * self.unit
        return self.x + self.width * right, self.y + down

    def page(self, first: int) -> range:
        """The maps that fill the same tiles from `first` on."""
        return range(first, min(self.shape[0], first + len(self.maps)))

    def turned_to(self, first: int) -> "Mosaic":
        """That page, with no more rows than it needs."""
        maps = self.page(first)
        return replace(self, maps=maps, rows=-(-len(maps) // self.lanes))

    def png(self, values: Array, *, per_layer: bool, maps: Sequence[int] | None = None) -> bytes:
        """A vector always has one scale: a cell alone has nothing to be compared with."""
        height, width = plane_of(self.shape)
        chosen = values.reshape(-1, height, width)[np.asarray(self.maps if maps is None else maps)]
        shared = per_layer or is_vector(self.shape)
        limits = np.asarray(largest(values)) if shared else np.abs(chosen).max(axis=(1, 2), keepdims=True)
        (across, down), (pitch_across, pitch_down) = self.tile, self.pitch
        rows, columns = (
            (2 * np.arange(pixels) + 1) * size // (2 * pixels)
            for pixels, size in ((down, height), (across, width))
        )
        tiles = np.zeros((self.rows * self.lanes, pitch_down, pitch_across), np.float32)
        tiles[: len(chosen), :down, :across] = chosen[:, rows][:, :, columns] / np.where(limits, limits, 1)
        if is_signal(self.shape):
            tiles[: len(chosen), :down, :across] = bar_pixels(
                chosen / np.where(limits, limits, 1), across, down
            )
        image: Array = tiles.reshape(self.rows, self.lanes, pitch_down, pitch_across).swapaxes(1, 2)
        image = image.reshape(self.rows * pitch_down, -1)
        image = image[: len(image) - pitch_down + down, : image.shape[1] - pitch_across + across]
        return heat_png(image, 1, max(image.shape))

    def draw(self, source: str) -> str:
        """`source` is the image's attribute: its href, or nothing if a script will fetch it when in view."""
        size = f"width='{svg.at(self.width)}' height='{svg.at(self.height)}'"
        place = f"x='{svg.at(self.x)}' y='{svg.at(self.y)}' {size}"
        return f"<image class='heat' {place} preserveAspectRatio='none'{source}/>{self._outlines()}"

    def hooks(self) -> str:
        """What a script needs to find the map and the cell under a pointer."""
        box = (self.x, self.y, *(each * self.unit for each in (*self.pitch, *self.tile)))
        listed = "" if isinstance(self.maps, range) else f" data-maps='{' '.join(map(str, self.maps))}'"
        return (
            f"data-mosaic='{self.layer} {self.maps[0]} {len(self.maps)} {self.lanes}' "
            f"data-shape='{' '.join(map(str, self.shape))}' "
            f"data-tiles='{' '.join(f'{each:.6g}' for each in box)}'{listed}"
        )

    def _outlines(self) -> str:
        if self.pitch == self.tile:
            return svg.path(svg.block(self.x, self.y, self.width, self.height), "rule")
        across, down, width, height = (each * self.unit for each in (*self.pitch, *self.tile))
        # Relative moves repeat exactly, so a deep network's outlines compress to almost nothing.
        box = f"h{width:.1f}v{height:.1f}h{-width:.1f}z"
        beside, below = f"m{across:.2f} 0", f"m{-across * (self.lanes - 1):.2f} {down:.2f}"
        rest = "".join((beside if slot % self.lanes else below) + box for slot in range(1, len(self.maps)))
        return svg.path(f"M{svg.at(self.x)} {svg.at(self.y)}{box}{rest}", "rule")


def largest(values: Array) -> float:
    return max(-float(values.min()), float(values.max()))
