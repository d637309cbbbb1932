"""What routes share: the settings, the store, cached runs and the queue for heavy work."""

import asyncio
import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, cast
from weakref import WeakValueDictionary

from fastapi import Request

from convlens.engine.cursor import Cursor
from convlens.engine.network import Network
from convlens.engine.run import DryRun, Run
from convlens.picture.catalogue import SLOW_WORK, needs_run
from convlens.picture.slow import Progress, SlowWork
from convlens.rooms.register import Register
from convlens.rooms.relay import Relay
from convlens.scene.blueprint import resolve, resolves_quickly
from convlens.scene.examples import HOME
from convlens.scene.keeping.links import is_stored, open_token, stored_files
from convlens.scene.keeping.store import Store
from convlens.scene.models import cached_model, keep_model
from convlens.scene.schema import Scene
from convlens.settings import Settings
from convlens.training.history import work_for
from convlens.web.export_queue import ExportQueue
from convlens.web.workers import Workers, is_small

# A progress bar moves this often.
_PROGRESS_SECONDS = 0.3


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
        self.exports = ExportQueue(self.heavy)
        self.rooms = Register(settings.data_dir)
        self.relay = Relay(self.rooms)
        self._opening: WeakValueDictionary[str, _Opening] = WeakValueDictionary()

    def close(self) -> None:
        super().close()
        self.rooms.database.close()

    def token_or_home(self, token: str | None, example: str = HOME) -> str:
        """Without a token, a page shows the scene that the server was started with, or else an example."""
        return token or self.settings.home_scene or example

    async def scene(self, token: str) -> Scene:
        """A link's scene, without running it. A stored one can be megabytes long."""
        if is_stored(token):
            return await self.aside(lambda: open_token(token, self.store))
        return open_token(token, self.store)

    async def network(self, scene: Scene) -> Network:
        self.require_files("", scene)
        if resolves_quickly(scene, self.store):
            return self._planned(scene)
        return await self.heavy(lambda: self._planned(scene))

    async def run(self, scene: Scene, vet: Callable[[Network], None] = lambda _: None) -> Run:
        """The run of a scene sent in a request. Only one that is slow to repeat is kept.

        `vet` may refuse the scene from its shapes: before it is run, unless a file must be read to know them.
        """
        network = None
        if resolves_quickly(scene, self.store):
            network = await self.network(scene)
            if is_small(network):
                vet(network)
                return Run(network)
            network.trim_to_limits()
            if not scene.model:
                network.require_whole()
            vet(network)
        run = (await self.open(_fingerprint(scene), scene, network)).run
        vet(run.network)
        return run

    async def open(self, token: str, scene: Scene | None = None, network: Network | None = None) -> Opened:
        """The scene and run behind a link's token. Pass the scene and its network if they are at hand."""
        opened: Opened | None = self.store.cache.get(token)
        if not opened:
            # A class that follows one link at once waits for one run, rather than fill the queue.
            opening = self._opening.setdefault(token, _Opening())
            async with opening.turn:
                opened = opening.opened = opening.opened or await self._open(token, scene, network)
        self.require_files(token, opened.scene)
        # Marks the model as used too, so that it does not leave the cache before its runs.
        cached_model(opened.scene.model or "", self.store)
        return opened

    async def open_for(self, picture: str | None, token: str, scene: Scene | None = None) -> Opened:
        """Runs the scene only if this picture shows values."""
        if needs_run(picture):
            return await self.open(token, scene)
        # Planning a model takes a place in the queue, so a class waits for one plan.
        opening = self._opening.setdefault(f"plan {token}", _Opening())
        async with opening.turn:
            if not (planned := self.store.cache.get(("plan", token))):
                scene = scene or await self.scene(token)
                planned = Opened(token, scene, DryRun(await self.network(scene)))
                self.store.cache.keep(("plan", token), planned)
        self.require_files(token, planned.scene)
        return cast(Opened, planned)

    async def _open(self, token: str, given: Scene | None, planned: Network | None) -> Opened:
        scene = given or await self.scene(token)
        network = planned or await self.network(scene)
        network.trim_to_limits()

        def run_and_keep() -> Opened:
            opened = Opened(token, scene, Run(network))
            self.store.cache.keep(token, opened)
            return opened

        return await self.compute(network, run_and_keep)

    async def prepare(self, opened: Opened, cursor: Cursor, *, one_turn: bool = False) -> Progress | None:
        """Does the long work behind a picture first, so that drawing it is quick.

        With `one_turn`, work that can be taken up again stops early, and this says how far it has come.
        """
        if not (work := await self.slow_work(opened.run, cursor)):
            return None
        opening = self._opening.setdefault(opened.token, _Opening())
        # A class takes one place in the queue, and each turn carries on from the last.
        async with opening.turn:
            if work.is_done():
                return None
            if not (one_turn and work.share):
                # Not on the training thread, where a lesson would wait behind a whole class.
                await self.heavy.in_turns(work.parts())
            else:
                await self.heavy(partial(work_for, _PROGRESS_SECONDS, work.parts()))
        self.store.cache.keep(opened.token, opened)
        return Progress(work.doing, work.share()) if work.share and not work.is_done() else None

    async def slow_work(self, run: Run, cursor: Cursor) -> SlowWork | None:
        """What is still to be done for a picture."""
        if cursor.picture not in SLOW_WORK or cursor.gradient:
            return None
        work = await self.draw(run.network, lambda: SLOW_WORK[cursor.picture](run, cursor))
        return None if work.is_done() else work

    def _planned(self, scene: Scene) -> Network:
        network = Network(resolve(scene, self.store))
        # A model grows by the layers that it has just been translated into.
        if scene.model and (model := cached_model(scene.model, self.store)) and not model.is_small:
            keep_model(scene.model, model, self.store)
        return network

    def require_files(self, token: str, scene: Scene) -> None:
        """Nothing cached outlives a file that it was made from, even one that was deleted by hand."""
        for kind, identity in stored_files(token, scene):
            self.store.require(kind, identity)


def services(request: Request) -> Services:
    shared: Services = request.scope["app"].state["services"]
    return shared


def _fingerprint(scene: Scene) -> str:
    return "run." + hashlib.sha256(scene.to_json()).hexdigest()
