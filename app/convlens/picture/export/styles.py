"""The page's stylesheets and the bundled fonts, in a form that a file can carry."""

import base64
import re
from functools import cache

from convlens.picture.drawing.metrics import CORE_FONT, FAMILY, FULL_FONT
from convlens.picture.export.options import Theme
from convlens.static_files import STATIC


def stylesheet(name: str) -> str:
    source = (STATIC / "css" / f"{name}.css").read_text(encoding="utf-8")
    return re.sub(r"/\*.*?\*/\n?", "", source, flags=re.DOTALL)


@cache
def theme_values(theme: Theme) -> dict[str, str]:
    """Each variable of theme.css, since resvg does not read var()."""
    pick = r"\1" if theme == "light" else r"\2"
    settled = re.sub(r"var\(--light, (.+?)\) var\(--dark, (.+?)\)", pick, stylesheet("theme"))
    return dict(re.findall(r"^  --([\w-]+): ([^;]+);", settled, flags=re.MULTILINE))


@cache
def picture_rules(theme: Theme) -> str:
    return re.sub(r"var\(--([\w-]+)\)", lambda found: theme_values(theme)[found[1]], stylesheet("picture"))


@cache
def font_face(*, core: bool) -> str:
    """For browsers: the small font, or the one with all of Latin, Greek and Cyrillic."""
    file = CORE_FONT if core else FULL_FONT
    source = f"data:font/{file.suffix[1:]};base64,{base64.b64encode(file.read_bytes()).decode()}"
    return f'@font-face{{font-family:"{FAMILY}";font-weight:400 700;src:url({source})}}\n'
