"""The receptive field of a stack of signals: a row of dots for each layer, and the wires as a tree."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial

import numpy as np

from convlens.engine.field import reach, receptive_field
from convlens.engine.layer import Layer, Step
from convlens.engine.network import INPUT, Network
from convlens.engine.signals import is_signal
from convlens.engine.sliding import Sliding
from convlens.picture.drawing import svg
from convlens.picture.drawing.colour import strength
from convlens.picture.drawing.grid import NO_ROOM
from convlens.picture.drawing.layout import Box, Point, column, padded, row
from convlens.picture.drawing.panels import MapPanel
from convlens.picture.view import Frame
from convlens.picture.wiring.field import AFTER, BEFORE, GrowingField, WiringView
from convlens.scene.tensor import Array

# Past these, dots would be too small to point at, or rows too close for their names.
_LONGEST, _MOST_LAYERS, _MOST_TAPS = 128, 11, 16
_WIDEST_PITCH, _TALLEST_STEP = 64, 170


def is_tree(network: Network, last: int) -> bool:
    """True if the layers up to this one are a short chain of short signals."""
    layers = network.layers[: last + 1]
    shapes = [network.input_shape, *(layer.shape for layer in layers)]
    return (
        0 < len(layers) <= _MOST_LAYERS
        and all(is_signal(shape) and shape[2] <= _LONGEST for shape in shapes)
        and all([feed.number for feed in layer.feeds] == [layer.index - 1] for layer in layers)
        and all(layer.taps <= _MOST_TAPS for layer in layers if isinstance(layer, Sliding))
    )


class Tree(WiringView):
    """The input is at the bottom. A dot is a position, tinted by its value in one map."""

    def layouts(self) -> Iterator[Box]:
        self.indexes, _ = next(self.choices())
        lengths = [self.network.shape(index)[2] for index in self.indexes]
        names = [self._name(index) for index in self.indexes]
        # Upright, each name goes above its row, over the wires.
        beside = 0 if self.space.tall else max(map(svg.text_width, names)) + 24
        width = min(self.space.inner_width - beside - 20, _WIDEST_PITCH * max(lengths))
        step = min(_TALLEST_STEP, (self.space.inner_height - 20) // len(lengths))
        self._radius = min(0.3 * width / max(lengths), 0.25 * step)
        self._panels = {index: self._panel(index, width, min(step, 44)) for index in self.indexes}
        self.output = self._panels[self.index]
        rows = column(*(self._panels[index].grid for index in reversed(self.indexes)), gap=max(step - 44, 0))
        yield padded(row(Box(beside, 0), rows), top=34 if self.space.tall else 10, bottom=10, right=10)

    def _panel(self, index: int, width: float, height: float) -> MapPanel:
        shape = self.network.shape(index)
        panel = MapPanel(shape, self.notation_of(index), 0, "", room=NO_ROOM, heat_side=width)
        grid = panel.grid
        grid.across = grid.cell_width = width / shape[2]
        grid.down = grid.cell_height = grid.height = height
        grid.width = width
        return panel

    def _name(self, index: int) -> str:
        layer = None if index == INPUT else self.network.layers[index]
        if isinstance(layer, Sliding) and layer.axes[1].dilation > 1:
            return f"{layer.title}, dilation {layer.axes[1].dilation}"
        return self.network.title(index)

    def _dot(self, index: int, position: int) -> Point:
        grid = self._panels[index].grid
        return grid.x + (position + 0.5) * grid.across, grid.middle[1]

    def _wires_of(self, layer: Layer) -> list[tuple[int, int]]:
        """Each pair of an output's position and one that it reads."""
        pairs = []
        for position in range(layer.shape[2]):
            marked = np.zeros(layer.shape, bool)
            marked[:, :, position] = True
            pairs += [(position, read) for read in _positions(layer.reads(marked)[0])]
        return pairs

    def _drawn(self, index: int, pairs: Sequence[tuple[int, int]], style: str) -> str:
        lines = []
        for end, start in pairs:
            upper, lower = np.array(self._dot(index, end)), np.array(self._dot(index - 1, start))
            # From rim to rim.
            rim = (lower - upper) * self._radius / np.hypot(*lower - upper)
            lines.append(svg.line(tuple(upper + rim), tuple(lower - rim)))
        return svg.path("".join(lines), style)

    def _circles(self, index: int, positions: Sequence[int], style: str, extra: str = "") -> str:
        dots, size = (self._dot(index, each) for each in positions), svg.at(self._radius)
        arcs = f"a{size} {size} 0 1 0 0.01 0z"
        return svg.path(
            "".join(f"M{svg.at(x)} {svg.at(y - self._radius)}{arcs}" for x, y in dots), style, extra
        )

    def _row(self, index: int, channel: int) -> str:
        panel, values = self._panels[index], self.run.values(index)[channel, 0]
        limit, every = float(np.abs(values).max()) or 1, range(len(values))
        tints = "".join(
            self._circles(
                index, [at], "pos" if value > 0 else "neg", f" fill-opacity='{strength(value / limit):.2f}'"
            )
            for at, value in enumerate(values.tolist())
        )
        hooks = f" data-channel='{channel}' data-source='{index}'"
        hooks += panel.lands(channel) if index == self.index else ""
        area = svg.path(panel.grid.lattice.area(), "paper", " fill-opacity='0'")
        dots = self._circles(index, every, "paper") + tints + self._circles(index, every, "axis")
        grid, name = panel.grid, self._name(index)
        label = (
            svg.text(grid.x, grid.y - 14, name, "start bold")
            if self.space.tall
            else svg.text(grid.x - 20, grid.middle[1], name, "end strong")
        )
        return label + grid.tagged("map", area + dots, hooks=hooks)

    def draw(self, step: Step) -> Frame:
        network, cell = self.network, step.cell
        masks = receptive_field(network, self.index, cell) | reach(network, self.index, cell)
        masks = {index: mask for index, mask in masks.items() if mask.any()}
        lit = {index: _positions(masks[index]) if index in masks else [] for index in self.indexes}
        wires, rings, rows = [], [], []
        for index in self.indexes:
            channel = int(masks[index].any(axis=(1, 2)).argmax()) if index in masks else 0
            rows.append(self.keep((index, channel), partial(self._row, index, channel)))
            style = self._style(index) or "ink"
            ring = self._circles(index, lit[index], f"frame fine {style}", f" data-wired='{index} {channel}'")
            rings.append(svg.from_beat(self.beat_of(index), ring))
            if index != INPUT:
                pairs = [
                    (end, start)
                    for end, start in self._pairs[index]
                    if end in lit[index] and start in lit[index - 1]
                ]
                lines = self._drawn(index, pairs, f"wire {BEFORE if index <= self.index else AFTER}")
                wires.append(svg.from_beat(self.beat_of(index - 1), lines))
        idle = self.keep("idle", lambda: "".join(self._drawn(*each, "rule") for each in self._pairs.items()))
        live = svg.group("placed wiring", *wires, svg.result(step.value, "".join(rings)))
        return Frame([idle, *rows], live, [], self.sentences(cell, masks))

    @cached_property
    def _pairs(self) -> dict[int, list[tuple[int, int]]]:
        return {index: self._wires_of(self.network.layers[index]) for index in self.indexes[1:]}


class GrowingTree(Tree, GrowingField):
    """One layer a beat."""


def _positions(mask: Array) -> list[int]:
    return np.flatnonzero(mask.any(axis=(0, 1))).tolist()
