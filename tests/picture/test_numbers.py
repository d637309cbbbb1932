from fractions import Fraction

import numpy as np
import pytest

from convlens.picture.drawing.numbers import printed
from tests.support.scenes import run_of, view_at


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0.1 + 0.2, "0.3"),
        (-0.0, "0"),
        (-7.0, "−7"),
        (0.0625, "0.0625"),
        (123456789.0, "123456789"),
        (1 / 3, "≈0.333"),
        (-200 / 3, "≈−66.67"),
        (1e-20, "1e−20"),
        (1.2345e-9, "≈1.2e−9"),
        (1.2345e30, "≈1.2e30"),
    ],
)
def test_short_numbers_print_exactly_and_the_rest_are_marked(value, text):
    assert printed(value).marked == text


def test_rounding_never_gives_minus_zero():
    assert printed(-0.00012345678, 2).marked == "≈0.00"


def test_cancellation_shows_zero():
    scene = {"input": [[0.1, 0.2, -0.3]], "layers": [{"type": "conv", "weights": [[1, 1, 1]]}]}
    assert view_at(run_of(scene), 0).frame((0, 0, 0)).says[-1].endswith("add up to 0.")


def test_what_is_called_exact_is_the_true_decimal_result():
    rng = np.random.default_rng(0)
    for _ in range(2000):
        first, second = (Fraction(int(rng.integers(-9999, 9999)), 10 ** int(rng.integers(5))) for _ in "ab")
        shown = printed(float(first) * float(second))
        if shown.exact:
            assert Fraction(shown.text.replace("−", "-")) == first * second
