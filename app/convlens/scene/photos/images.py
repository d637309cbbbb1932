"""Turns a user's picture into 8-bit grey or RGB pixels, and keeps nothing else of the file."""

import base64
import binascii
import io
import struct
import zlib
from functools import cache

import numpy as np
from PIL import ExifTags, Image, ImageCms, UnidentifiedImageError

from convlens.errors import SceneError
from convlens.limits import LIMITS
from convlens.scene.keeping.store import Store
from convlens.scene.schema import EMBEDDED
from convlens.scene.tensor import Array, Shape

# The longer side of a picture when no size is asked for.
DEFAULT_SIZE = 256

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".jfif", ".webp", ".heic", ".heif", ".gif", ".bmp")

_GREY_MODES = ("1", "L", "LA", "I", "I;16")
# What Pillow raises on a damaged file.
_DAMAGE = (OSError, ValueError, IndexError, RuntimeError, SyntaxError, EOFError, TypeError, struct.error)
# ImageOps.exif_transpose also rewrites the metadata, and fails on some that cameras write.
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

# Pillow has a cap of its own, which must not undercut a limit that was raised on purpose.
if Image.MAX_IMAGE_PIXELS:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, LIMITS.image_pixels)


def store_image(
    content: bytes, store: Store, *, size: int | None = None, grey: bool | None = None
) -> tuple[str, Shape]:
    """Keep a picture's pixels, and give their id and C×H×W shape.

    The longer side shrinks to `size`, and never grows. Without `grey`, a grey file stays grey.
    """
    pixels = read_pixels(content, size=DEFAULT_SIZE if size is None else size, grey=grey)
    return store_pixels(pixels, store), pixels.shape


def store_pixels(pixels: Array, store: Store) -> str:
    """Keep C×H×W bytes, of one or three channels, and give their id."""
    file = io.BytesIO()
    # A new image holds none of the old one's metadata.
    image_of(pixels).save(file, "PNG", compress_type=zlib.Z_RLE)
    return store.put("image", file.getvalue())


def image_of(pixels: Array) -> Image.Image:
    return Image.fromarray(pixels[0] if len(pixels) == 1 else pixels.transpose(1, 2, 0))


def pixels_of(image: Image.Image) -> Array:
    return np.ascontiguousarray(np.atleast_3d(np.asarray(image)).transpose(2, 0, 1))


def stored_pixels(content: bytes) -> Array:
    with Image.open(io.BytesIO(content), formats=["PNG"]) as image:
        return pixels_of(image)


def embedded_pixels(address: str) -> Array:
    """The C×H×W bytes of a picture that a scene carries as a data address."""
    try:
        content = base64.b64decode(address.removeprefix(EMBEDDED), validate=True)
    except (binascii.Error, ValueError):
        raise SceneError("the picture in this scene is damaged") from None
    return read_pixels(content, size=LIMITS.side)


def read_pixels(content: bytes, *, size: int, grey: bool | None = None) -> Array:
    """A picture file as upright C×H×W bytes."""
    return pixels_of(read_picture(content, size=size, grey=grey))


def read_picture(content: bytes, *, size: int | None = None, grey: bool | None = None) -> Image.Image:
    """Upright, and grey or RGB. Without a `size` for its longer side, it keeps every pixel."""
    if size is not None:
        if size < 1:
            raise SceneError(f"a picture's size must be at least 1; got {size}")
        LIMITS.require("side", size, "the picture's size would be {}")
    try:
        with Image.open(io.BytesIO(content), formats=_formats()) as image:
            LIMITS.require("image_pixels", image.width * image.height, "the picture has {} pixels")
            return _prepared(image, size or max(image.size), grey)
    except SceneError:
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        limit = f"{LIMITS.image_pixels:,} (CONVLENS_MAX_IMAGE_PIXELS)"
        raise SceneError(f"the picture has too many pixels: the limit is {limit}") from None
    except UnidentifiedImageError:
        raise SceneError("this is not a PNG, JPEG or WebP picture, nor a HEIC, GIF or BMP one") from None
    except _DAMAGE:
        raise SceneError("this picture is damaged or cut off") from None


@cache
def _formats() -> tuple[str, ...]:
    # Slow to import, and most commands read no picture.
    from pi_heif import register_heif_opener

    register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
    return "PNG", "JPEG", "WEBP", "HEIF", "GIF", "BMP"


def _prepared(image: Image.Image, size: int, grey: bool | None) -> Image.Image:
    scale = min(1, size / max(image.size))
    width, height = (max(1, round(side * scale)) for side in image.size)
    # A JPEG can be decoded at a fraction of its size, which is several times quicker.
    drafted = image.draft(None, (2 * width, 2 * height))
    image.load()
    turn = _UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    if grey is None:
        grey = image.mode in _GREY_MODES or (image.mode == "P" and _has_grey_palette(image))
    image = _opaque(image).resize(
        (width, height), Image.Resampling.LANCZOS, drafted[1] if drafted else None, reducing_gap=3
    )
    return (image if turn is None else image.transpose(turn)).convert("L" if grey else "RGB")


def _has_grey_palette(image: Image.Image) -> bool:
    palette = np.reshape(image.getpalette() or [], (-1, 3))
    used = palette[np.flatnonzero(image.histogram()[: len(palette)])]
    return bool((used == used[:, :1]).all())


def _opaque(image: Image.Image) -> Image.Image:
    """In mode L or RGB, on white where it was transparent."""
    if image.mode.startswith("I"):
        # Pillow's own conversion clips 16-bit values at 255.
        levels = np.rint(np.arange(1 << 16) / 257).astype(np.uint8)
        if "transparency" in image.info:
            levels[image.info["transparency"]] = 255
        return Image.fromarray(levels[np.asarray(image)])
    if image.mode == "CMYK":
        return _from_inks(image)
    mode = "L" if image.mode in _GREY_MODES else "RGB"
    if not image.has_transparency_data:
        return image if image.mode == mode else image.convert(mode)
    sheer = image if image.mode == "RGBA" else image.convert("RGBA")
    paper = Image.new(mode, image.size, "white")
    paper.paste(sheer, mask=sheer)
    return paper


def _from_inks(image: Image.Image) -> Image.Image:
    """Inks mean little without the press's profile, so it is used where the file has a sound one."""
    try:
        profile = io.BytesIO(image.info["icc_profile"])
        converted = ImageCms.profileToProfile(
            image, profile, ImageCms.createProfile("sRGB"), outputMode="RGB"
        )
    except (KeyError, ImageCms.PyCMSError):
        converted = None
    return converted or image.convert("RGB")
