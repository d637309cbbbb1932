"""Volumes in oblique view: channels run to the right, rows down, and columns away from the reader."""

from collections.abc import Sequence
from typing import NamedTuple

from convlens.picture.drawing import svg
from convlens.picture.drawing.layout import Box, Point
from convlens.picture.volumes.stations import Slab, Station
from convlens.scene.tensor import Shape, is_vector

# How far right and up one column lies from the one before, for a row's height of 1.
AWAY = (0.5, 0.3)
_THINNEST, _ROD, _SLAB_GAP = 3, 14, 7
_SMALLEST_RULED = 12
_COLOURS = {"input": "grey", "conv": "pos", "block": "pos", "pool": "neg", "dense": "c2", "plain": "grey"}

# From the first to past the last: channels, rows, columns.
Part = tuple[tuple[float, float], ...]


class Scale(NamedTuple):
    """The length of a row or column, of a channel, and of a vector's entry."""

    side: float
    depth: float
    entry: float

    def no_deeper(self, length: float, stations: Sequence[Station]) -> "Scale":
        """With channels squeezed, if need be, until no volume is deeper than this."""
        shapes = (slab.shape for station in stations for slab in station.drawn)
        channels = max((shape[0] for shape in shapes if not is_vector(shape)), default=1)
        return self._replace(depth=min(self.side, length / channels))


class Solid(Box):
    """A vector stands upright, as a rod."""

    def __init__(self, slab: Slab, scale: Scale) -> None:
        self.slab, self.is_rod = slab, is_vector(slab.shape)
        self.cells: Shape = (1, slab.shape[0], 1) if self.is_rod else slab.shape
        lengths = (_ROD, scale.entry, _ROD) if self.is_rod else (scale.depth, scale.side, scale.side)
        self.steps = [
            max(length, _THINNEST / cells) for length, cells in zip(lengths, self.cells, strict=True)
        ]
        self.deep, self.tall, wide = (
            step * cells for step, cells in zip(self.steps, self.cells, strict=True)
        )
        self.slant, self.rise = wide * AWAY[0], wide * AWAY[1]
        super().__init__(self.deep + self.slant, self.tall + self.rise)

    @property
    def whole(self) -> Part:
        return tuple((0, cells) for cells in self.cells)

    def point(self, channel: float, row: float, column: float) -> Point:
        away = column * self.steps[2]
        return (
            self.x + channel * self.steps[0] + away * AWAY[0],
            self.y + self.rise + row * self.steps[1] - away * AWAY[1],
        )

    def faces(self, part: Part) -> list[str]:
        """The outlines of its side, its top and its end."""
        (first, last), (top, bottom), (near, far) = part
        corners = (
            [(first, top, near), (last, top, near), (last, bottom, near), (first, bottom, near)],
            [(first, top, near), (first, top, far), (last, top, far), (last, top, near)],
            [(last, top, near), (last, top, far), (last, bottom, far), (last, bottom, near)],
        )
        return [polygon([self.point(*corner) for corner in face]) for face in corners]

    def end_corners(self, part: Part, *, last: bool) -> list[Point]:
        return [self.point(part[0][last], row, column) for row in part[1] for column in part[2]]

    def draw(self, photo: str | None = None) -> str:
        """`photo` is the address of a picture for its end."""
        faces = self.faces(self.whole)
        paper = svg.path("".join(faces), "paper")
        image = ""
        if photo:
            x, y = self.point(self.cells[0], 0, 0)
            matrix = " ".join(map(svg.at, (self.slant, -self.rise, 0, self.tall, x, y)))
            fitted = f"width='1' height='1' preserveAspectRatio='none' transform='matrix({matrix})'"
            image = f"<image {fitted} href='{photo}'/>"
        shaded = _shaded(
            faces, (0.22, 0.12, 0.06) if _COLOURS[self.slab.role] == "grey" else (0.5, 0.3, 0.16)
        )
        lines = svg.path(self._rules(with_end=not photo), "seam sheer") + svg.path("".join(faces), "seam")
        return paper + svg.group(f"volume {_COLOURS[self.slab.role]}", shaded, image, lines)

    def draw_part(self, part: Part, colour: str, strength: float) -> str:
        """As if seen through the rest."""
        faces = self.faces(part)
        return svg.group(
            colour,
            _shaded(faces, (strength, strength * 0.7, strength * 0.85)),
            svg.path("".join(faces), "seam"),
        )

    def _rules(self, *, with_end: bool) -> str:
        """Between those of its channels, rows and columns that are large enough to tell apart."""
        deep, tall, wide = self.cells
        channels, rows, columns = (
            range(1, cells if step >= _SMALLEST_RULED else 0)
            for cells, step in zip(self.cells, self.steps, strict=True)
        )
        lines = [
            *([(at, tall, 0), (at, 0, 0), (at, 0, wide)] for at in channels),
            *([(0, at, 0), (deep, at, 0), (deep, at, wide if with_end else 0)] for at in rows),
            *([(0, 0, at), (deep, 0, at), (deep, tall if with_end else 0, at)] for at in columns),
        ]
        return "".join(polygon([self.point(*corner) for corner in line]).removesuffix("z") for line in lines)


class Stack(Box):
    """A station's solids, one behind the other on a common axis."""

    def __init__(self, station: Station, scale: Scale) -> None:
        self.solids = [Solid(slab, scale) for slab in station.drawn]
        lefts, along = [], 0.0
        for solid in self.solids:
            lefts.append(along - solid.slant / 2)
            along += solid.deep + _SLAB_GAP
        right = max(left + solid.width for left, solid in zip(lefts, self.solids, strict=True))
        super().__init__(right - min(lefts), max(solid.height for solid in self.solids))
        for left, solid in zip(lefts, self.solids, strict=True):
            self.hold(solid, left - min(lefts), (self.height - solid.height) / 2)


def tallest_scale(stations: Sequence[Station], height: float, largest_cell: float) -> Scale:
    """At which no volume is taller than this, and its cells are cubes."""
    shapes = [slab.shape for station in stations for slab in station.drawn]
    spans = (shape[1] + shape[2] * AWAY[1] for shape in shapes if not is_vector(shape))
    entries = max((shape[0] for shape in shapes if is_vector(shape)), default=1)
    side = min(largest_cell, height / max(spans, default=1))
    return Scale(side, side, min(_ROD, 0.8 * height / entries))


def polygon(points: Sequence[Point]) -> str:
    return "M" + "L".join(f"{x:.1f} {y:.1f}" for x, y in points) + "z"


def _shaded(faces: Sequence[str], opacities: Sequence[float]) -> str:
    pairs = zip(faces, opacities, strict=True)
    return "".join(f"<path d='{face}' fill-opacity='{opacity:.2f}'/>" for face, opacity in pairs)
