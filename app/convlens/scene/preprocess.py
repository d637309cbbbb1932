"""How a picture becomes a network's input."""

from typing import Annotated, Any, Literal

import numpy as np
from PIL import Image, ImageOps
from pydantic import BeforeValidator, Field, FiniteFloat

from convlens.errors import SceneError
from convlens.limits import LIMITS
from convlens.scene.centring import centre_digit
from convlens.scene.layers import Size, Strict
from convlens.scene.tensor import Array
from convlens.words import counted, dims

_Positive = Annotated[FiniteFloat, Field(gt=0)]
_Listed = BeforeValidator(lambda given: given if isinstance(given, list | tuple) else [given])
_Lower = BeforeValidator(lambda given: given.lower() if isinstance(given, str) else given)

# Links hold these names, so a preset keeps its numbers.
PRESETS: dict[str, dict[str, Any]] = {
    "imagenet": {"size": 224, "mean": [0.485, 0.456, 0.406], "deviation": [0.229, 0.224, 0.225]},
    "digits": {"size": 28, "fit": "digit"},
}
_PRESET_TITLES = {"imagenet": "ImageNet", "digits": "Digits"}
_FITS = {"crop": "cropped and resized to", "stretch": "stretched to", "digit": "centred as light ink on"}


class Preprocess(Strict):
    """value = (pixel, scaled to `range`, − mean) ÷ deviation. A field that is given overrides the preset."""

    preset: Annotated[Literal["imagenet", "digits"], _Lower] | None = None
    size: Size | None = Field(None, description="By default the model's own size, or else the picture's.")
    fit: Literal["crop", "stretch", "digit"] = "crop"
    range: tuple[FiniteFloat, FiniteFloat] = Field((0, 1), description="What black and white become.")
    mean: Annotated[list[FiniteFloat], _Listed] = Field([0], min_length=1, max_length=3)
    deviation: Annotated[list[_Positive], _Listed] = Field([1], min_length=1, max_length=3)
    order: Annotated[Literal["rgb", "bgr"], _Lower] = "rgb"

    def in_force(self, wanted: tuple[int | None, ...], picture: tuple[int, ...]) -> "Preprocess":
        """With the preset spelt out, and the size settled for a network that takes `wanted` C×H×W."""
        given = {field: getattr(self, field) for field in self.model_fields_set - {"size"}}
        preset = PRESETS.get(self.preset or "", {})
        size = self.size or preset.get("size") or picture[1:]
        rows, columns = (size, size) if isinstance(size, int) else size
        if not self.size:
            rows, columns = wanted[1] or rows, wanted[2] or columns
        return Preprocess(**{**preset, **given, "size": (rows, columns)})

    @property
    def plane(self) -> tuple[int, int]:
        """Rows and columns, once `in_force` has settled them."""
        assert isinstance(self.size, tuple)
        return self.size

    def resized(self, pixels: Array, channels: int | None) -> Array:
        """C×H×W bytes, grey or RGB as the network needs."""
        rows, columns = self.plane
        LIMITS.require("side", max(rows, columns), "the preprocessing asks for {} cells on one side")
        channels = channels or len(pixels)
        if channels not in (1, 3):
            raise SceneError(f"the model takes {channels} channels, and a picture has 1 or 3; send numbers")
        image = Image.fromarray(pixels[0] if len(pixels) == 1 else pixels.transpose(1, 2, 0))
        if self.fit == "digit":
            image = _as_digit(np.asarray(image.convert("L")))
        image = image.convert("L" if channels == 1 else "RGB")
        resize = ImageOps.fit if self.fit == "crop" else Image.Image.resize
        image = resize(image, (columns, rows), Image.Resampling.BICUBIC)
        return np.ascontiguousarray(np.atleast_3d(np.asarray(image)).transpose(2, 0, 1))

    def values(self, pixels: Array) -> Array:
        for field, numbers in (("mean", self.mean), ("deviation", self.deviation)):
            if len(numbers) not in (1, len(pixels)):
                channels = counted(len(pixels), "channel")
                raise SceneError(f"the preprocessing has {len(numbers)} {field} values for {channels}")
        black, white = self.range
        mean, deviation = (np.reshape(each, (-1, 1, 1)) for each in (self.mean, self.deviation))
        with np.errstate(all="ignore"):
            scaled = (pixels[::-1] if self.order == "bgr" else pixels) * float(white - black) / 255 + black
            values: Array = (scaled - mean) / deviation
        return values

    def describe(self, channels: int) -> str:
        """One line that says all that is done to the picture."""
        parts = [
            f"{_FITS[self.fit]} {dims(self.plane)}",
            self.order.upper() if channels > 1 else "grey",
            f"values {_listed(self.range, ' to ')}",
            *([f"minus mean {_listed(self.mean)}"] if any(self.mean) else []),
            *([f"divided by {_listed(self.deviation)}"] if set(self.deviation) != {1} else []),
        ]
        adjusted = self.preset and dict(self) != dict(
            Preprocess(preset=self.preset).in_force((1, *self.plane), (1, *self.plane))
        )
        title = _PRESET_TITLES.get(self.preset or "", "Picture") + ", adjusted" * bool(adjusted)
        return f"{title}: {'; '.join(parts)}"


def _as_digit(grey: Array) -> Image.Image:
    """Ink is whatever differs well from the paper, be it dark on light or light on dark."""
    border = np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]])
    ink = np.abs(grey - np.float32(np.median(border)))
    ink[ink < ink.max() / 5] = 0
    return Image.fromarray((centre_digit(ink) * 255).round().astype(np.uint8))


def _listed(numbers: list[float] | tuple[float, ...], between: str = ", ") -> str:
    return between.join(f"{number:g}".replace("-", "−") for number in numbers)
