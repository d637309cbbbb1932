"""The page's stylesheets and the bundled fonts, in a form that a file can carry."""

import base64
import re
from functools import cache
from typing import Literal

from convlens.picture.export.raster import FAMILY, FONTS
from convlens.templating import STATIC

Theme = Literal["light", "dark"]

_WEIGHTS = (400, 500, 700)


def stylesheet(name: str) -> str:
    source = (STATIC / "css" / f"{name}.css").read_text(encoding="utf-8")
    return re.sub(r"/\*.*?\*/\n?", "", source, flags=re.DOTALL)


@cache
def theme_values(theme: Theme) -> dict[str, str]:
    """Each variable of theme.css. resvg reads neither var() nor light-dark()."""
    pick = r"\1" if theme == "light" else r"\2"
    settled = re.sub(r"light-dark\((.+?),\s*(.+?)\)", pick, stylesheet("theme"))
    values = dict(re.findall(r"--([\w-]+):\s*([^;]+);", settled))
    return values | {"font": f'"{FAMILY}", {values["font"]}'}


@cache
def picture_rules(theme: Theme) -> str:
    return re.sub(r"var\(--([\w-]+)\)", lambda found: theme_values(theme)[found[1]], stylesheet("picture"))


@cache
def font_faces(*, core: bool) -> str:
    """For browsers: the small fonts, or those with accents, Greek and Cyrillic too."""
    ending, kind = ("-core.woff2", "woff2") if core else (".otf", "otf")
    return "".join(
        f'@font-face{{font-family:"{FAMILY}";font-weight:{weight};src:url(data:font/{kind};base64,'
        f"{base64.b64encode((FONTS / f'{weight}{ending}').read_bytes()).decode()})}}\n"
        for weight in _WEIGHTS
    )
