"""Generated numbers. Links hold seeds, so these never change: SplitMix64, not NumPy's generators."""

from math import prod

import numpy as np

from convlens.scene.tensor import Array, Shape

_BATCH = 1 << 16


def seeded_input(shape: Shape, seed: int) -> Array:
    return _integers(shape, seed, stream=0, low=0, high=3)


def seeded_weights(shape: Shape, seed: int, fan_in: int) -> Array:
    """−2 to 2, in tenths or hundredths for long sums, so that deep stacks keep readable values."""
    weights = _integers(shape, seed, stream=1, low=-2, high=2)
    weights /= 1 if fan_in <= 32 else 10 if fan_in <= 1000 else 100
    return weights


def seeded_bias(count: int, seed: int) -> Array:
    return _integers((count,), seed, stream=2, low=-2, high=2)


def starting_weights(shape: Shape, seed: int, fan_in: int, layer: int) -> Array:
    """For training: within ±1 ÷ √fan_in, as in PyTorch, and in thousandths so that they print exactly."""
    most = max(1, round(1000 / fan_in**0.5))
    return _integers(shape, seed, stream=1000 + layer, low=-most, high=most) / 1000


def shuffled(count: int, seed: int, epoch: int) -> Array:
    """The indexes below `count`, in another order for each epoch."""
    return _integers((count,), seed, stream=2**32 + epoch, low=0, high=2**52).argsort(kind="stable")


def _integers(shape: Shape, seed: int, *, stream: int, low: int, high: int) -> Array:
    values = np.empty(prod(shape))
    origin = _split_mix(np.array([stream + 1], np.uint64), np.array([seed], np.uint64))
    for start in range(0, values.size, _BATCH):
        batch = values[start : start + _BATCH]
        counters = np.arange(start + 1, start + 1 + batch.size, dtype=np.uint64)
        batch[:] = _split_mix(counters, origin) % np.uint64(high - low + 1)
    values += low
    return values.reshape(shape)


def _split_mix(counters: Array, origin: Array) -> Array:
    state = origin + counters * np.uint64(0x9E3779B97F4A7C15)
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    mixed: Array = state ^ (state >> np.uint64(31))
    return mixed
