"""A looping GIF of a layer's landings. Frames are written as they are drawn, so memory stays flat."""

from collections.abc import Sequence
from math import prod

import numpy as np
from PIL import GifImagePlugin, Image

from convlens.engine.cursor import Cursor
from convlens.engine.layer import cell_at, position_of
from convlens.engine.run import Run
from convlens.limits import LIMITS
from convlens.picture.export.options import Look, Part, Parts
from convlens.picture.export.raster import Rasteriser
from convlens.picture.export.repaint import Painter
from convlens.picture.export.stills import Steps
from convlens.scene.tensor import Array
from convlens.words import counted

LANDINGS = 48
# In a sampled map, this many landings come one after another, so that the stride can be seen.
_UNBROKEN = 6
_BEAT_MS, _LANDING_MS, _REST_MS = 1500, 800, 3000
_USUAL_WIDTH, _MOST_PIXELS = 1200, 4_000_000
# Fewer shades on the edges of letters compress better; heat maps and photos need them all.
_COLOURS, _HEAT_COLOURS = 64, 224
# A colour that covers this many pixels is a tint, and not the edge of a letter.
_FLAT_AREA = 150
_LEAVE_IN_PLACE = 1


def sample(run: Run, cursor: Cursor, most: int | None = None) -> Sequence[int]:
    """The positions that a GIF shows: the layer, or else the cursor's map, or else a spread over that map."""
    shape, most = cursor.shape(run.network), most or LANDINGS
    if prod(shape) <= most:
        return range(prod(shape))
    size = prod(shape[-2:])
    if size == 1:
        size = prod(shape)
    first = position_of(shape, cursor.cell) // size * size
    if size <= most:
        return range(first, first + size)
    unbroken = min(_UNBROKEN, most // 2)
    spread = np.linspace(first + size - 1, first + unbroken - 1, most - unbroken, endpoint=False)
    return [*range(first, first + unbroken), *np.ceil(spread[::-1]).astype(int).tolist()]


def describe_sample(run: Run, cursor: Cursor, most: int | None = None) -> str:
    positions, total = sample(run, cursor, most), run.values_at(cursor).size
    if len(positions) == total:
        return f"all {total:,} landings" if total > 1 else "the one landing"
    first, last = (cell_at(cursor.shape(run.network), positions[end]) for end in (0, -1))
    place = f" of map {first[0]}" if first[0] == last[0] else ""
    if isinstance(positions, range):
        return f"all {len(positions):,} landings{place}"
    unbroken = min(_UNBROKEN, len(positions) // 2)
    return (
        f"{counted(len(positions), 'landing')}{place}: the first {unbroken}, then evenly spaced to the last"
    )


def gif(run: Run, cursor: Cursor, look: Look, rasterise: Rasteriser) -> Parts:
    """The first landing unfolds beat by beat, and the others appear whole."""
    asked = min(look.landings or LANDINGS, run.values_at(cursor).size)
    LIMITS.require("frames", asked, "the GIF would have {} landings")
    cells = [cell_at(cursor.shape(run.network), position) for position in sample(run, cursor, look.landings)]
    steps = Steps(run, cursor, look, cells)
    cells = steps.cells
    width = steps.paper.pixels(min(1, _USUAL_WIDTH / steps.paper.width), _MOST_PIXELS)
    last_beat = steps.view.beats - 1
    shots = [(cells[0], beat) for beat in range(last_beat)] + [(cell, last_beat) for cell in cells]

    opening = steps.draw(*shots[0])
    painter = Painter(opening, width, rasterise)
    painting = painter.paint(opening)
    # The last frame has every cell filled in, and so nearly every colour.
    middle, last = (last_beat + len(shots)) // 2, len(shots) - 1
    keys = {middle: painter.paint(steps.draw(*shots[middle]), painting)}
    keys[last] = painter.paint(steps.draw(*shots[last]), keys[middle])
    has_heat = "<image" in opening
    writer = _Writer([key.pixels for key in keys.values()], _HEAT_COLOURS if has_heat else _COLOURS)
    yield Part(writer.header(), 0)
    for number in range(len(shots)):
        milliseconds = _BEAT_MS if number <= last_beat else _LANDING_MS
        painting = keys.get(number) or painter.paint(steps.draw(*shots[number]), painting)
        frame = writer.frame(painting.pixels, _REST_MS if number == last else milliseconds)
        yield Part(frame, (number + 1) / len(shots))
    yield Part(b";", 1)


class _Writer:
    """Takes frames as rows of packed RGBA, and writes the pixels that changed."""

    def __init__(self, keys: Sequence[Array], colours: int) -> None:
        palette = _palette(np.concatenate(keys), colours)
        # The clear entry repeats the first, so that no colour is ever nearest to it.
        self._palette, self._clear = np.concatenate([palette, palette[:1]]), len(palette)
        self._shown: Array = np.zeros_like(keys[0])

    def header(self) -> bytes:
        screen = Image.new("P", self._shown.shape[::-1])
        screen.putpalette(self._palette.tobytes())
        return b"".join(GifImagePlugin.getheader(screen, info={"loop": 0})[0])

    def frame(self, pixels: Array, milliseconds: int) -> bytes:
        changed = pixels != self._shown
        # A frame that equals the one before still needs a pixel, to hold its time.
        changed[0, 0] |= not changed.any()
        self._shown = pixels
        rows, columns = (np.flatnonzero(changed.any(axis=axis)) for axis in (1, 0))
        corner = int(columns[0]), int(rows[0])
        around = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        changed = changed[around]
        colours = pixels[around][changed]
        # Colours come in long runs, so each run is looked up once.
        starts = np.flatnonzero(np.concatenate([[True], colours[1:] != colours[:-1]]))
        lengths = np.diff(starts, append=len(colours))
        distinct, which = np.unique(colours[starts], return_inverse=True)
        palette = np.concatenate([self._palette, self._new_tints(distinct, np.bincount(which, lengths))])
        indexes = np.full(changed.shape, self._clear, np.uint8)
        indexes[changed] = _nearest(_rgb(distinct), palette).astype(np.uint8)[which].repeat(lengths)
        patch = Image.fromarray(indexes)
        patch.putpalette(palette.tobytes())
        own_table = len(palette) > len(self._palette)
        options = {"duration": milliseconds, "transparency": self._clear, "disposal": _LEAVE_IN_PLACE}
        return b"".join(GifImagePlugin.getdata(patch, corner, include_color_table=own_table, **options))

    def _new_tints(self, distinct: Array, counts: Array) -> Array:
        """The flat colours that the shared palette lacks. A tint stands for a value, so it must be exact."""
        tints = _rgb(distinct[np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= _FLAT_AREA)]])
        known = (tints[:, None] == self._palette).all(axis=2).any(axis=1)
        new: Array = tints[~known][: 256 - len(self._palette)]
        return new


def _nearest(colours: Array, palette: Array) -> Array:
    """Pillow's own mapping drops two bits of each channel, which turns white paper grey."""
    colours, palette = colours.astype(np.int32), palette.astype(np.int32)
    nearest: Array = ((palette**2).sum(axis=1) - 2 * colours @ palette.T).argmin(axis=1)
    return nearest


def _palette(pixels: Array, size: int) -> Array:
    """The commonest colours exactly, which are the flat areas, and a cover of all the others."""
    distinct, counts = np.unique(pixels, return_counts=True)
    colours = _rgb(distinct[np.argsort(-counts, kind="stable")])
    if len(colours) <= size:
        return colours
    exact = size // 2
    cover = Image.fromarray(colours[None, exact:]).quantize(
        size - exact, Image.Quantize.MAXCOVERAGE, kmeans=1
    )
    return np.concatenate([colours[:exact], np.array(cover.getpalette(), np.uint8).reshape(-1, 3)])


def _rgb(packed: Array) -> Array:
    return np.ascontiguousarray(packed.view(np.uint8).reshape(-1, 4)[:, :3])
