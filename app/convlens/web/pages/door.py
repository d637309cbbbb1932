"""The front door: a trained network's first layer at work on a sample, drawn once for all visitors."""

import asyncio
from contextlib import suppress
from typing import NamedTuple
from weakref import WeakValueDictionary

from fastapi import Request, Response
from markupsafe import Markup

from convlens.engine.cursor import Cursor
from convlens.errors import NotFetchedError, SceneError
from convlens.opening.pictures import with_picture
from convlens.picture.answers import top_answers
from convlens.picture.diagrams.glance import GLANCE, GlanceDiagram
from convlens.picture.drawing.space import Space
from convlens.picture.walk import Walk
from convlens.scene.digits import digit_scene, sample_digits
from convlens.scene.examples import example
from convlens.scene.keeping.links import carried_token
from convlens.scene.samples import PHOTOS
from convlens.scene.schema import ImageInput
from convlens.scene.trained import TRAINED, is_fetched
from convlens.templating import TEMPLATES
from convlens.web.addresses import link_preview, under
from convlens.web.pages.walking import space_of
from convlens.web.render import render
from convlens.web.services import Opened, Services, services

_PHOTO_NETWORK = "resnet18"
_DIGITS = {str(digit): f"A handwritten {digit}" for digit in range(10)}
_FIRST_PHOTO, _FIRST_DIGIT = "parrot", "3"
# Both find edges, so their maps keep the picture's outline.
_PHOTO_FILTER, _DIGIT_FILTER = 31, 0
# Visitors share these few layouts: the first that their stage holds, or else the last.
_WIDE = (Space(1560, 500), Space(1320, 380), Space(1120, 300))
_TALL = (Space(700, 720), Space(580, 620))

_drawing: WeakValueDictionary[object, asyncio.Lock] = WeakValueDictionary()


class _Door(NamedTuple):
    token: str
    cursor: Cursor
    answer: str
    stage: Markup


async def front_door(request: Request) -> Response:
    shared, sample = services(request), request.query_params.get("sample")
    if sample and sample not in PHOTOS | _DIGITS:
        raise SceneError("this link is damaged: there is no such sample")
    offered = space_of(request)
    spaces = _TALL if offered.tall or offered.width < _WIDE[-1].width else _WIDE
    holds = (each for each in spaces if each.width <= offered.width and each.height <= offered.height)
    space, cell = next(holds, spaces[-1]), request.query_params.get("cell")
    sample, door = await _door_for(shared, sample, space, cell)
    context = {
        "door": door,
        "token": door.token,
        "has_actions": True,
        "sample": sample,
        "samples": PHOTOS if sample in PHOTOS else _DIGITS,
        "has_photos": sample in PHOTOS,
        "photo_network": _PHOTO_NETWORK,
        "network_title": TRAINED[_PHOTO_NETWORK].title,
        "moves": not cell,
        "link_preview": link_preview(request, door.token, door.cursor),
    }
    return render(request, "door.html", context)


async def warm(shared: Services) -> None:
    """So that the first visitor does not wait for the photo network to load and run."""
    if not shared.settings.home_scene and is_fetched(_PHOTO_NETWORK, shared.store):
        for space in _WIDE + _TALL:
            await _door_for(shared, None, space, None)


async def _door_for(
    shared: Services, sample: str | None, space: Space, cell: str | None
) -> tuple[str, _Door]:
    if not sample and is_fetched(_PHOTO_NETWORK, shared.store):
        # A damaged copy leaves the digits, whose page says how to fetch it.
        with suppress(NotFetchedError):
            return await _door_for(shared, _FIRST_PHOTO, space, cell)
    sample = sample or _FIRST_DIGIT
    if cell:
        return sample, await _draw(shared, sample, space, cell)
    key = "door", sample, space
    async with _drawing.setdefault((shared, key), asyncio.Lock()):
        if not (door := shared.store.cache.get(key)):
            shared.store.cache.keep(key, door := await _draw(shared, sample, space, None))
    return sample, door


async def _open(shared: Services, sample: str) -> Opened:
    if sample in _DIGITS:
        return await shared.open(carried_token(digit_scene(sample_digits()[int(sample)])))
    opened, photo = await shared.open(_PHOTO_NETWORK), ImageInput(image=sample)
    if example(_PHOTO_NETWORK).input == photo:
        return opened
    # The overview's row of photos makes the same scene, so they share a run.
    shape = opened.run.network.input_shape
    scene = await shared.aside(lambda: with_picture(opened.scene, photo, shape, shared.store))
    return await shared.open(carried_token(scene), scene)


async def _draw(shared: Services, sample: str, space: Space, cell: str | None) -> _Door:
    token, _, run = await _open(shared, sample)
    root = shared.settings.root_path

    def draw() -> _Door:
        view = GlanceDiagram(run, Cursor.on(run.network, picture=GLANCE), space)
        tour = view.tour(_PHOTO_FILTER if sample in PHOTOS else _DIGIT_FILTER)
        # With the map partly filled, and the window on something.
        start = max(tour[len(tour) // 4 : len(tour) // 2], key=lambda at: view.values.flat[at])
        cursor = Cursor.read(run.network, {"cell": cell or ""}, cell=run.cell_at(0, start), picture=GLANCE)
        walk = Walk(
            view,
            cursor.cell,
            lambda *_: under(root, "/", sample=sample),
            under(root, "/frames", scene=token, layer=0, picture=GLANCE, space=str(space)),
            sent=sorted({*tour, run.position_of(0, cursor.cell)}),
            tour=tour,
        )
        stage = Markup(TEMPLATES.get_template("walk/stage.html").render(walk=walk))
        return _Door(token, cursor, top_answers(run, 1)[0].label, stage)

    return await shared.draw(run.network, draw)
