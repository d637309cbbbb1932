"""Layers that move cells without changing them: the shuffles, taking some of the channels, and cropping.

Each keeps a block of its input, parts its axes, puts the parts in another order, and joins them again.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import Any, Literal

import numpy as np

from convlens.engine.extent import Extent, Extents
from convlens.engine.formula import Formulas, size_formulas
from convlens.engine.geometry import EMPTY, Axis, cropped_axes
from convlens.engine.layer import Cell, Fan, Layer, Site, Slopes, Step
from convlens.errors import SceneError
from convlens.limits import LIMITS
from convlens.scene.tensor import Array, Shape
from convlens.words import counted, indexes


@dataclass(slots=True)
class RearrangeStep(Step):
    source: Cell
    kind: Literal["rearrange"] = "rearrange"


class Rearrange(Layer):
    types = ("pixel_shuffle", "pixel_unshuffle", "channel_shuffle", "take_channels", "crop")
    can_overflow = False

    def __init__(self, spec: Any, site: Site) -> None:
        super().__init__(spec, site)
        channels, (rows, columns) = self.require_maps()
        self.taken, self.shape = range(channels), self.feed.shape
        # The rows and columns that are kept.
        self.kept = [range(rows), range(columns)]
        self.parts: Shape
        self.order: Shape
        self.factor = by = getattr(spec, "factor", 1)
        if spec.type == "pixel_shuffle":
            if channels % by**2:
                raise SceneError(f"needs its channels in sets of {by} × {by} = {by**2}, but {self.feed}")
            self.shape = (channels // by**2, rows * by, columns * by)
            self.parts, self.order = (self.shape[0], by, by, rows, columns), (0, 3, 1, 4, 2)
        elif spec.type == "pixel_unshuffle":
            if rows % by or columns % by:
                raise SceneError(f"needs rows and columns that divide by {by}, but {self.feed}")
            self.shape = (channels * by**2, rows // by, columns // by)
            self.parts, self.order = (channels, rows // by, by, columns // by, by), (0, 2, 4, 1, 3)
        elif spec.type == "channel_shuffle":
            if channels % spec.groups:
                raise SceneError(f"cannot part {counted(channels, 'channel')} into {spec.groups} groups")
            self.parts, self.order = (spec.groups, channels // spec.groups, rows, columns), (1, 0, 2, 3)
        elif spec.type == "crop":
            self.axes = cropped_axes((rows, columns), spec.margins)
            self.kept = [range(-axis.before, axis.size + axis.after) for axis in self.axes]
            if not all(self.kept):
                raise SceneError(f"has margins that leave no cell: {self.feed}")
            self.shape = self.parts = (channels, *map(len, self.kept))
            self.order = (0, 1, 2)
        else:
            self.taken = range(spec.first, spec.first + spec.count)
            if self.taken.stop > channels:
                ends = indexes("channel", {self.taken[0], self.taken[-1]}).replace(" and ", "–")
                raise SceneError(f"takes {ends}, counted from 0, but {self.feed}")
            self.shape = self.parts = (spec.count, rows, columns)
            self.order = (0, 1, 2)
        self._block = (self.taken, *self.kept)
        self._block_shape = tuple(map(len, self._block))
        self._reordered = tuple(self.parts[axis] for axis in self.order)

    def check_limits(self) -> None:
        LIMITS.require("side", max(self.shape[1:]), "makes maps of {} cells on one side")

    def forward(self, inputs: Sequence[Array]) -> Array:
        taken = inputs[0][tuple(slice(each.start, each.stop) for each in self._block)]
        return taken.reshape(self.parts).transpose(self.order).reshape(self.shape)

    def _put_back(self, outputs: Array) -> Array:
        taken = outputs.reshape(self._reordered).transpose(np.argsort(self.order))
        around = [
            (each.start, size - each.stop) for each, size in zip(self._block, self.feed.shape, strict=True)
        ]
        return np.pad(taken.reshape(self._block_shape), around)

    def source(self, cell: Cell) -> Cell:
        """The input cell that an output cell copies."""
        parts = np.unravel_index(np.ravel_multi_index(cell, self.shape), self._reordered)
        position = np.ravel_multi_index([parts[axis] for axis in np.argsort(self.order)], self.parts)
        within = np.unravel_index(position, self._block_shape)
        return tuple(each[int(at)] for each, at in zip(self._block, within, strict=True))

    def step(self, inputs: Sequence[Array], cell: Cell, value: float) -> RearrangeStep:
        source = self.source(cell)
        return RearrangeStep(cell, value, self.cells_as_terms("copy", inputs, (0, source)), source)

    def backward(self, inputs: Sequence[Array], output: Array, gradient: Array) -> list[Array]:
        return [self._put_back(gradient)]

    def slopes(self, inputs: Sequence[Array], output: Array, feed: int, cell: Cell) -> Slopes:
        places = list(zip(cell, self._block, strict=True))
        if not all(at in each for at, each in places):
            return Slopes.at(self.shape, (EMPTY, 0, 0), 0)
        position = np.ravel_multi_index([at - each.start for at, each in places], self._block_shape)
        parts = np.unravel_index(position, self.parts)
        moved = np.ravel_multi_index([parts[axis] for axis in self.order], self._reordered)
        return Slopes.at(self.shape, np.unravel_index(moved, self.shape), 1)

    def reads(self, outputs: Array) -> list[Array]:
        return [self._put_back(outputs)]

    def reaches(self, inputs: Sequence[Array]) -> Array:
        return self.forward(inputs)

    def sees(self, given: Sequence[Extent], direction: int) -> Extent:
        size, by = self.feed.shape[1 + direction], self.factor
        if self.type == "crop":
            return given[0].slid(self.axes[direction])
        if self.type == "pixel_unshuffle":
            return given[0].slid(Axis(size, size // by, by, by))
        return given[0].repeated(by) if by > 1 else given[0]

    def field_rule(self, before: Extents, seen: Extents) -> tuple[str, str]:
        is_stacked = self.type == "pixel_unshuffle"
        return (
            "what its maps see together at one place" if is_stacked else "as in the cell that it copies",
            "",
        )

    def fans(self) -> list[Fan]:
        source, maps, tile = self.feed.number, self.shape[0], self.factor**2
        if self.type == "channel_shuffle":
            return [Fan(source, own, 1, start=self.source((own, 0, 0))[0]) for own in range(maps)]
        if self.type == "pixel_unshuffle":
            return [Fan(source, 0, maps, per=tile)]
        return [Fan(source, 0, maps, span=tile, start=self.taken.start)]

    def sizes(self) -> Formulas:
        if self.type == "crop":
            return size_formulas(
                *(
                    ("input − margins", f"{axis.size} − {-axis.before} − {-axis.after}", axis.outputs)
                    for axis in self.axes
                )
            )
        if self.factor == 1:
            return {}
        sign = "×" if prod(self.shape[1:]) > prod(self.feed.shape[1:]) else "÷"
        sides = zip(self.feed.shape[1:], self.shape[1:], strict=True)
        return size_formulas(
            *((f"input {sign} factor", f"{given} {sign} {self.factor}", made) for given, made in sides)
        )
