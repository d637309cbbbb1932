"""Nothing that is served relies on what Safari 16.4 lacks, by MDN's data."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SOURCES = {
    str(path.relative_to(ROOT)): path.read_text("utf-8")
    for pattern in ("static/css/*.css", "static/js/**/*.js", "templates/**/*.html")
    for path in ROOT.glob(pattern)
}
LACKING = {
    "light-dark()": r"light-dark\(",
    "popover": r"popover",
    "safe alignment": r": safe ",
    "nested rules": r"(?m)^\s*& ",
    "content with a spoken form and no fallback": r'(?<!"; )content: "[^"]*" /',
    "user-select without its prefix": r"(?m)^(?!.*-webkit-user-select).*user-select",
    "functions": r"Promise\.withResolvers|(Object|Map)\.groupBy|URL\.(canParse|parse)\b|checkVisibility",
}


@pytest.mark.parametrize("feature", LACKING)
def test_a_newer_feature_is_not_relied_on(feature):
    assert [name for name, source in SOURCES.items() if re.search(LACKING[feature], source)] == []
