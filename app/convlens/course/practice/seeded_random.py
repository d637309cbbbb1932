"""Random choices that are the same in every release, because a printed worksheet holds only a seed."""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import count
from math import prod
from typing import TypeVar

import numpy as np

from convlens.scene.tensor import Array

Option = TypeVar("Option")


class SeededRandom:
    """Reads SHAKE-128 of its key. Neither NumPy nor `random` promises to keep its sequences."""

    def __init__(self, *key: str | int) -> None:
        self._words = _words(" ".join(map(str, key)))

    def between(self, low: int, high: int) -> int:
        """Both ends included."""
        return low + next(self._words) % (high - low + 1)

    def pick(self, options: Sequence[Option]) -> Option:
        return options[self.between(0, len(options) - 1)]

    def shuffled(self, options: Sequence[Option]) -> list[Option]:
        left = list(options)
        return [left.pop(self.between(0, len(left) - 1)) for _ in options]

    def table(self, low: int, high: int, *shape: int) -> Array:
        return (np.fromiter(self._words, np.int64, prod(shape)) % (high - low + 1) + low).reshape(shape)


def _words(key: str) -> Iterator[int]:
    for block in count():
        yield from np.frombuffer(hashlib.shake_128(f"{key} {block}".encode()).digest(1024), "<u4").tolist()
