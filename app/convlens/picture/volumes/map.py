"""The volumes as a low strip of links: the map of an overview that is too long for one screen."""

from collections.abc import Callable
from html import escape
from math import ceil

from convlens.engine.network import Network
from convlens.picture.drawing import svg
from convlens.picture.volumes.bands import TITLE, Band
from convlens.picture.volumes.solids import tallest_scale
from convlens.picture.volumes.stations import foldings
from convlens.words import dims

_MOST_STATIONS = 12
_HEIGHT, _DEPTH, _WIDTH = 96, 150, 2100


def volumes_map(network: Network, address: Callable[[int], str]) -> str:
    stations = next(each for each in foldings(network) if len(each) <= _MOST_STATIONS)
    scale = tallest_scale(stations, _HEIGHT, _HEIGHT).no_deeper(_DEPTH, stations)
    band = Band(stations, scale, (TITLE,), headed=False, spread=_WIDTH)
    band.place(0, 0)
    links = []
    for station, column, stack in zip(stations, band.columns, band.stacks, strict=True):
        first, last = station.indexes[0], station.indexes[-1]
        label = escape(f"{station.title}, {dims(station.shape)}")
        links.append(
            f"<a href='{escape(address(first))}' data-layers='{first} {last}' aria-label='{label}'>"
            f"{svg.around(column, 'plate')}{''.join(solid.draw() for solid in stack.solids)}</a>"
        )
    return (
        f"<svg class='picture' viewBox='0 0 {ceil(band.width)} {ceil(band.height)}' "
        f"height='{ceil(band.height) / svg.DIGITS:.3f}em'>"
        f"{''.join(links)}{svg.group('words', band.table(stations, 0))}</svg>"
    )
