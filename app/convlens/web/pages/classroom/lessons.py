"""The course's index, and each lesson's pages."""

from functools import partial
from weakref import WeakKeyDictionary

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import HTMLResponse

from convlens.course.lesson_files import LessonFile, LessonFiles, read_lessons
from convlens.course.lesson_page import LessonPage, check
from convlens.course.practice import TOPICS
from convlens.course.slide import LessonError, PageName, Slide
from convlens.engine.cursor import Cursor, cursor_fields
from convlens.engine.layer import Cell
from convlens.errors import SceneError
from convlens.picture.catalogue import SLOW_WORK
from convlens.scene.keeping.links import carried_token
from convlens.web.addresses import local, scene_address
from convlens.web.pages.walking import frames_address, modes, read_cursor, space_of, way_links
from convlens.web.render import render
from convlens.web.services import Opened, services

router = APIRouter(include_in_schema=False)

# What running each of a lecturer's files found, kept until the file changes.
_checked: WeakKeyDictionary[LessonFile, str] = WeakKeyDictionary()


@router.get("/course")
async def index(request: Request) -> Response:
    shared = services(request)
    lessons = _lessons(request)
    faults = list(lessons.faults.values())
    for file in lessons.course + lessons.own:
        if file.built_in:
            continue
        if file not in _checked:
            _checked[file] = await shared.heavy(lambda: check(file, shared.store))  # noqa: B023
        faults += filter(None, [_checked[file]])
    return render(request, "course/index.html", {"lessons": lessons, "faults": faults, "topics": TOPICS})


@router.get("/course/{name}")
async def lesson(request: Request, name: str, pick: int | None = None) -> Response:
    return await page(request, name, 1, pick)


@router.get("/course/{name}/{number:int}")
async def page(request: Request, name: str, number: int, pick: int | None = None) -> Response:
    lessons, kept = _lessons(request), modes(request)
    if name in lessons.faults:
        return _mistake(request, lessons.faults[name], again=_address(request, PageName(name, number)))
    slide = _find(lessons, name, number, pick or 0)
    # An embedded lesson stays the lesson that its host page chose.
    series = [slide.file] if "embed" in kept else lessons.series(slide.file)
    # An edited lesson is another LessonFile, so its pages are drawn again.
    cache, cursor = services(request).store.cache, cursor_fields(request.query_params)
    key = (slide.file, number, pick, space_of(request), *cursor.items(), *kept, *series)
    if drawn := cache.get(key):
        return HTMLResponse(drawn)
    try:
        response = await _draw(request, slide, pick, series)
    except LessonError as mistake:
        before, after = (
            target and _address(request, target)
            for target in (slide.neighbour(step, series) for step in (-1, 1))
        )
        return _mistake(request, str(mistake), before=before, after=after)
    cache.keep(key, bytes(response.body))
    return response


async def _draw(request: Request, slide: Slide, pick: int | None, series: list[LessonFile]) -> Response:
    opened, shown = await _show(request, slide)
    token, layer, address = opened.token, shown.view.index, partial(_address, request)
    cursor = (
        read_cursor(request, opened, layer=layer, gradient=slide.page.gradient)
        if request.query_params.get("cell")
        else None
    )
    page = {"lesson": slide.file.name, "page": slide.number, "pick": slide.pick}
    frames_url = frames_address(request, **page, **shown.view.cursor.query())
    walk = shown.walk(pick, cursor, series, address, partial(scene_address, request, token), frames_url)
    walk.ways = way_links(request, token, shown.view.ways(walk.cell))
    context = {
        "shown": shown,
        "walk": walk,
        "address": address,
        "token": token,
        "series": series,
        "topics": TOPICS,
        "workbench": scene_address(
            request, token, Cursor(layer, walk.cell, gradient=slide.page.gradient), "/workbench"
        ),
    }
    return render(request, "course/lesson.html", context)


async def narrated(request: Request, name: str, number: int, pick: int) -> tuple[Opened, LessonPage]:
    return await _show(request, _find(_lessons(request), name, number, pick))


def _lessons(request: Request) -> LessonFiles:
    return read_lessons(services(request).settings.lessons_dir, services(request).store)


def _mistake(request: Request, mistake: str, **ways: str | None) -> Response:
    context = {"mistake": mistake, "ways": ways, "presents": True}
    return render(request, "course/mistake.html", context, status=422)


def _address(request: Request, name: PageName, cell: Cell | None = None) -> str:
    return local(request, f"/course/{name.lesson}/{name.page}", pick=name.pick, cell=cell, **modes(request))


def _find(lessons: LessonFiles, name: str, number: int, pick: int) -> Slide:
    try:
        file = lessons.find(name)
    except LookupError:
        raise HTTPException(404) from None
    if not 1 <= number <= len(file.lesson.pages):
        raise HTTPException(404)
    slide = Slide(file, number, pick)
    if not 0 <= pick < slide.page.picks:
        raise SceneError(f"this link is damaged: the page has no pick {pick}")
    return slide


async def _show(request: Request, slide: Slide) -> tuple[Opened, LessonPage]:
    shared = services(request)
    scene = slide.scene(shared.store)
    with slide.blaming("scene"):
        opened = await shared.open_for(slide.page.picture, slide.token or carried_token(scene), scene)
    with slide.blaming("picture"):
        if slide.page.picture in SLOW_WORK:
            await shared.prepare(opened, slide.cursor(opened.run.network))
    return opened, LessonPage(slide, opened.run, space_of(request))
