"""What diagrams share: no cursor of their own, and grids without numbers."""

from collections.abc import Iterable

import numpy as np

from convlens.engine.cursor import Cursor
from convlens.engine.layer import Cell
from convlens.engine.layers.conv import Conv
from convlens.engine.network import INPUT, Network
from convlens.engine.run import Run
from convlens.errors import SceneError
from convlens.picture.drawing import svg
from convlens.picture.drawing.grid import CELL, Grid
from convlens.picture.drawing.numbers import Notation
from convlens.picture.drawing.panels import MapPanel
from convlens.picture.drawing.space import WALL, Space
from convlens.picture.view import View
from convlens.scene.tensor import Shape

_NO_NUMBERS = Notation(np.zeros(1))
_SMALLEST_RULED = 5
# The picture's styles know this many beats.
_MOST_BEATS = 7


class Diagram(View):
    caption: str

    def __init__(self, run: Run, cursor: Cursor, space: Space = WALL) -> None:
        # Nothing glides in a diagram, but the player asks every view for its output's columns.
        self.output = MapPanel(run.network.shape(cursor.layer), _NO_NUMBERS, CELL, "")
        super().__init__(run, cursor, space)

    def place(self, cell: Cell) -> str:
        return self.caption

    def convolution(self) -> Conv:
        layer = None if self.index == INPUT else self.network.layers[self.index]
        if not isinstance(layer, Conv):
            raise SceneError('this picture needs "layer" to be a conv layer')
        return layer


def chain(network: Network, index: int) -> list[int]:
    """The input, and each layer on the way from it to this one, when there are few enough for a beat each."""
    indexes = [index]
    while indexes[0] != INPUT:
        if network.layers[indexes[0]].merges:
            raise SceneError("this picture needs layers in a single line, with no branch")
        indexes.insert(0, network.layers[indexes[0]].feed.number)
    if not 1 < len(indexes) <= _MOST_BEATS:
        raise SceneError(f"this picture shows 1 to {_MOST_BEATS - 1} layers, not {len(indexes) - 1}")
    return indexes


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
