import numpy as np
import pytest
from scipy.signal import convolve2d, correlate2d

import convlens
from convlens.checking import slips
from tests.lab import students

CONV = sorted({each.name for each in slips.FORWARD["conv"]} - {"dilation_ignored"})
BACKWARD = sorted(
    {each.name for each in (*slips.INPUT_GRADIENT, *slips.WEIGHTS_GRADIENT)} - {"fractions_dropped"}
)
WINDOWS = ["stride_ignored", "plus_one_dropped", "padding_ignored", "padding_one_side"]
POOLS = {
    "max": [*WINDOWS, "rounded_up", "average_for_max", "zero_padded_max", "max_from_zero", "sign_ignored"],
    "average": [*WINDOWS, "max_for_average", "sum_for_average"],
}


class Tensor:
    """Gives its numbers only once detached, as PyTorch's does when it tracks gradients."""

    def __init__(self, values):
        self.values = values

    def detach(self):
        return self

    def cpu(self):
        return self.values


def after(change):
    return lambda x, weights, bias, stride, padding: change(
        students.im2col(x, weights, bias, stride, padding)
    )


@pytest.mark.parametrize(
    "function", [students.conv(), students.im2col, *map(after, (np.ndarray.tolist, np.float32, Tensor))]
)
def test_a_right_convolution_passes(function):
    report = convlens.check(function)
    assert (report.ok, bool(report), report.mistakes) == (True, True, [])
    assert "right on all 12 cases" in repr(report)


def test_right_pools_and_a_right_backward_pass_do_too():
    assert convlens.check_pool(students.pool("max")).ok
    assert convlens.check_pool(students.pool("average"), "average").ok
    assert convlens.check_pool(lambda x, kernel, stride: students.pool("max")(x, kernel, stride, 0)).ok
    assert convlens.check_backward(students.backward()).ok


@pytest.mark.parametrize("mistake", CONV)
def test_each_mistake_in_a_convolution_is_named(mistake):
    report = convlens.check(students.conv(mistake))
    assert (report.ok, report.mistakes) == (False, [mistake])


@pytest.mark.parametrize(("kind", "mistake"), [(kind, each) for kind in POOLS for each in POOLS[kind]])
def test_each_mistake_in_a_pool_is_named(kind, mistake):
    assert convlens.check_pool(students.pool(kind, mistake), kind).mistakes == [mistake]


@pytest.mark.parametrize("mistake", BACKWARD)
def test_each_mistake_in_a_backward_pass_is_named(mistake):
    report = convlens.check_backward(students.backward(mistake))
    assert report.mistakes == [mistake]
    assert report.working.value == report.expected[report.working.cell]


def test_two_mistakes_at_once_are_both_named():
    both = ["bias_forgotten", "kernel_flipped"]
    assert convlens.check(students.conv(*both)).mistakes == both


def test_an_unusual_mistake_is_given_no_name():
    report = convlens.check(after(lambda out: out + 0.5))
    assert (report.ok, report.mistakes) == (False, [])
    assert "None of the usual mistakes" in repr(report)


def test_the_report_holds_the_smallest_case_and_its_first_wrong_cell():
    function = students.conv("stride_ignored")
    report = convlens.check(function)
    assert (report.arguments["x"].shape, report.arguments["stride"], report.cell) == ((1, 4, 4), 2, (0, 0, 1))
    np.testing.assert_array_equal(report.given, function(*report.arguments.values()))
    np.testing.assert_array_equal(report.expected, students.im2col(*report.arguments.values()))
    assert report.working.value == report.expected[report.cell]
    assert "<iframe" in report._repr_html_()


def raises(x, weights, bias, stride, padding):
    return x[5, "<b>"]


def zeroes_its_input(x, weights, bias, stride, padding):
    out = students.im2col(x, weights, bias, stride, padding)
    x *= 0
    return out


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (raises, 'in raises: return x[5, "<b>"]'),
        (zeroes_its_input, "changes its argument x"),
        (lambda x, weights: x, "must take 5 arguments: x, weights, bias, stride, padding"),
        (after(lambda out: None), "returns None"),
        (after(lambda out: "done"), "a str, which is not an array"),
        (after(lambda out: [[1, 2], [3]]), "lists of different lengths"),
        (after(lambda out: (out, (out, 1))), "without a cache"),
        (after(np.sum), "should be 1×2×2, and yours is a single number"),
        (after(lambda out: out[None]), "drop the extra axis"),
        (after(lambda out: np.moveaxis(out, 0, -1)), "yours is 2×2×1"),
        (after(lambda out: out * np.nan), "yours is nan"),
        (after(lambda out: []), "yours is 0"),
    ],
)
def test_code_that_gives_no_answer_gets_a_helpful_report(function, words):
    report = convlens.check(function)
    assert not report.ok
    assert words in repr(report)
    assert "<b>" not in report._repr_html_().partition("<iframe")[0]


def test_a_backward_pass_must_return_three_gradients():
    assert "returns one value, and should return 3" in repr(convlens.check_backward(lambda x, *_: x))


def test_a_result_in_place_of_a_function_is_refused():
    with pytest.raises(convlens.SceneError, match="the function itself"):
        convlens.check(np.zeros(3))


def test_an_array_is_checked_against_a_layer():
    image, kernel = np.random.default_rng(0).normal(size=(2, 3, 3))
    image = np.kron(image, [[1, -2], [3, 1]])
    scene = convlens.Scene(
        image, [{"type": "conv", "weights": kernel}, {"type": "relu"}, {"type": "flatten"}]
    )
    right = correlate2d(image, kernel, "valid")
    assert convlens.check_layer(right, scene, "conv").ok
    assert convlens.check_layer(Tensor(right[None, None]), scene, 0).ok
    flipped = convlens.check_layer(convolve2d(image, kernel, "valid"), scene, "conv")
    assert (flipped.mistakes, flipped.cell) == (["kernel_flipped"], (0, 0, 0))
    assert convlens.check_layer(right[:-1, :-1], scene, "conv").mistakes == ["plus_one_dropped"]
    early = convlens.check_layer(right, scene, "relu")
    assert early.mistakes == ["relu_forgotten"]
    assert 'equals the output of "conv"' in repr(early)
    assert convlens.check_layer(right.clip(0).T.ravel(), scene).mistakes == ["columns_first"]
    assert not convlens.check_layer(None, scene).ok


@pytest.mark.parametrize("name", ["whole-network", "depthwise", "residual", "digits"])
def test_any_layer_of_a_scene_can_be_checked(name):
    scene = convlens.load(name)
    for layer in ["input", *scene.names]:
        assert convlens.check_layer(scene.output(layer), scene, layer).ok
        assert convlens.check_layer(scene.output(layer) * 1.3 + 0.7, scene, layer).cell is not None
