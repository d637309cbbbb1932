"""What routes share: the settings, the store, cached runs and the queue for heavy work."""

import asyncio
import hashlib
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import NamedTuple
from weakref import WeakValueDictionary

from cachetools import LRUCache
from fastapi import Request

from convlens.engine.network import Network
from convlens.engine.run import Run
from convlens.limits import LIMITS
from convlens.scene.blueprint import resolve, resolves_quickly
from convlens.scene.examples import HOME
from convlens.scene.links import is_stored, open_token
from convlens.scene.schema import Scene
from convlens.scene.store import Store
from convlens.settings import Settings
from convlens.web.workers import Workers, is_small

# Python objects around a run's arrays, so that tiny runs cannot pile up without bound.
_RUN_OVERHEAD = 200_000
_PAGE_BYTES = 32_000_000


class Opened(NamedTuple):
    """A scene with its run, and the token that names it in an address."""

    token: str
    scene: Scene
    run: Run


@dataclass
class _Opening:
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    opened: Opened | None = None


class Services(Workers):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.settings = settings
        self.store = Store(settings.data_dir)
        self._opened: LRUCache[str, Opened] = LRUCache(LIMITS.cache_bytes, getsizeof=_footprint)
        # Rendered pages that a whole class asks for.
        self.pages: LRUCache[Hashable, bytes] = LRUCache(_PAGE_BYTES, getsizeof=len)
        self._opening: WeakValueDictionary[str, _Opening] = WeakValueDictionary()

    def token_or_home(self, token: str | None, example: str = HOME) -> str:
        """Without a token, a page shows the scene that the server was started with, or else an example."""
        return token or self.settings.home_scene or example

    async def scene(self, token: str) -> Scene:
        """A link's scene, without running it. A stored one can be megabytes long."""
        if is_stored(token):
            return await self.aside(lambda: open_token(token, self.store))
        return open_token(token, self.store)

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
            if is_small(network):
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
        opening = self._opening.setdefault(token, _Opening())
        async with opening.turn:
            opening.opened = opening.opened or await self._open(token, scene)
            return opening.opened

    async def _open(self, token: str, scene: Scene | None) -> Opened:
        scene = scene or await self.scene(token)
        network = await self.network(scene)
        network.trim_to_limits()
        opened = Opened(token, scene, await self.compute(network, lambda: Run(network)))
        if _footprint(opened) <= self._opened.maxsize:
            self._opened[token] = opened
        return opened


def services(request: Request) -> Services:
    shared: Services = request.scope["app"].state["services"]
    return shared


def _fingerprint(scene: Scene) -> str:
    return "run." + hashlib.sha256(scene.to_json()).hexdigest()


def _footprint(opened: Opened) -> int:
    return opened.run.nbytes + _RUN_OVERHEAD
