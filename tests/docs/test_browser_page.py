"""docs/browser.md is true of the scripts."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
SCRIPTS = {path: path.read_text("utf-8") for path in (ROOT / "static/js").rglob("*.js")}
HOOK = re.compile(r"\bdata-([a-z]+(?:-[a-z]+)*)")
LISTED = set(HOOK.findall((ROOT / "docs/browser.md").read_text("utf-8")))


def hooks_in(script):
    names = re.findall(r"\.dataset\??\.(\w+)", script) + re.findall(r'"(\w+)" in \S+\.dataset', script)
    for pattern in re.findall(r"\{([\w, ]+)\} = .*\.dataset\b(?!\.)", script):
        names += re.findall(r"\w+", pattern)
    return {*HOOK.findall(script), *(re.sub("([A-Z])", r"-\1", name).lower() for name in names)}


def test_every_way_to_read_a_hook_is_seen():
    script = 'q("[data-a-b]"); x.dataset.toBeat; "c" in y().dataset;\nconst { d, e } = z.dataset;'
    assert hooks_in(script) == {"a-b", "to-beat", "c", "d", "e"}


def test_scripts_use_only_listed_hooks():
    unlisted = {path.name: hooks_in(script) - LISTED for path, script in SCRIPTS.items()}
    assert {name: hooks for name, hooks in unlisted.items() if hooks} == {}


def test_every_listed_hook_is_still_written_somewhere():
    sources = [*(ROOT / "templates").rglob("*.html"), *(ROOT / "app").rglob("*.py")]
    written = {hook for path in sources for hook in HOOK.findall(path.read_text("utf-8"))}
    assert LISTED - written - {"workbench"} == set()


def test_keys_and_requests_each_have_one_home():
    def users(pattern):
        return [path.name for path, script in SCRIPTS.items() if re.search(pattern, script)]

    assert users('"keydown"') == ["keys.js"]
    assert users(r"(?<![#\w])fetch\(|XMLHttpRequest\(") == ["connection.js"]
    assert users(r"AbortSignal\.any") == []
