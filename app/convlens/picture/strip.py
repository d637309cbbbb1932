"""The whole network as thumbnails."""

from dataclasses import dataclass
from math import prod

import numpy as np

from convlens.engine.cursor import LOSS, UPDATE, Cursor
from convlens.engine.network import INPUT
from convlens.engine.route import Route
from convlens.engine.run import Run
from convlens.engine.signals import is_signal
from convlens.picture.drawing.colour import data_uri, heat_png, photo_png
from convlens.picture.drawing.numbers import printed
from convlens.picture.drawing.signal import TILE_HEIGHT, bar_pixels
from convlens.scene.tensor import Shape

# A longer network's thumbnails are fetched as they scroll into view.
MOST_INLINE_LAYERS = 20
_MOST_MAPS = 4
_LARGEST, _SMALLEST = 46, 14
_THUMBNAIL_SIDE = 48


@dataclass(slots=True)
class Thumbnail:
    """`channel` is None for a picture of the whole layer: a vector, or a colour photo."""

    channel: int | None
    width: int
    height: int


@dataclass(slots=True)
class StripItem:
    index: int
    title: str
    name: str
    shape: Shape
    thumbnails: list[Thumbnail]
    more: int
    # The layers that it reads, when that is not just the one before.
    sources: list[str]
    # For a stop of the backward pass, what stands in place of its shape, and of missing thumbnails.
    note: str = ""
    figure: str = ""


def strip(run: Run, route: Route) -> list[StripItem]:
    network = run.network
    shapes = [network.shape(index) for index in range(INPUT, len(network.layers))]
    longest = max((max(shape[1:]) for shape in shapes if len(shape) == 3), default=1)
    most = _MOST_MAPS if len(shapes) <= 9 else 2
    stops = []
    for index, shape in enumerate(shapes, INPUT):
        if not run.has_values:
            thumbnails = []
        elif len(shape) == 1:
            thumbnails = [Thumbnail(None, min(72, 10 * shape[0]), 10)]
        else:
            # Between true scale and none, so that deep maps shrink and are still seen.
            side = max(_SMALLEST, _LARGEST * (max(shape[1:]) / longest) ** 0.6)
            height, width = (max(4, round(side * size / max(shape[1:]))) for size in shape[1:])
            height = round(width * TILE_HEIGHT) if is_signal(shape) else height
            channels = [None] if _is_colour_photo(run, index) else range(min(shape[0], most))
            thumbnails = [Thumbnail(channel, width, height) for channel in channels]
        more = shape[0] - len(thumbnails) if thumbnails and thumbnails[0].channel is not None else 0
        feeds = () if index == INPUT else network.layers[index].feeds
        sources = [] if [feed.number for feed in feeds] == [index - 1] else [feed.name for feed in feeds]
        stops.append(
            StripItem(index, network.title(index), network.name(index), shape, thumbnails, more, sources)
        )
    return stops + [
        _way_back(run, number, stop) for number, stop in route.stops.items() if number >= len(shapes) - 1
    ]


def _way_back(run: Run, number: int, stop: Cursor) -> StripItem:
    name, shape, loss = run.network.name(stop.layer), stop.shape(run.network), run.require_backward().loss
    if loss and stop.picture == LOSS:
        return StripItem(number, "Loss", "loss", shape, [], 0, [], " ", printed(loss.value).marked)
    if stop.picture == UPDATE:
        rate = printed(run.network.blueprint.rate).text
        return StripItem(number, "Update", name, shape, [], 0, [], " ", f"− {rate} ×")
    wide, tall = (
        (min(72, 10 * shape[0]), 10)
        if len(shape) == 1
        else (34, max(8, min(34, 34 * shape[-2] // shape[-1])))
    )
    thumbnails = [Thumbnail(None, wide, tall)]
    return StripItem(
        number, run.network.title(stop.layer), name, shape, thumbnails, 0, [], str(stop.gradient)
    )


def thumbnail_png(run: Run, stop: Cursor, channel: int | None, side: int = _THUMBNAIL_SIDE) -> bytes:
    index, values, pixels = stop.layer, run.values_at(stop), run.network.blueprint.pixels
    if stop.gradient:
        return heat_png(np.atleast_2d(values[(0,) * (values.ndim - 2)]), side=side, of_gradient=True)
    if index == INPUT and pixels is not None:
        return photo_png(pixels if channel is None and len(pixels) == 3 else pixels[channel or 0], side=side)
    if values.ndim == 1:
        return heat_png(values[None], side=side)
    if is_signal(values.shape):
        signal = values[channel or 0][None]
        (bars,) = bar_pixels(signal / (abs(signal).max() or 1), 2 * side, round(2 * side * TILE_HEIGHT))
        return heat_png(bars, 1, 2 * side)
    # A few small maps share a scale, as they do on the stage.
    limit = float(abs(values).max()) if prod(values.shape) <= 1024 else None
    return heat_png(values[channel or 0], limit, side)


def thumbnail_uri(run: Run, stop: Cursor, channel: int | None) -> str:
    return data_uri(thumbnail_png(run, stop, channel))


def _is_colour_photo(run: Run, index: int) -> bool:
    pixels = run.network.blueprint.pixels
    return index == INPUT and pixels is not None and len(pixels) == 3
