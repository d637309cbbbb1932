"""What diagrams share: no cursor of their own, and grids without numbers."""

from collections.abc import Iterable

import numpy as np

from convlens.engine.layer import Cell
from convlens.engine.layers.conv import Conv
from convlens.engine.network import INPUT
from convlens.engine.run import Run
from convlens.errors import SceneError
from convlens.picture.drawing import svg
from convlens.picture.drawing.grid import CELL, Grid
from convlens.picture.drawing.numbers import Notation
from convlens.picture.drawing.panels import MapPanel
from convlens.picture.view import View
from convlens.scene.tensor import Shape

_NO_NUMBERS = Notation(np.zeros(1))
_SMALLEST_RULED = 5


class Diagram(View):
    caption: str

    def __init__(self, run: Run, index: int, *, tall: bool = False, focus: int | None = None) -> None:
        # Nothing glides in a diagram, but the player asks every view for its output's columns.
        self.output = MapPanel(run.network.shape(index), _NO_NUMBERS, (CELL, CELL), "")
        super().__init__(run, index, tall=tall, focus=focus)

    def place(self, cell: Cell) -> str:
        return self.caption

    def convolution(self) -> Conv:
        layer = None if self.index == INPUT else self.run.network.layers[self.index]
        if not isinstance(layer, Conv):
            raise SceneError('this picture needs "layer" to be a conv layer')
        return layer


class Squares(Grid):
    """Empty square cells, ruled if they are large enough to tell apart."""

    def __init__(self, plane: Shape, side: float) -> None:
        rows, columns = plane
        super().__init__(rows, columns, _NO_NUMBERS, (CELL, CELL))
        self.across = self.down = self.cell_width = self.cell_height = side
        self.width, self.height = columns * side, rows * side
        self.digits = side >= _SMALLEST_RULED

    def rules(self, style: str = "rule") -> str:
        return self.lattice.rules().replace("class='rule'", f"class='{style}'")

    def tinted(self, colour: str = "pos", opacity: float = 0.22) -> str:
        return svg.path(self.lattice.area(), colour, f" fill-opacity='{opacity}'")

    def blocks(self, rows: Iterable[int], columns: Iterable[int]) -> str:
        """The outline of every cell in one of these rows and one of these columns."""
        across = _runs(columns)
        return "".join(
            svg.block(*self.corner(row, column), wide * self.across, tall * self.down)
            for row, tall in _runs(rows)
            for column, wide in across
        )


def _runs(indexes: Iterable[int]) -> list[list[int]]:
    """Each unbroken run of indexes, as its start and its length."""
    runs: list[list[int]] = []
    for index in sorted(set(indexes)):
        if runs and sum(runs[-1]) == index:
            runs[-1][1] += 1
        else:
            runs.append([index, 1])
    return runs
