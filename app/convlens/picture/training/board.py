"""One moment of a training: an example on its way through the network, over the curves so far."""

from collections.abc import Iterator
from html import escape

import numpy as np

from convlens.engine.layers.conv import Convolution
from convlens.engine.network import INPUT
from convlens.errors import SceneError
from convlens.picture.drawing.layout import Box, column, row, wrap
from convlens.picture.drawing.panels import Sign
from convlens.picture.drawing.space import Space
from convlens.picture.drawing.svg import DIGITS
from convlens.picture.training.chart import Chart
from convlens.picture.training.commentary import commentary, percent, short
from convlens.picture.training.panels import Bars, Samples, Tiles, planes_of
from convlens.scene.layers import LARGEST
from convlens.training.history import Moment, Training

# The height of the upper row, and the most kernels in it.
_SIZES = (
    *((height, 16) for height in (340, 300, 280, 240)),
    *((height, 8) for height in (300, 270, 240, 200, 170, 140, 120)),
    (120, 4),
    (90, 2),
)
_LEAST_CHART, _MOST_CHART, _NARROWEST_CHART = 170, 400, 300
_GAP = 30
_SPANS = (100, 500, 1000, 2000, 4000)
# Random weights look faint, and grow into their colour.
_LEAST_WEIGHT = 0.4


class Board:
    """Shows the weights and the maps of one layer."""

    def __init__(self, training: Training, layer: int, first: Moment) -> None:
        training.network.check_layer(layer)
        if layer == INPUT or "weights" not in first.parameters.get(layer, {}):
            raise SceneError('this picture needs "layer" to be one with weights')
        self._training, self._index, self._like = training, layer, first

    def layouts(self, space: Space) -> Iterator[Box]:
        for height, most in _SIZES:
            upper = self._upper(space, height, most)
            if space.tall or upper.height < 1.5 * height + 40:
                yield column(
                    upper, self._lower(space, space.inner_height - upper.height - 22, upper.width), gap=20
                )

    def _upper(self, space: Space, height: float, most: int) -> Box:
        network, like, data = self._training.network, self._like, self._training.data
        layer, target = network.layers[self._index], like.example.target
        weights, maps = like.parameters[self._index]["weights"], like.outputs[self._index]
        is_last = self._index == len(network.layers) - 1
        noun = "Weights"
        if isinstance(layer, Convolution):
            noun = "Kernel" if len(planes_of(weights)) == 1 else "Kernels"
        self._input = Tiles("Input", like.example.input, height, 2, fixed=True)
        self._weights = Tiles(noun, weights, height, most)
        self._maps = Tiles(
            "Maps" if len(planes_of(maps)) > 1 and not is_last else "Output", maps, height, most
        )
        self._signs = [Sign(40), Sign(40)]
        # Gradients are worth their room where they can be read, and checked.
        self._gradients = (
            Tiles("Gradient", weights, height, most, of_gradient=True)
            if self._weights.grids[0].digits
            else None
        )
        self._output = self._target = self._bars = None
        if isinstance(target, int):
            last = len(network.layers) - 1
            names = (network.class_name(last, entry) or str(entry) for entry in range(like.outputs[-1].size))
            self._bars = Bars(data.labels if data else list(names), height)
        else:
            self._output = None if is_last else Tiles("Last layer", like.outputs[-1], height, 2)
            self._target = Tiles("Target", target, height, 2, fixed=True)
        learning = row(self._weights, self._gradients, gap=_GAP)
        if self._gradients and len(self._weights.grids) == 1 and 2 * self._weights.height < height + 20:
            learning = column(self._weights, self._gradients, gap=16)
        boxes = (
            row(self._input, self._signs[0], learning, gap=8),
            row(self._signs[1], self._maps, gap=8),
            self._output,
            self._target,
            self._bars,
        )
        if space.tall:
            boxes = (boxes[0], self._maps, *boxes[2:])
            del self._signs[1]
        return wrap(boxes, space.inner_width, gap=_GAP, line_gap=20)

    def _lower(self, space: Space, room: float, least_width: float) -> Box:
        data, width = self._training.data, min(space.inner_width, max(least_width, 1500))
        self._samples = self._accuracy = None
        if not data:
            self._loss = Chart(min(width, 1100), min(max(room, _LEAST_CHART), _MOST_CHART))
            return self._loss
        if space.tall:
            self._samples = Samples(data.samples, data.labels, width / 10 - 8, 1)
            if self._samples.width > width:
                self._samples = Samples(data.samples, data.labels, 60, 2)
            room -= self._samples.height + 20
        else:
            side = min(90, (max(room, _LEAST_CHART) - 110) / 2)
            samples = Samples(data.samples, data.labels, *((side, 2) if side > 48 else (48, 1)))
            if width - samples.width >= 2 * (_NARROWEST_CHART + _GAP):
                self._samples, width = samples, width - samples.width - _GAP
        height = min(max(room, _LEAST_CHART), _MOST_CHART)
        self._loss, self._accuracy = (
            Chart(max(_NARROWEST_CHART, (width - _GAP) // 2), height) for _ in range(2)
        )
        charts = row(self._loss, self._accuracy, gap=_GAP)
        return column(charts, self._samples, gap=20) if space.tall else row(charts, self._samples, gap=_GAP)

    def draw(self, moment: Moment, span: int) -> str:
        """`span` is the step at which the charts end."""
        target, curve = moment.example.target, moment.curve
        loss = f"{'Mean loss' if self._training.data else 'Loss'} {short(curve[-1]).marked}"
        parts = [
            self._input.draw(moment.example.input),
            *(sign.draw(symbol) for sign, symbol in zip(self._signs, "→→", strict=False)),
            self._weights.draw(moment.parameters[self._index]["weights"], least=_LEAST_WEIGHT, style="bold"),
            self._maps.draw(moment.outputs[self._index], least=1, apart=True),
            self._loss.draw(
                loss, np.arange(len(curve)), curve, span, shares=False, style="cR" if moment.trouble else "c0"
            ),
        ]
        if self._gradients and moment.sample is None:
            parts.append(self._gradients.draw(moment.gradients[self._index]["weights"], least=1))
        if self._output:
            parts.append(self._output.draw(moment.outputs[-1], least=1))
        if self._target and not isinstance(target, int):
            parts.append(self._target.draw(target))
        if self._bars and isinstance(target, int):
            parts.append(self._bars.draw(moment.answer.ravel(), target))
        if self._accuracy:
            steps, shares = (np.array(each) for each in zip(*moment.accuracies.items(), strict=True))
            title = f"Held out: {percent(shares[-1])}"
            parts.append(self._accuracy.draw(title, steps, shares, span, shares=True, style="c1"))
        if self._samples:
            parts.append(self._samples.draw(moment.guesses, moment.sample))
        return "".join(parts)

    def svg(self, moment: Moment, space: Space) -> str:
        """The whole picture, for a page that plays it. The charts grow with the steps."""
        for whole in self.layouts(space):
            if space.holds(whole):
                break
        size = space.size_of(whole.width, whole.height)
        whole.place((size[0] - whole.width) / 2, (size[1] - whole.height) / 2)
        span = min(self._training.plan.steps, next((each for each in _SPANS if each >= moment.step), LARGEST))
        return (
            f"<svg xmlns='http://www.w3.org/2000/svg' class='picture' viewBox='0 0 {size[0]} {size[1]}' "
            f"font-size='{DIGITS}' role='img' aria-label='{escape(self.sentence(moment))}'>"
            f"{self.draw(moment, span)}</svg>"
        )

    def sentence(self, moment: Moment) -> str:
        return commentary(self._training, moment, self._index if self._gradients else None)
