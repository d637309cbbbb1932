"""A convolution's gallery: all its filters at once, and what one of them looks for."""

from collections.abc import Iterator, Mapping

import numpy as np

from convlens.engine.cursor import Cursor
from convlens.engine.layer import Cell, Step, cell_at
from convlens.engine.layers.conv import Conv, Convolution
from convlens.engine.layers.weighted import Weighted
from convlens.engine.network import INPUT, Network
from convlens.engine.patches import crop_of, extents_at
from convlens.engine.run import Run
from convlens.errors import SceneError
from convlens.picture.diagrams.base import Diagram
from convlens.picture.drawing import svg
from convlens.picture.drawing.colour import heat_png, photo_png, photo_webp
from convlens.picture.drawing.layout import Box, Point, column, row
from convlens.picture.drawing.panels import Titled
from convlens.picture.drawing.space import WALL, Space
from convlens.picture.gallery.findings import Growth, Patch, Search
from convlens.picture.gallery.samples import Samples
from convlens.picture.slow import SlowWork, in_order
from convlens.picture.view import Frame, Way
from convlens.scene.tensor import Array, Shape
from convlens.words import counted, dims

FILTERS, LOOKS_FOR = "filters", "looks_for"
_ON_A_PAGE = 64
_GAP, _CAPTION, _THINNEST = 10, 32, 20
# A filter that training has all but switched off stays grey, and is not blown up into static.
_FAINTEST = 0.1
# Smaller pictures keep their square pixels.
_SMOOTH_FROM = 40


def has_gallery(network: Network, index: int) -> bool:
    is_convolution = index != INPUT and isinstance(network.layers[index], Convolution)
    return is_convolution and len(network.input_shape) == 3


def _require_gallery(network: Network, index: int) -> None:
    if not has_gallery(network, index):
        raise SceneError('this picture needs "layer" to be a convolution, in a scene whose input is maps')


def _shows_weights(network: Network, index: int) -> bool:
    """True where the filters lie on the pixels themselves, in grey or in colour."""
    layer, earlier = network.layers[index], network.layers[:index]
    if not isinstance(layer, Conv) or layer.groups > 1 or layer.feed.shape != network.input_shape:
        return False
    is_first = layer.feed.number == INPUT or not any(isinstance(each, Weighted) for each in earlier)
    return is_first and (layer.channels == 1 or bool(network.blueprint.channel_names))


def gallery_work(run: Run, cursor: Cursor) -> SlowWork:
    _require_gallery(run.network, cursor.layer)
    jobs = [] if _shows_weights(run.network, cursor.layer) else [Search.of(run, cursor.layer)]
    return in_order("Running the network on each sample picture…", *jobs)


def filter_work(run: Run, cursor: Cursor) -> SlowWork:
    _require_gallery(run.network, cursor.layer)
    number = cursor.cell[0]
    jobs = Search.of(run, cursor.layer), Growth.of(run, cursor.layer, number)
    return in_order(f"Searching the pictures, and growing one for filter {number}…", *jobs)


class _Tiles(Box):
    """Places for pictures of one shape, in rows, each with a caption underneath if `captioned`."""

    def __init__(self, count: int, lanes: int, side: float, plane: Point, *, captioned: bool) -> None:
        height, width = (max(_THINNEST, side * each / max(1, *plane)) for each in plane)
        self.slots, self.captioned = [Box(width, height) for _ in range(count)], captioned
        across, down = width + _GAP, height + _GAP + (_CAPTION if captioned else 0)
        super().__init__(min(lanes, count) * across - _GAP, -(-count // lanes) * down - _GAP)
        for number, slot in enumerate(self.slots):
            self.hold(slot, number % lanes * across, number // lanes * down)

    def blanks(self, count: int) -> str:
        return "".join(svg.around(slot, "empty") for slot in self.slots[:count])

    def fitted(self, number: int, plane: Shape) -> Box:
        """A picture that is cut short by its photo's edge keeps its proportions."""
        slot = self.slots[number]
        if min(slot.width, slot.height) == _THINNEST:
            return slot
        scale = min(slot.height / plane[0], slot.width / plane[1])
        box = Box(plane[1] * scale, plane[0] * scale)
        box.x, box.y = slot.middle[0] - box.width / 2, slot.middle[1] - box.height / 2
        return box

    def tile(self, number: int, image: str, caption: str = "", way: int | None = None) -> str:
        slot = self.slots[number]
        drawn = image + svg.around(slot, "rule")
        if caption and self.captioned and svg.text_width(caption) <= slot.width + _GAP:
            drawn += svg.text(slot.middle[0], slot.bottom + _CAPTION / 2 + 2, caption, "muted")
        return drawn if way is None else f"<g data-way='{way}'>{drawn}</g>"

    def photo(self, number: int, pixels: Array, caption: str = "", way: int | None = None) -> str:
        if not pixels.size:
            return ""
        box = self.fitted(number, pixels.shape[-2:])
        if max(pixels.shape[-2:]) < _SMOOTH_FROM:
            image = svg.image(box, photo_png(pixels), "heat")
        else:
            channels, side = pixels.reshape(-1, *pixels.shape[-2:]), round(1.5 * max(box.width, box.height))
            image = svg.image(box, photo_webp(channels, side), kind="webp")
        return self.tile(number, image, caption, way)

    def ring(self, number: int) -> str:
        slot = self.slots[number]
        return svg.rect(slot.x - 2, slot.y - 2, slot.width + 4, slot.height + 4, "frame", 3)


class _Gallery(Diagram):
    is_still = True
    layer: Convolution

    def __init__(self, run: Run, cursor: Cursor, space: Space = WALL) -> None:
        network, index = run.network, cursor.layer
        _require_gallery(network, index)
        layer = network.layers[index]
        assert isinstance(layer, Convolution)
        self.layer, self.samples, self.shows_weights = layer, Samples(run), _shows_weights(network, index)
        self.extents = rows, columns = extents_at(network, index)
        self.field = min(rows.size, rows.input_size), min(columns.size, columns.input_size)
        self.kernel = layer.axes[0].kernel, layer.axes[1].kernel
        super().__init__(run, cursor, space)

    @classmethod
    def suits(cls, network: Network, cursor: Cursor) -> bool:
        return has_gallery(network, cursor.layer)

    def strongest(self, number: int) -> Cell:
        """The landing where a filter answers the scene's own input most."""
        return (number, *cell_at(self.shape[1:], int(self.values[number].argmax())))

    def weights(self, number: int) -> Array:
        """As pixels: mid grey is zero."""
        kernel, largest = self.layer.kernels[number], float(np.abs(self.layer.kernels).max())
        limit = max(float(np.abs(kernel).max()), _FAINTEST * largest) or 1
        return self.samples.pixels(0.5 + kernel / limit / 2)

    @property
    def searched(self) -> str:
        samples = self.samples
        return f"the input and {samples.count} sample {samples.noun}" if samples.count else "the input"


class FiltersDiagram(_Gallery):
    """Weights where they make a picture, and otherwise each filter's strongest patch."""

    beats, tab = 2, "Filters"

    def page(self, cell: Cell) -> range:
        first = cell[0] - cell[0] % _ON_A_PAGE
        return range(first, min(first + _ON_A_PAGE, self.shape[0]))

    def place(self, cell: Cell) -> str:
        page = self.page(cell)
        if len(page) == self.shape[0]:
            return counted(len(page), "filter")
        return f"Filters {page[0]:,} to {page[-1]:,} of {self.shape[0]:,}"

    def beside(self, cell: Cell, direction: int) -> Cell | None:
        first = self.page(cell)[0] + direction * _ON_A_PAGE
        return self.strongest(first) if 0 <= first < self.shape[0] else None

    def ways(self, cell: Cell) -> list[Way]:
        cursors = (Cursor(self.index, self.strongest(each), picture=LOOKS_FOR) for each in self.page(cell))
        return [Way(f"What filter {cursor.cell[0]} looks for", cursor) for cursor in cursors]

    def layouts(self) -> Iterator[Box]:
        count, plane = min(self.shape[0], _ON_A_PAGE), self.kernel if self.shows_weights else self.field
        for side in range(220, 24, -4):
            arrangements = (
                _Tiles(count, lanes, side, plane, captioned=side >= 68) for lanes in (8, 16, 4, 2, 32)
            )
            self.tiles = self.space.best(*arrangements)
            yield self.tiles

    def draw(self, step: Step) -> Frame:
        page, filters = self.page(step.cell), counted(self.shape[0], "filter")
        if self.shows_weights:
            pictures = [self.weights(number) for number in page]
            tone = "colour " if self.samples.is_colour else ""
            shown = f"Each filter's weights make a small {tone}picture, with grey for zero."
        else:
            search = Search.of(self.run, self.index)
            pictures = search.pixels([patch for number in page for patch in search.patches(number)[:1]])
            shown = f"Each filter is shown by the patch that excites it most, in {self.searched}."
        tiles = (
            self.tiles.photo(slot, pixels, str(page[slot]), way=slot) for slot, pixels in enumerate(pictures)
        )
        # A lesson's view has no cursor to mark.
        ring = self.tiles.ring(page.index(step.cell[0])) if self.cursor.cell and len(page) > 1 else ""
        opening = f"This layer has {filters}, and each cell sees up to {dims(self.field)} of the input."
        return Frame(
            [self.tiles.blanks(len(page)) + svg.from_beat(1, *tiles) + ring], "", [], [opening, shown]
        )


class LooksForDiagram(_Gallery):
    """One filter, the patches that excite it most, and a picture grown to excite it."""

    beats, tab = 3, "Looks for"

    @classmethod
    def suits(cls, network: Network, cursor: Cursor) -> bool:
        return cursor.picture in (FILTERS, LOOKS_FOR) and super().suits(network, cursor)

    def place(self, cell: Cell) -> str:
        return f"Filter {cell[0]:,} of {self.shape[0]:,}"

    def beside(self, cell: Cell, direction: int) -> Cell | None:
        return self.strongest(cell[0] + direction) if 0 <= cell[0] + direction < self.shape[0] else None

    def patches(self, cell: Cell) -> list[Patch]:
        return Search.of(self.run, self.index).patches(cell[0])

    def growth(self, cell: Cell) -> Growth:
        growth = Growth.of(self.run, self.index, cell[0])
        growth.finish()
        return growth

    def ways(self, cell: Cell) -> list[Way]:
        ways = [Way("This filter's strongest sum on the input", Cursor(self.index, self.strongest(cell[0])))]
        for patch in self.patches(cell):
            where = "The input" if patch.sample is None else self.samples.title(patch.sample)
            label = f"{where}: the sum at row {patch.cell[1]}, col {patch.cell[2]}"
            ways.append(Way(label, Cursor(self.index, patch.cell), patch.sample))
        return ways

    def figures_at(self, cell: Cell) -> Mapping[str, object]:
        growth, best = self.growth(cell), [patch.value for patch in self.patches(cell)[:1]]
        return {"best_patch": best, "noise": growth.before, "grown": growth.after}

    def layouts(self) -> Iterator[Box]:
        own_plane = self.kernel if self.shows_weights else (self.shape[1], self.shape[2])
        count = max(1, Search.of(self.run, self.index).most_patches())
        for side in range(240, 30, -6):
            self.own = _Tiles(1, 1, 1.3 * side, own_plane, captioned=False)
            self.grown = _Tiles(1, 1, 2.2 * side, self.field, captioned=False)
            self.found = _Tiles(count, 4, side, self.field, captioned=True)
            self.panels = own, found, grown = (
                Titled(self.own, self._own_title(self.shape[0] - 1)),
                Titled(self.found, "Strongest patches"),
                Titled(self.grown, "Grown from noise"),
            )
            if self.space.tall:
                yield column(row(own, grown, gap=36), found, gap=24)
            else:
                yield row(own, found, grown, gap=48)

    def _own_title(self, number: int) -> str:
        return f"Filter {number}" if self.shows_weights else f"Map {number}"

    def draw(self, step: Step) -> Frame:
        number, patches, growth = step.cell[0], self.patches(step.cell), self.growth(step.cell)
        if self.shows_weights:
            own = self.own.photo(0, self.weights(number), way=0)
            opening = f"Filter {number} has these {dims(self.kernel)} weights, with grey for zero."
        else:
            own = self.own.tile(0, svg.image(self.own.slots[0], heat_png(self.values[number]), "heat"), way=0)
            opening = f"Filter {number} makes this map. Each cell sees up to {dims(self.field)} of the input."
        crops = Search.of(self.run, self.index).pixels(patches)
        found = (self._patch(slot, *each) for slot, each in enumerate(zip(patches, crops, strict=True)))
        titles = self._own_title(number), "Strongest patches", "Grown from noise"
        parts = [
            *(panel.title(title, "bold") for panel, title in zip(self.panels, titles, strict=True)),
            own + self.found.blanks(len(patches)) + self.grown.blanks(1),
            svg.from_beat(1, *found),
            svg.from_beat(2, self.grown.photo(0, growth.pixels)),
        ]
        is_framed = self.samples.count and any(patch.sample is None for patch in patches)
        before, after = (self.notation(each).spoken for each in (growth.before, growth.after))
        says = [
            opening,
            f"These patches excite it most, in {self.searched}."
            + (" A frame marks the input's." if is_framed else ""),
            f"Gradient ascent on the pixels takes the filter's sum from {before} on noise to {after}."
            if growth.after > growth.before
            else f"Gradient ascent finds no way up from noise, where the filter's sum is {before}.",
        ]
        return Frame(["".join(parts)], "", [], says)

    def _patch(self, slot: int, patch: Patch, pixels: Array) -> str:
        drawn = self.found.photo(slot, pixels, self.notation(patch.value).marked, way=slot + 1)
        if any(extent.size > extent.input_size for extent in self.extents) and self.field[0] > 1:
            drawn += self._landing(slot, patch)
        return drawn + (self.found.ring(slot) if patch.sample is None and self.samples.count else "")

    def _landing(self, slot: int, patch: Patch) -> str:
        """Where the field is larger than the picture, a circle says where it is centred."""
        crop = crop_of(self.extents, *patch.cell[1:])
        box = self.found.fitted(slot, tuple(part.stop - part.start for part in crop))
        down, across = (
            min(
                max((at + 0.5) / extent.cells * extent.input_size - part.start, 0) / (part.stop - part.start),
                1,
            )
            for at, extent, part in zip(patch.cell[1:], self.extents, crop, strict=True)
        )
        place = f"cx='{svg.at(box.x + across * box.width)}' cy='{svg.at(box.y + down * box.height)}' r='9'"
        return f"<circle class='halo' {place}/><circle class='ring' {place}/>"
