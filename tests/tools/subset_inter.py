"""Cuts the fonts that exported figures use from Inter 3.19. Needs fonttools and brotli.

python tests/tools/subset_inter.py FOLDER_WITH_INTER_OTF_FILES
"""

import sys
from pathlib import Path

from fontTools import subset
from fontTools.ttLib import TTFont

FONTS = Path(__file__).parents[2] / "app/convlens/picture/export/fonts"
FAMILY = "Convlens Inter"
WEIGHTS = {400: "Regular", 500: "Medium", 700: "Bold"}
TABULAR = "0123456789+−×÷=≈"
# Latin with its extensions and accents, Greek, Cyrillic, punctuation, arrows and signs.
WIDE = "20-7e,a0-24f,300-36f,370-52f,1e00-1eff,2010-20bf,2100-22ff"


def cut(source, letters, target):
    font = TTFont(source, recalcTimestamp=False)
    # resvg cannot ask for tabular figures, so they become the only ones.
    glyphs, substitutions = font.getBestCmap(), font["GSUB"].table
    feature = next(
        each.Feature for each in substitutions.FeatureList.FeatureRecord if each.FeatureTag == "tnum"
    )
    swaps = substitutions.LookupList.Lookup[feature.LookupListIndex[0]].SubTable[0].mapping
    tabular = {ord(each): swaps.get(glyphs[ord(each)], glyphs[ord(each)]) for each in TABULAR}
    for table in font["cmap"].tables:
        if table.isUnicode():
            table.cmap.update(tabular)
    # Without contextual alternates, "3x3" and "->" in a name stay as they were typed.
    options = subset.Options(layout_features=["kern", "mark", "ccmp"], hinting=False, notdef_outline=True)
    options.name_IDs = [0, 1, 2, 4, 6, 13, 14, 16, 17]
    subsetter = subset.Subsetter(options)
    subsetter.populate(unicodes=letters)
    subsetter.subset(font)
    for record in font["name"].names:
        if record.nameID in (1, 4, 6, 16):
            family = FAMILY.replace(" ", "") if record.nameID == 6 else FAMILY
            record.string = str(record).replace("Inter", family)
    font.flavor = "woff2" if target.suffix == ".woff2" else None
    font.save(target)


if __name__ == "__main__":
    core = [ord(letter) for letter in (FONTS / "core.txt").read_text(encoding="utf-8").rstrip("\n")]
    for weight, name in WEIGHTS.items():
        source = Path(sys.argv[1]) / f"Inter-{name}.otf"
        cut(source, subset.parse_unicodes(WIDE), FONTS / f"{weight}.otf")
        cut(source, core, FONTS / f"{weight}-core.woff2")
