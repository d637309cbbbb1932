"""Work that a picture needs first, done in small parts so that it can be shared, shown and given up."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from threading import Lock
from typing import NamedTuple


class SlowWork(NamedTuple):
    """Its result is kept in `run.derived`."""

    # What a viewer reads while waiting.
    doing: str
    is_done: Callable[[], bool]
    parts: Callable[[], Iterator[None]]
    # How much is done, from 0 to 1. None for work that starts afresh if it is left.
    share: Callable[[], float] | None = None


class Progress(NamedTuple):
    doing: str
    share: float


class Resumable(ABC):
    """Whoever asks carries on from where the last one left off."""

    def __init__(self, total: int) -> None:
        self.done, self.total, self._lock = 0, total, Lock()

    @abstractmethod
    def do_part(self, number: int) -> None: ...

    def parts(self) -> Iterator[None]:
        while self.done < self.total:
            with self._lock:
                if self.done < self.total:
                    self.do_part(self.done)
                    self.done += 1
            yield

    def finish(self) -> None:
        for _ in self.parts():
            pass


def in_order(doing: str, *jobs: Resumable) -> SlowWork:
    def share() -> float:
        return sum(job.done for job in jobs) / sum(job.total for job in jobs)

    def parts() -> Iterator[None]:
        for job in jobs:
            yield from job.parts()

    return SlowWork(doing, lambda: all(job.done == job.total for job in jobs), parts, share)
