"""explain, summary and export."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from convlens import __version__
from convlens.cli import main
from convlens.scene.examples import DATA
from tests.support.scenes import example_json

DIGITS = str(DATA / "models" / "digits.onnx")


@pytest.fixture
def convlens(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CONVLENS_DATA_DIR", str(tmp_path / "data"))
    Path("scene.json").write_text(json.dumps(example_json("two-channels")))

    def run(*arguments):
        main(arguments)
        return capsys.readouterr().out

    return run


@pytest.mark.anyio
async def test_json_is_what_rest_gives(convlens, client):
    scene = example_json("two-channels")
    step = (await client.post("/api/v1/explain", json=scene | {"cell": [1, 2, 0]})).json()["step"]
    link = (await client.post("/api/v1/links", json=scene | {"cell": [1, 2, 0]})).json()["url"]
    for arguments in (
        [link],
        ["scene.json", "--cell", "1,2,0"],
        ["two-channels", "--layer", "conv", "--cell", "[1, 2, 0]"],
    ):
        assert json.loads(convlens("explain", *arguments, "--json"))["step"] == step
    served = (await client.post("/api/v1/summary", json=scene)).json()["layers"]
    for mine, theirs in zip(json.loads(convlens("summary", link, "--json"))["layers"], served, strict=True):
        assert mine.items() <= theirs.items()


def test_a_scene_file_keeps_its_landing(convlens):
    landing = ("--layer", "2", "--cell", "1,0,1")
    convlens("export", "whole-network", *landing, "-o", "saved.json")
    assert convlens("explain", "saved.json") == convlens("explain", "whole-network", *landing)


def test_a_model_and_a_picture(convlens):
    stroke = np.full((80, 80), 255, np.uint8)
    stroke[10:70, 36:44] = 0
    Image.fromarray(stroke).save("one.png")
    picture = ("--input", "one.png", "--preprocess", "digits")
    reply = json.loads(convlens("explain", DIGITS, *picture, "--layer", "-1", "--cell", "1", "--json"))
    assert reply["step"]["kind"] == "softmax" and reply["step"]["value"] > 0.5
    assert "1×28×28" in convlens("summary", DIGITS)
    assert convlens("export", DIGITS, "--overview", "-o", "All.PNG").startswith("Saved All.PNG")
    assert Image.open("All.PNG").format == "PNG"


def test_a_file_of_numbers_replaces_the_input(convlens):
    Path("m.csv").write_text("1;0;0\n0;2,5;0\n0;0;1\n")
    assert convlens("explain", "two-filters", "--input", "m.csv").endswith("= 4.5\n")


def test_what_a_file_held_besides_is_said_on_standard_error(convlens):
    Path("m.csv").write_text("a,b,c\n1,0,0\n0,2,0\n0,0,1\n")
    command = [sys.executable, "-c", "from convlens.cli import main; main()", "explain", "two-filters"]
    done = subprocess.run([*command, "--input", "m.csv"], capture_output=True, text=True, check=True)
    assert done.stderr == "convlens: left out of the matrix: a header row\n"


def test_a_gif_says_what_it_holds(convlens):
    said = convlens("export", "two-filters", "--landings", "4", "--width", "200", "-o", "a.gif")
    assert said.endswith("with 4 landings of map 0: the first 2, then evenly spaced to the last\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["explain", "missing.json"], "missing.json: No such file"),
        (["explain", "."], "directory"),
        (["explain", "two-filters", "--cell", "0,4,0"], "has no cell [0, 4, 0]"),
        (["summary", "bad.json"], "not valid JSON"),
        (["summary", "bad.onnx"], "not an ONNX model"),
        (["summary", "http://127.0.0.1:8000/?scene=1.abc"], "link is damaged"),
        (["export", "two-filters", "-o", "no/such.gif"], "no: No such file"),
        (["export", "two-filters", "-o", "a.pdf"], "must end in"),
        (["export", "two-filters", "-o", "a.png", "--width", "5"], "width should be"),
        (["export", "tiny-vgg", "-o", "a.html"], "the limit is 5,000"),
        (["export", "--lesson", "none", "-o", "a.html"], 'no lesson called "none"'),
    ],
)
def test_a_failure_is_one_line(convlens, arguments, message):
    Path("bad.json").write_text("{\n'input'")
    Path("bad.onnx").write_text("no model")
    with pytest.raises(SystemExit) as stop:
        convlens(*arguments)
    assert message in stop.value.code and "\n" not in stop.value.code


def test_as_a_process():
    def run(*arguments):
        old_encoding = os.environ | {"PYTHONIOENCODING": "ascii"}
        return subprocess.run(
            [sys.executable, "-m", "convlens", *arguments], capture_output=True, env=old_encoding
        )

    assert run("--version").stdout.decode().strip() == f"convlens {__version__}"
    assert "⊙" in run("explain", "padded").stdout.decode()
    for failed in (run("explain", "padded", "--cell", "x"), run("explain", "padded", "--layer", "9"), run()):
        assert failed.returncode > 0 and not failed.stdout and len(failed.stderr.splitlines()) == 1
