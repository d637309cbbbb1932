"""Layers side by side, with a beat for the maps of each."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from convlens.engine.layer import Step
from convlens.engine.layers.conv import Conv
from convlens.engine.layers.pool import Pool
from convlens.engine.network import INPUT
from convlens.picture.diagrams.base import Diagram, chain
from convlens.picture.drawing import svg
from convlens.picture.drawing.colour import photo_png
from convlens.picture.drawing.grid import CELL, Grid
from convlens.picture.drawing.layout import Box, column, padded, row
from convlens.picture.drawing.numbers import Notation
from convlens.picture.drawing.panels import Flow, Sign, Titled
from convlens.picture.view import Frame
from convlens.scene.tensor import Array
from convlens.words import dims

# The most maps of a layer, and the height that they share.
_SIZES = ((3, 540), (3, 450), (3, 360), (2, 360), (2, 260), (1, 260), (1, 180), (1, 120))


class MapsDiagram(Diagram):
    caption = "Layer by layer"

    def layouts(self) -> Iterator[Box]:
        self.indexes = chain(self.network, self.index)
        self.beats = len(self.indexes)
        for self.most, self.side in _SIZES:
            self.columns = [self._maps(index) for index in self.indexes]
            self.kernels = self._kernels()
            self.lands = Sign(44 if self.space.tall or self.beats > 4 else 76)
            last = self.columns[-1].grids[0]
            names = (self.class_name(entry) for entry in range(self.shape[0]) if last.digits)
            self.names = [svg.clipped(name, 10) for name in names if name]
            boxes: list[Box] = [each.box for each in self.columns]
            boxes[-1] = padded(
                boxes[-1], right=max((svg.text_width(each) + 22 for each in self.names), default=0)
            )
            if self.kernels:
                boxes[0] = row(boxes[0], self.lands, self.kernels.box)
            self.flow = Flow(self.space, *boxes, arrow=self.lands.width)
            yield self.flow

    def _maps(self, index: int) -> "_Maps":
        values = self.run.values(index)
        planes = values if values.ndim == 3 else values[None, :, None]
        pixels = self.network.blueprint.pixels if index == INPUT else None
        if pixels is not None:
            photo = photo_png(pixels if len(pixels) == 3 else pixels[0])
            return _Maps("Input", planes[:1], self.notation_of(index), 1, self.side, photo)
        return _Maps(self.network.title(index), planes, self.notation_of(index), self.most, self.side)

    def _kernels(self) -> "_Maps | None":
        """The first layer's kernels, each beside its map, if they have one slice each."""
        first = self.network.layers[self.indexes[1]]
        if not (isinstance(first, Conv) and first.channels == 1):
            return None
        title = "Kernel" if first.shape[0] == 1 else "Kernels"
        pitch = self.columns[1].grids[0].height
        return _Maps(
            title,
            first.kernels[:, 0],
            Notation(first.weights),
            self.most,
            self.side,
            pitch=pitch,
            style="bold",
        )

    def draw(self, step: Step) -> Frame:
        parts = [each.draw(beat) for beat, each in enumerate(self.columns)]
        parts.append(self.flow.arrows())
        parts += (self._pooling_windows(beat) for beat in range(1, self.beats))
        if self.kernels:
            parts += self.lands.draw("⊙"), self.kernels.draw(0)
        last = self.columns[-1].grids[0]
        for entry, name in enumerate(self.names):
            parts.append(svg.text(last.right + 22, last.cell(entry, 0).middle[1], name, "start muted"))
        shapes = [dims(self.network.shape(index)) for index in self.indexes]
        says = [f"The input is {shapes[0]}."] + [
            f"{self.network.title(index)} "
            + (f"keeps the shape, {after}." if before == after else f"turns {before} into {after}.")
            for index, (before, after) in zip(self.indexes[1:], pairwise(shapes), strict=True)
        ]
        return Frame(parts, "", [], says)

    def _pooling_windows(self, beat: int) -> str:
        """Frames on the maps that a pooling layer reads, where its windows simply tile them."""
        layer, grids = self.network.layers[self.indexes[beat]], self.columns[beat - 1].grids
        if not (isinstance(layer, Pool) and grids[0].digits):
            return ""
        rows, columns = layer.axes
        if any(axis.extent != axis.size or axis.stride != axis.span for axis in layer.axes):
            return ""
        windows = (
            svg.around(grid.part(rows.window(down), columns.window(across)), "ring")
            for grid in grids
            for down, across in np.ndindex(rows.outputs, columns.outputs)
        )
        return svg.from_beat(beat - 1, *windows)


class _Maps:
    """A layer's first few maps, one above another."""

    def __init__(
        self,
        title: str,
        planes: Array,
        notation: Notation,
        most: int,
        height: float,
        photo: bytes | None = None,
        *,
        pitch: float = 0,
        style: str = "",
    ) -> None:
        self.planes, self.photo, self.style = planes[:most], photo, style
        self.title = f"{title}, {most} of {len(planes)}" if len(planes) > most else title
        height /= len(self.planes)
        room = (0, 0) if photo else (min(9 * CELL, 1.5 * height), height)
        self.grids = [Grid(len(each), len(each.T), notation, room, min(height, 340)) for each in self.planes]
        levelled = (row(grid, Box(0, pitch)) for grid in self.grids)
        self.box = Titled(column(*levelled, gap=26), self.title)

    def draw(self, beat: int) -> str:
        cells = (
            grid.draw(plane, "map", style=self.style, png=self.photo)
            for grid, plane in zip(self.grids, self.planes, strict=True)
        )
        blanks = "".join(grid.blank() for grid in self.grids)
        return self.box.title(self.title, "bold") + blanks + svg.from_beat(beat, *cells)
