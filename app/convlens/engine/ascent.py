"""Gradient ascent on the input: a picture grown from noise to excite one cell of one filter."""

from dataclasses import replace
from math import prod

import numpy as np

from convlens.engine.backward import Backward
from convlens.engine.extent import Extent
from convlens.engine.network import INPUT, Network
from convlens.engine.patches import crop_of, extents_at
from convlens.engine.run import Run, require_finite
from convlens.engine.seeded import starting_weights
from convlens.scene.tensor import Array

STEPS = 48
_NOISE, _RATE, _MOMENTUM = 0.04, 0.045, 0.6
# Each step forgets this much, so that what no longer helps fades.
_DECAY = 0.07
# Photos vary far more in brightness than in hue.
_HUE = 0.55
# As shares of the field's side: the blur at the first step and at the last, and the jitter.
_COARSE, _FINE, _JITTER = 1 / 36, 1 / 120, 1 / 40


class Ascent:
    """`picture` runs from 0, which the network reads as `black`, to 1, which it reads as `white`.

    It starts as noise about the shade `blank`.
    """

    def __init__(
        self, network: Network, index: int, number: int, black: Array, white: Array, blank: float
    ) -> None:
        self.blank = blank
        self.network, self.black, self.white = _on_least_input(network, index), black, white
        extents = extents_at(self.network, index)
        self.cell = (number, *map(_best_placed, extents))
        self.crop = crop_of(extents, *self.cell[1:])
        self.side = max(each.stop - each.start for each in self.crop)
        shape = self.network.input_shape
        self._pixels = max(1, shape[0] * prod(each.stop - each.start for each in self.crop))
        self.picture: Array = (blank + _NOISE * starting_weights(shape, number, 1, index)).astype(np.float32)
        self._shifts = starting_weights((STEPS, 2), number, 1, index + 1) * self.side * _JITTER
        self._velocity = np.zeros_like(self.picture)

    def activation(self) -> float:
        return float(self._run(self.picture).outputs[-1][self.cell])

    def climb(self, step: int) -> None:
        """Jitter and blur keep it from the fine static that excites a filter and looks like nothing."""
        left = 1 - step / (STEPS - 1)
        shift = np.rint(self._shifts[step] * min(1, 4 * left)).astype(int)
        slope = np.roll(self._gradient(np.roll(self.picture, shift, (1, 2))), -shift, (1, 2))
        slope = _blurred(slope, self.side * _FINE * (_COARSE / _FINE) ** left)
        if len(slope) == 3:
            slope = _HUE * slope + (1 - _HUE) * slope.mean(axis=0)
        if size := float(np.linalg.norm(slope)) / self._pixels**0.5:
            self._velocity = _MOMENTUM * self._velocity + (1 - _MOMENTUM) * slope / size
        # A wide field spreads each step thinly.
        rate = _RATE * (0.4 + 0.6 * left) * (1 + min(1, self.side / 224) ** 4)
        # From a dark start there is further to go.
        rate *= 4 * (1 - self.blank) ** 2
        self.picture = (self.picture + _DECAY * (self.blank - self.picture) + rate * self._velocity).clip(
            0, 1
        )

    def _run(self, picture: Array) -> Run:
        given = self.black + picture * (self.white - self.black)
        run = Run(self.network.copy(), given.astype(self.network.blueprint.dtype))
        run.network.require_whole()
        return run

    def _gradient(self, picture: Array) -> Array:
        """Scaled so that its largest is 1."""
        run = self._run(picture)
        chosen = np.zeros_like(run.outputs[-1])
        chosen[self.cell] = 1
        with np.errstate(all="ignore"):
            backward = Backward(self.network, run.tensors, len(run.outputs) - 1, chosen, learns=False)
            slope = backward.of_output(INPUT) * (self.white - self.black)
        require_finite(slope, "a gradient overflows")
        return np.asarray(slope / (np.abs(slope).max() or 1), np.float32)


def _on_least_input(network: Network, index: int) -> Network:
    """The layers up to this one, on an input that just holds one cell's field, if they can read one."""
    extents = extents_at(network, index)
    stops = (each.stop for each in crop_of(extents, *map(_best_placed, extents)))
    plane = [
        max(1, stop) if extent.size < extent.input_size else extent.input_size
        for extent, stop in zip(extents, stops, strict=True)
    ]
    specs = [layer.spec.model_copy(update={"name": layer.name}) for layer in network.layers[: index + 1]]
    blank = np.broadcast_to(0.0, (network.input_shape[0], *plane))
    small = Network(
        replace(network.blueprint, input=blank, layers=specs, changes=None, target=None, fault=None)
    )
    return network.up_to(index) if small.fault else small


def _best_placed(extent: Extent) -> int:
    """The first cell with the whole of the widest field inside the input, or else the middle one."""
    low, high = extent.at(np.arange(extent.cells))
    inside = np.flatnonzero((low >= 0) & (high < extent.input_size) & (high - low + 1 == extent.size))
    return int(inside[0]) if inside.size else extent.cells // 2


def _blurred(maps: Array, deviation: float) -> Array:
    rows, columns = np.fft.fftfreq(maps.shape[1])[:, None], np.fft.rfftfreq(maps.shape[2])
    gaussian = np.exp(-2 * (np.pi * deviation) ** 2 * (rows**2 + columns**2))
    return np.fft.irfft2(np.fft.rfft2(maps) * gaussian, maps.shape[1:]).astype(np.float32)
