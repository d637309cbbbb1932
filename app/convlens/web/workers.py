"""The one decision on where a job runs.

- About a small scene: at once, on the event loop. It takes milliseconds, and never waits or is refused.
- A page or picture of any other scene: on the page thread, which nothing long ever holds.
- Running any other scene, spelling it out, reading an upload, making a file: on the heavy thread.
- Training a small scene: on the training thread, in short turns, so that a class shares it evenly.
"""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from math import prod
from typing import TypeVar

from starlette.requests import ClientDisconnect

from convlens.engine.network import Network
from convlens.errors import BusyError
from convlens.limits import LIMITS
from convlens.training.history import work_for
from convlens.web.callers import current_caller

Result = TypeVar("Result")

SMALL_NUMBERS, SMALL_LAYERS, SMALL_MULTIPLY_ADDS = 250_000, 32, 50_000_000
_TURN_SECONDS = 0.05


def is_small(subject: Network | int) -> bool:
    """Judges a scene by its planned size, and anything else by how many numbers or bytes it holds."""
    if isinstance(subject, int):
        return subject <= SMALL_NUMBERS
    numbers = prod(subject.input_shape) + sum(prod(each.shape) + each.parameters for each in subject.layers)
    return is_small(numbers) and len(subject.layers) <= SMALL_LAYERS and subject.work <= SMALL_MULTIPLY_ADDS


class Worker:
    """One thread, which takes jobs in turn."""

    def __init__(self, name: str, places: int) -> None:
        self._thread = ThreadPoolExecutor(1, f"convlens-{name}")
        self._turn = asyncio.Lock()
        self.places = places
        self.queued = 0

    async def __call__(self, job: Callable[[], Result]) -> Result:
        caller = current_caller()
        # A request is refused at its first job or never, so that no finished work is thrown away.
        if self.queued >= self.places and self not in caller.admitted_by:
            raise BusyError("the server is busy with other large jobs; try again in a few seconds")
        caller.admitted_by.add(self)
        self.queued += 1
        try:
            async with self._turn:
                if await caller.has_left():
                    raise ClientDisconnect
                return await asyncio.get_running_loop().run_in_executor(self._thread, job)
        finally:
            self.queued -= 1

    async def in_turns(self, work: Iterator[None]) -> None:
        """For long work in small parts. Others go between its turns, and it ends if its caller leaves."""
        while not await self(partial(work_for, _TURN_SECONDS, work)):
            pass

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)


class Workers:
    """`await heavy(job)` and `await aside(job)` always use the heavy thread and the page thread."""

    def __init__(self) -> None:
        self.heavy = Worker("heavy", LIMITS.queue)
        self.aside = Worker("pages", LIMITS.page_queue)
        self.training = Worker("training", LIMITS.page_queue)

    async def draw(self, network: Network, job: Callable[[], Result]) -> Result:
        """For a job that shows part of a scene: a page, a picture, a step."""
        # A scene that holds a training may be drawn as one.
        return job() if is_small(network) and not network.blueprint.training else await self.aside(job)

    async def compute(self, subject: Network | int, job: Callable[[], Result]) -> Result:
        """For a job that goes through every number of its subject."""
        return job() if is_small(subject) else await self.heavy(job)

    def worker_for(self, network: Network) -> Worker:
        """For long work, which never runs on the event loop."""
        return self.training if is_small(network) else self.heavy

    async def in_turns(self, network: Network, work: Iterator[None]) -> None:
        await self.worker_for(network).in_turns(work)

    def close(self) -> None:
        self.training.close()
        self.heavy.close()
        self.aside.close()
