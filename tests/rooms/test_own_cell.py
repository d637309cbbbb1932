"""The question about a lecturer's own convolution."""

import re

import numpy as np
import pytest
from scipy.signal import correlate2d

from convlens.course.practice import figures, mark
from convlens.course.practice.own_cell import cell_question
from convlens.course.practice.question import work_out

RNG = np.random.default_rng(4)
LAYERS = [
    (1, {"kernel": 3, "padding": 1}),
    (1, {"kernel": 2, "stride": 2, "dilation": 2}),
    (1, {"kernel": [1, 3], "padding": 1, "padding_mode": "reflect"}),
    (3, {"kernel": 3, "flip": True}),
    (3, {"kernel": 7, "padding": 3}),
    (4, {"kernel": 3, "groups": 2}),
    (64, {"kernel": 3}),
    (2, {"type": "conv_transpose", "kernel": 3, "stride": 2}),
]


def on_screen(given):
    """The numbers of a grid as the student reads them, with a blank as 0."""
    svg = str(figures.draw(given))
    texts = re.findall(r">(−?[\d.]+(?:e−?\d+)?)</text>", svg)
    return np.reshape([float(text.replace("−", "-")) for text in texts], given.values.shape)


@pytest.mark.parametrize(("channels", "options"), LAYERS)
@pytest.mark.parametrize("scale", [0, 0.01, 1, 300])
def test_adding_up_what_is_shown_is_right_and_so_is_the_exact_value(channels, options, scale):
    image = (
        RNG.normal(size=(channels, 5, 5)) * scale if scale else RNG.integers(-3, 4, (channels, 5, 5)) * 1.0
    )
    layer = {"type": "conv", "filters": 2, "bias": [0.5 * scale, -1.0 * scale], **options}
    worked = work_out(image, layer)
    question = cell_question(worked, 0, (1, 1, 1))
    givens, terms = [given for group in question.givens for given in group], []
    while givens:
        given = givens.pop(0)
        numbers = on_screen(given)[given.window or ...]
        terms += list((numbers * on_screen(givens.pop(0)) if given.role == "input" else numbers).ravel())
    exact = worked.run.outputs[0][1, 1, 1]
    assert mark(question, [f"{sum(terms):.9f}"]).right
    assert mark(question, [f"{exact:.9f}"]).right
    assert not mark(question, [f"{exact + max(map(abs, terms)) / 2:.9f}"]).right


def test_each_mistake_is_what_its_slip_gives():
    image = np.array([[3, 0, 1, 4], [2, 7, 1, 0], [5, 1, 9, 2], [0, 6, 3, 8]], float)
    kernel = np.array([[1, -2], [4, -3]], float)
    worked = work_out(image, {"type": "conv", "weights": kernel.tolist(), "bias": [-30]}, {"type": "relu"})
    plain, flipped = (correlate2d(image, each, "valid") - 30 for each in (kernel, kernel[::-1, ::-1]))

    def named(layer, value):
        return [each.name for each in mark(cell_question(worked, layer, (0, 1, 1)), [str(value)]).mistakes]

    assert named(0, plain[1, 1] + 30) == ["bias_forgotten"]
    assert named(0, flipped[1, 1]) == ["kernel_flipped"]
    assert named(0, plain[1, 2]) == ["window_off"]
    assert named(0, 0) == ["relu_unasked"]
    assert named(1, plain[1, 1]) == ["relu_forgotten"]
    assert not mark(cell_question(worked, 0, (0, 1, 1)), [str(plain[1, 1] + 0.005)]).right
