"""A figure against the steps so far."""

from decimal import ROUND_CEILING, Context

import numpy as np

from convlens.picture.drawing import svg
from convlens.picture.drawing.layout import Box
from convlens.picture.drawing.numbers import printed, shortened
from convlens.picture.drawing.panels import TITLE
from convlens.scene.tensor import Array

_SCALE, _STEPS = 76, 34
_MOST_POINTS = 240


class Chart(Box):
    def __init__(self, width: float, height: float) -> None:
        super().__init__(width, height)
        self._plot = Box(width - _SCALE - 10, height - TITLE - _STEPS - 14)
        self.hold(self._plot, _SCALE, TITLE + 14)

    def draw(self, title: str, steps: Array, values: Array, span: int, *, shares: bool, style: str) -> str:
        """`span` is the step at the right edge. Shares run up to 100%, and the rest to a round number."""
        plot = self._plot
        top = 1.0 if shares else _round_up(float(values.max()))
        kept = np.linspace(0, len(steps) - 1, min(len(steps), _MOST_POINTS)).round().astype(int)
        across = (plot.x + steps[kept] / span * plot.width).tolist()
        down = (plot.bottom - values[kept] / top * plot.height).tolist()
        line = "M" + "L".join(f"{x:.0f} {y:.1f}" for x, y in zip(across, down, strict=True))
        rules = (svg.line((plot.x, y), (plot.right, y)) for y in (plot.y, plot.middle[1]))
        below = self.bottom - 12
        return svg.group(
            "num",
            svg.text(plot.x, self.y + TITLE / 2 - 4, title, "bold start"),
            svg.path("".join(rules), "rule"),
            svg.path(f"M{plot.x} {plot.y}V{plot.bottom:.0f}H{plot.right:.0f}", "axis"),
            svg.text(plot.x - 10, plot.y, "100%" if shares else shortened(printed(top), 4).text, "muted end"),
            svg.text(plot.x - 10, plot.bottom, "0", "muted end"),
            svg.text(plot.right, below, f"step {span:,}", "muted end"),
            svg.group(
                style,
                svg.path(f"{line}V{plot.bottom:.0f}H{plot.x}z", "", " fill-opacity='0.1'"),
                svg.path(line, "wire", " stroke-linejoin='round'"),
                f"<circle class='point' cx='{across[-1]:.0f}' cy='{down[-1]:.1f}' r='8'/>",
            ),
        )


def _round_up(value: float) -> float:
    """To one significant digit."""
    return min(float(Context(1, ROUND_CEILING).create_decimal(f"{value or 1:.3g}")), max(value, 1e308))
