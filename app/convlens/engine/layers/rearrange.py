"""Layers that move cells without changing them: the shuffles, and taking some of the channels.

Each parts its input's axes, puts the parts in another order, and joins them again.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import Any, Literal

import numpy as np

from convlens.engine.extent import Extent, Extents
from convlens.engine.formula import Formulas, size_formulas
from convlens.engine.geometry import EMPTY, Axis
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
    types = ("pixel_shuffle", "pixel_unshuffle", "channel_shuffle", "take_channels")
    can_overflow = False

    def __init__(self, spec: Any, site: Site) -> None:
        super().__init__(spec, site)
        channels, (rows, columns) = self.require_maps()
        self.taken, self.shape = range(channels), self.feed.shape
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
        else:
            self.taken = range(spec.first, spec.first + spec.count)
            if self.taken.stop > channels:
                ends = indexes("channel", {self.taken[0], self.taken[-1]}).replace(" and ", "–")
                raise SceneError(f"takes {ends}, counted from 0, but {self.feed}")
            self.shape = self.parts = (spec.count, rows, columns)
            self.order = (0, 1, 2)
        self._reordered = tuple(self.parts[axis] for axis in self.order)

    def check_limits(self) -> None:
        LIMITS.require("side", max(self.shape[1:]), "makes maps of {} cells on one side")

    def forward(self, inputs: Sequence[Array]) -> Array:
        taken = inputs[0][self.taken.start : self.taken.stop]
        return taken.reshape(self.parts).transpose(self.order).reshape(self.shape)

    def _put_back(self, outputs: Array) -> Array:
        taken = outputs.reshape(self._reordered).transpose(np.argsort(self.order))
        untaken = (self.taken.start, self.feed.shape[0] - self.taken.stop)
        return np.pad(taken.reshape(-1, *self.feed.shape[1:]), (untaken, (0, 0), (0, 0)))

    def source(self, cell: Cell) -> Cell:
        """The input cell that an output cell copies."""
        parts = np.unravel_index(np.ravel_multi_index(cell, self.shape), self._reordered)
        position = np.ravel_multi_index([parts[axis] for axis in np.argsort(self.order)], self.parts)
        channel, row, column = map(int, np.unravel_index(position, self.feed.shape))
        return self.taken[channel], row, column

    def step(self, inputs: Sequence[Array], cell: Cell, value: float) -> RearrangeStep:
        source = self.source(cell)
        return RearrangeStep(cell, value, self.cells_as_terms("copy", inputs, (0, source)), source)

    def backward(self, inputs: Sequence[Array], output: Array, gradient: Array) -> list[Array]:
        return [self._put_back(gradient)]

    def slopes(self, inputs: Sequence[Array], output: Array, feed: int, cell: Cell) -> Slopes:
        if cell[0] not in self.taken:
            return Slopes.at(self.shape, (EMPTY, *cell[1:]), 0)
        position = np.ravel_multi_index((cell[0] - self.taken.start, *cell[1:]), self.feed.shape)
        parts = np.unravel_index(position, self.parts)
        moved = np.ravel_multi_index([parts[axis] for axis in self.order], self._reordered)
        return Slopes.at(self.shape, np.unravel_index(moved, self.shape), 1)

    def reads(self, outputs: Array) -> list[Array]:
        return [self._put_back(outputs)]

    def reaches(self, inputs: Sequence[Array]) -> Array:
        return self.forward(inputs)

    def sees(self, given: Sequence[Extent], direction: int) -> Extent:
        size, by = self.feed.shape[1 + direction], self.factor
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
        if self.factor == 1:
            return {}
        sign = "×" if prod(self.shape[1:]) > prod(self.feed.shape[1:]) else "÷"
        sides = zip(self.feed.shape[1:], self.shape[1:], strict=True)
        return size_formulas(
            *((f"input {sign} factor", f"{given} {sign} {self.factor}", made) for given, made in sides)
        )
