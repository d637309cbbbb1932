"""The bundled classifier. Its training script checks its accuracy on all the held-out digits."""

import hashlib
import io

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps
from scipy.ndimage import center_of_mass

from convlens.scene.digits import digit_scene, sample_digits
from convlens.scene.examples import DATA
from convlens.scene.models import store_model
from convlens.scene.photos.centring import centre_digit, ink_on_any_paper
from tests.models.oracle import TOLERANCE, layer_errors, run_model
from tests.support.scenes import run_of

CONTENT = (DATA / "models" / "digits.onnx").read_bytes()
# Jerky strokes, as a mouse leaves them: x, y, x, y… on a 100×100 pad.
STROKES = {
    0: [(50, 10, 30, 25, 24, 55, 35, 85, 58, 88, 74, 60, 70, 25, 50, 10)],
    1: [(52, 10, 49, 90)],
    2: [(25, 28, 42, 12, 66, 16, 70, 38, 26, 86, 78, 84)],
    3: [(28, 16, 60, 12, 68, 30, 44, 48, 70, 60, 66, 84, 26, 86)],
    4: [(34, 12, 22, 56, 80, 54), (64, 14, 62, 92)],
    5: [(74, 12, 32, 14, 28, 46, 58, 42, 72, 62, 60, 86, 26, 84)],
    6: [(62, 10, 36, 36, 28, 70, 46, 90, 68, 76, 62, 54, 32, 62)],
    7: [(22, 16, 76, 14, 44, 90)],
    8: [(50, 10, 30, 26, 68, 66, 52, 90, 30, 70, 68, 26, 50, 10)],
    9: [(68, 20, 46, 10, 28, 28, 42, 48, 68, 36, 68, 18, 62, 90)],
}


def drawing(digit, pen, scale=3):
    pad = Image.new("L", (400, 320))
    for stroke in STROKES[digit]:
        ImageDraw.Draw(pad).line([at * scale for at in stroke], 255, pen, "curve")
    return pad


def answer(digit, store):
    return run_model("digits", store, input=digit_scene(digit).input).outputs[-1].argmax()


def test_it_is_small_and_never_changes():
    assert len(CONTENT) < 200_000
    assert hashlib.sha256(CONTENT).hexdigest()[:16] == "5ade2ba05f600d56"


def test_it_agrees_with_onnx_runtime(store):
    _, errors = layer_errors(
        store_model([("", CONTENT)], store), store, sample_digits()[:1].astype(np.float32)
    )
    assert max(errors.values()) <= TOLERANCE


def test_the_example_reads_its_digit():
    run = run_of("digits")
    assert run.network.blueprint.labels[run.outputs[-1].argmax()] == "3"
    assert [layer.type for layer in run.network.layers] == [
        *["conv", "relu", "max_pool"] * 2,
        "flatten",
        "dense",
        "softmax",
    ]


def test_the_samples(store):
    assert [answer(digit, store) for digit in sample_digits()] == list(range(10))


@pytest.mark.parametrize(("pen", "scale"), [(10, 3), (22, 3), (36, 3), (14, 1)])
def test_mouse_drawings(store, pen, scale):
    found = [answer(centre_digit(np.asarray(drawing(digit, pen, scale))), store) for digit in STROKES]
    assert found == list(STROKES)


def test_a_picture_in_dark_ink(store):
    file = io.BytesIO()
    ImageOps.colorize(drawing(4, 16), "ivory", "navy").save(file, "PNG")
    run = run_model("digits", store, input={"image": store.put("image", file.getvalue())})
    assert run.outputs[-1].argmax() == 4


DOWN, ACROSS = np.mgrid[0:1:320j, 0:1:400j]
PAPERS = {
    "even": np.full(DOWN.shape, 200),
    "shaded across": 215 - 50 * ACROSS,
    "shaded corner to corner": 230 - 55 * (ACROSS + DOWN),
    "under a lamp": 130 + 100 * np.exp(-2 * (ACROSS**2 + DOWN**2)),
    "half in a hand's shadow": np.where(ACROSS + DOWN / 3 > 0.6, 150, 210),
}


def photo(digit, paper, pen=8):
    strokes = np.roll(np.asarray(drawing(digit, pen, 2.4)) / 255, (30, 70), (0, 1))
    grain = np.random.default_rng(digit).normal(0, 2, strokes.shape)
    return Image.fromarray((PAPERS[paper] * (1 - 0.6 * strokes) + grain).astype(np.uint8))


@pytest.mark.parametrize("paper", PAPERS)
def test_photos_in_uneven_light(store, paper):
    photos = [photo(digit, paper) for digit in STROKES]
    # Every other one is chalk on a board.
    photos[::2] = map(ImageOps.invert, photos[::2])
    assert [answer(centre_digit(ink_on_any_paper(each)), store) for each in photos] == list(STROKES)


def test_pictures_with_little_paper_around_the_digit(store):
    cropped = [pad.crop(pad.getbbox()) for pad in (drawing(digit, 36) for digit in STROKES)]
    tiny = [Image.fromarray((each * 255).astype(np.uint8)) for each in sample_digits()]
    for pictures in (cropped, tiny):
        assert [answer(centre_digit(ink_on_any_paper(each)), store) for each in pictures] == list(STROKES)


@pytest.mark.parametrize("size", [(1, 1), (1, 900), (900, 2), (700, 500)])
def test_blank_paper_has_no_ink(size):
    assert not ink_on_any_paper(Image.new("RGB", size, "ivory")).any()


@pytest.mark.parametrize("digit", STROKES)
def test_centring(digit):
    framed = centre_digit(np.asarray(drawing(digit, 20)))
    assert (framed.shape, framed.max(), framed.any(axis=1).sum()) == ((28, 28), 1, 20)
    assert center_of_mass(framed) == pytest.approx((14, 14), abs=0.52)


def test_a_blank_drawing_and_a_dot():
    ink = np.zeros((50, 80))
    assert not centre_digit(ink).any()
    ink[3, 70] = 0.2
    assert centre_digit(ink).sum() == 400
