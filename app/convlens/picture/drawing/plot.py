"""A small graph: two axes, a curve and a point on it."""

import numpy as np

from convlens.picture.drawing import svg
from convlens.picture.drawing.layout import Box, Point
from convlens.scene.tensor import Array

_LABEL = 34


class Plot(Box):
    """`up` is written above the graph, and `across` below it."""

    def __init__(self, side: float, up: str, across: str) -> None:
        super().__init__(max(side, svg.text_width(up), svg.text_width(across)), 0.8 * side + 2 * _LABEL)
        self._up, self._across = up, across
        self._ranges = (0.0, 1.0), (0.0, 1.0)

    def fit(self, xs: Array, ys: Array) -> None:
        self._ranges = (float(xs.min()), float(xs.max())), (float(ys.min()), float(ys.max()))

    def at(self, x: float, y: float) -> Point:
        across, up = (
            (value - low) / (high - low) if high > low else 0.5
            for value, (low, high) in zip((x, y), self._ranges, strict=True)
        )
        return self.x + 10 + across * (self.width - 20), self.bottom - _LABEL - 10 - up * self._rise

    @property
    def _rise(self) -> float:
        return self.height - 2 * _LABEL - 20

    def axes(self) -> str:
        corner = f"M{self.x} {self.y + _LABEL}V{self.bottom - _LABEL:.0f}H{self.right:.0f}"
        return (
            svg.path(corner, "axis")
            + svg.text(self.x, self.y + 14, self._up, "muted start")
            + svg.text(self.middle[0], self.bottom - 14, self._across, "muted")
        )

    def line(self, xs: Array, ys: Array, style: str = "curve") -> str:
        points = (self.at(x, y) for x, y in np.column_stack((xs, ys)).tolist())
        return svg.path("M" + "L".join(f"{x:.1f} {y:.1f}" for x, y in points), style)

    def point(self, x: float, y: float) -> str:
        across, down = self.at(x, y)
        return f"<circle class='point' cx='{across:.1f}' cy='{down:.1f}' r='9'/>"
