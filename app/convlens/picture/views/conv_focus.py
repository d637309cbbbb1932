"""A landing too large to show in numbers: each channel as small pictures, and one at a time opened."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from convlens.engine.geometry import gather, on_canvas
from convlens.engine.layers.conv import ConvStep
from convlens.engine.network import INPUT
from convlens.picture.drawing import svg
from convlens.picture.drawing.colour import photo_png
from convlens.picture.drawing.grid import NO_ROOM, Grid
from convlens.picture.drawing.layout import Box, column, row
from convlens.picture.drawing.opened import Opened, Part, part_shapes
from convlens.picture.drawing.panels import Sign, Titled
from convlens.picture.view import Frame, Piece
from convlens.picture.views.sliding import ChannelWindow

if TYPE_CHECKING:
    from convlens.picture.views.conv import ConvView

# In a space this many times wider than it is high, the numbers go beside the card rather than under it.
_WIDE = 2.4


class _Sizes(NamedTuple):
    map: int
    # Of a window or kernel as a small picture; 0 leaves these out.
    thumbnail: int
    # The most channels that the card lists, if they are more than the beats open.
    listed: int
    after: bool


_PICTURED = (
    _Sizes(340, 68, 4, True),
    _Sizes(290, 62, 0, True),
    _Sizes(220, 50, 0, False),
    _Sizes(150, 44, 0, False),
)
_PLAIN = (_Sizes(220, 0, 0, False), _Sizes(140, 0, 0, False))


class _Thumbnails(Box):
    """One channel's window ⊙ slice = products, on its line of the card."""

    def __init__(self, view: "ConvView", side: float) -> None:
        self._grids = [
            Grid(*view.kernel, each, NO_ROOM, side) for each in (view.given, view.weights, view.products)
        ]
        self._signs = Box(34, 0), Box(34, 0)
        whole = row(
            self._grids[0], self._signs[0], self._grids[1], self._signs[1], self._grids[2], Box(0, 34)
        )
        super().__init__(whole.width, whole.height)
        self.hold(whole, 0, 0)

    def draw(self, step: ConvStep, slot: int, beat: int, *, editable: bool) -> str:
        window, kernel, products = (
            grid.draw(each[slot], role, limit=float(np.abs(each[slot]).max()), hooks=f" data-slice='{slot}'")
            for grid, each, role in zip(
                self._grids,
                (step.windows, step.kernels, step.products),
                ("small", "kernel" if editable else "small", "small"),
                strict=True,
            )
        )
        signs = svg.sign(self._signs[0].middle, "⊙") + svg.sign(self._signs[1].middle, "=")
        return window + kernel + signs + self._grids[2].blank() + svg.from_beat(beat, products)

    def outline(self, part: Part, colour: str) -> str:
        return svg.group("placed", *(grid.part(*part).outline(colour) for grid in self._grids))


class Focus:
    """It makes the view's card and maps anew for each layout that it tries."""

    def __init__(self, view: "ConvView") -> None:
        self._view = view
        layer, self._colours = view.layer, view.network.blueprint.channel_names
        self._in_colour = bool(self._colours) and layer.feed.number == INPUT and layer.slices == 3

    def layouts(self) -> Iterator[Box]:
        view = self._view
        notations, titles = (view.given, view.weights, view.products), ("Window", view.longest_slice_title)
        opened = [
            Opened(each, view.kernel, notations, titles, view.widest) for each in part_shapes(view.kernel)
        ]
        pictured = (
            _PICTURED if view.layer.taps > 1 else tuple(each._replace(thumbnail=0) for each in _PICTURED)
        )
        for choices, parts in ((pictured, opened[:-2] or opened[:1]), (_PLAIN, opened)):
            # Each part is tried with the smallest pictures, and the first that fits gets the largest.
            self._make(choices[-1])
            self._opened = next((each for each in parts if view.space.holds(self._arranged(each))), parts[-1])
            for sizes in choices:
                self._make(sizes)
                yield self._arranged(self._opened)

    def _make(self, sizes: _Sizes) -> None:
        view = self._view
        self._input = ChannelWindow(view, 0, 0 if self._in_colour else sizes.map, None, sizes.map)
        self._where: Box = self._input.panel
        self._colour: list[Titled] = []
        if self._in_colour and sizes.thumbnail:
            self._patch, self._filter = (
                Grid(*view.kernel, view.weights, NO_ROOM, 0.62 * sizes.map) for _ in range(2)
            )
            self._colour, self._sign = (
                [Titled(self._patch, "Window"), Titled(self._filter, "Filter")],
                Sign(40),
            )
            self._where = row(self._where, Box(22, 0), self._colour[0], self._sign, self._colour[1])
        self._thumbnails = [
            _Thumbnails(view, sizes.thumbnail) for _ in range(view.lane_count) if sizes.thumbnail
        ]
        self._card = view.make_card(sizes.listed, self._thumbnails)
        self._maps = view.make_maps(
            (0.6 if sizes.after and view.activation else 1) * sizes.map, after=sizes.after
        )

    def _arranged(self, opened: Box) -> Box:
        space, where, card = self._view.space, self._where, self._card
        above = [column(row(where, card, maps, gap=36), opened, gap=20) for maps in self._maps]
        beside = [row(column(where, opened, gap=16), card, self._maps[0], gap=30)]
        return space.best(
            *(beside + above if space.width > _WIDE * space.height else above + beside),
            row(where, opened, card, self._maps[0], gap=26),
            column(row(where, self._maps[-1], gap=20), card, opened, gap=14),
            column(where, opened, row(card, self._maps[0], gap=20), gap=14),
            column(row(where, self._maps[-1], gap=20), row(card, opened, gap=24), gap=14),
        )

    def draw(self, step: ConvStep, lanes: list[tuple[int, str]]) -> Frame:
        view, opened, live = self._view, [], []
        for number, (slot, colour) in enumerate(lanes):
            part = self._opened.part(step.products[slot])
            opened.append(self._open(step, slot, part, colour, number + 1))
            if self._thumbnails:
                live.append(
                    self._thumbnails[number].draw(step, slot, number + 1, editable=not self._opened.is_whole)
                )
                opened[-1] += self._thumbnails[number].outline(part, colour)
        # Each channel has its beat. Before those beats and after them, the one that was asked for is open.
        resting = next((number for number, (slot, _) in enumerate(lanes) if slot == view.focus), 0)
        by_beat = [beat - 1 if 1 <= beat <= len(lanes) else resting for beat in range(view.beats)]
        maps: Piece
        if self._in_colour:
            maps = view.keep("photo", self._photo)
            live.append(self._colour_landing(step) if self._colour else "")
        else:
            maps = [
                self._input.backdrop(step.first_channel + lanes[lane][0], lanes[lane][1]) for lane in by_beat
            ]
        return Frame(
            [maps], "".join(live), [self._input.mover("ink")], [], [opened[lane] for lane in by_beat]
        )

    def _open(self, step: ConvStep, slot: int, part: Part, colour: str, beat: int) -> str:
        view = self._view
        hooks = (
            f" data-lane='0' data-slice='{slot}' data-channel='{step.first_channel + slot}'"
            f" data-top='{part[0].start}' data-left='{part[1].start}'"
        )
        return self._opened.draw(
            [each[slot] for each in (step.windows, step.kernels, step.products)],
            part,
            ("Window", view.slice_title(step, slot)),
            colour,
            beat=beat,
            target=view.card.figure(beat - 1) if view.card else self._opened.middle,
            show=view.term,
            roles=("window", "kernel", "products"),
            hooks=hooks,
            padding=view.padding[view.window_of(step.cell)],
        )

    def _photo(self) -> str:
        pixels = self._view.network.blueprint.pixels
        assert pixels is not None
        canvas = on_canvas(pixels, self._view.layer.axes)
        return self._input.panel.title("Input", "bold") + self._input.draw_canvas(
            canvas[0], 0, photo_png(canvas)
        )

    def _colour_landing(self, step: ConvStep) -> str:
        """The filter's three slices as one picture, in which grey is a weight of 0."""
        pixels, order = (
            self._view.network.blueprint.pixels,
            [str(self._colours).index(each) for each in "RGB"],
        )
        assert pixels is not None
        patch = gather(pixels, np.array(step.rows), np.array(step.columns))
        kernels = (127.5 + 127.5 * step.kernels[order] / (np.abs(step.kernels).max() or 1)).astype(np.uint8)
        padding = self._view.padding[self._view.window_of(step.cell)]
        return "".join(
            (
                self._input.rays(step.cell, self._patch, "ink") + self._sign.draw("⊙"),
                self._colour[0].title("Window", "bold") + self._colour[1].title("Filter", "bold"),
                self._patch.draw(
                    patch[0], "small", png=photo_png(patch), padding=padding if padding.any() else None
                ),
                self._filter.draw(kernels[0], "small", png=photo_png(kernels)),
            )
        )
