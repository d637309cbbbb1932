"""Lays every layer out, and marks what the cursor's cell reads and what it reaches."""

from collections.abc import Iterator
from functools import partial
from math import ceil, sqrt
from typing import NamedTuple

import numpy as np

from convlens.engine.field import reach, receptive_field
from convlens.engine.layer import Cell, Layer, Sliding, Step
from convlens.engine.network import INPUT
from convlens.picture.drawing import svg
from convlens.picture.drawing.layout import Box, Point, column, padded, row
from convlens.picture.view import TALL_WIDTH, Frame, View, channel_of
from convlens.picture.wiring.masks import bounds
from convlens.picture.wiring.stack import Room, Stack
from convlens.scene.tensor import Array
from convlens.words import dims

# The colours of what a cell reads, and of what it reaches.
BEFORE, AFTER = "c0", "c1"
_GAP = 50
_ONE_LINE, _LINE = 1750, 1900
# Past this many lines the picture is too small on one screen, and its page should scroll.
_MOST_LINES_ON_A_SCREEN = 2


class _Lit(NamedTuple):
    """A layer's maps on show, and the wired cells of each."""

    channels: list[int]
    planes: list[Array]


class WiringView(View):
    """`WiringView(run, layer).svg(cell)` is the picture. It needs static/css/wiring.css as well."""

    beats = 1

    def lay_out(self) -> Box:
        indexes = range(INPUT, len(self.run.network.layers))
        if self.tall:
            lines = self._lines(self._stacks(Room((270, 440), 240, 0)), TALL_WIDTH)
        else:
            side = min(440, 1500 / len(indexes))
            stacks = self._stacks(Room((max(side, 330), 440), side, 660)) if len(indexes) <= 8 else []
            lines = self._lines(stacks, _ONE_LINE)
            if len(lines) != 1:
                lines = self._evenly(self._stacks(Room((380, 270), 230, 0)))
        self.stacks = {stack.index: stack for line in lines for stack in line}
        self.line_of = {stack.index: number for number, line in enumerate(lines) for stack in line}
        self.scrolls = len(lines) > _MOST_LINES_ON_A_SCREEN
        self.output = self.stacks[self.index].panels[0]
        return padded(column(*(row(*line, gap=_GAP) for line in lines), gap=34), top=8)

    def _stacks(self, room: Room) -> list[Stack]:
        shapes = [self.run.network.shape(index) for index in range(INPUT, len(self.run.network.layers))]
        sides = [max(shape[1:], default=ceil(sqrt(shape[0]))) for shape in shapes]
        # Between true scale and none, so that deep maps shrink and can still be pointed at.
        scales = [max(0.55, (side / max(sides)) ** 0.3) for side in sides]
        return [
            Stack(self, index, room._replace(heat_side=room.heat_side * scale))
            for index, scale in enumerate(scales, INPUT)
        ]

    def _evenly(self, stacks: list[Stack]) -> list[list[Stack]]:
        """As few lines as fit, of about one length."""
        count = len(self._lines(stacks, _LINE))
        least = round(sum(stack.width + _GAP for stack in stacks) / count) - _GAP
        tries = (self._lines(stacks, width) for width in (*range(least, _LINE, 60), _LINE))
        return next(lines for lines in tries if len(lines) <= count)

    @staticmethod
    def _lines(stacks: list[Stack], width: float) -> list[list[Stack]]:
        lines: list[list[Stack]] = []
        for stack in stacks:
            if not lines or sum(each.width + _GAP for each in lines[-1]) + stack.width > width:
                lines.append([])
            lines[-1].append(stack)
        return lines

    def draw(self, step: Step) -> Frame:
        network, cell = self.run.network, step.cell
        masks = receptive_field(network, self.index, cell) | reach(network, self.index, cell)
        masks = {index: mask for index, mask in masks.items() if mask.any()}
        backdrop, marks, lit = [], [], {}
        for index, stack in self.stacks.items():
            mask, style = masks.get(index), self._style(index)
            channels = stack.shown(mask)
            lit[index] = _Lit(channels, stack.planes(channels, mask))
            backdrop.append(self.keep((index, *channels), partial(stack.backdrop, channels)))
            marks.append(stack.marks(*lit[index], style))
            if mask is None:
                marks.append(stack.caption("not wired", "", "muted"))
            elif index != self.index:
                marks.append(stack.caption(*stack.tally(mask), f"bold {style}"))
        chosen = self.stacks[self.index]
        value = svg.result(step.value, chosen.caption("This cell", self.notation(step.value).marked, "bold"))
        wires = (wire for layer in network.layers for wire in self._wires(layer, lit, masks))
        shown = lit[self.index].channels
        panel = chosen.panels[shown.index(channel_of(cell)) if chosen.maps > 1 else 0]
        live = svg.group("placed wiring", *wires, *marks, value)
        return Frame(backdrop, live, [panel.cursor()], [self._sentence(cell, masks)])

    def _style(self, index: int) -> str:
        return "" if index == self.index else BEFORE if index < self.index else AFTER

    def _wires(self, layer: Layer, lit: dict[int, _Lit], masks: dict[int, Array]) -> Iterator[str]:
        target = self.stacks[layer.index]
        style = BEFORE if layer.index <= self.index else AFTER
        for number in dict.fromkeys(feed.number for feed in layer.feeds):
            source = self.stacks[number]
            # A branch that goes around the chosen layer carries nothing to or from the chosen cell.
            is_wired = number in masks and layer.index in masks and not number < self.index < layer.index
            if is_wired and layer.type == "concat" and style == BEFORE:
                parts = zip(layer.feeds, layer.reads(masks[layer.index]), strict=True)
                is_wired = any(feed.number == number and part.any() for feed, part in parts)
            if number != layer.index - 1 or self.line_of[number] != self.line_of[layer.index]:
                yield self._bypass(source, target, style if is_wired else "idle")
            elif is_wired and (beams := "".join(self._beams(layer, source, target, lit, style))):
                yield beams
            else:
                yield svg.sign(((source.right + target.x) / 2, target.body.middle[1] + 18), "→")

    def _beams(
        self, layer: Layer, source: Stack, target: Stack, lit: dict[int, _Lit], style: str
    ) -> Iterator[str]:
        """A band across the gap, from the wired rows of one map to those of the next."""
        for channel, start in _ends(source, lit[source.index], right=True):
            for output, end in _ends(target, lit[target.index], right=False):
                if source.is_colour_photo or _joins(layer, source.index, channel, output):
                    corners = (start[0], end[0], end[1], start[1])
                    yield svg.path(
                        "M" + "L".join(f"{x:.0f} {y:.0f}" for x, y in corners) + "z", f"beam {style}"
                    )

    def _bypass(self, source: Stack, target: Stack, style: str) -> str:
        """A wire that skips layers or goes on to another line, from under one layer to above the other."""
        is_level = self.line_of[source.index] == self.line_of[target.index]
        if not is_level and source.index == target.index - 1:
            return ""
        line = [
            each for each in self.stacks.values() if self.line_of[each.index] == self.line_of[target.index]
        ]
        x, (to_x, _), top = source.x + 0.85 * source.width, target.middle, min(each.y for each in line) - 16
        if is_level:
            route = f"M{x:.0f} {source.y - 2:.0f}V{top:.0f}H{to_x:.0f}V{target.y - 2:.0f}"
            return svg.path(route + "m-6-7l6 7l6-7", f"bypass {style}")
        # Too far for a wire, so both ends carry the source's name.
        name = "the input" if source.index == INPUT else self.run.network.layers[source.index].name
        look = f"strong {'muted' if style == 'idle' else style}"
        return svg.text(to_x, target.y - 7, f"from {svg.clipped(name, 12)}", look, 15)

    def _sentence(self, cell: Cell, masks: dict[int, Array]) -> str:
        layers, parts = self.run.network.layers, []
        if self.index != INPUT:
            reads = (
                self._amount(masks[INPUT], "the input") if INPUT in masks else "no input cell, only padding"
            )
            parts.append(f"is wired to {reads}")
        if self.index < len(layers) - 1:
            last = max(masks)
            if last == self.index:
                parts.append("is never read by a later layer")
            else:
                dead_end = ", and goes no further" * (last < len(layers) - 1)
                parts.append(f"reaches {self._amount(masks[last], layers[last].title)}{dead_end}")
        subject = "This cell" if len(cell) == 3 else "This entry"
        return f"{subject} {', and '.join(parts) or 'feeds nothing yet, as there are no layers'}."

    @staticmethod
    def _amount(mask: Array, owner: str) -> str:
        total, noun = int(np.count_nonzero(mask)), "cells" if mask.ndim == 3 else "entries"
        if total == mask.size:
            return f"all {total:,} {noun} of {owner}" if total > 1 else f"the one value of {owner}"
        amount = f"{total:,} of the {mask.size:,} {noun} of {owner}"
        if mask.ndim == 1 or total == 1:
            return amount
        plane = np.asarray(mask.any(axis=0))
        box = plane[bounds(plane)]
        return f"{amount} ({'a' if box.all() else 'with holes, in a'} patch of {dims(box.shape)})"


def _ends(stack: Stack, lit: _Lit, *, right: bool) -> Iterator[tuple[int, tuple[Point, Point]]]:
    """For each map with wired cells, the top and bottom of those cells on one side."""
    for channel, panel, plane in zip(lit.channels, stack.panels, lit.planes, strict=True):
        if plane.any():
            cells = panel.grid.part(*bounds(plane))
            # A band stops short of digits, and runs over a heat map right up to the cells.
            side = panel.grid if panel.grid.digits or len(stack.shape) == 1 else cells
            x = side.right if right else side.x
            yield channel, ((x, cells.y), (x, cells.bottom))


def _joins(layer: Layer, source: int, channel: int, output: int) -> bool:
    """Whether a layer's output map reads this map of one of its feeds."""
    feed = next(each for each in layer.feeds if each.number == source)
    if len(layer.shape) == 1 or len(feed.shape) == 1:
        return True
    if isinstance(layer, Sliding):
        return channel * layer.groups // feed.shape[0] == output * layer.groups // layer.shape[0]
    if layer.type == "concat":
        starts = np.cumsum([0, *(each.shape[0] for each in layer.feeds)])
        return any(
            each == feed and start + channel == output
            for each, start in zip(layer.feeds, starts, strict=False)
        )
    return channel == output or feed.shape[0] == 1
