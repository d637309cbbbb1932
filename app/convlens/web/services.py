"""What routes share: the settings, the store, cached runs and the queue for heavy work."""

import asyncio
import hashlib
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

from cachetools import LRUCache
from fastapi import Request

from convlens.engine.network import Network
from convlens.engine.run import Run
from convlens.errors import BusyError
from convlens.limits import LIMITS
from convlens.scene.blueprint import resolve, resolves_quickly
from convlens.scene.examples import HOME
from convlens.scene.links import open_token
from convlens.scene.schema import Scene
from convlens.scene.store import Store
from convlens.settings import Settings

Result = TypeVar("Result")

# A few milliseconds of multiply-adds. Below this, a thread costs more than it saves.
LIGHT_WORK = 50_000_000
# Python objects around a run's arrays, so that tiny runs cannot pile up without bound.
_RUN_OVERHEAD = 200_000
_PAGE_BYTES = 32_000_000


class Opened(NamedTuple):
    """A scene with its run, and the token that names it in an address."""

    token: str
    scene: Scene
    run: Run


class Services:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = Store(settings.data_dir)
        self._opened: LRUCache[str, Opened] = LRUCache(LIMITS.cache_bytes, getsizeof=_footprint)
        # Rendered pages that a whole class asks for.
        self.pages: LRUCache[Hashable, bytes] = LRUCache(_PAGE_BYTES, getsizeof=len)
        self._opening: dict[str, asyncio.Task[Opened]] = {}
        self._heavy = ThreadPoolExecutor(1, "convlens-heavy")
        self._queued = 0

    def token_or_home(self, token: str | None, example: str = HOME) -> str:
        """Without a token, a page shows the scene that the server was started with, or else an example."""
        return token or self.settings.home_scene or example

    async def heavy(self, job: Callable[[], Result]) -> Result:
        """Run a slow job off the event loop, one at a time, or refuse it if too many wait."""
        if self._queued >= LIMITS.queue:
            raise BusyError("the server is busy with other large jobs; try again in a few seconds")
        self._queued += 1
        try:
            return await asyncio.get_running_loop().run_in_executor(self._heavy, job)
        finally:
            self._queued -= 1

    async def do(self, work: int, job: Callable[[], Result]) -> Result:
        """Run a job at once if `work`, in multiply-adds, is light, and queue it otherwise."""
        return job() if work <= LIGHT_WORK else await self.heavy(job)

    async def network(self, scene: Scene) -> Network:
        if resolves_quickly(scene, self.store):
            return Network(resolve(scene, self.store))
        return await self.heavy(lambda: Network(resolve(scene, self.store)))

    async def run(self, scene: Scene, vet: Callable[[Network], None] = lambda _: None) -> Run:
        """The run of a scene sent in a request. Only one that is slow to repeat is kept.

        `vet` may refuse the scene from its shapes: before it is run, unless a file must be read to know them.
        """
        if resolves_quickly(scene, self.store):
            network = Network(resolve(scene, self.store))
            if network.work <= LIGHT_WORK:
                vet(network)
                return Run(network)
            network.trim_to_limits()
            if not scene.model:
                network.require_whole()
            vet(network)
        run = (await self.open(_fingerprint(scene), scene)).run
        vet(run.network)
        return run

    async def open(self, token: str, scene: Scene | None = None) -> Opened:
        """The scene and run behind a link's token. Pass `scene` if it is already at hand."""
        if opened := self._opened.get(token):
            return opened
        # A class that follows one link at once waits for one run, rather than fill the queue.
        if token not in self._opening:
            self._opening[token] = asyncio.create_task(self._open(token, scene))
            self._opening[token].add_done_callback(lambda _: self._opening.pop(token))
        return await asyncio.shield(self._opening[token])

    async def _open(self, token: str, scene: Scene | None) -> Opened:
        scene = scene or open_token(token, self.store)
        network = await self.network(scene)
        network.trim_to_limits()
        opened = Opened(token, scene, await self.do(network.work, lambda: Run(network)))
        if _footprint(opened) <= self._opened.maxsize:
            self._opened[token] = opened
        return opened

    def close(self) -> None:
        self._heavy.shutdown(wait=False, cancel_futures=True)


def services(request: Request) -> Services:
    shared: Services = request.scope["app"].state["services"]
    return shared


def _fingerprint(scene: Scene) -> str:
    return "run." + hashlib.sha256(scene.to_json()).hexdigest()


def _footprint(opened: Opened) -> int:
    return opened.run.nbytes + _RUN_OVERHEAD
