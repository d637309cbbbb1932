"""The course's index, and each lesson's pages."""

from functools import partial
from typing import Annotated
from weakref import WeakKeyDictionary

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import HTMLResponse

from convlens.course.practice import TOPICS
from convlens.course.shelf import LessonFile, Shelf, read_shelf
from convlens.course.showing import Showing, check
from convlens.course.slide import LessonError, Slide, Spot
from convlens.engine.layer import Cell
from convlens.errors import SceneError
from convlens.scene.links import carried_token
from convlens.web.addresses import local, scene_address
from convlens.web.pages.walking import Cursor, FrameRange, frames_reply, modes, wants_tall
from convlens.web.render import render
from convlens.web.services import services

router = APIRouter(include_in_schema=False)

# What running each of a lecturer's files found, kept until the file changes.
_checked: WeakKeyDictionary[LessonFile, str] = WeakKeyDictionary()


class LessonCursor(Cursor):
    pick: int | None = None


class LessonFrames(FrameRange):
    pick: int = 0


@router.get("/course")
async def index(request: Request) -> Response:
    shared = services(request)
    shelf = read_shelf(shared.settings.lessons_dir)
    faults = list(shelf.faults.values())
    for file in shelf.course + shelf.own:
        if file.built_in:
            continue
        if file not in _checked:
            _checked[file] = await shared.heavy(lambda: check(file, shared.store))  # noqa: B023
        faults += filter(None, [_checked[file]])
    return render(request, "course/index.html", {"shelf": shelf, "faults": faults, "topics": TOPICS})


@router.get("/course/{name}")
async def lesson(request: Request, name: str, cursor: Annotated[LessonCursor, Query()]) -> Response:
    return await page(request, name, 1, cursor)


@router.get("/course/{name}/{number:int}")
async def page(
    request: Request, name: str, number: int, cursor: Annotated[LessonCursor, Query()]
) -> Response:
    shelf, kept, tall = (
        read_shelf(services(request).settings.lessons_dir),
        modes(request),
        wants_tall(request),
    )
    if name in shelf.faults:
        return _mistake(request, shelf.faults[name], again=_address(request, Spot(name, number)))
    slide = _find(shelf, name, number, cursor.pick or 0)
    # An embedded lesson stays the lesson that its host page chose.
    series = [slide.file] if "embed" in kept else shelf.series(slide.file)
    # An edited lesson is another LessonFile, so its pages are drawn again.
    pages, key = services(request).pages, (slide.file, number, cursor.model_dump_json(), tall, *kept, *series)
    if key in pages:
        return HTMLResponse(pages[key])
    try:
        response = await _draw(request, slide, cursor, series)
    except LessonError as mistake:
        before, after = (
            spot and _address(request, spot) for spot in (slide.neighbour(step, series) for step in (-1, 1))
        )
        return _mistake(request, str(mistake), before=before, after=after)
    if len(response.body) <= pages.maxsize:
        pages[key] = bytes(response.body)
    return response


async def _draw(request: Request, slide: Slide, cursor: LessonCursor, series: list[LessonFile]) -> Response:
    name, number, tall, address = (
        slide.file.name,
        slide.number,
        wants_tall(request),
        partial(_address, request),
    )
    token, showing = await _show(request, slide, tall)
    layer = showing.view.index
    cell = Cursor(layer=layer, cell=cursor.cell).locate(showing.run.network)[1] if cursor.cell else None

    def elsewhere(index: int, at: Cell | None) -> str:
        return scene_address(request, token, index, at)

    frames_url = local(
        request, f"/course/{name}/{number}/frames", layer=layer, pick=slide.pick, tall=int(tall)
    )
    walk = showing.walk(
        Spot(name, number, cursor.pick, cell, cursor.beat), series, address, elsewhere, frames_url
    )
    context = {
        "showing": showing,
        "walk": walk,
        "address": address,
        "token": token,
        "series": series,
        "topics": TOPICS,
        "workbench": local(request, "/workbench", scene=token, layer=layer, cell=walk.cell),
    }
    return render(request, "course/lesson.html", context)


@router.get("/course/{name}/{number:int}/frames")
async def frames(
    request: Request, name: str, number: int, asked: Annotated[LessonFrames, Query()]
) -> Response:
    slide = _find(read_shelf(services(request).settings.lessons_dir), name, number, asked.pick)
    _, showing = await _show(request, slide, asked.tall)
    walk = showing.walk(Spot(name, number), [slide.file], lambda _: "", lambda *_: "")
    return frames_reply(walk, asked)


def _mistake(request: Request, mistake: str, **ways: str | None) -> Response:
    context = {"mistake": mistake, "ways": ways, "present": "present" in modes(request)}
    return render(request, "course/mistake.html", context, status=422)


def _address(request: Request, spot: Spot) -> str:
    path = f"/course/{spot.lesson}/{spot.page}"
    return local(request, path, pick=spot.pick, cell=spot.cell, beat=spot.beat, **modes(request))


def _find(shelf: Shelf, name: str, number: int, pick: int) -> Slide:
    try:
        file = shelf.find(name)
    except LookupError:
        raise HTTPException(404) from None
    if not 1 <= number <= len(file.lesson.pages):
        raise HTTPException(404)
    slide = Slide(file, number, pick)
    if not 0 <= pick < slide.page.picks:
        raise SceneError(f"this link is damaged: the page has no pick {pick}")
    return slide


async def _show(request: Request, slide: Slide, tall: bool) -> tuple[str, Showing]:
    shared = services(request)
    scene = slide.scene(shared.store)
    with slide.blaming("scene"):
        opened = await shared.open(slide.token or carried_token(scene), scene)
    return opened.token, Showing(slide, opened.run, tall=tall)
