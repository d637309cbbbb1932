"""A lesson as one offline file."""

from typing import Any

from convlens.course.lesson_files import LessonFile
from convlens.course.lesson_page import LessonPage, check
from convlens.course.slide import PageName, Slide, slides
from convlens.engine.layer import Cell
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
    every = list(slides(file))
    keys = {(slide.number, slide.pick): key for key, slide in enumerate(every)}

    def address(name: PageName, cell: Cell | None = None) -> str:
        start = offline.address(keys[name.page, name.pick or 0], cell)
        return f"{start}&cell=end" if cell is None and name.pick is not None else start

    def page_of(slide: Slide) -> offline.OfflinePage:
        run = slide.run(store)

        def context(space: Space) -> dict[str, Any]:
            shown = LessonPage(slide, run, space)
            walk = shown.walk(None, None, [file], address, lambda *_: "")
            return {"shown": shown, "walk": walk, "address": address, "offline": True}

        return offline.OfflinePage(
            keys[slide.number, slide.pick], TEMPLATES.get_template("course/page.html"), context
        )

    # Each page's run is made once to count, and again to draw, so that only one is held at a time.
    frames = 0
    for slide in every:
        frames += len(LessonPage(slide, slide.run(store)).span)
        LIMITS.require("frames", frames, "the offline file would hold at least {} landings")
    context = {
        "title": file.lesson.title,
        "theme": theme,
        "start": offline.address(0),
        **page_of(every[0]).context(WALL),
    }
    yield from offline.offline_file("export/lesson.html", context, map(page_of, every), frames)
