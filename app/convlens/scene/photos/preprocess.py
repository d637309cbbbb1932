"""How a picture becomes a network's input."""

from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import BeforeValidator, Field, FiniteFloat

from convlens.errors import SceneError
from convlens.scene.photos.framing import Framing
from convlens.scene.tensor import Array
from convlens.words import counted

_Positive = Annotated[FiniteFloat, Field(gt=0)]
_Listed = BeforeValidator(lambda given: given if isinstance(given, list | tuple) else [given])
_Lower = BeforeValidator(lambda given: given.lower() if isinstance(given, str) else given)

PresetName = Literal["imagenet", "torchvision", "caffe", "digits", "mnist", "unit", "signed", "bytes"]


class Preset(NamedTuple):
    title: str
    usual_for: str
    channels: tuple[int, ...]
    fields: dict[str, Any]

    def suits(self, shape: tuple[int, ...]) -> bool:
        """A margin before the crop is right only for the size that it was chosen for."""
        fits = "resize" not in self.fields or set(shape[1:]) == {self.fields["size"]}
        return fits and shape[0] in self.channels


_IMAGENET = {"size": 224, "mean": [0.485, 0.456, 0.406], "deviation": [0.229, 0.224, 0.225]}
_TORCHVISION = {**_IMAGENET, "resize": 256, "interpolation": "bilinear"}
_CAFFE = {"range": (0, 255), "mean": [103.939, 116.779, 123.68], "order": "bgr"}
_DIGITS = {"size": 28, "fit": "digit"}
_MNIST = {**_DIGITS, "mean": [0.1307], "deviation": [0.3081]}

# Links hold these names, so a preset keeps its numbers.
PRESETS: dict[PresetName, Preset] = {
    "imagenet": Preset("ImageNet", "Most PyTorch and timm models", (3,), _IMAGENET),
    "torchvision": Preset("torchvision", "ImageNet, cropped closer", (3,), _TORCHVISION),
    "caffe": Preset("Caffe", "Caffe; Keras's VGG and ResNet", (3,), _CAFFE),
    "digits": Preset("Digits", "MNIST, with ToTensor or ÷ 255 alone", (1,), _DIGITS),
    "mnist": Preset("Digits, normalised", "MNIST, as in PyTorch's own example", (1,), _MNIST),
    "unit": Preset("0 to 1", "ToTensor or ÷ 255 alone", (1, 3), {}),
    "signed": Preset("−1 to 1", "Keras's MobileNet and Inception", (1, 3), {"range": (-1, 1)}),
    "bytes": Preset("0 to 255", "Models that rescale their own input", (1, 3), {"range": (0, 255)}),
}


class Preprocess(Framing):
    """value = (pixel, scaled to `range`, − mean) ÷ deviation. A field that is given overrides the preset."""

    preset: Annotated[PresetName, _Lower] | None = None
    range: tuple[FiniteFloat, FiniteFloat] = Field((0, 1), description="What black and white become.")
    mean: Annotated[list[FiniteFloat], _Listed] = Field([0], min_length=1, max_length=3)
    deviation: Annotated[list[_Positive], _Listed] = Field([1], min_length=1, max_length=3)
    order: Annotated[Literal["rgb", "bgr"], _Lower] = "rgb"

    def spelt_out(self) -> "Preprocess":
        preset = PRESETS[self.preset].fields if self.preset else {}
        return Preprocess(**{**preset, **self.model_dump(exclude_unset=True, exclude_none=True)})

    def over(self, declared: dict[str, Any]) -> "Preprocess":
        """A preset stands for its own range, and its numbers follow their colours into the declared order."""
        left_open = dict(declared)
        if self.preset:
            left_open.pop("range", None)
            own = Preprocess(preset=self.preset).spelt_out()
            if declared.get("order", own.order) != own.order:
                left_open |= {"mean": own.mean[::-1], "deviation": own.deviation[::-1]}
        return Preprocess.model_validate(left_open | self.model_dump(exclude_unset=True))

    def in_force(self, wanted: tuple[int | None, ...], picture: tuple[int, ...]) -> "Preprocess":
        """With the preset spelt out, and the size settled for a network that takes `wanted` C×H×W."""
        whole = self.spelt_out()
        rows, columns = whole.plane if whole.size else picture[1:]
        if not self.size:
            rows, columns = wanted[1] or rows, wanted[2] or columns
        return whole.model_copy(update={"size": (rows, columns)})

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

    def steps(self, channels: int) -> list[str]:
        """All that is done to the picture, in order."""
        return [
            self.framing_in_words(),
            self.order.upper() if channels > 1 else "grey",
            f"values {_listed(self.range, ' to ')}",
            *([f"minus mean {_listed(self.mean)}"] if any(self.mean) else []),
            *([f"divided by {_listed(self.deviation)}"] if set(self.deviation) != {1} else []),
        ]

    def describe(self, channels: int) -> str:
        steps = "; ".join(self.steps(channels))
        if not self.preset or (title := PRESETS[self.preset].title) in steps:
            return f"Picture: {steps}"
        as_named = dict(self) == dict(Preprocess(preset=self.preset, size=self.plane).spelt_out())
        return f"{title}: {steps}" if as_named else f"{title}, adjusted: {steps}"


def _listed(numbers: list[float] | tuple[float, ...], between: str = ", ") -> str:
    return between.join(f"{number:g}".replace("-", "−") for number in numbers)
