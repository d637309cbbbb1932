"""The page, each of its steps, and the ways on from a step."""

from typing import Annotated, Any, Literal

import numpy as np
from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import RedirectResponse

from convlens.errors import SceneError
from convlens.picture.export.files import slug
from convlens.picture.training.board import Board
from convlens.picture.walk import compact_json
from convlens.scene.keeping.files import scene_file
from convlens.scene.keeping.links import scene_token
from convlens.training.history import Training
from convlens.training.tasks import TASKS
from convlens.web.addresses import local
from convlens.web.downloads import attachment
from convlens.web.pages.training.watching import Asked, Subject, wound
from convlens.web.pages.walking import modes, space_of
from convlens.web.render import render
from convlens.web.services import services

router = APIRouter(include_in_schema=False)

# Play lasts about this long, unless that would make its frames quicker or slower than these.
_PLAY_MS, _QUICKEST_MS, _SLOWEST_MS = 20_000, 160, 900
_RATES = (0.0001, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3)


class Onward(Asked):
    to: Literal["stage", "draw", "file"] = "stage"


@router.get("/train")
async def page(request: Request, asked: Annotated[Asked, Query()]) -> Response:
    subject = await Subject.of(request, asked)
    context = {"asked": asked, "subject": subject, "tasks": TASKS, "rates": _RATES}
    context["goals"] = [
        (words, local(request, "/train", scene=asked.scene, **goal), goal) for words, goal in subject.goals()
    ]
    if subject.scene.target is None and not subject.plan.data and not subject.network.fault:
        return render(request, "train/choose.html", context)
    try:
        async with wound(request, asked, subject) as training:
            shown = await services(request).training(lambda: _shown(request, asked, training))
            context |= {"training": training, "sample": training.moment.sample, "shown_step": shown}
    except SceneError as error:
        return render(request, "train/choose.html", context | {"fault": error}, status=422)
    context |= {"presents": True, "present": "present" in modes(request)}
    return render(request, "train/page.html", context)


@router.get("/train/step")
async def step(request: Request, asked: Annotated[Asked, Query()]) -> Response:
    async with wound(request, asked, await Subject.of(request, asked)) as training:
        shown = await services(request).training(lambda: _shown(request, asked, training))
    return Response(compact_json(shown), media_type="application/json")


@router.get("/train/open")
async def onward(request: Request, asked: Annotated[Onward, Query()]) -> Response:
    """A step as a scene of its own, with that step's weights, example and target."""
    shared, subject = services(request), await Subject.of(request, asked)
    async with wound(request, asked, subject) as training:
        moment, layer = training.moment, _layer(asked, training)
        scene = training.learner.scene(subject.scene, moment.example)
    scene.title = f"{(scene.title or 'Your scene')[:180]}, step {moment.step:,}"
    if asked.to == "file":
        content = await shared.training(lambda: scene_file(scene, shared.store))
        return Response(
            content, headers=attachment(f"{slug(scene.title)}.json"), media_type="application/json"
        )
    token = await shared.training(lambda: scene_token(scene, shared.store))
    if asked.to == "draw":
        return RedirectResponse(local(request, "/draw", network=token), 303)
    maps = moment.outputs[layer]
    strongest = tuple(map(int, np.unravel_index(np.abs(maps).argmax(), maps.shape)))
    return RedirectResponse(local(request, "/", scene=token, layer=layer, cell=strongest), 303)


def _layer(asked: Asked, training: Training) -> int:
    """A link from the stage may name a layer with no weights."""
    learning = [layer.index for layer in training.learner.learning]
    return asked.layer if asked.layer is not None and asked.layer in learning else learning[0]


def _shown(request: Request, asked: Asked, training: Training) -> dict[str, Any]:
    moment, steps = training.moment, training.plan.steps
    board = Board(training, _layer(asked, training), moment)
    return {
        "picture": board.svg(moment, space_of(request)),
        "sentence": board.sentence(moment),
        "troubled": moment.trouble is not None,
        "place": f"Step {moment.step:,} of {steps:,}",
        "step": moment.step,
        "steps": steps,
        "previous": training.neighbour(moment.step, -1),
        "next": training.neighbour(moment.step, 1),
        "wait": min(max(_PLAY_MS // steps, _QUICKEST_MS), _SLOWEST_MS),
    }
