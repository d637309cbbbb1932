"""The one way in: a run, a cursor and a look give the parts of a file."""

import re
import unicodedata

from convlens.engine.cursor import Cursor
from convlens.engine.run import Run
from convlens.errors import SceneError
from convlens.picture.export.arithmetic import latex, plain_text
from convlens.picture.export.gif import gif
from convlens.picture.export.options import Look, Part, Parts
from convlens.picture.export.raster import Rasteriser, rasterise
from convlens.picture.export.stills import still

# Sharp on a high-density screen, and on a projector. A very wide picture needs less.
_PNG_SCALE, _PNG_WIDTH = 2, 3200
_PNG_PIXELS = 17_000_000


def export(run: Run, cursor: Cursor, look: Look, rasteriser: Rasteriser = rasterise) -> Parts:
    """Does nothing until the first part is asked for, and refuses, if at all, before giving it."""
    if look.overview and look.format not in ("svg", "png"):
        raise SceneError(f"the overview exports as svg or png, not as {look.format}")
    match look.format:
        case "gif":
            yield from gif(run, cursor, look, rasteriser)
        case "html":
            # The only format that needs Jinja.
            from convlens.picture.export.offline import walkthrough

            yield from walkthrough(run, cursor, look)
        case "tex" | "txt":
            yield Part((latex if look.format == "tex" else plain_text)(run, cursor).encode(), 1)
        case "svg":
            yield Part(still(run, cursor, look)[0].encode(), 1)
        case "png":
            svg, paper = still(run, cursor, look)
            scale = max(1, min(_PNG_SCALE, _PNG_WIDTH / paper.width))
            yield Part(rasteriser(svg, paper.pixels(scale, _PNG_PIXELS)), 1)


def file_name(run: Run, cursor: Cursor, look: Look) -> str:
    words = [run.network.blueprint.title or "convlens"]
    if look.overview:
        words.append("overview")
    elif look.format != "html":
        words += [
            run.network.name(cursor.layer),
            cursor.gradient or "",
            *map(str, cursor.cell if look.format != "gif" else ()),
        ]
    return f"{'-'.join(filter(None, map(slug, words))) or 'convlens'}.{look.format}"


def slug(words: str) -> str:
    """Letters and digits alone, which are safe in a header and on any disk."""
    return re.sub(r"[\W_]+", "-", unicodedata.normalize("NFC", words).lower())[:40].strip("-")
