"""A first convolution at a glance: the picture, a patch meeting a filter, the feature map and the answer."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from convlens.engine.layer import Cell, Step, position_of
from convlens.engine.layers.conv import ConvStep
from convlens.engine.network import INPUT
from convlens.errors import SceneError
from convlens.picture.answers import top_answers
from convlens.picture.diagrams.base import Diagram, Squares
from convlens.picture.drawing import svg
from convlens.picture.drawing.colour import data_uri, heat_png, photo_png, photo_webp
from convlens.picture.drawing.grid import NO_ROOM, Mover
from convlens.picture.drawing.layout import Box, column, padded, row
from convlens.picture.drawing.panels import TITLE, MapPanel, Sign, Titled
from convlens.picture.view import Frame
from convlens.scene.tensor import Array
from convlens.words import dims

GLANCE = "glance"

_SIDES = (440, 310, 240, 160)
_ANSWER_WIDTH, _BEST_HEIGHT, _OTHER_HEIGHT = 300, 126, 54
_WORTH_LISTING = 0.005
_GLIMPSE_PIXELS = 28
_TOUR_STOPS, _TOUR_SWEEPS, _TOUR_STRAY = 28, 3, 0.1
# A few extreme cells would leave the rest of a photo's map pale.
_FULL_COLOUR = 0.97
_MID_GREY = 128
# A larger picture is a photo: it is drawn smooth, and its window needs a ring to be seen.
_MOST_CRISP = 64


class GlanceDiagram(Diagram):
    beats = 1
    caption = "At a glance"
    # By layer, the box for one of its maps.
    _deeper: dict[int, Box]

    def layouts(self) -> Iterator[Box]:
        self._conv = conv = self.convolution()
        if conv.feed.number != INPUT or conv.groups > 1 or conv.channels not in (1, 3):
            raise SceneError("this picture needs a conv layer that reads a grey or colour input")
        self._patch_title = f"{dims(conv.weight_shape[2:])} patch"
        for side in _SIDES[1:] if self.space.tall else _SIDES:
            yield self._arranged(side)

    def _arranged(self, side: int) -> Box:
        plane, window = self.network.input_shape[1:], self._conv.weight_shape[2:]
        tall, self._pixel = self.space.tall, side / max(plane)
        self._photo = Titled(Squares(plane, self._pixel), "Input")
        self.output = MapPanel(self.shape, self.notation, side, "Feature map", heat_side=side, room=NO_ROOM)
        tile = 110 if tall else max(40, (side - 130) / 2)
        self._patch, self._filter = (
            Titled(Squares(window, tile / max(window)), title)
            for title in (self._patch_title, f"Filter {self.shape[0] - 1}")
        )
        self._times, self._total = Box(40, 44), Box(svg.text_width(f"≈ {self.notation.widest}", 32), 50)
        self._arrows = [Sign(36)]
        ending = self._ending(side)
        if tall:
            times, total = (padded(each, top=TITLE) for each in (self._times, self._total))
            working = row(self._patch, times, self._filter, total, gap=16)
            return column(row(self._photo, self._arrows[0], self.output), working, ending, gap=36)
        whole = self._photo, self._arrows[0], column(self._patch, self._times, self._filter, self._total)
        return row(*whole, self._arrow(), self.output, ending and self._arrow(), ending, gap=10)

    def _arrow(self) -> Sign:
        self._arrows.append(Sign(36))
        return self._arrows[-1]

    def _ending(self, side: int) -> Box | None:
        """Glimpses of the later layers, and the answer."""
        tall, self._deeper = self.space.tall, {}
        best = top_answers(self.run, 1 if tall else max(1, (side - 220) // 80 + 1))
        self._answers = best[:1] + [each for each in best[1:] if each.share >= _WORTH_LISTING]
        if not best:
            return None
        width = side - 12 if tall else _ANSWER_WIDTH
        self._verdict = Box(width, _BEST_HEIGHT + _OTHER_HEIGHT * (len(self._answers) - 1))
        # The last layer of each size.
        last = {each.shape[1:]: each.index for each in self.network.layers if len(each.shape) == 3}
        shown = [index for plane, index in last.items() if plane != self.shape[1:] and max(plane) > 1]
        if not shown or (side < _SIDES[1] and not tall):
            return self._verdict
        self._deeper = {index: Box(width / 4 - 6, width / 4 - 6) for index in shown[-4:]}
        self._glimpses = Titled(row(*self._deeper.values(), gap=8), "Deeper layers")
        if tall:
            return row(self._glimpses, self._arrow(), self._verdict, gap=10)
        return column(self._glimpses, self._verdict, gap=side / 10)

    @cached_property
    def _pixels(self) -> Array:
        """C×H×W bytes in RGB order. An input of numbers runs from black to white."""
        if (pixels := self.network.blueprint.pixels) is not None:
            return pixels
        values = self.run.input / (np.abs(self.run.input).max() or 1)
        return np.asarray((values - values.min()) * 255 / (np.ptp(values) or 1)).astype(np.uint8)

    @property
    def _is_photo(self) -> bool:
        return max(self.network.input_shape) > _MOST_CRISP

    def tour(self, channel: int) -> list[int]:
        """Landings that swing from side to side on their way down one map, drawn to its strong cells."""
        _, rows, columns = self.shape
        stops = []
        for down in np.linspace(0, 1, min(_TOUR_STOPS, rows)):
            row, across = round(down * (rows - 1)), 0.5 - 0.3 * np.cos(down * 2 * np.pi * _TOUR_SWEEPS)
            nearness = np.exp(-(((np.linspace(0, 1, columns) - across) / _TOUR_STRAY) ** 2))
            column = (nearness * (np.abs(self.values[channel, row]) + 1e-9)).argmax()
            stops.append(position_of(self.shape, (channel, row, int(column))))
        return stops

    def draw(self, step: Step) -> Frame:
        assert isinstance(step, ConvStep)
        channel, total = step.cell[0], self.notation(step.value)
        rows, columns = np.array(step.rows), np.array(step.columns)
        inside = (rows >= 0)[:, None] & (columns >= 0)
        patch = np.where(inside, self._pixels[:, rows][:, :, columns], np.uint8(_MID_GREY))
        words = f"{'=' if total.exact else '≈'} {total.text}"
        figure = svg.number(self._total.middle, total, "bold", 32, self._total.width, words)
        live = _tile(self._patch.content, data_uri(_png(patch)), "window-ring")
        live += svg.result(step.value, figure) + self._filling(step.cell)
        bias = " and the bias" if step.bias else ""
        says = (
            f"Multiply the patch by the filter, number by number. The products{bias} "
            f"add up to {total.spoken}: one cell of the feature map."
        )
        backdrop = [self.keep("scene", self._scene), self.keep(channel, lambda: self._of_filter(channel))]
        return Frame(backdrop, live, [self._window(), self.output.cursor()], [says])

    def _scene(self) -> str:
        """What is the same for every filter."""
        pixels, photo = self._pixels, self._photo
        source = data_uri(photo_webp(pixels), "webp") if self._is_photo else data_uri(_png(pixels))
        return "".join(
            [
                photo.title("Photo" if self.network.blueprint.channel_names else "Input"),
                _image(photo.content, source, "" if self._is_photo else "heat"),
                self._patch.title(self._patch_title),
                svg.sign(self._times.middle, "⊙"),
                *(arrow.draw("→") for arrow in self._arrows),
                self._deeper_maps() if self._deeper else "",
                self._answered() if self._answers else "",
            ]
        )

    def _of_filter(self, channel: int) -> str:
        weights, values = self._conv.kernels[channel], self.values[channel]
        if self.network.blueprint.channel_names == "BGR":
            weights = weights[::-1]
        shades = _MID_GREY + weights / (np.abs(weights).max() or 1) * (_MID_GREY - 1)
        kernel = _png(shades.astype(np.uint8)) if len(weights) == 3 else heat_png(weights[0])
        limit = float(np.quantile(np.abs(values), _FULL_COLOUR)) or None
        lands = self.output.lands(channel)
        return "".join(
            [
                self._filter.title(f"Filter {channel}"),
                _tile(self._filter.content, data_uri(kernel), "rule"),
                self.output.heading.title("Feature map"),
                self.output.grid.draw(values, "output", hooks=lands, png=heat_png(values, limit)),
                self._centres().tagged("photo", "", hooks=lands),
            ]
        )

    def _centres(self) -> Squares:
        """Over the picture, a cell around the middle of each window."""
        photo, pixel, centres = self._photo.content, self._pixel, Squares(self.shape[1:], 1)
        centres.down, centres.across = (axis.stride * pixel for axis in self._conv.axes)
        centres.cell_height, centres.cell_width = centres.down, centres.across
        top, left = (((axis.span - axis.stride) / 2 - axis.before) * pixel for axis in self._conv.axes)
        centres.x, centres.y = photo.x + left, photo.y + top
        return centres

    def _window(self) -> Mover:
        centres = self._centres()
        x, y = centres.cell(0, 0).middle
        height, width = (axis.span * self._pixel for axis in self._conv.axes)
        bounds = (x - width / 2, y - height / 2, width, height)
        shape = svg.rect(*bounds, "window-shade", 1) + svg.rect(*bounds, "window-ring", 1)
        if self._is_photo:
            ring = (x - 30, y - 30, 60, 60)
            shape += svg.rect(*ring, "window-shade", 30) + svg.rect(*ring, "window-ring", 30)
        return Mover(shape, centres.across, centres.down)

    def _filling(self, cell: Cell) -> str:
        """Shown only on a tour: a cover for the rows still to come, and one for those that are arriving."""
        grid, done = self.output.grid, cell[1] + 1
        fresh = min(done, round(grid.rows / min(_TOUR_STOPS, grid.rows)))
        return "".join(
            svg.rect(grid.x, grid.y + first * grid.down, grid.width, rows * grid.down + spare, style)
            for first, rows, spare, style in (
                (done, grid.rows - done, 0, "to-come"),
                (done - fresh, fresh, 1, "to-come arriving"),
            )
        )

    def _deeper_maps(self) -> str:
        parts = [self._glimpses.title("Deeper layers")]
        for index, box in self._deeper.items():
            values = self.run.values(index)
            liveliest = values[values.std(axis=(1, 2)).argmax()]
            parts.append(_tile(box, data_uri(heat_png(liveliest, side=_GLIMPSE_PIXELS)), "rule"))
        return "".join(parts)

    def _answered(self) -> str:
        box, (best, *others) = self._verdict, self._answers
        parts = [
            svg.text(box.x, box.y + TITLE / 2 - 4, "Answer", "muted start"),
            svg.text(box.right, box.y + TITLE / 2 - 4, best.figure, "end strong"),
            _line(box, box.y + 68, best.label, "bold", 68, box.width),
            _bar(box, box.y + 110, best.share, 14),
        ]
        for place, answer in enumerate(others):
            top, room = (
                box.y + _BEST_HEIGHT + place * _OTHER_HEIGHT,
                box.width - svg.text_width(answer.figure),
            )
            parts += [
                _line(box, top + 28, answer.label, "muted", svg.DIGITS, room - 12),
                svg.text(box.right, top + 28, answer.figure, "muted end"),
                _bar(box, top + 48, answer.share, 6),
            ]
        return "".join(parts)


def _line(box: Box, y: float, words: str, style: str, size: float, room: float) -> str:
    """Shrinks towards the least size to fit its room, and is then cut short."""
    words = svg.clipped(words, 40)
    size = max(svg.DIGITS, min(size, int(size * room / (svg.text_width(words, size) or 1))))
    while len(words) > 2 and svg.text_width(words, size) > room:
        words = svg.clipped(words, len(words) - 1)
    return svg.text(box.x, y, words, f"start {style}", size)


def _bar(box: Box, y: float, share: float, height: float) -> str:
    return "".join(
        svg.rect(box.x, y, width, height, style, height / 2)
        for width, style in ((box.width, "empty"), (max(height, box.width * share), "bar"))
    )


def _png(pixels: Array) -> bytes:
    return photo_png(pixels if len(pixels) == 3 else pixels[0])


def _image(box: Box, source: str, style: str) -> str:
    place = (
        f"x='{svg.at(box.x)}' y='{svg.at(box.y)}' width='{svg.at(box.width)}' height='{svg.at(box.height)}'"
    )
    return f"<image class='{style}' {place} preserveAspectRatio='none' href='{source}'/>"


def _tile(box: Box, source: str, edge: str) -> str:
    return _image(box, source, "heat") + svg.around(box, edge, 1)
