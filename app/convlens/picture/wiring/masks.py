"""Draws a set of cells on a grid: an outline around them, and a veil over the rest."""

import numpy as np

from convlens.picture.drawing import svg
from convlens.picture.drawing.grid import Grid
from convlens.picture.drawing.svg import at
from convlens.scene.tensor import Array

# A finer pattern than this is below what a screen can show, so it is drawn in blocks of cells.
_MOST_EDGES = 6000


def bounds(mask: Array) -> tuple[slice, slice]:
    """The rows and columns that hold every marked cell of a plane that has some."""
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    return slice(int(rows[0]), int(rows[-1]) + 1), slice(int(columns[0]), int(columns[-1]) + 1)


def spotlight(grid: Grid, mask: Array, style: str, hooks: str = "") -> str:
    """`style` gives the outline's colour; without one, there is only the veil."""
    whole = svg.block(grid.x, grid.y, grid.width, grid.height)
    if not mask.any():
        return svg.path(whole, "unwired")
    rows, columns = bounds(mask)
    cells, lit, edges = grid.part(rows, columns), *_shapes(grid.part(rows, columns), mask[rows, columns])
    veil = "" if mask.all() else svg.path(whole + lit, "unwired", " fill-rule='evenodd'")
    if not style:
        return veil
    is_fine = cells.across < 12 and not mask[rows, columns].all()
    weight = "hair" if is_fine else "" if grid.digits else "fine"
    halo = "" if grid.digits or is_fine else svg.path(edges, "halo edge")
    return veil + svg.path(lit, "wired", hooks) + halo + svg.path(edges, f"frame edge {weight} {style}")


def _shapes(grid: Grid, mask: Array) -> tuple[str, str]:
    """Paths for the marked area and for its edges."""
    if mask.all():
        return (svg.block(grid.x, grid.y, grid.width, grid.height),) * 2
    while (
        np.count_nonzero(mask[1:] != mask[:-1]) + np.count_nonzero(mask[:, 1:] != mask[:, :-1]) > _MOST_EDGES
    ):
        for axis in (0, 1):
            mask = np.logical_or.reduceat(mask, np.arange(0, mask.shape[axis], 2), axis)
    down, across = grid.height / mask.shape[0], grid.width / mask.shape[1]
    xs, ys = (
        [at(start + step * place) for place in range(size + 1)]
        for start, step, size in ((grid.x, across, mask.shape[1]), (grid.y, down, mask.shape[0]))
    )
    ringed = np.pad(mask, 1)
    area = (
        f"M{xs[left]} {ys[row]}H{xs[right]}V{ys[row + 1]}H{xs[left]}z" for row, left, right in _runs(mask)
    )
    level = (
        f"M{xs[left]} {ys[row]}H{xs[right]}" for row, left, right in _runs(np.diff(ringed[:, 1:-1], axis=0))
    )
    upright = (f"M{xs[col]} {ys[top]}V{ys[end]}" for col, top, end in _runs(np.diff(ringed[1:-1], axis=1).T))
    return "".join(area), "".join((*level, *upright))


def _runs(mask: Array) -> list[tuple[int, int, int]]:
    """Each stretch of marked cells: its row, its first column, and the column after its last."""
    rows, columns = np.nonzero(np.diff(mask, axis=1, prepend=False, append=False))
    return list(zip(rows[::2].tolist(), columns[::2].tolist(), columns[1::2].tolist(), strict=True))
