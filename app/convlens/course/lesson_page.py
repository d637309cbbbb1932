"""A slide with its run: the picture, the landings and the words. It knows nothing of servers."""

from collections.abc import Callable
from functools import cached_property

from convlens.course.figures import Figures
from convlens.course.lesson import Beat, Choices
from convlens.course.lesson_files import LessonFile
from convlens.course.practice import TOPICS
from convlens.course.slide import PageName, Slide, slides
from convlens.engine.cursor import Cursor
from convlens.engine.layer import Cell, position_of
from convlens.engine.route import Route
from convlens.engine.run import Run
from convlens.errors import SceneError
from convlens.picture.catalogue import view_of
from convlens.picture.drawing.space import WALL, Space
from convlens.picture.walk import Walk
from convlens.scene.keeping.store import Store

# A page with no more landings than this brings them all, and needs no server to step through.
_MOST_SENT = 16


class LessonPage:
    """What templates/course/page.html renders as `shown`."""

    def __init__(self, slide: Slide, run: Run, space: Space = WALL) -> None:
        self.slide, self.run, page = slide, run, slide.page
        with slide.blaming("scene"):
            run.network.require_whole()
        with slide.blaming("layer"):
            run.network.check_layer(page.layer)
        with slide.blaming("gradient"):
            run.network.shape_of(page.layer, page.gradient)
        with slide.blaming("picture"):
            self.view = view_of(
                run, Cursor(page.layer, (), picture=page.picture, gradient=page.gradient), space
            )
        with slide.blaming("from"):
            self.first = self._cell(page.first or [0] * len(self.view.shape))
        with slide.blaming("to"):
            self.last = self._cell(page.last) if page.last else self.first
            if self.last < self.first:
                raise SceneError(f'{list(self.last)} comes before "from", {list(self.first)}')
        # A page plays with its first pick. Each later one is a single stop: the finished picture.
        self.start, self.first_beat = (self.last, self.view.beats - 1) if slide.pick else (self.first, 0)
        self.span = range(
            position_of(self.view.shape, self.start), position_of(self.view.shape, self.last) + 1
        )
        self.scripted = {self._landing(key): key for key in page.at}

    def _cell(self, indexes: list[int]) -> Cell:
        return self.slide.cell(self.run.network, indexes)

    def _landing(self, key: str) -> Cell:
        with self.slide.blaming(f'at."{key}"'):
            try:
                indexes = [int(index) for index in key.split(",")]
            except ValueError:
                raise SceneError('a cell is written as "map,row,column", or one index') from None
            if not self.first <= (cell := self._cell(indexes)) <= self.last:
                raise SceneError('this cell is not between "from" and "to"')
            return cell

    def name(self, page: int | None = None, pick: int | None = None) -> PageName:
        """The start of a page of this lesson, or one of this page's picks."""
        return PageName(self.slide.file.name, page or self.slide.number, pick)

    def _fill(self, key: str, text: str, cell: Cell) -> str:
        with self.slide.blaming(key):
            return Figures(self.view, cell).fill(text)

    @cached_property
    def text(self) -> str:
        return self._fill("text", self.slide.page.text or "", self.first)

    @cached_property
    def question(self) -> Choices | None:
        """With its figures filled in. It is asked of the first pick alone."""
        asked = self.slide.page.question
        if not asked or self.slide.pick:
            return None
        ask, answer, why, *choices = (
            self._fill("question", text, self.first)
            for text in (asked.ask, asked.answer, asked.why, *asked.choices)
        )
        with self.slide.blaming("question"):
            if choices.count(answer) != 1:
                raise SceneError(f'the answer, "{answer}", must be exactly one of {" | ".join(choices)}')
            if self.view.beats == 1:
                raise SceneError("this picture has one beat, so it has nothing to reveal")
        return Choices.model_construct(ask=ask, choices=choices, answer=answer, why=why)

    def narrate(self, cell: Cell, says: list[str]) -> list[str]:
        """The view's sentences, then the page's, the landing's, the pick's and the question's over them."""
        page, says = self.slide.page, list(says)
        written = [("say", page.say)]
        if key := self.scripted.get(cell):
            written.append((f'at."{key}"', page.at[key]))
        if page.change and page.change.say and cell == self.last:
            written.append(("change.say", {"last": page.change.say[self.slide.pick]}))
        for place, sentences in written:
            for beat, text in sentences.items():
                with self.slide.blaming(place):
                    # Hiding the results shows an earlier beat, whose words were written for the first pick.
                    if (index := _beat_index(beat, len(says))) >= self.first_beat:
                        says[index] = self._fill(place, text, cell)
        if self.question and cell == self.first:
            says[0], says[-1] = self.question.ask, self.question.why
        return says

    def walk(
        self,
        pick: int | None,
        cursor: Cursor | None,
        series: list[LessonFile],
        address: Callable[[PageName, Cell | None], str],
        elsewhere: Callable[[Cursor], str],
        frames_url: str = "",
    ) -> Walk:
        """`elsewhere` is the address of a place in the scene that the page does not show."""
        slide = self.slide
        if cursor is None or cursor.layer != self.view.index:
            cell, beat = (self.start, 0) if pick is None else (self.last, None)
        else:
            cell, beat = min(max(cursor.cell, self.start), self.last), cursor.beat
        here = PageName(slide.file.name, slide.number, slide.pick or None)

        route = Route(self.run, goes_back=self.view.cursor.is_on_the_way_back)

        def cell_address(layer: int, at: Cell | None) -> str:
            on_page = layer == route.number(self.view.cursor) and (
                at is None or self.start <= at <= self.last
            )
            return address(here, at) if on_page else elsewhere(route.stops[layer]._replace(cell=at or ()))

        before, after = (slide.neighbour(direction, series) for direction in (-1, 1))
        brings_all = not frames_url or len(self.span) <= _MOST_SENT
        return Walk(
            self.view,
            cell,
            cell_address,
            "" if brings_all else frames_url,
            beat=beat,
            first_beat=self.first_beat,
            before=address(before, None) if before else None,
            after=address(after, None) if after else None,
            within=self.span,
            sent=self.span if brings_all else None,
            narrator=self.narrate,
        )


def check(file: LessonFile, store: Store) -> str:
    """The first mistake that only running the lesson's scenes can show; empty if there is none."""
    if unknown := [name for name in file.lesson.practice if name not in TOPICS]:
        return f'in {file.file_name}, practice: "{unknown[0]}" is not one of {", ".join(TOPICS)}'
    try:
        for slide in slides(file):
            shown = LessonPage(slide, slide.run(store))
            for cell in sorted({shown.first, shown.last, *shown.scripted}):
                shown.narrate(cell, [shown.text] * shown.view.beats)
    except SceneError as error:
        return str(error)
    return ""


def _beat_index(beat: Beat, beats: int) -> int:
    index = {"first": 0, "last": beats - 1}[beat] if beat.isalpha() else int(beat)
    if index >= beats:
        raise SceneError(f"there is no beat {beat}: this picture has {beats}, counted from 0")
    return index
