"""Steps of a layer, and the overview, with their captions."""

from collections.abc import Iterable
from functools import lru_cache

from convlens.engine.cursor import Cursor
from convlens.engine.layer import Cell
from convlens.engine.run import Run
from convlens.picture.catalogue import view_of
from convlens.picture.drawing import svg
from convlens.picture.export.captioned import Captioned
from convlens.picture.export.options import Look
from convlens.picture.overview.drawing import overview_svg
from convlens.words import counted

_LONGEST_NAME = 48
# Enough for a GIF of the usual length, whose frames are each needed twice.
_KEPT_FRAMES = 64


class Steps:
    """Draws any of some cells of a layer, all on paper of one size."""

    def __init__(self, run: Run, cursor: Cursor, look: Look, cells: Iterable[Cell]) -> None:
        self._names = _names(run.network.blueprint.title, run.network.name(cursor.layer))
        self.view = view_of(run, cursor)
        self._frame = lru_cache(_KEPT_FRAMES)(self.view.frame)
        self.cells = [cursor.cell] if self.view.is_still else list(cells)
        sentences = {sentence for cell in self.cells for sentence in self._frame(cell).says}
        self.paper = Captioned(self.view.svg(cursor.cell), list(sentences), look)

    def draw(self, cell: Cell, beat: int | None = None, *, fonts: bool = False) -> str:
        view, frame = self.view, self._frame(cell)
        beat = view.beats - 1 if beat is None else min(beat, view.beats - 1)
        notes = self._names, view.place(cell)
        return self.paper.draw(view.svg(cell, beat, frame=frame), frame.says[beat], notes, fonts=fonts)


def _names(*names: str | None) -> str:
    return " · ".join(svg.clipped(name, _LONGEST_NAME) for name in names if name)


def still(run: Run, cursor: Cursor, look: Look) -> tuple[str, Captioned]:
    fonts = look.format == "svg"
    if look.overview:
        picture, layers = overview_svg(run), counted(len(run.network.layers), "layer")
        paper = Captioned(picture, [], look)
        return paper.draw(picture, "", (_names(run.network.blueprint.title), layers), fonts=fonts), paper
    steps = Steps(run, cursor, look, [cursor.cell])
    return steps.draw(cursor.cell, cursor.beat, fonts=fonts), steps.paper
