"""Steps of a layer, and the overview, as sheets."""

from collections.abc import Iterable

from convlens.engine.layer import Cell
from convlens.picture.catalogue import picture_called
from convlens.picture.drawing import svg
from convlens.picture.export.options import Look, Subject
from convlens.picture.export.sheet import Sheet
from convlens.picture.overview.drawing import overview_svg
from convlens.picture.view import View
from convlens.picture.views import view_of
from convlens.words import counted

_LONGEST_NAME = 48


class Steps:
    """Draws any of some cells of a layer, all on sheets of one size."""

    def __init__(self, subject: Subject, look: Look, cells: Iterable[Cell]) -> None:
        self._subject = subject
        draw = picture_called(subject.picture) if subject.picture else view_of
        self.view: View = draw(subject.run, subject.layer, focus=subject.channel)
        sentences = {sentence for cell in cells for sentence in self.view.frame(cell).says}
        self.sheet = Sheet(self.view.svg(subject.cell), list(sentences), look)

    def draw(self, cell: Cell, beat: int | None = None, *, fonts: bool = False) -> str:
        view, frame = self.view, self.view.frame(cell)
        beat = view.beats - 1 if beat is None else min(beat, view.beats - 1)
        notes = _names(self._subject.title, self._subject.layer_name), view.place(cell)
        return self.sheet.draw(view.svg(cell, beat, frame=frame), frame.says[beat], notes, fonts=fonts)


def _names(*names: str | None) -> str:
    return " · ".join(svg.clipped(name, _LONGEST_NAME) for name in names if name)


def still(subject: Subject, look: Look) -> tuple[str, Sheet]:
    fonts = look.format == "svg"
    if look.overview:
        picture, layers = overview_svg(subject.run), counted(len(subject.run.network.layers), "layer")
        sheet = Sheet(picture, [], look)
        return sheet.draw(picture, "", (_names(subject.title), layers), fonts=fonts), sheet
    steps = Steps(subject, look, [subject.cell])
    return steps.draw(subject.cell, subject.beat, fonts=fonts), steps.sheet
