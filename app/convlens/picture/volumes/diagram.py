"""The picture itself: how much to fold, the kernels' columns, the skips and the sentences."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise, product
from math import inf

import numpy as np

from convlens.engine.geometry import EMPTY
from convlens.engine.layer import Cell, Layer, Step
from convlens.engine.layers.weighted import Weighted
from convlens.engine.network import INPUT
from convlens.engine.sliding import Sliding
from convlens.limits import LIMITS
from convlens.picture.diagrams.base import Diagram
from convlens.picture.drawing import svg
from convlens.picture.drawing.colour import data_uri, photo_png
from convlens.picture.drawing.layout import Box, column
from convlens.picture.drawing.numbers import Notation
from convlens.picture.view import Frame
from convlens.picture.volumes.bands import (
    ABOVE,
    COUNTS,
    LINE,
    SHAPE,
    TITLE,
    WINDOWS,
    Band,
    Line,
    brief,
    column_width,
)
from convlens.picture.volumes.solids import Part, Scale, Solid, Stack, tallest_scale
from convlens.picture.volumes.stations import Station, foldings
from convlens.words import counted, dims

_LARGEST_CELL = 46
# Volumes of a fair height are worth some folding.
_TALL = (480, 430, 380, 330, 280, 240)
_HEIGHTS = (200, 160, 130, 100, 64)
# The deepest volume must be drawn at least this deep, unless that would be deeper than true scale.
_LEAST_DEPTH, _USUAL_DEPTH = 36, 150
_PHOTO_SIDE = 112
_MOST_STATIONS = 24


class VolumesDiagram(Diagram):
    beats = 3
    needs_run = False

    @property
    def caption(self) -> str:  # type: ignore[override]
        same = self.scale.depth == self.scale.side
        return "To scale" if same else "Depth on its own scale"

    def own_notation(self) -> Notation:
        return Notation(np.zeros(1))

    def layouts(self) -> Iterator[Box]:
        folded = [each for each in foldings(self.network) if len(each) <= _MOST_STATIONS]
        has_windows = any(isinstance(layer, Sliding) for layer in self.network.layers)
        full, short = (TITLE, *WINDOWS, SHAPE, *COUNTS), (TITLE, SHAPE, *COUNTS)
        tables = (full, short) if has_windows and not self.space.tall else (short,)
        # The first few foldings keep the network's own stages, so each is tried every way before the rest.
        first = [] if self.space.tall else product((_TALL,), tables[:1], folded[:4])
        every = (*_TALL, *_HEIGHTS)
        ways = [*first, *product((every,), tables, folded[:4]), *product((every,), (short,), folded[4:])]
        for heights, lines, stations in ways:
            if scale := self._largest_scale(stations, lines, heights):
                yield self._arranged(stations, lines, scale)
        scale = tallest_scale(folded[-1], _HEIGHTS[-1], _LARGEST_CELL)
        yield self._arranged(folded[-1], short, scale.no_deeper(_LEAST_DEPTH, folded[-1]))

    def _largest_scale(
        self, stations: list[Station], lines: Sequence[Line], heights: Sequence[int]
    ) -> Scale | None:
        """The tallest volumes that leave room for a fair depth, and then the deepest."""
        most = max(_USUAL_DEPTH, self.space.inner_width / len(stations))
        for height in heights:
            scale = tallest_scale(stations, height, _LARGEST_CELL)
            # The shallowest goes first, since most heights fail there.
            best = None
            for depth in np.geomspace(_LEAST_DEPTH, most, 8):
                tried = scale.no_deeper(depth, stations)
                if not self.space.holds(self._arranged(stations, lines, tried)):
                    break
                best = tried
            if best:
                return best
        return None

    def _arranged(self, stations: list[Station], lines: Sequence[Line], scale: Scale) -> Box:
        """On an upright screen, the stations wrap as words do."""
        self.stations, self.scale, headed = stations, scale, WINDOWS[0] in lines
        rows: list[list[Station]] = [[]]
        left = room = self.space.inner_width if self.space.tall else inf
        for station in stations:
            width = column_width(station, Stack(station, scale), lines)
            if rows[-1] and width > left:
                rows, left = [*rows, []], room
            rows[-1].append(station)
            left -= width
        self.bands = [Band(each, scale, lines, headed=headed, spread=self.space.inner_width) for each in rows]
        self.key = None if headed else Box(svg.text_width("Parameters     Multiply-adds"), LINE)
        return column(*self.bands, self.key)

    def frame(self, cell: Cell) -> Frame:
        live = self._column(self.network.layers[self.index], cell, "c0") if self.index != INPUT else ""
        return Frame([self._backdrop], live, [], self._sentences)

    def draw(self, step: Step) -> Frame:
        return self.frame(step.cell)

    @cached_property
    def _solids(self) -> list[tuple[Band, Solid]]:
        return [(band, solid) for band in self.bands for stack in band.stacks for solid in stack.solids]

    @cached_property
    def _backdrop(self) -> str:
        pixels = self.network.blueprint.pixels
        photo = (
            None
            if pixels is None
            else data_uri(photo_png(pixels if len(pixels) == 3 else pixels[0], side=_PHOTO_SIDE))
        )
        parts = [self._links()]
        for band in self.bands:
            for station, box, stack in zip(band.stations, band.columns, band.stacks, strict=True):
                solids = "".join(
                    each.draw(photo if each.slab.role == "input" else None) for each in stack.solids
                )
                parts.append(f"<g data-opens='{station.indexes[0]}'>{svg.around(box, 'hollow')}{solids}</g>")
            parts += [
                band.table(self.stations, 0),
                *(svg.from_beat(at, band.table(self.stations, at)) for at in (1, 2)),
            ]
        firsts = (station.layers[0] for station in self.stations[1:])
        parts += [
            self._column(layer, tuple(size // 2 for size in layer.shape), "grey")
            for layer in firsts
            if layer.index != self.index
        ]
        if self.key:
            x, y = self.key.middle
            parts.append(svg.text(x - 24, y, COUNTS[0].heading, "end strong c0 b1"))
            parts.append(svg.text(x, y, COUNTS[1].heading, "start strong c1 b2"))
        return "".join(parts)

    def _links(self) -> str:
        """A line from each station to the next, and an arc for whatever passes over one."""
        lines, arcs = [], []
        for band in self.bands:
            for (_, one), (station, other) in pairwise(zip(band.stations, band.stacks, strict=True)):
                if any(feed.number == station.indexes[0] - 1 for feed in station.layers[0].feeds):
                    lines.append(svg.line((one.middle[0], band.axis), (other.middle[0], band.axis)))
        for band, solid in self._solids:
            if solid.slab.role == "block":
                start, end = (solid.point(at, 0, solid.cells[2]) for at in (0, solid.cells[0]))
                arcs.append(_arc(start, end, start[1] - min(ABOVE, 8 + solid.deep / 4)))
                continue
            for feed in solid.slab.layers[0].feeds if solid.slab.layers else ():
                source = self._solid_of(feed.number)
                if source and source[0] is band and feed.number != solid.slab.indexes[0] - 1:
                    start, end = (
                        each.point(each.cells[0] / 2, 0, each.cells[2] / 2) for each in (source[1], solid)
                    )
                    arcs.append(_arc(start, end, band.y - ABOVE / 2))
        return svg.path("".join(lines), "guide") + svg.path("".join(arcs), "bypass c3 hollow")

    def _solid_of(self, index: int) -> tuple[Band, Solid] | None:
        return next((each for each in self._solids if index in each[1].slab.indexes), None)

    def _column(self, layer: Layer, cell: Cell, colour: str) -> str:
        """A window through the depth of its input, and the cell that it makes, if both volumes are drawn."""
        source, target = self._solid_of(layer.feed.number), self._solid_of(layer.index)
        if not (isinstance(layer, Sliding) and source and target) or source[1] is target[1]:
            return ""
        given, made = source[1], target[1]
        if (
            given.cells != layer.feed.shape
            or made.cells != layer.shape
            or not (window := _window(layer, cell))
        ):
            return ""
        strength = 0.8 if layer.index == self.index else 0.35
        spot = tuple((at, at + 1) for at in cell)
        tip = made.point(cell[0], cell[1] + 0.5, cell[2] + 0.5)
        rays = "".join(svg.line(corner, tip) for corner in given.end_corners(window, last=True))
        through = svg.path("".join(made.faces((made.whole[0], *spot[1:]))), "seam")
        return (
            given.draw_part(window, colour, strength)
            + svg.group(colour, svg.path(rays if source[0] is target[0] else "", "ray"), through)
            + made.draw_part(spot, colour, 0.9)
        )

    @cached_property
    def _sentences(self) -> list[str]:
        layers = self.network.layers
        first = f"{dims(self.network.input_shape)} becomes {dims(self.network.shape(len(layers) - 1))}"
        first += f" in {counted(len(layers), 'layer')}. Each volume is channels × rows × columns."
        if self.index != INPUT and isinstance(layer := layers[self.index], Sliding):
            depth = layer.channels // layer.groups
            window = dims(axis.kernel for axis in layer.axes)
            name, channels = svg.clipped_name(layer.name, 30), counted(depth, "channel")
            first += f" Each cell of {name} reads {window} through {channels}."
        parameters, work = self._share("parameters", "parameter"), self._share("connections", "multiply-add")
        size = f"The whole network has {parameters}"
        return [first, f"{size}.", f"{size}, and takes {work}."]

    def _share(self, count: str, noun: str) -> str:
        """The total, and how much of it lies in convolutions if some lies elsewhere."""
        total = sum(getattr(layer, count) for layer in self.network.layers)
        dense = sum(
            getattr(each, count)
            for each in self.network.layers
            if isinstance(each, Weighted) and not isinstance(each, Sliding)
        )
        return counted(total, noun) + (f" ({brief(dense)} in dense layers)" if 0 < dense < total else "")


def _window(layer: Sliding, cell: Cell) -> Part | None:
    """None if it covers padding alone, or its input is too long to lay out."""
    if max(axis.extent for axis in layer.axes) > LIMITS.side:
        return None
    depth = layer.channels // layer.groups
    first = cell[0] // (layer.shape[0] // layer.groups) * depth
    spans = [(first, first + depth)]
    for axis, at in zip(layer.axes, cell[1:], strict=True):
        if not (read := [each for each in axis.own[axis.window(at)].tolist() if each != EMPTY]):
            return None
        spans.append((min(read), max(read) + 1))
    return tuple(spans)


def _arc(start: tuple[float, float], end: tuple[float, float], top: float) -> str:
    return "M{:.0f} {:.0f}C{:.0f} {:.0f} {:.0f} {:.0f} {:.0f} {:.0f}".format(
        *start, start[0], top, end[0], top, *end
    )
