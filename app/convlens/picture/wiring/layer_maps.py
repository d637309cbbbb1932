"""One layer in the wiring picture: its title, a few of its maps, and a count of its wired cells."""

from collections.abc import Sequence
from typing import NamedTuple
from weakref import proxy

import numpy as np

from convlens.engine.network import INPUT
from convlens.picture.drawing import svg
from convlens.picture.drawing.colour import heat_png, photo_png
from convlens.picture.drawing.grid import Grid
from convlens.picture.drawing.layout import Box, Point, column, padded
from convlens.picture.drawing.panels import MapPanel
from convlens.picture.view import View
from convlens.picture.wiring.masks import bounds, spotlight
from convlens.scene.tensor import Array
from convlens.words import counted, dims

LONGEST_NAME = 14
_HEADING, _CAPTION = 32, 66
_MOST_MAPS = 3
# Cells smaller than this get a magnifier, when few enough of them are wired.
_SMALL_CELL = 7
_MOST_MAGNIFIED = 11


class MapSizes(NamedTuple):
    """For a map in digits, for one as a heat map, and for all of a layer's maps together."""

    digits: Point
    heat_side: float
    height: float


class Omitted(Box):
    """Stands for a run of layers that there is no room for."""

    def __init__(self, count: int) -> None:
        self._words = f"{count} layers"
        super().__init__(svg.text_width(self._words), 70)

    def draw(self) -> str:
        x, y = self.middle
        return svg.text(x, y - 16, "…", "bold muted", 36) + svg.text(x, y + 22, self._words, "muted")


class LayerMaps(Box):
    def __init__(self, view: View, index: int, room: MapSizes, *, ruled: bool = False) -> None:
        self._ruled = ruled
        network = view.run.network
        self.view: View = proxy(view)
        self.index, self.values = index, view.run.values(index)
        self.shape = self.values.shape
        self.pixels = network.blueprint.pixels if index == INPUT else None
        self.is_colour_photo = self.pixels is not None and len(self.pixels) == 3
        self.maps = self.shape[0] if len(self.shape) == 3 and not self.is_colour_photo else 1
        self.title = network.title(index)
        if index != INPUT and any(
            feed.number == index for later in network.layers[index + 2 :] for feed in later.feeds
        ):
            # A skip connection that is too long for a wire goes by this name.
            self.title += f" “{svg.clipped_name(network.layers[index].name, LONGEST_NAME)}”"

        def panel() -> MapPanel:
            return MapPanel(
                self.shape,
                view.notation_of(index),
                room.digits[1],
                self._name(self.maps - 1),
                heat_side=room.heat_side,
                room=room.digits,
            )

        self.panels = [panel()]
        fitting = int(room.height // self.panels[0].height)
        self.panels += [panel() for _ in range(min(self.maps, _MOST_MAPS, fitting) - 1)]
        self.body = column(*self.panels, gap=4)
        whole = padded(self.body, top=_HEADING, bottom=_CAPTION)
        super().__init__(max(whole.width, svg.text_width(self.title), 120), whole.height)
        self.hold(whole, (self.width - whole.width) / 2, 0)

    def channels_for(self, mask: Array | None) -> list[int]:
        """The channels on show: wired ones before others, and in order."""
        if mask is None or self.maps == len(self.panels):
            return list(range(len(self.panels)))
        return sorted(np.argsort(~mask.any(axis=(1, 2)), kind="stable")[: len(self.panels)].tolist())

    def backdrop(self, channels: Sequence[int]) -> str:
        names = (
            svg.text(self.middle[0], panel.y + 16, self._name(channel), "muted")
            for channel, panel in zip(channels, self.panels, strict=True)
        )
        return (
            svg.text(self.middle[0], self.y + 16, self.title, "bold")
            + "".join(names)
            + self.pictures(channels)
        )

    def pictures(self, channels: Sequence[int]) -> str:
        parts = []
        for channel, panel in zip(channels, self.panels, strict=True):
            hooks = (
                f" data-channel='{channel}'" if len(self.shape) == 3 else f" data-entries='{self.shape[0]}'"
            )
            hooks += f" data-source='{self.index}'"
            if self.index == self.view.index:
                hooks += panel.lands(channel)
            plane, limit = panel.plane(self.values, channel), panel.limit(self.values, channel)
            png = None if panel.grid.digits else self._png(panel, channel, slice(None), slice(None))
            parts.append(panel.grid.draw(plane, "map", limit=limit, hooks=hooks, png=png))
            if self._ruled and panel.grid.across >= _SMALL_CELL:
                parts.append(panel.grid.lattice._replace(digits=True).rules())
        return "".join(parts)

    def planes(self, channels: Sequence[int], mask: Array | None) -> list[Array]:
        """The mask as it lies on each panel."""
        grid = self.panels[0].grid
        if mask is None:
            return [np.zeros((grid.rows, grid.columns), bool)] * len(channels)
        if self.is_colour_photo:
            return [np.asarray(mask.any(axis=0))]
        return [self.panels[0].plane(mask, channel) == 1 for channel in channels]

    def marks(self, channels: Sequence[int], planes: Sequence[Array], style: str) -> str:
        parts = []
        for channel, panel, plane in zip(channels, self.panels, planes, strict=True):
            parts.append(spotlight(panel.grid, plane, style, f" data-wired='{self.index} {channel}'"))
            if panel.grid.across < _SMALL_CELL and len(self.shape) == 3 and plane.any():
                parts.append(self._magnifier(panel, channel, plane, style or "ink"))
        return "".join(parts)

    def caption(self, first: str, second: str, style: str) -> str:
        x, top = self.middle[0], self.body.bottom
        # What does not fit under the maps is left to the sentence.
        fitting = [
            words if svg.text_width(words, weight=700) <= self.width + 44 else words.partition(" in ")[0]
            for words in (first, second)
        ]
        lines = zip(fitting, (top + 22, top + 50), (style, "muted"), strict=True)
        return "".join(
            svg.text(x, y, words, look)
            for words, y, look in lines
            if words and svg.text_width(words) <= self.width + 46
        )

    def tally(self, mask: Array) -> tuple[str, str]:
        """How many cells are wired, and how they lie: "18 cells" and "3×3 in 2 maps"."""
        total = int(np.count_nonzero(mask))
        amount = counted(total, "cell") if mask.ndim == 3 else counted(total, "entry", "entries")
        if total == mask.size > 1:
            return f"all {total:,}", ""
        if mask.ndim == 1 or total == 1:
            return amount, ""
        plane = np.asarray(mask.any(axis=0))
        box, maps = plane[bounds(plane)], int(np.count_nonzero(mask.any(axis=(1, 2))))
        lie = dims(box.shape) if box.all() else f"within {dims(box.shape)}"
        noun = "channel" if self.index == INPUT else "map"
        return f"{lie} in {counted(maps, noun)}" if len(mask) > 1 else lie, amount

    def _name(self, channel: int) -> str:
        if self.maps == 1:
            return dims(self.shape)
        if self.index == INPUT:
            return f"Channel {self.view.channel_name(INPUT, channel)}"
        return f"Map {channel}"

    def _png(self, panel: MapPanel, channel: int, rows: slice, columns: slice) -> bytes:
        # More pixels than this would never be seen, and every frame that changes map sends them.
        side = max(64, round(panel.grid.width * 0.7))
        if self.pixels is not None:
            return photo_png((self.pixels if self.is_colour_photo else self.pixels[0])[..., rows, columns])
        plane = np.nan_to_num(panel.plane(self.values, channel)[rows, columns])
        return heat_png(plane, panel.limit(self.values, channel), side)

    def _magnifier(self, panel: MapPanel, channel: int, plane: Array, style: str) -> str:
        """The wired cells again, large, in the corner furthest from them."""
        grid, (rows, columns) = panel.grid, bounds(plane)
        reach = max(rows.stop - rows.start, columns.stop - columns.start, 3) + 2
        side = 0.42 * min(grid.width, grid.height)
        if reach > min(_MOST_MAGNIFIED + 2, grid.rows, grid.columns) or side / reach < 2 * grid.across:
            return ""
        top, left = (
            min(max(0, (part.start + part.stop - reach) // 2), size - reach)
            for part, size in ((rows, grid.rows), (columns, grid.columns))
        )
        near = slice(top, top + reach), slice(left, left + reach)
        lens = Grid(reach, reach, grid.notation, (0, 0), side)
        lens.place(
            grid.x + 5 if 2 * left + reach > grid.columns else grid.right - lens.width - 5,
            grid.y + 5 if 2 * top + reach > grid.rows else grid.bottom - lens.height - 5,
        )
        hooks = f" data-source='{self.index}' data-channel='{channel}' data-top='{top}' data-left='{left}'"
        cells = lens.draw(plane[near], "magnifier", hooks=hooks, png=self._png(panel, channel, *near))
        return "".join(
            (
                svg.around(lens, "halo", 1),
                cells,
                lens.lattice._replace(digits=True).rules(),
                svg.around(lens, "axis", 1),
                spotlight(lens, plane[near], style),
            )
        )
