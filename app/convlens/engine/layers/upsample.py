"""Upsampling: each output cell copies its nearest input cell, or blends the four around it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Literal

import numpy as np

from convlens.engine.extent import Extent
from convlens.engine.formula import Formulas, size_formulas
from convlens.engine.geometry import EMPTY, LARGEST_TABLE, pair
from convlens.engine.layer import MOVE_COST, Cell, Fan, Layer, Site, Slopes, Step, Unread
from convlens.engine.terms import Terms
from convlens.errors import SceneError
from convlens.limits import LIMITS
from convlens.scene.layers import UpsampleSpec
from convlens.scene.tensor import Array, Computed


@dataclass(slots=True)
class UpsampleStep(Step):
    """`window` holds the input at these `rows` and `columns`, and `weights` the share that each cell has."""

    rows: list[int]
    columns: list[int]
    window: Computed
    weights: Computed
    kind: Literal["upsample"] = "upsample"


@dataclass(frozen=True)
class Sampling:
    """Along one direction, where each output lies among the inputs, by PyTorch's rules."""

    size: int
    outputs: int
    # Input cells per output cell.
    step: float
    blends: bool
    align_corners: bool

    @cached_property
    def table(self) -> tuple[Array, Array, Array]:
        """For each output: the input before it, the one after it, and the share of the one after."""
        outputs, last = np.arange(self.outputs), self.size - 1
        if not self.blends:
            # PyTorch works this out in float32, which now and then rounds to another cell.
            nearest = (outputs.astype(np.float32) * np.float32(self.step)).astype(int).clip(0, last)
            return nearest, nearest, np.zeros(self.outputs)
        if self.align_corners:
            places = outputs * last / max(1, self.outputs - 1)
        else:
            places = ((outputs + 0.5) * self.step - 0.5).clip(0, last)
        return np.floor(places).astype(int), np.ceil(places).astype(int), places % 1

    def taps(self, output: int) -> tuple[list[int], list[float]]:
        before, after, share = (each.item(output) for each in self.table)
        return ([before, after], [1 - share, share]) if share else ([before], [1.0])

    def readers(self, index: int) -> tuple[Array, Array]:
        """The outputs that take a share of one input, and those shares; EMPTY alone if none does."""
        before, after, share = self.table
        shares = (before == index) * (1 - share) + (after == index) * share
        outputs = np.flatnonzero(shares)
        return (outputs, shares[outputs]) if len(outputs) else (np.array([EMPTY]), np.zeros(1))


class Upsample(Layer):
    types = ("upsample",)

    def __init__(self, spec: UpsampleSpec, site: Site) -> None:
        super().__init__(spec, site)
        channels, self.plane = self.require_maps()
        if (spec.scale is None) == (spec.size is None):
            raise SceneError('needs "scale" or "size", and not both')
        if spec.align_corners and spec.mode == "nearest":
            raise SceneError('has "align_corners", which only bilinear upsampling uses')
        self.scales = spec.scale if isinstance(spec.scale, tuple) else (spec.scale, spec.scale)
        self.samplings = []
        for size, scale, asked in zip(self.plane, self.scales, pair(spec.size or 1), strict=True):
            outputs = int(size * scale) if scale else asked
            if not outputs:
                raise SceneError(f"has a scale of {scale:g}, which leaves no cell: {self.feed}")
            step = 1 / scale if scale and outputs != size else size / outputs
            self.samplings.append(Sampling(size, outputs, step, spec.mode == "bilinear", spec.align_corners))
        self.shape = (channels, *(each.outputs for each in self.samplings))

    @property
    def work(self) -> int:
        return 4 * MOVE_COST * prod(self.shape)

    def check_limits(self) -> None:
        LIMITS.require("side", max(self.shape[1:]), "makes maps of {} cells on one side")

    def forward(self, inputs: Sequence[Array]) -> Array:
        maps = inputs[0]
        for axis, sampling in self._shrinking_first():
            before, after, share = sampling.table
            share = np.expand_dims(share.astype(maps.dtype), (0, 3 - axis))
            first = maps.take(before, axis)
            maps = first * (1 - share) + maps.take(after, axis) * share if sampling.blends else first
        return maps

    def _shrinking_first(self) -> list[tuple[int, Sampling]]:
        """So that what lies between the two passes is no larger than the input or the output."""
        return sorted(enumerate(self.samplings, 1), key=lambda each: each[1].outputs / each[1].size)

    def step(self, inputs: Sequence[Array], cell: Cell, value: float) -> UpsampleStep:
        (rows, down), (columns, across) = map(Sampling.taps, self.samplings, cell[1:])
        positions = np.ravel_multi_index((cell[0], *np.ix_(rows, columns)), self.feed.shape)
        window, weights = inputs[0].take(positions), np.outer(down, across)
        terms = Terms("copy", window, self.feed.number, positions)
        if window.size > 1:
            terms.rule, terms.weights = "sum", weights
        return UpsampleStep(cell, value, terms, rows, columns, window, weights)

    def backward(self, inputs: Sequence[Array], output: Array, gradient: Array) -> list[Array]:
        for axis, sampling in self._shrinking_first()[::-1]:
            lines, (before, after, share) = np.moveaxis(gradient, axis, 0), sampling.table
            sent = np.zeros((sampling.size, *lines.shape[1:]), lines.dtype)
            for indexes, shares in ((before, 1 - share), (after, share))[: 1 + sampling.blends]:
                starts = np.flatnonzero(np.diff(indexes, prepend=EMPTY))
                sent[indexes[starts]] += np.add.reduceat(lines * shares[:, None, None], starts)
            gradient = np.moveaxis(sent, 0, axis)
        return [gradient]

    def slopes(self, inputs: Sequence[Array], output: Array, feed: int, cell: Cell) -> Slopes:
        (rows, down), (columns, across) = map(Sampling.readers, self.samplings, cell[1:])
        return Slopes.at(self.shape, (cell[0], rows, columns), np.outer(down, across))

    def reads(self, outputs: Array) -> list[Array]:
        for axis, sampling in self._shrinking_first()[::-1]:
            marked = np.moveaxis(outputs, axis, 0)
            read = np.zeros((sampling.size, *marked.shape[1:]), bool)
            for indexes in sampling.table[:2]:
                starts = np.flatnonzero(np.diff(indexes, prepend=EMPTY))
                read[indexes[starts]] |= np.logical_or.reduceat(marked, starts)
            outputs = np.moveaxis(read, 0, axis)
        return [outputs]

    def reaches(self, inputs: Sequence[Array]) -> Array:
        mask = inputs[0]
        for axis, sampling in self._shrinking_first():
            mask = mask.take(sampling.table[0], axis) | mask.take(sampling.table[1], axis)
        return mask

    def sees(self, given: Sequence[Extent], direction: int) -> Extent:
        (extent,), sampling = given, self.samplings[direction]
        if sampling.outputs > LARGEST_TABLE:
            return extent.whole(sampling.outputs)
        low, high = zip(*map(extent.at, sampling.table[:2]), strict=True)
        shift = extent.shift * sampling.size / extent.period
        return Extent(np.minimum(*low), np.maximum(*high), shift, sampling.outputs, extent.input_size)

    def fans(self) -> list[Fan]:
        return [Fan(self.feed.number, 0, self.shape[0])]

    def unread(self) -> Unread | None:
        if max(*self.plane, *self.shape[1:]) > LARGEST_TABLE:
            return None
        rows, columns = (
            np.setdiff1d(np.arange(each.size), each.table[:2]).tolist() for each in self.samplings
        )
        return tuple(rows), tuple(columns)

    def sizes(self) -> Formulas:
        rules = (
            ("⌊input × scale⌋", f"⌊{each.size} × {scale:g}⌋", each.outputs)
            if scale
            else ("as given", "", each.outputs)
            for each, scale in zip(self.samplings, self.scales, strict=True)
        )
        return size_formulas(*rules)
