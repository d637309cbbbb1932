"""SVG, PNG and GIF."""

import io
import os
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image, ImageSequence

import convlens
from convlens.engine.cursor import Cursor
from convlens.limits import LIMITS
from convlens.picture.drawing.metrics import in_core_font
from convlens.picture.export.gif import describe_sample, sample
from convlens.picture.export.raster import RasterProcess, rasterise
from convlens.scene.examples import MENU
from tests.support.scenes import run_of

SVG = "{http://www.w3.org/2000/svg}"
EXAMPLES = [name for names in MENU.values() for name in names]
AWKWARD = ["<script>", "a&b", "</style>]]>'\"", "Größe σ Ядро"]


def pixels(content):
    return np.asarray(Image.open(io.BytesIO(content)).convert("RGB")).astype(int)


def words_in(svg):
    return " ".join(text.text for text in ElementTree.fromstring(svg).iter(f"{SVG}text"))


def named(name):
    layers = [{"type": "relu", "name": name}, {"type": "add", "from": ["input", name]}]
    return convlens.Scene([[1, -2], [3, 4]], layers, title=name)


@pytest.mark.parametrize("example", EXAMPLES)
def test_every_svg_stands_alone(example):
    scene = convlens.load(example)
    figures = [scene.figure("svg", layer) for layer in ("input", *scene.names)]
    for svg in (*figures, scene.figure("svg", overview=True)):
        root = ElementTree.fromstring(svg)
        style = root.find(f"{SVG}style").text
        assert "var(" not in style and "light-dark(" not in style and style.count("@font-face") == 1
        assert all(each.get("href", "data:").startswith("data:") for each in root.iter())
        # Otherwise the large fonts would go into every figure.
        assert in_core_font(words_in(svg))


def test_options_change_the_figure():
    scene = convlens.load("two-channels")
    assert "let it through" in words_in(scene.figure("svg", 0, (0, 1, 2)))
    assert "lands on rows 1–3" in words_in(scene.figure("svg", 0, (0, 1, 2), beat=0))
    assert "Landing" not in words_in(scene.figure("svg", caption=False))
    light, dark = (pixels(scene.figure("png", width=333, theme=theme)) for theme in ("light", "dark"))
    assert light.shape[1] == 333
    assert (light[[0, -1]] == 255).all() and (dark[[0, -1]] == (0x11, 0x16, 0x1D)).all()


@pytest.mark.parametrize("name", AWKWARD)
def test_a_name_stays_text(name):
    scene = named(name)
    for svg in (scene.figure("svg"), scene.figure("svg", 1), scene.figure("svg", overview=True)):
        assert name in words_in(svg)
        assert not list(ElementTree.fromstring(svg).iter(f"{SVG}script"))
    assert f"({name})" in scene.explain().text
    for kind in ("png", "gif"):
        drawn, plain = (pixels(each.figure(kind, width=500, landings=1)) for each in (scene, named("x")))
        assert (drawn[-25:, :250] < 200).sum() > (plain[-25:, :250] < 200).sum() > 0


NO_FONTS = """
import io, sys, convlens, resvg_py
from PIL import Image
text = "<text y='30' font-family='Inter, DejaVu Sans, Arial'>8</text>"
lone = f"<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 40 40'>{text}</svg>"
assert Image.open(io.BytesIO(resvg_py.svg_to_bytes(svg_string=lone))).getbbox() is None, "a font was found"
scene = convlens.load("channels-add", title="Größe σ Ядро")
for kind in ("png", "gif"):
    scene.save(f"{sys.argv[1]}/bare.{kind}", width=600, landings=1)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only fontconfig lets a process go without system fonts")
def test_text_is_drawn_with_no_system_fonts(tmp_path):
    (tmp_path / "fonts.conf").write_text(f"<fontconfig><dir>{tmp_path}</dir></fontconfig>")
    bare = os.environ | {"FONTCONFIG_FILE": str(tmp_path / "fonts.conf")}
    subprocess.run([sys.executable, "-c", NO_FONTS, tmp_path], env=bare, check=True)
    scene = convlens.load("channels-add", title="Größe σ Ядро")
    for kind in ("png", "gif"):
        drawn = pixels((tmp_path / f"bare.{kind}").read_bytes())
        # Only the caption puts ink this low.
        assert (drawn[-35:].max(axis=2) < 140).sum() > 300
        assert (drawn == pixels(scene.figure(kind, width=600, landings=1))).all()


@pytest.mark.parametrize(("example", "theme"), [("channels-add", "light"), ("photo-edges", "dark")])
def test_each_gif_frame_is_the_picture_of_its_step(example, theme):
    scene, look = convlens.load(example), {"width": 700, "theme": theme, "caption": False}
    gif = Image.open(io.BytesIO(scene.figure("gif", landings=4, **look)))
    run = run_of(example)
    cells = [run.cell_at(0, at) for at in sample(run, Cursor(0, (0, 0, 0)), 4)]
    shots = [(cells[0], beat) for beat in range(gif.n_frames - 4)] + [(cell, None) for cell in cells]
    assert gif.info["loop"] == 0 and len(shots) > 4
    for frame, (cell, beat) in zip(ImageSequence.Iterator(gif), shots, strict=True):
        assert frame.info["duration"] >= 500
        shown, wanted = (
            np.asarray(frame.convert("RGB")),
            pixels(scene.figure("png", 0, cell, beat=beat, **look)),
        )
        assert (shown[0, 0] == wanted[0, 0]).all()
        assert np.abs(shown - wanted).mean() < 1 and np.abs(shown - wanted).max() < 60


def test_every_tint_in_a_gif_is_exact():
    scene, look = convlens.load("two-channels"), {"width": 700, "caption": False}
    gif = Image.open(io.BytesIO(scene.figure("gif", landings=9, **look)))
    for number, (row, column) in enumerate(np.ndindex(3, 3), gif.n_frames - 9):
        gif.seek(number)
        wanted = pixels(scene.figure("png", 0, (0, row, column), **look))
        packed = wanted @ (1, 256, 65536)
        colours, counts = np.unique(packed, return_counts=True)
        flat = np.isin(packed, colours[counts > 300])
        assert (np.asarray(gif.convert("RGB")) == wanted)[flat].all(axis=1).mean() > 0.999


def test_a_long_layer_is_sampled_as_stated():
    small, large = run_of("two-filters"), run_of("tiny-vgg")
    assert list(sample(small, Cursor(0, (0, 0, 0)))) == list(range(32))
    second = (small, Cursor(0, (1, 2, 2)))
    assert list(sample(*second, 20)) == list(range(16, 32))
    assert describe_sample(*second, 20) == "all 16 landings of map 1"
    subject = (large, Cursor(0, (2, 0, 0)))
    assert describe_sample(*subject) == "48 landings of map 2: the first 6, then evenly spaced to the last"
    chosen = np.array(sample(*subject)) - 2 * 62 * 62
    assert chosen[:6].tolist() == [0, 1, 2, 3, 4, 5] and chosen[-1] == 62 * 62 - 1
    assert np.ptp(np.diff(chosen[5:])) <= 1
    for most in range(1, 16):
        assert len(set(sample(*second, most))) == most and max(sample(*second, most)) == 31


def test_what_is_too_large_is_refused_at_once():
    scene = convlens.load("tiny-vgg")
    with pytest.raises(convlens.SceneError, match="CONVLENS_MAX_FRAMES"):
        scene.figure("gif", landings=LIMITS.frames + 1)
    with pytest.raises(convlens.SceneError, match=r'202,768 landings.*"landings" to 415 or fewer'):
        scene.figure("html")
    with pytest.raises(convlens.SceneError, match="5,0"):
        scene.figure("html", landings=416)
    with pytest.raises(convlens.SceneError, match="pixels wide"):
        scene.figure("png", width=16_000)


def test_the_helper_draws_the_same_and_comes_back_if_it_dies():
    svg, helper = convlens.load("channels-add").figure("svg").decode(), RasterProcess()
    assert helper(svg, 200) == rasterise(svg, 200)
    helper._process.kill()
    helper._process.wait()
    assert helper(svg, 200) == rasterise(svg, 200)
    helper._process.stdin.close()
    assert helper._process.wait(10) == 0
