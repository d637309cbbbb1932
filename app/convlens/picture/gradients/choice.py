"""Which view draws a gradient."""

from math import prod

from convlens.engine.cursor import Cursor
from convlens.engine.layers.conv import Convolution
from convlens.engine.run import Run
from convlens.picture.gradients.conv import InputGradient, KernelGradient
from convlens.picture.gradients.listed import ListedView
from convlens.picture.gradients.loss import FirstGradient
from convlens.picture.view import View


def gradient_view(run: Run, cursor: Cursor) -> type[View]:
    """A convolution's are landings, unless a window is one cell or its padding copies the input."""
    backward, gradient = run.require_backward(), cursor.gradient or "output"
    if backward.is_first(cursor.layer, gradient):
        return FirstGradient
    through = backward.through(cursor.layer, gradient)
    layer = run.network.layers[through.layer] if through else None
    if not isinstance(layer, Convolution) or gradient == "bias":
        return ListedView
    if gradient == "weights":
        return KernelGradient if prod(layer.shape[1:]) > 1 else ListedView
    return InputGradient if layer.taps > 1 and layer.axes[0].mode == "zeros" else ListedView
