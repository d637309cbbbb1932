"""From an address to that step of its training. The server only caches: a link names all that is needed."""

import asyncio
from collections.abc import AsyncIterator, Hashable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Annotated, Any, Literal
from weakref import WeakValueDictionary

from fastapi import Request
from pydantic import BaseModel, Field

from convlens.engine.network import Network
from convlens.errors import SceneError
from convlens.scene.layers import LARGEST
from convlens.scene.plan import DataName, Plan
from convlens.scene.schema import Scene
from convlens.training.data import dataset
from convlens.training.history import Training
from convlens.training.learner import misfit
from convlens.training.tasks import FIRST_TASK
from convlens.web.services import services
from convlens.web.workers import is_small

_Whole = Annotated[int, Field(ge=0, le=LARGEST)]
_DIGIT_STEPS = 4000

_turns: WeakValueDictionary[Hashable, asyncio.Lock] = WeakValueDictionary()


class Asked(BaseModel):
    """The query of /train. What it leaves out comes from the scene."""

    scene: str = FIRST_TASK
    data: DataName | None = None
    target: _Whole | None = None
    rate: Annotated[float, Field(ge=0, le=LARGEST)] | None = None
    seed: Annotated[int, Field(ge=0, lt=2**63)] | None = None
    steps: Annotated[int, Field(ge=1, le=LARGEST)] | None = None
    step: _Whole = 0
    layer: int | None = None
    example: _Whole | Literal["next"] | None = None


@dataclass
class Subject:
    """What an address asks to train."""

    scene: Scene
    network: Network
    plan: Plan

    @classmethod
    async def of(cls, request: Request, asked: Asked) -> "Subject":
        shared = services(request)
        scene = await shared.scene(asked.scene)
        shared.require_files(asked.scene, scene)
        scene = scene.model_copy(update=asked.model_dump(include={"rate", "target"}, exclude_none=True))
        own = scene.training or Plan(steps=_DIGIT_STEPS if asked.data == "digits" else Plan().steps)
        given = asked.model_dump(include=set(Plan.model_fields), exclude_none=True)
        plan = Plan.over(own, **given | ({} if asked.target is None else {"data": None}))
        return cls(scene, await shared.network(scene), plan)

    def goals(self) -> list[tuple[str, dict[str, Any]]]:
        """What the network could learn, each as its words and its query."""
        network, last = self.network, len(self.network.layers) - 1
        if network.fault or not is_small(network) or not any(layer.learns for layer in network.layers):
            return []
        names: tuple[DataName, ...] = ("digits", "lines")
        goals: list[tuple[str, dict[str, Any]]] = [
            (f"Learn from the bundled {name}", {"data": name})
            for name in names
            if not misfit(network, dataset(name))
        ]
        for entry in range(min(10, network.shape(last)[0]) if network.class_layers else 0):
            name = network.class_name(last, entry) or f"class {entry}"
            goals.append((f"Learn to call this input “{name}”", {"target": entry}))
        return goals


@asynccontextmanager
async def wound(request: Request, asked: Asked, subject: Subject) -> AsyncIterator[Training]:
    """The training at the step that is asked for, where it stays until the block ends."""
    shared, network = services(request), subject.network
    network.require_whole()
    if not is_small(network):
        raise SceneError("this network is too large to watch as it learns; train it from Python or REST")
    key = ("training", asked.scene, asked.target, subject.scene.rate, *subject.plan.model_dump().values())
    # A class that follows one link shares one training, and takes turns at it.
    turn = _turns.setdefault((shared, key), asyncio.Lock())
    async with turn:
        training: Training = shared.store.cache.get(key) or Training(network, subject.plan)
        kept = len(training.checkpoints)
        try:
            await shared.in_turns(network, training.wind(asked.step, _sample(asked, training)))
        finally:
            if len(training.checkpoints) > kept:
                shared.store.cache.keep(key, training)
        yield training


def _sample(asked: Asked, training: Training) -> int | None:
    if not training.data or asked.example == "next":
        return None
    if asked.example is None:
        return training.data.followed
    if asked.example >= len(training.data.samples):
        raise SceneError(f"this link is damaged: there is no held-out example {asked.example} on show")
    return asked.example
