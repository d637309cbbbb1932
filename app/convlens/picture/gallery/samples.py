"""The pictures that a gallery searches, and how a network's numbers turn back into pixels."""

from functools import lru_cache

import numpy as np

from convlens.engine.network import Network
from convlens.engine.run import Run
from convlens.errors import SceneError
from convlens.scene.examples import DATA
from convlens.scene.photos.preprocess import Preprocess
from convlens.scene.samples import PHOTOS
from convlens.scene.schema import ImageInput, Scene
from convlens.scene.tensor import Array
from convlens.training.data import dataset

_DIGITS = 100
_DIGIT_SHAPE = (1, 28, 28)


class Samples:
    """The bundled photos for a network that reads colour, digits for one that reads those, or else none."""

    def __init__(self, run: Run) -> None:
        blueprint, shape = run.network.blueprint, run.network.input_shape
        self.is_colour = bool(blueprint.channel_names)
        self._preprocess = blueprint.preprocess or Preprocess(size=(shape[1], shape[2]))
        self.count = len(PHOTOS) if self.is_colour else _DIGITS if _reads_digits(run.network) else 0
        self.noun = "photos" if self.is_colour else "digits"
        # The shade of an empty picture: digits are ink on black.
        self.blank = 0.05 if self.count and not self.is_colour else 0.5
        if blueprint.pixels is not None or self.count:
            self.black, self.white = (
                self._preprocess.values(np.full((shape[0], 1, 1), level)) for level in (0, 255)
            )
        else:
            low, high = min(0.0, float(run.input.min())), float(run.input.max())
            self.black, self.white = (
                np.full((shape[0], 1, 1), level) for level in (low, high if high > low else low + 1)
            )

    def title(self, number: int) -> str:
        return [*PHOTOS.values()][number] if self.is_colour else f"A sample {number % 10}"

    def input(self, number: int) -> Array:
        if self.is_colour:
            return self._preprocess.values(_photo([*PHOTOS][number], self._preprocess.model_dump_json()))
        ink: Array = dataset("digits").held_out[number].input
        return np.asarray(self.black + ink * (self.white - self.black))

    def scene(self, scene: Scene, number: int) -> Scene:
        """The same network on a sample."""
        if not 0 <= number < self.count:
            raise SceneError(f"this network has no sample picture {number}")
        given: dict[str, object] = {"input": self.input(number)}
        if self.is_colour:
            given = {"input": ImageInput(image=[*PHOTOS][number]), "preprocess": self._preprocess}
        return scene.model_copy(update=given | {"changes": None, "target": None, "training": None})

    def shades(self, values: Array) -> Array:
        """From 0 for black to 1 for white."""
        span = self.white - self.black
        return np.asarray((values - self.black) / np.where(span, span, 1))

    def pixels(self, shades: Array) -> Array:
        """As `photo_png` takes them. Channels that are no colours are averaged."""
        shades = shades[:: -1 if self._preprocess.order == "bgr" else 1]
        levels: Array = np.rint(255 * (shades if self.is_colour else shades.mean(axis=0)).clip(0, 1))
        return levels.astype(np.uint8)


def _reads_digits(network: Network) -> bool:
    blueprint = network.blueprint
    is_centred = blueprint.preprocess and blueprint.preprocess.fit == "digit"
    is_labelled = list(blueprint.labels or ()) == list("0123456789")
    return network.input_shape == _DIGIT_SHAPE and bool(is_centred or is_labelled)


@lru_cache(maxsize=len(PHOTOS))
def _photo(name: str, preprocess: str) -> Array:
    from convlens.scene.photos.images import image_of, pixels_of, stored_pixels

    pixels = stored_pixels((DATA / "images" / f"{name}.png").read_bytes())
    return pixels_of(Preprocess.model_validate_json(preprocess).framed(image_of(pixels), 3))
