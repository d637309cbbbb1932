import io
import random
import struct
import zlib

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

from convlens.errors import SceneError
from convlens.scene.blueprint import load_pixels
from convlens.scene.keeping.store import Store
from convlens.scene.photos.images import read_pixels, store_image
from tests.support.scenes import CASES

COLOURS = np.random.default_rng(0).integers(0, 256, (4, 6, 3), np.uint8)


def saved(image, kind="PNG", **options):
    image = Image.fromarray(image) if isinstance(image, np.ndarray) else image
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def raw_png(width, height, depth, colour_type, rows):
    def chunk(name, body):
        return struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress(b"".join(b"\0" + row for row in rows)))
    return b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND", b"")


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path)


@pytest.fixture
def kept(store):
    """What a scene would read back, as rows × columns × channels."""

    def keep(content, **options):
        identity, shape = store_image(content, store, **options)
        pixels = load_pixels(identity, store)
        assert (pixels.shape, pixels.dtype) == (shape, np.uint8)
        return pixels.transpose(1, 2, 0)

    return keep


def test_a_small_picture_keeps_every_pixel(kept):
    for content in (
        *(saved(COLOURS, kind) for kind in ("PNG", "GIF", "BMP")),
        saved(COLOURS, "WEBP", lossless=True),
    ):
        np.testing.assert_array_equal(kept(content), COLOURS)
    np.testing.assert_array_equal(kept(saved(COLOURS[..., 0])), COLOURS[..., :1])


def test_size_and_grey(kept):
    photo = saved(Image.new("RGB", (1203, 601), (200, 100, 50)), "JPEG", quality=100)
    assert kept(photo).shape == (128, 256, 3)
    grey = kept(photo, size=32, grey=True)
    assert grey.shape == (16, 32, 1)
    np.testing.assert_allclose(grey, 0.299 * 200 + 0.587 * 100 + 0.114 * 50, atol=1)
    assert kept(saved(COLOURS[..., 0]), size=64, grey=False).shape == (4, 6, 3)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_a_photo_is_upright(kept, kind, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    content = saved(COLOURS, kind, exif=exif)
    np.testing.assert_array_equal(kept(content), ImageOps.exif_transpose(Image.open(io.BytesIO(content))))


def test_a_phones_heic_is_read_upright(kept):
    """The file is red beside blue, 64 wide, and marked to be turned clockwise."""
    pixels = kept((CASES / "turned.heic").read_bytes())
    assert pixels.shape == (64, 32, 3)
    np.testing.assert_allclose(pixels[[8, 56], 16], [(220, 30, 30), (30, 30, 220)], atol=6)


def test_only_pixels_are_stored(store):
    exif = Image.Exif()
    exif[ExifTags.Base.Artist] = "a private name"
    identity, _ = store_image(saved(COLOURS, exif=exif, icc_profile=b"private", dpi=(72, 72)), store)
    assert Image.open(io.BytesIO(store.get("image", identity))).info == {}
    assert identity == store_image(saved(COLOURS), store)[0]


def test_a_palette_gives_its_colours(kept):
    image = Image.fromarray(np.array([[0, 1, 2]], np.uint8))
    image.putpalette([200, 10, 0, 0, 50, 90, 7, 7, 7])
    assert kept(saved(image)).tolist() == [[[200, 10, 0], [0, 50, 90], [7, 7, 7]]]
    assert kept(saved(image, transparency=1)).tolist() == [[[200, 10, 0], [255, 255, 255], [7, 7, 7]]]
    image.putpalette([90] * 3 + [30] * 3 + [7] * 3)
    assert kept(saved(image)).tolist() == [[[90], [30], [7]]]


def test_transparency_lies_on_white(kept):
    sheer = np.array([[[0, 0, 0, 0], [0, 100, 255, 51], [9, 8, 7, 255]]], np.uint8)
    assert kept(saved(sheer)).tolist() == [[[255, 255, 255], [204, 224, 255], [9, 8, 7]]]
    assert kept(saved(sheer[..., 2:].copy())).tolist() == [[[255], [255], [7]]]


def test_sixteen_bits_are_scaled_and_one_bit_is_stretched(kept):
    levels = np.array([0, 100 * 257, 65535], ">u2")
    assert kept(raw_png(3, 1, 16, 0, [levels.tobytes()])).ravel().tolist() == [0, 100, 255]
    assert kept(raw_png(1, 1, 16, 2, [levels.tobytes()])).ravel().tolist() == [0, 100, 255]
    assert kept(raw_png(2, 1, 1, 0, [b"\x40"])).ravel().tolist() == [0, 255]


def test_inks_become_light(kept):
    red = Image.new("CMYK", (8, 8), (0, 255, 255, 0))
    for options in ({}, {"icc_profile": b"not a profile"}):
        np.testing.assert_allclose(kept(saved(red, "JPEG", **options))[0, 0], [255, 0, 0], atol=2)


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (b"", {}, "not a PNG, JPEG or WebP"),
        (saved(COLOURS, "TIFF"), {}, "not a PNG, JPEG or WebP"),
        (saved(COLOURS)[:70], {}, "damaged or cut off"),
        # These hold no pixels at all, so only a check before decoding can name their size.
        (raw_png(9000, 9000, 8, 0, []), {}, "81,000,000 pixels"),
        (raw_png(90000, 90000, 8, 0, []), {}, "too many pixels"),
        (saved(COLOURS), {"size": 0}, "at least 1"),
        (saved(COLOURS), {"size": 10**6}, "CONVLENS_MAX_SIDE"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_refusals(store, content, options, cause):
    with pytest.raises(SceneError, match=cause):
        store_image(content, store, **options)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_any_mutation_gives_pixels_or_a_message():
    rng, exif, image = random.Random(2), Image.Exif(), Image.fromarray(COLOURS)
    exif[ExifTags.Base.Orientation] = 6
    seeds = [saved(image, kind, exif=exif) for kind in ("PNG", "JPEG", "WEBP", "GIF", "BMP")]
    seeds.append((CASES / "turned.heic").read_bytes())
    seeds += [saved(image.convert("P"), transparency=3), saved(image.convert("CMYK"), "JPEG")]
    outcomes = set()
    for _ in range(1500):
        content = bytearray(rng.choice(seeds))
        for _ in range(rng.randint(1, 3)):
            content[rng.randrange(len(content))] = rng.randrange(256)
        try:
            pixels = read_pixels(bytes(content[: rng.choice([None, None, rng.randrange(400)])]), size=8)
            assert len(pixels) in (1, 3) and pixels.dtype == np.uint8 and max(pixels.shape) <= 8
            outcomes.add("pixels")
        except SceneError:
            outcomes.add("message")
    assert outcomes == {"pixels", "message"}
