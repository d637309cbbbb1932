"""Scenes for the bundled digit classifier."""

import json
from functools import cache

import numpy as np

from convlens.scene.examples import DATA, example
from convlens.scene.schema import Scene
from convlens.scene.tensor import Array


def digit_scene(digit: Array) -> Scene:
    """The bundled classifier, with its labels, on one 28×28 digit."""
    return example("digits").model_copy(update={"input": digit})


@cache
def sample_digits() -> Array:
    """10×28×28: one MNIST image of each digit, which the classifier was not trained on."""
    hundredths: Array = np.array(json.loads((DATA / "models" / "digit-samples.json").read_bytes()))
    return hundredths / 100
