"""Runs every example in the README, the docs and --help against a real server.

A page's blocks run in order, in one folder that starts with scene.json, model.onnx and cat.jpg. Its Python
blocks share their names. A `text` block right after an example is what that example must print.
"""

import io
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack, redirect_stdout
from functools import cached_property
from pathlib import Path
from textwrap import dedent

import httpx
import pytest
from PIL import Image

from convlens.cli import main
from convlens.scene.examples import DATA
from convlens.web.app import create_app
from tests.docs.elsewhere import CHECKED_ELSEWHERE
from tests.support.server import chromium, running_server

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
# Output, and files that the pages' own tests read. Any other language has no runner, and fails.
NOT_CODE = {"text", "toml", "html", "nginx", "ini", "yaml"}
PROGRAMS = ("curl", "cat", "mkdir", "head", "cp")
PRELUDE = f"""
set -euo pipefail
python() {{ {shlex.quote(sys.executable)} "$@"; }}
curl() {{ command curl --fail --no-progress-meter --noproxy 127.0.0.1 "$@"; }}
convlens() {{
  if [ "$1" = serve ]; then python {shlex.quote(str(Path(__file__).with_name("serve_once.py")))} "$@"
  else python -m convlens "$@"; fi
}}
"""


class Reader:
    """Follows a page as a reader would. Each method runs a block and gives what it printed."""

    def __init__(self, server, folder, stack):
        self.server, self.stack, self.names = server, stack, {"__name__": "__main__"}
        self.programs = folder / "programs"
        self.programs.mkdir()
        for program in PROGRAMS:
            assert shutil.which(program), f"the examples need {program}"
            (self.programs / program).symlink_to(shutil.which(program))
        shutil.copy(DATA / "examples" / "two-channels.json", folder / "scene.json")
        shutil.copy(DATA / "models" / "digits.onnx", folder / "model.onnx")
        Image.open(DATA / "images" / "cat.png").save(folder / "cat.jpg")
        (folder / "docs" / "images").mkdir(parents=True)

    def follow(self, language, code):
        assert language in ("python", "sh", "js", "json"), f'nothing runs a block marked "{language}"'
        return getattr(self, language)(code.replace("http://127.0.0.1:8000", self.server.url))

    def python(self, code):
        with redirect_stdout(io.StringIO()) as printed:
            exec(code, self.names)
        return printed.getvalue()

    def sh(self, code):
        lines = [line for line in code.replace("\\\n", "").splitlines() if not checked_elsewhere(line)]
        command = [shutil.which("bash"), "-c", PRELUDE + "\n".join(lines)]
        variables = os.environ | {"PATH": str(self.programs)}
        done = subprocess.run(command, env=variables, capture_output=True, encoding="utf-8", timeout=600)
        assert done.returncode == 0, f"{code}\n{done.stdout[-500:]}\n{done.stderr}"
        return done.stdout

    @cached_property
    def browser_page(self):
        page = self.stack.enter_context(chromium()).new_page()
        page.goto(f"{self.server.url}/healthz")
        return page

    def js(self, code):
        capture = "const lines = [], console = { log: (...words) => lines.push(words.join(' ')) };"
        return self.browser_page.evaluate(
            f"async () => {{ {capture} {{ {code} }} return lines.join('\\n') }}"
        )

    def json(self, code):
        """A scene must run."""
        if "input" in (body := json.loads(code)):
            reply = httpx.post(f"{self.server.url}/api/v1/forward", json=body, timeout=60)
            assert reply.status_code == 200, f"{code}\n{reply.text}"
        return ""


def checked_elsewhere(line):
    command = line.partition(" #")[0].strip()
    return any(re.fullmatch(pattern, command) for pattern in CHECKED_ELSEWHERE)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with running_server(data_dir := tmp_path_factory.mktemp("data")) as server:
        yield server, data_dir


@pytest.fixture
def reader(served, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CONVLENS_DATA_DIR", str(served[1]))
    with ExitStack() as stack:
        yield Reader(served[0], tmp_path, stack)


def has_examples(page):
    return any(found[2] not in NOT_CODE for found in FENCE.finditer(page.read_text("utf-8")))


@pytest.mark.parametrize("page", [*filter(has_examples, PAGES)], ids=lambda page: page.name)
@pytest.mark.live
def test_a_page_works_as_written(reader, page):
    text, printed, end = page.read_text("utf-8"), None, 0
    blocks = list(FENCE.finditer(text))
    assert 2 * len(blocks) == len(re.findall(r"^ *```", text, re.MULTILINE)), (
        "a block's fence is not understood"
    )
    for block in blocks:
        language, code = block[2], dedent(block[3])
        if language == "text" and printed is not None and not text[end : block.start()].strip():
            assert printed.strip() == code.strip()
        printed, end = None if language in NOT_CODE else reader.follow(language, code), block.end()


@pytest.mark.live
def test_the_examples_in_help_work(reader, capsys):
    examples = {}
    for command in ([], ["serve"], ["explain"], ["summary"], ["export"]):
        with pytest.raises(SystemExit):
            main([*command, "--help"])
        lines = capsys.readouterr().out.partition("examples:")[2].strip().splitlines()
        assert len(lines) >= 2
        examples |= dict.fromkeys(line.strip() for line in lines)
    reader.sh("\n".join(examples))


def test_what_is_not_run_here_has_a_check():
    assert [path for path in CHECKED_ELSEWHERE.values() if not (ROOT / path).is_file()] == []


def test_the_manual_lists_every_route():
    manual = (ROOT / "docs" / "rest.md").read_text("utf-8")
    paths = [
        path.removeprefix("/api/v1") for path in create_app().openapi()["paths"] if path.startswith("/api/")
    ]
    assert [path for path in paths if not re.search(rf"\| `{re.escape(path)}[`?]", manual)] == []
