"""Arrays in the order of image libraries and Keras, put into the order of a scene."""

from convlens.scene.tensor import Array


def channels_first(values: Array) -> Array:
    """H×W×C as C×H×W, and Keras's kh×kw×C×F as F×C×kh×kw. A single map has no channel axis to move."""
    axes = {3: (2, 0, 1), 4: (3, 2, 0, 1)}.get(values.ndim)
    return values.transpose(axes) if axes else values
