"""How a picture is brought to the size of a network's input."""

from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import Field

from convlens.errors import SceneError
from convlens.limits import LIMITS
from convlens.scene.layers import Count, Size, Strict
from convlens.words import dims

if TYPE_CHECKING:
    from PIL import Image

_FITS = {
    "crop": "cropped and resized to",
    "stretch": "stretched to",
    "digit": "centred as light ink on",
    "shaded_digit": "cleared of shade and centred as light ink on",
}


class Framing(Strict):
    size: Size | None = Field(None, description="By default the model's own size, or else the picture's.")
    fit: Literal["crop", "stretch", "digit", "shaded_digit"] = "crop"
    resize: Count | None = Field(None, description="The shorter side before a crop, as torchvision's Resize.")
    interpolation: Literal["bicubic", "bilinear"] = "bicubic"

    @property
    def plane(self) -> tuple[int, int]:
        """Rows and columns, once the size is settled."""
        assert self.size
        return (self.size, self.size) if isinstance(self.size, int) else self.size

    @property
    def framing(self) -> "Framing":
        """These four fields alone, in one spelling, so that two framings compare."""
        fields = self.model_dump(include=set(Framing.model_fields), exclude_defaults=True)
        return Framing.model_validate({**fields, "size": self.plane})

    def framed(self, image: "Image.Image", channels: int, *, original: bool = False) -> "Image.Image":
        """Grey or RGB, after one resize. An `original` comes straight from its file, not from a link."""
        from PIL import Image, ImageOps

        from convlens.scene.photos.centring import centre_digit, ink_on_any_paper, ink_on_even_paper

        rows, columns = self.plane
        LIMITS.require("side", max(rows, columns), "the preprocessing asks for {} cells on one side")
        if channels not in (1, 3):
            raise SceneError(f"the model takes {channels} channels, and a picture has 1 or 3; send numbers")
        if self.resize and (self.fit != "crop" or self.resize < max(rows, columns)):
            raise SceneError(f"a resize comes before a crop, and must be at least its {max(rows, columns)}")
        if self.fit in ("digit", "shaded_digit"):
            find_ink = ink_on_any_paper if original or self.fit == "shaded_digit" else ink_on_even_paper
            image = Image.fromarray((centre_digit(find_ink(image)) * 255).round().astype(np.uint8))
        image = image.convert("L" if channels == 1 else "RGB")
        method = Image.Resampling[self.interpolation.upper()]
        if self.fit != "crop":
            return image.resize((columns, rows), method)
        if not (original or self.resize):
            # Links hold the numbers of a crop at the exact middle, which may lie between two pixels.
            return ImageOps.fit(image, (columns, rows), method)
        width, height = _covering(image.size, self.resize or columns, self.resize or rows)
        LIMITS.require("image_pixels", width * height, "resized before its crop, the picture has {} pixels")
        left, top = round((width - columns) / 2), round((height - rows) / 2)
        return image.resize((width, height), method).crop((left, top, left + columns, top + rows))

    def framing_in_words(self) -> str:
        fit = f"shorter side resized to {self.resize}, then cropped to" if self.resize else _FITS[self.fit]
        return f"{fit} {dims(self.plane)}" + (", bilinear" if self.interpolation == "bilinear" else "")


def _covering(size: tuple[int, int], least_width: int, least_height: int) -> tuple[int, int]:
    """The longer side is rounded down, as torchvision does."""
    width, height = size
    if width * least_height >= height * least_width:
        return least_height * width // height, least_height
    return least_width, least_width * height // width
