"""One cache for models, runs and pages, within one limit."""

import gc
import sys
from collections import Counter, OrderedDict
from collections.abc import Hashable
from threading import Lock
from types import FrameType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from convlens.limits import LIMITS

# Smaller objects are simply charged to each entry that holds them.
_WORTH_SHARING = 10_000
# These lead to the whole program, which no entry keeps alive.
_NOT_HELD = (type, ModuleType, FunctionType, FrameType)
# The allocator's share, and what an entry gains with use.
_ENTRY_BYTES = 20_000


class _Cached(NamedTuple):
    value: Any
    own_bytes: int
    # Kept here so that an id stays theirs for as long as it is counted.
    blocks: list[object]


class Cache:
    """Drops the least recently used. Memory that entries share, as runs do a model's weights, counts once."""

    def __init__(self) -> None:
        self._entries: OrderedDict[Hashable, _Cached] = OrderedDict()
        self._holders: Counter[int] = Counter()
        self._lock = Lock()
        self.nbytes = 0

    def get(self, key: Hashable) -> Any:
        with self._lock:
            if key not in self._entries:
                return None
            self._entries.move_to_end(key)
            return self._entries[key].value

    def keep(self, key: Hashable, value: object) -> None:
        """Keep a value unless it alone passes the limit. Keep it again if it has grown."""
        entry = _measured(value)
        with self._lock:
            if key in self._entries:
                self._drop(key)
            if entry.own_bytes + sum(map(sys.getsizeof, entry.blocks)) > LIMITS.cache_bytes:
                return
            self._entries[key] = entry
            new = [block for block in entry.blocks if id(block) not in self._holders]
            self.nbytes += entry.own_bytes + sum(map(sys.getsizeof, new))
            self._holders.update(map(id, entry.blocks))
            while self.nbytes > LIMITS.cache_bytes:
                self._drop(next(iter(self._entries)))

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()
            self._holders.clear()
            self.nbytes = 0

    def _drop(self, key: Hashable) -> None:
        entry = self._entries.pop(key)
        self.nbytes -= entry.own_bytes
        for block in entry.blocks:
            self._holders[id(block)] -= 1
            if not self._holders[id(block)]:
                del self._holders[id(block)]
                self.nbytes -= sys.getsizeof(block)


def _measured(value: object) -> _Cached:
    """Follows references, so that no new kind of layer or field can go uncounted."""
    own_bytes, blocks = _ENTRY_BYTES, list[object]()
    seen, unvisited = set[int](), [value]
    while unvisited:
        held = unvisited.pop()
        if id(held) in seen or isinstance(held, _NOT_HELD):
            continue
        seen.add(id(held))
        size = sys.getsizeof(held)
        if size >= _WORTH_SHARING and isinstance(held, np.ndarray | bytes):
            blocks.append(held)
        else:
            own_bytes += size
        # An array's size includes its numbers only if it owns them.
        unvisited += [held.base] if isinstance(held, np.ndarray) else gc.get_referents(held)
    return _Cached(value, own_bytes, blocks)
