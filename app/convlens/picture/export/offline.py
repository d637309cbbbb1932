"""One HTML file that steps and plays with no server: the site's own fragments, styles and player."""

import base64
import gzip
import posixpath
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache
from math import prod
from typing import Any, NamedTuple
from urllib.parse import quote

from jinja2 import Template
from markupsafe import Markup

from convlens import __version__
from convlens.engine.cursor import LOSS, Cursor
from convlens.engine.layer import Cell, cell_at, position_of
from convlens.engine.network import INPUT
from convlens.engine.route import Route
from convlens.engine.run import Run
from convlens.errors import SceneError
from convlens.limits import LIMITS
from convlens.picture.catalogue import view_of
from convlens.picture.drawing.space import SIDEWAYS, UPRIGHT, WALL, Space
from convlens.picture.export.options import Look, Part, Parts
from convlens.picture.export.styles import font_face, stylesheet
from convlens.picture.walk import Walk
from convlens.static_files import STATIC
from convlens.templating import TEMPLATES

_FRAMES_PER_PART = 40
# Between a wall and a phone are a lesson under its heading, and a small laptop.
_SPACES = (WALL, Space(1560, 600), SIDEWAYS, UPRIGHT)
# A notebook's output has one size.
_NOTEBOOK = Space(1500, 700)
_IMPORT = re.compile(r'^(import\b[^"]*")(\.[./\w-]+\.js)"', re.MULTILINE)


class OfflinePage(NamedTuple):
    """What replaces the file's changing part at `#page=KEY`."""

    key: int
    template: Template
    # The template's context, with its `walk`, for a space.
    context: Callable[[Space], dict[str, Any]]


def address(key: int, cell: Cell | None = None, beat: int | None = None) -> str:
    at = f"&cell={','.join(map(str, cell))}" if cell else ""
    return f"#page={key}{at}" + ("" if beat is None else f"&beat={beat}")


def offline_file(template: str, context: dict[str, Any], pages: Iterable[OfflinePage], frames: int) -> Parts:
    """The template extends export/offline.html. The pages follow it, each compressed on its own."""
    shared = {
        "version": __version__,
        "stylesheet": lambda name: Markup(stylesheet(name)),
        "font_face": Markup(font_face(core=True)),
        "modules": modules,
    }
    yield Part(TEMPLATES.get_template(template).render(shared | context).encode(), 0)
    done = 0.0
    for page in pages:
        layouts = [page.context(space) for space in ((_NOTEBOOK,) if context.get("compact") else _SPACES)]
        # Most small scenes are laid out alike for several spaces.
        by_size: dict[tuple[int, int], dict[str, Any]] = {}
        for each in layouts:
            by_size.setdefault((each["walk"].view.width, each["walk"].view.height), each)
        for size, layout in by_size.items():
            walk = layout["walk"]
            walk.sent = walk.span
            for count, position in enumerate(walk.span, 1):
                walk.frame(position)
                done += 1 / len(by_size)
                if count % _FRAMES_PER_PART == 0:
                    yield Part(b"", min(1, done / frames))
            packed = base64.b64encode(gzip.compress(page.template.render(layout).encode(), 6, mtime=0))
            script = b'<script type="text/plain" data-page="%d" data-size="%d %d">%s</script>\n'
            yield Part(script % (page.key, *size, packed), min(1, done / frames))
    yield Part(b"</body>\n</html>\n", 1)


def layer_sizes(run: Run) -> list[int]:
    """The landings at each stop of the route."""
    return [1 if stop.picture == LOSS else run.values_at(stop).size for stop in Route(run).stops.values()]


def landings_that_fit(run: Run, frames: int) -> int | None:
    """The most landings of each layer that stay within so many frames, or None if all of them do."""
    sizes = layer_sizes(run)
    if sum(sizes) <= frames:
        return None
    return bisect_right(range(1, frames + 1), frames, key=lambda most: sum(min(most, size) for size in sizes))


def walkthrough(
    run: Run, cursor: Cursor, look: Look, *, compact: bool = False, around: dict[str, Any] | None = None
) -> Parts:
    """Every layer of a scene, opening at the cursor. `compact` suits a notebook's output.

    `around` is added to the template's context.
    """
    route = Route(run)
    here = route.number(cursor)
    stops = route.stops | {here: cursor}
    shapes = {number: stop.shape(run.network) for number, stop in stops.items()}
    spans = dict(enumerate(_spans(run, cursor, here, look.landings), INPUT))
    frames = sum(map(len, spans.values()))
    try:
        LIMITS.require("frames", frames, "the offline file would hold {} landings")
    except SceneError as error:
        most = landings_that_fit(run, LIMITS.frames)
        raise SceneError(f'{error}; set "landings" to {most} or fewer to keep a part of each layer') from None

    def held_address(layer: int, cell: Cell | None) -> str:
        """Empty for a cell of a map that the file lacks."""
        first, last = (cell_at(shapes[layer], spans[layer][end])[0] for end in (0, -1))
        return address(layer, cell) if cell is None or first <= cell[0] <= last else ""

    def walk_of(layer: int, space: Space = WALL) -> Walk:
        span, before = spans[layer], spans.get(layer - 1)
        return Walk(
            view_of(run, stops[layer], space),
            cell_at(shapes[layer], span[0]),
            held_address,
            before=address(layer - 1, cell_at(shapes[layer - 1], before[-1])) if before else None,
            after=address(layer + 1) if layer + 1 in spans else None,
            within=span if len(span) < prod(shapes[layer]) else None,
            route=route,
        )

    def page_of(layer: int) -> OfflinePage:
        template = TEMPLATES.get_template("export/layer.html")
        return OfflinePage(layer, template, lambda space: {"walk": walk_of(layer, space)})

    context = {
        "title": run.network.blueprint.title or "Your scene",
        "theme": look.theme,
        "compact": compact,
        "start": address(here, cursor.cell, cursor.beat),
        "walk": replace(walk_of(here), cell=cursor.cell, beat=cursor.beat),
        "landings": look.landings if look.landings and look.landings < max(layer_sizes(run)) else None,
    }
    yield from offline_file("export/scene.html", context | (around or {}), map(page_of, spans), frames)


def _spans(run: Run, cursor: Cursor, here: int, most: int | None) -> Iterator[range]:
    """Each layer's first landings or, in the cursor's layer, those from the cursor on."""
    position = position_of(cursor.shape(run.network), cursor.cell)
    own = view_of(run, cursor).span(cursor.cell)
    for layer, size in enumerate(layer_sizes(run), INPUT):
        span = own if layer == here else range(size)
        length = min(len(span), most or size)
        start = min(position, span.stop - length) if layer == here else 0
        yield range(start, start + length)


@cache
def modules(*entries: str) -> dict[str, str]:
    """An import map of these modules and all that they import. A data: module has no folder for "./"."""
    found, wanted = {}, list(entries)
    for name in wanted:
        if name not in found:
            source = (STATIC / "js" / name).read_text(encoding="utf-8")
            for start, relative in _IMPORT.findall(source):
                wanted.append(posixpath.normpath(f"{name}/../{relative}"))
                source = source.replace(f'{start}{relative}"', f'{start}{wanted[-1]}"')
            found[name] = "data:text/javascript," + quote(source, safe=" (){}[],;:=+*$|!/")
    return found
