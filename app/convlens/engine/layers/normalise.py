"""Layers that measure each cell against its peers: local response, group and layer norm.

They differ in who the peers are. Batch norm, whose statistics are stored, is in pointwise.py.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import Any, Literal, NamedTuple

import numpy as np

from convlens.engine.extent import Extent, Extents
from convlens.engine.formula import Formula, Formulas
from convlens.engine.layer import (
    MOVE_COST,
    Cell,
    Cellwise,
    Fan,
    Learnable,
    Site,
    Slopes,
    Step,
    check_per_channel,
)
from convlens.errors import SceneError
from convlens.scene.tensor import Array
from convlens.words import counted


@dataclass(slots=True)
class NormaliseStep(Step):
    """normalised = (input − mean) ÷ divisor, and value = normalised × scale + shift.

    `mean_square` is the mean of (peer − mean)² over `count` peers, which lie in `channels`, and
    divisor = (offset + gain × mean_square) ^ power. Local response norm takes the mean as 0.
    """

    input: float
    channels: list[int]
    count: int
    mean: float
    mean_square: float
    offset: float
    gain: float
    power: float
    divisor: float
    normalised: float
    scale: float
    shift: float
    kind: Literal["normalise"] = "normalise"


class _Measured(NamedTuple):
    """Each broadcasts against the cells that were measured."""

    mean: Array
    centred: Array
    mean_square: Array
    base: Array
    divisor: Array

    @property
    def normalised(self) -> Array:
        return np.divide(self.centred, self.divisor)


class Normalise(Cellwise):
    types = ("local_response_norm", "group_norm", "layer_norm")

    def __init__(self, spec: Any, site: Site) -> None:
        super().__init__(spec, site)
        self.shape = self.feed.shape
        self.channels = self.count = self.span = self.shape[0]
        self.is_local, self.spans_maps = spec.type == "local_response_norm", spec.type == "group_norm"
        if self.is_local:
            self.require_maps()
            self.count, self.offset, self.gain, self.power = spec.size, spec.k, spec.alpha, spec.beta
            return
        self.offset, self.gain, self.power, self.parameters = spec.epsilon, 1, 0.5, 2 * self.channels
        for field in ("scale", "shift"):
            if (values := getattr(spec, field)) is not None and values.ndim:
                check_per_channel(values, self.channels, field, "channel")
        if self.spans_maps:
            if self.channels % spec.groups:
                raise SceneError(f"cannot part {counted(self.channels, 'channel')} into {spec.groups} groups")
            self.span = self.channels // spec.groups
            self.count = self.span * prod(self.shape[1:])

    @property
    def work(self) -> int:
        passes = 4 + (min(self.count, 2 * self.channels) if self.is_local else 0)
        return passes * MOVE_COST * prod(self.shape)

    def peers(self, channel: int, *, backwards: bool = False) -> range:
        """The channels that one is measured against or, `backwards`, that are measured against it."""
        if not self.is_local:
            return range(first := channel - channel % self.span, first + self.span)
        first = channel - (self.count - backwards) // 2
        return range(max(0, first), min(self.channels, first + self.count))

    def _pooled(self, cells: Array, *, backwards: bool = False) -> Array:
        """For each cell, the sum of its peers. `cells` may be any part that holds all its own peers."""
        if self.is_local:
            sums, around = np.zeros_like(cells), range(1 - self.channels, self.channels)
            first = -((self.count - backwards) // 2)
            for by in range(max(first, around.start), min(first + self.count, around.stop)):
                sums[max(0, -by) : self.channels - max(0, by)] += cells[
                    max(0, by) : self.channels + min(0, by)
                ]
            return sums
        if not self.spans_maps:
            return np.asarray(cells.sum(axis=0, keepdims=True))
        totals: Array = cells.reshape(-1, self.count).sum(axis=1).repeat(self.span)
        return totals.reshape((-1,) + (1,) * (cells.ndim - 1))

    def _measure(self, cells: Array) -> _Measured:
        mean = np.zeros((), cells.dtype) if self.is_local else self._pooled(cells) / self.count
        centred = cells - mean
        mean_square = self._pooled(centred * centred) / self.count
        base = self.offset + self.gain * mean_square
        divisor = base**self.power
        # An infinite divisor would give zeros, which no later check would notice.
        if not (np.isfinite(base).all() and np.isfinite(divisor).all()):
            raise SceneError("overflows: the number that it divides by is too large")
        return _Measured(mean, centred, mean_square, base, divisor)

    def _around(self, cells: Array, cell: Cell) -> tuple[_Measured, Cell]:
        """Only the part that one cell depends on, and where the cell lies in that part."""
        if self.spans_maps:
            group = self.peers(cell[0])
            part, within = cells[group.start : group.stop], (cell[0] - group.start, *cell[1:])
        else:
            part = cells[:, *(slice(at, at + 1) for at in cell[1:])]
            within = (cell[0], *(0 for _ in cell[1:]))
        return _Measured(*np.broadcast_arrays(*self._measure(part))), within

    def _rescaling(self) -> list[Array]:
        """Scale and shift, shaped to meet the maps."""
        given = (getattr(self.spec, field, None) for field in ("scale", "shift"))
        column = (-1,) + (1,) * (len(self.shape) - 1)
        return [
            np.full(self.channels, default if values is None else values, self.dtype).reshape(column)
            for values, default in zip(given, (1, 0), strict=True)
        ]

    def forward(self, inputs: Sequence[Array]) -> Array:
        scale, shift = self._rescaling()
        output: Array = self._measure(inputs[0]).normalised * scale + shift
        return output

    def step(self, inputs: Sequence[Array], cell: Cell, value: float) -> NormaliseStep:
        measured, within = self._around(inputs[0], cell)
        mean, centred, mean_square, _, divisor = (each.item(within) for each in measured)
        terms = self.cells_as_terms("function", inputs, (0, cell))
        scale, shift = (each.item(cell[0]) for each in self._rescaling())
        peers = [*self.peers(cell[0])], self.count, mean, mean_square
        dividing = self.offset, self.gain, self.power, divisor
        return NormaliseStep(
            cell, value, terms, terms.inputs.item(), *peers, *dividing, centred / divisor, scale, shift
        )

    def _pull(self, measured: _Measured) -> Array:
        """How far each normalised cell falls with a peer, for each unit that the peer lies from the mean."""
        pull: Array = measured.normalised / measured.base * (2 * self.gain * self.power / self.count)
        return pull

    def backward(self, inputs: Sequence[Array], output: Array, gradient: Array) -> list[Array]:
        measured, gradient = self._measure(inputs[0]), gradient * self._rescaling()[0]
        pulled = self._pooled(gradient * self._pull(measured), backwards=True)
        sent = gradient / measured.divisor - measured.centred * pulled
        return [sent if self.is_local else sent - self._pooled(sent) / self.count]

    def slopes(self, inputs: Sequence[Array], output: Array, feed: int, cell: Cell) -> Slopes:
        measured, within = self._around(inputs[0], cell)
        direct = np.full(measured.centred.shape, 0 if self.is_local else -1 / self.count, float)
        direct[within] += 1
        slopes = direct / measured.divisor - self._pull(measured) * measured.centred[within]
        peers = np.array(self.peers(cell[0], backwards=True))
        places = map(np.arange, self.shape[1:]) if self.spans_maps else cell[1:]
        slopes = (slopes if self.spans_maps else slopes[peers]) * self._rescaling()[0][peers]
        return Slopes.at(self.shape, (peers, *places), slopes)

    @property
    def learnable(self) -> Learnable:
        scale, shift = (each.reshape(-1) for each in self._rescaling())
        return {} if self.is_local else {"weights": scale, "bias": shift}

    def learnable_gradients(self, inputs: Sequence[Array], gradient: Array) -> Learnable:
        moved = {"weights": gradient * self._measure(inputs[0]).normalised, "bias": gradient}
        return {name: each.reshape(self.channels, -1).sum(axis=1) for name, each in moved.items()}

    def learnable_slopes(self, inputs: Sequence[Array], name: str, cell: Cell) -> Slopes:
        return self.whole_map(cell[0], 1 if name == "bias" else self._measure(inputs[0]).normalised[cell[0]])

    def learn(self, values: Learnable) -> None:
        self.spec = self.spec.model_copy(update={"scale": values["weights"], "shift": values["bias"]})

    def reads(self, outputs: Array) -> list[Array]:
        return [np.broadcast_to(self._pooled(outputs, backwards=True) > 0, self.shape)]

    def reaches(self, inputs: Sequence[Array]) -> Array:
        return np.broadcast_to(self._pooled(inputs[0]) > 0, self.shape)

    def sees(self, given: Sequence[Extent], direction: int) -> Extent:
        return given[0].whole(given[0].cells) if self.spans_maps or len(self.shape) == 1 else given[0]

    def fans(self) -> list[Fan]:
        if not self.is_local:
            return [Fan(self.feed.number, 0, self.channels, self.span, self.span)]
        peers = enumerate(map(self.peers, range(self.channels)))
        return [Fan(self.feed.number, own, 1, 1, len(read), read.start) for own, read in peers]

    def field_rule(self, before: Extents, seen: Extents) -> tuple[str, str]:
        if self.spans_maps:
            return "all that its input sees, through the group's mean and variance", ""
        return super().field_rule(before, seen)

    def costs(self) -> Formulas:
        parameters = Formula.product("Parameters", "a scale and a shift for each channel", 2, self.channels)
        return {} if self.is_local else {"parameters": parameters}
