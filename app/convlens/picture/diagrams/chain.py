"""Layers side by side, a beat for each: their maps going forward, or one cell's field going back."""

from itertools import pairwise

import numpy as np

from convlens.engine.field import receptive_field
from convlens.engine.layer import Step
from convlens.engine.layers.conv import Conv
from convlens.engine.layers.pool import Pool
from convlens.engine.network import INPUT
from convlens.errors import SceneError
from convlens.picture.diagrams.base import Diagram, Squares
from convlens.picture.drawing import svg
from convlens.picture.drawing.colour import photo_png
from convlens.picture.drawing.grid import CELL, Grid
from convlens.picture.drawing.layout import Box, column, padded, row
from convlens.picture.drawing.numbers import Notation
from convlens.picture.drawing.panels import LONGEST_COLUMN, Sign, Titled
from convlens.picture.view import Frame
from convlens.scene.tensor import Array
from convlens.words import counted, dims

# The picture's styles know this many beats.
_MOST_BEATS = 7
_MOST_MAPS = 3
_WIDTH, _HEIGHT = 1500, 540
_GAP = 64


class _Chain(Diagram):
    def chain(self) -> list[int]:
        """The input, and each layer on the way from it to this one."""
        layers, indexes = self.run.network.layers, [self.index]
        while indexes[0] != INPUT:
            if len(layers[indexes[0]].feeds) > 1:
                raise SceneError("this picture needs layers in a single line, with no branch")
            indexes.insert(0, layers[indexes[0]].feed.number)
        if not 1 < len(indexes) <= _MOST_BEATS:
            raise SceneError(f"this picture shows 1 to {_MOST_BEATS - 1} layers, not {len(indexes) - 1}")
        self.beats = len(indexes)
        return indexes

    def title_of(self, index: int) -> str:
        return "Input" if index == INPUT else self.run.network.layers[index].title


class MapsDiagram(_Chain):
    caption = "Layer by layer"

    def lay_out(self) -> Box:
        self.indexes = self.chain()
        self.stacks = [self._stack(index) for index in self.indexes]
        self.kernels = self._kernels()
        self.arrows = [Sign(44 if self.tall or self.beats > 4 else 76) for _ in self.indexes[1:]]
        self.names = [
            svg.clipped(name, 10)
            for entry in range(
                self.shape[0] if len(self.shape) == 1 and self.shape[0] <= LONGEST_COLUMN else 0
            )
            if (name := self.class_name(entry))
        ]
        boxes: list[Box] = [stack.box for stack in self.stacks]
        boxes[-1] = padded(
            boxes[-1], right=max((svg.text_width(each, svg.LABEL) for each in self.names), default=0)
        )
        if self.kernels:
            self.lands = Sign(44 if self.beats > 4 else 76)
            boxes[0] = self.across(boxes[0], row(self.lands, self.kernels.box))
        return self.across(boxes[0], *(row(*pair) for pair in zip(self.arrows, boxes[1:], strict=True)))

    def _stack(self, index: int) -> "_Stack":
        values = self.run.values(index)
        planes = values if values.ndim == 3 else values[None, :, None]
        pixels = self.run.network.blueprint.pixels if index == INPUT else None
        if pixels is not None:
            photo = photo_png(pixels if len(pixels) == 3 else pixels[0])
            return _Stack("Input", planes[:1], self.notation_of(index), photo)
        return _Stack(self.title_of(index), planes, self.notation_of(index))

    def _kernels(self) -> "_Stack | None":
        """The first layer's kernels, each beside its map, if they have one slice each."""
        first = self.run.network.layers[self.indexes[1]]
        if not (isinstance(first, Conv) and first.channels == 1):
            return None
        title = "Kernel" if first.shape[0] == 1 else "Kernels"
        pitch = self.stacks[1].grids[0].height
        return _Stack(title, first.kernels[:, 0], Notation(first.weights), pitch=pitch, style="bold")

    def draw(self, step: Step) -> Frame:
        parts = [stack.draw(beat) for beat, stack in enumerate(self.stacks)]
        parts += (arrow.draw("→") for arrow in self.arrows)
        parts += (self._pooling_windows(beat) for beat in range(1, self.beats))
        if self.kernels:
            parts += self.lands.draw("⊙"), self.kernels.draw(0)
        last = self.stacks[-1].grids[0]
        for entry, name in enumerate(self.names):
            parts.append(svg.text(last.right + 22, last.cell(entry, 0).middle[1], name, "start muted"))
        shapes = [dims(self.run.network.shape(index)) for index in self.indexes]
        says = [f"The input is {shapes[0]}."] + [
            f"{self.title_of(index)} "
            + (f"keeps the shape, {after}." if before == after else f"turns {before} into {after}.")
            for index, (before, after) in zip(self.indexes[1:], pairwise(shapes), strict=True)
        ]
        return Frame(parts, "", [], says)

    def _pooling_windows(self, beat: int) -> str:
        """Frames on the maps that a pooling layer reads, where its windows simply tile them."""
        layer, grids = self.run.network.layers[self.indexes[beat]], self.stacks[beat - 1].grids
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


class _Stack:
    """A layer's first few maps, one above another."""

    def __init__(
        self,
        title: str,
        planes: Array,
        notation: Notation,
        photo: bytes | None = None,
        *,
        pitch: float = 0,
        style: str = "",
    ) -> None:
        self.planes, self.photo, self.style = planes[:_MOST_MAPS], photo, style
        self.title = title + f", {_MOST_MAPS} of {len(planes)}" * (len(planes) > _MOST_MAPS)
        height = _HEIGHT / len(self.planes)
        room = (0, 0) if photo else (9 * CELL, height)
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


class FieldDiagram(_Chain):
    caption = "Receptive field"

    def lay_out(self) -> Box:
        self.indexes = self.chain()
        shapes = [self.run.network.shape(index) for index in self.indexes]
        if len(self.shape) != 3:
            raise SceneError('this picture needs "layer" to give maps, not a vector')
        side = min(CELL, (280 if self.tall else 420) / max(max(shape[1:]) for shape in shapes))
        if not self.tall:
            side = min(side, (_WIDTH - _GAP * len(shapes)) / sum(shape[2] for shape in shapes))
        self.maps = [Squares(shape[1:], side) for shape in shapes]
        self.boxes = [
            Titled(padded(squares, bottom=48), self.title_of(index))
            for squares, index in zip(self.maps, self.indexes, strict=True)
        ]
        return self.across(*self.boxes, gap=_GAP)

    def draw(self, step: Step) -> Frame:
        masks = receptive_field(self.run.network, self.index, step.cell)
        backdrop = "".join(
            box.title(self.title_of(index), "bold") + squares.blank("paper")
            for box, squares, index in zip(self.boxes, self.maps, self.indexes, strict=True)
        )
        parts: list[str] = []
        says = ["How much of the input can this one cell see?"]
        later = None
        for beat, (squares, index) in enumerate(reversed(list(zip(self.maps, self.indexes, strict=True)))):
            rows, columns = _marked(masks[index])
            size, colour = (
                dims(each[-1] - each[0] + 1 if each else 0 for each in (rows, columns)),
                f"c{beat % 4}",
            )
            marks = svg.text(squares.middle[0], squares.bottom + 30, size, f"num bold {colour}", 32)
            if rows:
                patch = squares.part(slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1))
                marks += svg.path(squares.blocks(rows, columns), colour, " fill-opacity='0.25'")
                marks += patch.outline(colour)
                if later and not self.tall:
                    rays = svg.line((patch.right, patch.y), (later.x, later.y))
                    rays += svg.line((patch.right, patch.bottom), (later.x, later.bottom))
                    marks += svg.path(rays, f"ray {colour}")
                later = patch
            parts.append(svg.from_beat(beat, marks))
            if beat:
                maps = counted(self.run.network.shape(index)[0], "map")
                where = "the input" if index == INPUT else f"the {maps} that {self.title_of(index)} gives"
                says.append(f"The cell depends on a patch of {size} in {where}.")
        return Frame([backdrop], "".join(parts), [], says)


def _marked(mask: Array) -> tuple[list[int], list[int]]:
    return np.flatnonzero(mask.any(axis=(0, 2))).tolist(), np.flatnonzero(mask.any(axis=(0, 1))).tolist()
