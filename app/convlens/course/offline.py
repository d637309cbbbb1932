"""A lesson as one offline file."""

from collections.abc import Callable
from typing import Any

from convlens.course.lesson_files import LessonFile
from convlens.course.lesson_page import LessonPage, check
from convlens.course.slide import PageName, Slide, slides
from convlens.engine.layer import Cell
from convlens.engine.run import Run
from convlens.errors import SceneError
from convlens.limits import LIMITS
from convlens.picture.drawing.space import WALL, Space
from convlens.picture.export import offline
from convlens.picture.export.options import Parts, Theme
from convlens.scene.keeping.store import Store
from convlens.templating import TEMPLATES


def lesson_file(file: LessonFile, store: Store, theme: Theme | None = None) -> Parts:
    if mistake := check(file, store):
        raise SceneError(mistake)
    order = [(slide.number, slide.pick) for slide in slides(file)]

    def key(number: int, pick: int) -> int:
        return order.index((number, pick))

    def address(name: PageName, cell: Cell | None = None) -> str:
        return page_address(key(name.page, name.pick or 0), name, cell)

    around = {"offline": True, "theme": theme}
    yield from lesson_parts(file, store, [file], key, address, "course/page.html", around)


def page_address(key: int, name: PageName, cell: Cell | None) -> str:
    start = offline.address(key, cell)
    return f"{start}&cell=end" if cell is None and name.pick is not None else start


def lesson_parts(
    file: LessonFile,
    store: Store,
    series: list[LessonFile],
    key: Callable[[int, int], int],
    address: Callable[[PageName, Cell | None], str],
    template: str,
    around: dict[str, Any],
) -> Parts:
    """`key` numbers each page and pick. `template` draws one, and `around` is added to every context."""
    every = list(slides(file))
    trained: dict[bytes, Run] = {}

    def run_of(slide: Slide) -> Run:
        """A run that trains is small and slow to make, so it is kept."""
        run = slide.run(store)
        return (
            trained.setdefault(slide.scene(store).to_json(), run) if run.network.blueprint.training else run
        )

    def page_of(slide: Slide) -> offline.OfflinePage:
        run = run_of(slide)

        def context(space: Space) -> dict[str, Any]:
            shown = LessonPage(slide, run, space)
            walk = shown.walk(None, None, series, address, lambda *_: "")
            return {"shown": shown, "walk": walk, "address": address} | around

        return offline.OfflinePage(key(slide.number, slide.pick), TEMPLATES.get_template(template), context)

    # Any other run is made once to count, and again to draw, so that only one is held at a time.
    frames = 0
    for slide in every:
        frames += len(LessonPage(slide, run_of(slide)).span)
        LIMITS.require("frames", frames, "the offline file would hold at least {} landings")
    first = page_of(every[0])
    context = {"title": file.lesson.title, "start": offline.address(first.key), **first.context(WALL)}
    yield from offline.offline_file("export/lesson.html", context, map(page_of, every), frames)
