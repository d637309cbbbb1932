"""A lesson as one offline file."""

from convlens.course.shelf import LessonFile
from convlens.course.showing import Showing, check
from convlens.course.slide import Slide, Spot, slides
from convlens.errors import SceneError
from convlens.limits import LIMITS
from convlens.picture.export import offline
from convlens.picture.export.options import Parts
from convlens.picture.export.styles import Theme
from convlens.scene.store import Store
from convlens.templating import TEMPLATES


def lesson_file(file: LessonFile, store: Store, theme: Theme | None = None) -> Parts:
    if mistake := check(file, store):
        raise SceneError(mistake)
    every = list(slides(file))
    keys = {(slide.number, slide.pick): key for key, slide in enumerate(every)}

    def address(spot: Spot) -> str:
        at_end = spot.cell is None and spot.pick is not None
        start = offline.address(keys[spot.page, spot.pick or 0], spot.cell, spot.beat)
        return f"{start}&cell=end" if at_end else start

    def page_of(slide: Slide) -> offline.Page:
        showing = Showing(slide, slide.run(store))
        walk = showing.walk(Spot(file.name, slide.number), [file], address, lambda *_: "")
        context = {"showing": showing, "walk": walk, "address": address, "offline": True}
        return offline.Page(
            keys[slide.number, slide.pick], walk, TEMPLATES.get_template("course/page.html"), context
        )

    # Each page's run is made once to count, and again to draw, so that only one is held at a time.
    frames = 0
    for slide in every:
        frames += len(Showing(slide, slide.run(store)).span)
        LIMITS.require("frames", frames, "the offline file would hold at least {} landings")
    context = {
        "title": file.lesson.title,
        "theme": theme,
        "start": offline.address(0),
        **page_of(every[0]).context,
    }
    yield from offline.offline_file("export/lesson.html", context, map(page_of, every), frames)
