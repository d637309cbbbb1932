"""Lays every layer out, and marks what the cursor's cell reads and what it reaches."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from math import ceil, sqrt
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from convlens.engine.field import reach, receptive_field
from convlens.engine.layer import Cell, Layer, Step
from convlens.engine.network import INPUT
from convlens.engine.signals import is_signal
from convlens.picture.diagrams.base import chain
from convlens.picture.drawing import svg
from convlens.picture.drawing.grid import NO_ROOM
from convlens.picture.drawing.layout import Box, Point, column, padded, row
from convlens.picture.view import Frame, View, channel_of
from convlens.picture.wiring.layer_maps import LONGEST_NAME, LayerMaps, MapSizes, Omitted
from convlens.picture.wiring.masks import bounds
from convlens.scene.tensor import Array
from convlens.words import counted, dims

# The colours of what a cell reads, and of what it reaches.
BEFORE, AFTER = "c0", "c1"
_GAP = 50
# The width of a map in digits, the side of a heat map, and the height that a layer's maps share.
_SIZES = ((440, 400, 660), (340, 300, 620), (340, 300, 0), (270, 230, 0), (180, 170, 0), (140, 130, 0))
# How many layers around the cursor's are tried, when the whole network does not fit.
_NEIGHBOURHOODS = (17, 13, 11, 9, 7, 5, 3, 1)


class _Lit(NamedTuple):
    """A layer's maps on show, and the wired cells of each."""

    channels: list[int]
    planes: list[Array]


class WiringView(View):
    """Every layer that there is room for, with all that the cell is wired to marked at once."""

    beats = 1

    def choices(self) -> Iterator[tuple[Sequence[int], Sequence[tuple[int, int, int]]]]:
        """The layers to show, and the sizes to try: all of them, or else both ends and the nearest."""
        every = range(INPUT, len(self.network.layers))
        yield every, _SIZES
        nearest = sorted(every, key=lambda index: abs(index - self.index))
        for count in _NEIGHBOURHOODS:
            kept = {every[0], *nearest[:count], every[-1]}
            # A lone layer takes no more room than the words that would stand for it.
            shown = [index for index in every if index in kept or {index - 1, index + 1} <= kept]
            yield shown, _SIZES[-2:] if count < 9 else _SIZES[-2:-1]

    def beat_of(self, index: int) -> int:
        """When a layer's wired cells appear."""
        return 0

    def layouts(self) -> Iterator[Box]:
        # Each frame marks every cell of every layer.
        cells = sum(self.run.values(index).size for index in range(INPUT, len(self.network.layers)))
        self.frames_per_batch = 16 if cells < 250_000 and len(self.network.layers) < 31 else 1
        for indexes, sizes in self.choices():
            self.indexes = indexes
            for digits, heat, height in sizes:
                yield self._laid_out(self._columns(MapSizes((digits, min(digits * 1.3, 440)), heat, height)))

    def _laid_out(self, columns: list[LayerMaps]) -> Box:
        self.columns, self._omitted = {shown.index: shown for shown in columns}, self._gaps()
        self.output = self.columns[self.index].panels[0]
        boxes: list[Box] = [
            each for shown in columns for each in (self._omitted.get(shown.index), shown) if each
        ]
        lines = self._evenly(boxes, self.space.inner_width)
        numbers = {each: number for number, line in enumerate(lines) for each in line}
        self.line_of = {shown.index: numbers[shown] for shown in columns}
        return padded(column(*(row(*line, gap=_GAP) for line in lines), gap=34), top=20, left=24, right=24)

    def _gaps(self) -> dict[int, Omitted]:
        """The layers that are left out, by the layer that follows them."""
        return {
            after: Omitted(after - before - 1)
            for before, after in pairwise(self.indexes)
            if after > before + 1
        }

    def _columns(self, room: MapSizes) -> list[LayerMaps]:
        shapes = [self.network.shape(index) for index in self.indexes]
        sides = [max(shape[1:], default=ceil(sqrt(shape[0]))) for shape in shapes]
        # Between true scale and none, so that deep maps shrink and can still be pointed at.
        scales = [max(0.55, (side / max(sides)) ** 0.3) for side in sides]
        return [
            LayerMaps(self, index, room._replace(heat_side=room.heat_side * scale))
            for index, scale in zip(self.indexes, scales, strict=True)
        ]

    def _evenly(self, columns: list[Box], most: int) -> list[list[Box]]:
        """As few lines as fit, of about one length."""
        most -= 48
        count = len(self._lines(columns, most))
        least = round(sum(shown.width + _GAP for shown in columns) / count) - _GAP
        tries = (self._lines(columns, width) for width in (*range(least, most, 60), most))
        return next(lines for lines in tries if len(lines) <= count)

    @staticmethod
    def _lines(columns: list[Box], width: float) -> list[list[Box]]:
        lines: list[list[Box]] = []
        for shown in columns:
            if not lines or sum(each.width + _GAP for each in lines[-1]) + shown.width > width:
                lines.append([])
            lines[-1].append(shown)
        return lines

    def draw(self, step: Step) -> Frame:
        network, cell = self.network, step.cell
        masks = receptive_field(network, self.index, cell) | reach(network, self.index, cell)
        masks = {index: mask for index, mask in masks.items() if mask.any()}
        backdrop, marks, lit = ["".join(each.draw() for each in self._omitted.values())], [], {}
        for index, shown in self.columns.items():
            mask, style = masks.get(index), self._style(index)
            channels = shown.channels_for(mask)
            lit[index] = _Lit(channels, shown.planes(channels, mask))
            backdrop.append(self.keep((index, *channels), partial(shown.backdrop, channels)))
            lights = shown.marks(*lit[index], style)
            if mask is None:
                lights += shown.caption("not wired", "", "muted")
            elif index != self.index:
                lights += shown.caption(*shown.tally(mask), f"bold {style}")
            marks.append(svg.from_beat(self.beat_of(index), lights))
        chosen = self.columns[self.index]
        value = svg.result(step.value, chosen.caption("This cell", self.notation(step.value).marked, "bold"))
        wires = (
            svg.from_beat(self.beat_of(layer.feed.number), *self._wires(layer, lit, masks))
            for layer in network.layers
            if layer.index in lit
        )
        panel = chosen.panels[lit[self.index].channels.index(channel_of(cell)) if chosen.maps > 1 else 0]
        live = svg.group("placed wiring", *wires, *marks, value)
        return Frame(backdrop, live, [panel.cursor()], self.sentences(cell, masks))

    def _before(self, index: int) -> int:
        return self.indexes[self.indexes.index(index) - 1]

    def _style(self, index: int) -> str:
        return "" if index == self.index else BEFORE if index < self.index else AFTER

    def _wires(self, layer: Layer, lit: dict[int, _Lit], masks: dict[int, Array]) -> Iterator[str]:
        target = self.columns[layer.index]
        style = BEFORE if layer.index <= self.index else AFTER
        for number in dict.fromkeys(feed.number for feed in layer.feeds):
            if not (source := self.columns.get(number)):
                continue
            # A branch that goes around the chosen layer carries nothing to or from the chosen cell.
            is_wired = number in masks and layer.index in masks and not number < self.index < layer.index
            if is_wired and layer.merges and style == BEFORE:
                parts = zip(layer.feeds, layer.reads(masks[layer.index]), strict=True)
                is_wired = any(feed.number == number and part.any() for feed, part in parts)
            is_beside = number == self._before(layer.index) and layer.index not in self._omitted
            if not is_beside or self.line_of[number] != self.line_of[layer.index]:
                yield self._bypass(source, target, style if is_wired else "idle")
            elif is_wired and (beams := "".join(self._beams(layer, source, target, lit, style))):
                yield beams
            else:
                yield svg.sign(((source.right + target.x) / 2, target.body.middle[1] + 18), "→")

    def _beams(
        self, layer: Layer, source: LayerMaps, target: LayerMaps, lit: dict[int, _Lit], style: str
    ) -> Iterator[str]:
        """A band across the gap, from the wired rows of one map to those of the next."""
        for channel, start in _ends(source, lit[source.index], right=True):
            for output, end in _ends(target, lit[target.index], right=False):
                if source.is_colour_photo or _joins(layer, source.index, channel, output):
                    corners = (start[0], end[0], end[1], start[1])
                    yield svg.path(
                        "M" + "L".join(f"{x:.0f} {y:.0f}" for x, y in corners) + "z", f"beam {style}"
                    )

    def _bypass(self, source: LayerMaps, target: LayerMaps, style: str) -> str:
        """A wire that skips layers or goes on to another line, from under one layer to above the other."""
        is_level = self.line_of[source.index] == self.line_of[target.index]
        if not is_level and source.index == self._before(target.index) and target.index not in self._omitted:
            return ""
        line = [
            each for each in self.columns.values() if self.line_of[each.index] == self.line_of[target.index]
        ]
        x, (to_x, _), top = source.x + 0.85 * source.width, target.middle, min(each.y for each in line) - 16
        if is_level:
            route = f"M{x:.0f} {source.y - 2:.0f}V{top:.0f}H{to_x:.0f}V{target.y - 2:.0f}"
            return svg.path(route + "m-6-7l6 7l6-7", f"bypass {style}")
        # Too far for a wire, so both ends carry the source's name.
        name = "the input" if source.index == INPUT else self.network.layers[source.index].name
        look = f"strong {'muted' if style == 'idle' else style}"
        return svg.text(to_x, target.y - 12, f"from {svg.clipped_name(name, LONGEST_NAME)}", look)

    def sentences(self, cell: Cell, masks: dict[int, Array]) -> list[str]:
        layers, parts = self.network.layers, []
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
                dead_end = ", and goes no further" if last < len(layers) - 1 else ""
                parts.append(f"reaches {self._amount(masks[last], layers[last].title)}{dead_end}")
        subject = "This cell" if len(cell) == 3 else "This entry"
        return [f"{subject} {', and '.join(parts) or 'feeds nothing yet, as there are no layers'}."]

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
        if is_signal(mask.shape):
            return f"{amount} ({'' if box.all() else 'with holes, '}over {counted(box.size, 'position')})"
        return f"{amount} ({'a' if box.all() else 'with holes, in a'} patch of {dims(box.shape)})"


class GrowingField(WiringView):
    """The layers up to the cell's own. Its field grows by one layer a beat, back to the input."""

    def choices(self) -> Iterator[tuple[Sequence[int], Sequence[tuple[int, int, int]]]]:
        indexes = chain(self.network, self.index)
        self.beats = len(indexes)
        yield indexes, _SIZES

    def _gaps(self) -> dict[int, Omitted]:
        """What a chain passes over is another branch."""
        return {}

    def _columns(self, room: MapSizes) -> list[LayerMaps]:
        """One map of each layer, with cells of one size, so that the field is seen to grow."""
        sides = [max(self.network.shape(index)[1:], default=1) for index in self.indexes]
        return [
            LayerMaps(
                self, index, MapSizes(NO_ROOM, max(40, room.heat_side * side / max(sides)), 0), ruled=True
            )
            for index, side in zip(self.indexes, sides, strict=True)
        ]

    def beat_of(self, index: int) -> int:
        return self.beats - 1 - self.indexes.index(index)

    def sentences(self, cell: Cell, masks: dict[int, Array]) -> list[str]:
        says = ["How much of the input can this one cell see?"]
        for index in reversed(self.indexes[:-1]):
            maps = counted(self.network.shape(index)[0], "map")
            where = "the input" if index == INPUT else f"the {maps} that {self.network.title(index)} gives"
            says.append(f"The cell depends on {self._patch(masks.get(index))} in {where}.")
        return says

    @staticmethod
    def _patch(mask: Array | None) -> str:
        if mask is None or mask.ndim == 1:
            return "nothing" if mask is None else counted(int(mask.sum()), "entry", "entries")
        plane = np.asarray(mask.any(axis=0))
        if is_signal(mask.shape):
            return counted(int(plane.sum()), "position")
        return f"a patch of {dims(plane[bounds(plane)].shape)}"


class FieldOnInput(WiringView):
    """The input alone, small, with the part that the cell can see."""

    def layouts(self) -> Iterator[Box]:
        self.input = LayerMaps(self, INPUT, MapSizes((0, 0), 200, 0))
        yield self.input

    def figure(self) -> tuple[Markup, str]:
        """The picture, and what the cell sees in words."""
        maps, grid = self.input, self.input.panels[0].grid
        mask = receptive_field(self.network, self.index, self.cursor.cell)[INPUT]
        channels = maps.channels_for(mask)
        (plane,) = maps.planes(channels, mask)
        box = f"{grid.x - 4} {grid.y - 4} {grid.width + 8} {grid.height + 8}"
        picture = maps.pictures(channels) + maps.marks(channels, [plane], BEFORE)
        sees = (
            "it all" if plane.all() else dims(plane[bounds(plane)].shape) if plane.any() else "only padding"
        )
        return Markup(
            f"<svg class='picture' viewBox='{box}' aria-hidden='true'>{picture}</svg>"
        ), f"Sees {sees}"


def _ends(shown: LayerMaps, lit: _Lit, *, right: bool) -> Iterator[tuple[int, tuple[Point, Point]]]:
    """For each map with wired cells, the top and bottom of those cells on one side."""
    for channel, panel, plane in zip(lit.channels, shown.panels, lit.planes, strict=True):
        if plane.any():
            cells = panel.grid.part(*bounds(plane))
            # A band stops short of digits, and runs over a heat map right up to the cells.
            side = panel.grid if panel.grid.digits or len(shown.shape) == 1 else cells
            x = side.right if right else side.x
            yield channel, ((x, cells.y), (x, cells.bottom))


def _joins(layer: Layer, source: int, channel: int, output: int) -> bool:
    """Whether a layer's output map reads this map of one of its feeds."""
    feed = next(each for each in layer.feeds if each.number == source)
    if len(layer.shape) == 1 or len(feed.shape) == 1:
        return True
    return any(channel in fan.reads(output, feed.shape[0]) for fan in layer.fans() if fan.source == source)
