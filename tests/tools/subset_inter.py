"""Cuts the fonts, their stylesheet and their table of widths from Inter 4.1. Needs fonttools and brotli.

python -m tests.tools.subset_inter InterVariable.woff2    (the npm package inter-ui has that file)
"""

import io
import json
import sys
from itertools import groupby
from math import cos, pi, sin

from fontTools import subset
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib import TTFont
from fontTools.varLib.hvar import add_HVAR
from fontTools.varLib.instancer import instantiateVariableFont

from convlens.picture.drawing.metrics import CORE_FONT, FAMILY, FULL_FONT, WIDTHS

WEIGHTS = (400, 500, 700)
TABULAR = "0123456789+−×÷=≈"
SIGNS = "–—‘’“”•…‹›←↑→↓−√∂∑∞≈≠≤≥⊙⌈⌉⌊⌋✓✕Δεσ\u2009\u202f"  # noqa: RUF001
CORE = {*range(0x20, 0x7F), *range(0xA0, 0x100), *map(ord, SIGNS)}
# Latin with its extensions and accents, Greek, Cyrillic, punctuation, arrows and signs.
FULL = CORE | {*subset.parse_unicodes("100-24f,300-36f,370-52f,1e00-1eff,2010-20bf,2100-22ff")}


def circle(radius, *, hole=False):
    turns = [step * pi / (6 if hole else -6) for step in range(12)]
    return [(round(830 + radius * cos(turn)), round(660 + radius * sin(turn))) for turn in turns]


def bracket(*, right, ceiling):
    corners = [(220, -320), (220, 1640), (385, 1640), (385, -165), (680, -165), (680, -320)]
    corners = [(780 - x if right else x, 1320 - y if ceiling else y) for x, y in corners]
    return corners if right == ceiling else corners[::-1]


def add_glyph(font, letter, advance, contours, *, rounded=False):
    name, pen = f"uni{ord(letter):04X}", TTGlyphPen(None)
    for first, *rest in contours:
        if rounded:
            pen.qCurveTo(first, *rest, None)
        else:
            pen.moveTo(first)
            for point in rest:
                pen.lineTo(point)
        pen.closePath()
    font["glyf"][name] = pen.glyph()
    font["hmtx"][name] = advance, min(x for contour in contours for x, _ in contour)
    font["gvar"].variations[name] = []
    assign(font, letter, name)


def assign(font, letter, glyph):
    for table in font["cmap"].tables:
        if table.isUnicode():
            table.cmap[ord(letter)] = glyph


def add_missing_signs(font):
    add_glyph(font, "⊙", 1660, [circle(670), circle(520, hole=True), circle(150)], rounded=True)
    for letter in "⌊⌋⌈⌉":
        add_glyph(font, letter, 780, [bracket(right=letter in "⌋⌉", ceiling=letter in "⌈⌉")])
    assign(font, "✕", font.getBestCmap()[ord("×")])


def make_figures_tabular(font):
    """resvg cannot ask for tabular figures, so they become the only ones."""
    glyphs, substitutions = font.getBestCmap(), font["GSUB"].table
    feature = next(
        each.Feature for each in substitutions.FeatureList.FeatureRecord if each.FeatureTag == "tnum"
    )
    swaps = substitutions.LookupList.Lookup[feature.LookupListIndex[0]].SubTable[0].mapping
    for letter in TABULAR:
        assign(font, letter, swaps.get(glyphs[ord(letter)], glyphs[ord(letter)]))


def saved(font):
    font.save(file := io.BytesIO())
    return TTFont(file, recalcTimestamp=False)


def cut(font, letters, features):
    """Without contextual alternates, "3x3" and "->" in a name stay as they were typed."""
    options = subset.Options(layout_features=features, hinting=False, notdef_outline=True)
    options.name_IDs = [0, 1, 2, 4, 6, 13, 14]
    subsetter, font = subset.Subsetter(options), saved(font)
    subsetter.populate(unicodes=letters)
    subsetter.subset(font)
    return font


def face(file, codes):
    runs = [[code for _, code in run] for _, run in groupby(enumerate(sorted(codes)), lambda x: x[1] - x[0])]
    ranges = ", ".join(f"U+{run[0]:X}-{run[-1]:X}" if run[1:] else f"U+{run[0]:X}" for run in runs)
    return (
        f'@font-face {{\n  font-family: "{FAMILY}"; font-weight: 400 700; font-display: swap;\n'
        f"  src: url(../fonts/{file.name});\n  unicode-range: {ranges};\n}}\n"
    )


def widths(font):
    codes = dict(sorted(font.getBestCmap().items()))
    table = {"em": font["head"].unitsPerEm, "core": "".join(map(chr, sorted(CORE)))}
    table["letters"] = "".join(map(chr, codes))
    for weight in WEIGHTS:
        advances = instantiateVariableFont(font, {"wght": weight})["hmtx"]
        table[weight] = [advances[glyph][0] for glyph in codes.values()]
    return json.dumps(table, ensure_ascii=False, separators=(",", ":")) + "\n"


if __name__ == "__main__":
    inter = TTFont(sys.argv[1], recalcTimestamp=False)
    inter.flavor = None
    make_figures_tabular(inter)
    inter = cut(inter, FULL, ["kern"])
    inter = saved(instantiateVariableFont(inter, {"opsz": 14, "wght": (400, 700)}))
    inter.ensureDecompiled()
    add_missing_signs(inter)
    add_HVAR(inter)
    for record in inter["name"].names:
        if record.nameID in (1, 4, 6):
            record.string = FAMILY.replace(" ", "") if record.nameID == 6 else FAMILY

    # Pictures are set without kerning, so that a width is a plain sum.
    full = cut(inter, FULL, [])
    for table in ("GDEF", "GPOS", "GSUB"):
        del full[table]
    full.save(FULL_FONT)
    core = cut(inter, CORE, ["kern"])
    core.flavor = "woff2"
    core.save(CORE_FONT)
    WIDTHS.write_text(widths(saved(full)), encoding="utf-8")
    faces = face(FULL_FONT, FULL - CORE) + face(CORE_FONT, CORE)
    (CORE_FONT.parents[1] / "css/fonts.css").write_text(
        f"/* Written by tests/tools/subset_inter.py. */\n{faces}"
    )
