"""The backward pass: a weight's gradient, an input's, what ReLU and pooling let through, and an update."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from convlens.course.practice.mistakes import Mistake, listed
from convlens.course.practice.question import (
    Given,
    Question,
    Replay,
    Worked,
    blank,
    figure,
    multiplied,
    square,
    work_out,
)
from convlens.course.practice.seeded_random import SeededRandom
from convlens.course.practice.topics.pooling import CORNERS
from convlens.engine.cursor import UPDATE, Cursor
from convlens.engine.learning import updated
from convlens.picture.typeset import PlainText
from convlens.scene.tensor import Array

_RATES = (0.1, 0.2, 0.5)
_SIGNED = (-4, -3, -2, 2, 3, 4)


def _arriving(given: Array, gradient: Array, *layers: dict[str, Any]) -> Worked:
    """With the target whose squared error gives the output this gradient."""
    output = work_out(given, *layers).run.outputs[-1]
    return work_out(given, *layers, target=output - gradient / 2)


def weight_gradient(rng: SeededRandom) -> Iterator[Question]:
    size, row, column = rng.between(3, 4), rng.between(0, 1), rng.between(0, 1)
    side = size - 1
    while True:
        image, gradient = rng.table(-1, 4, size, size), rng.table(-2, 3, side, side)
        touched = image[square(row, column, side)]
        total = np.vdot(touched, gradient)
        mistakes = [
            Mistake("one_position", touched[0, 0] * gradient[0, 0], "only the first position is counted"),
            Mistake("positions_averaged", total / gradient.size),
            Mistake(
                "kernel_flipped",
                np.vdot(image[square(1 - row, 1 - column, side)], gradient),
                "the inputs of the opposite weight are used",
            ),
        ]
        worked = _arriving(image, gradient, {"type": "conv", "weights": rng.table(-2, 2, 2, 2).tolist()})
        cursor = Cursor(0, (0, 0, row, column), gradient="weights")
        step = worked.run.step_at(cursor)
        yield Question(
            "A 2×2 kernel slid over this input with stride 1 and no padding, and this gradient came back. "
            f"What is the gradient of the weight in row {row}, column {column}, counting from 0?",
            [
                [Given("Input", image, "c0")],
                [Given("Output gradient", gradient, role="gradient")],
                [Given("Weight gradient", blank(2, 2), role="asked", window=square(row, column))],
            ],
            worked,
            [step.value],
            mistakes,
            [
                f"This weight touches the {side}×{side} inputs that start at row {row}, column {column}.",
                f"Input × gradient at each position: {multiplied(touched, gradient, step.value)}",
            ],
            Replay(cursor),
        )


def input_gradient(rng: SeededRandom) -> Iterator[Question]:
    row, column = rng.between(1, 2), rng.between(1, 2)
    while True:
        kernel, gradient = rng.table(-2, 3, 2, 2), rng.table(-3, 4, 3, 3)
        readers, flipped = gradient[square(row - 1, column - 1, 2)], kernel[::-1, ::-1]
        mistakes = [
            Mistake("kernel_not_flipped", np.vdot(readers, kernel)),
            Mistake("gradient_overwritten", readers[1, 1] * kernel[0, 0], "only the last window is counted"),
            Mistake("positions_averaged", np.vdot(readers, flipped) / 4),
        ]
        worked = _arriving(rng.table(0, 3, 4, 4), gradient, {"type": "conv", "weights": kernel.tolist()})
        cursor = Cursor(0, (0, row, column), gradient="input")
        step = worked.run.step_at(cursor)
        yield Question(
            "This kernel slid over a 4×4 input with stride 1 and no padding, and this gradient came back. "
            f"What is the gradient of the input in row {row}, column {column}, counting from 0?",
            [
                [Given("Kernel", kernel, "c0", "weights")],
                [Given("Output gradient", gradient, role="gradient")],
                [Given("Input gradient", blank(4, 4), role="asked", window=square(row, column))],
            ],
            worked,
            [step.value],
            mistakes,
            [
                f"Four outputs read this input: rows {row - 1} and {row}, columns {column - 1} and {column}.",
                f"Their gradients × the flipped kernel: {multiplied(readers, flipped, step.value)}",
            ],
            Replay(cursor),
        )


def routing(rng: SeededRandom) -> Iterator[Question]:
    is_blocked = rng.between(1, 3) == 1
    while True:
        image = np.array(rng.shuffled(range(-9, 0) if is_blocked else range(-6, 9))[:4]).reshape(2, 2)
        if image.max() <= 0 and not is_blocked:
            continue
        gradient, wins = rng.pick(_SIGNED) * rng.between(1, 2), image == image.max()
        mistakes = [
            Mistake("relu_block_forgotten", wins * gradient, planted=is_blocked),
            Mistake("max_gradient_spread", np.full(4, gradient / 4)),
            Mistake("max_gradient_spread", np.full(4, gradient), "every cell gets the whole gradient"),
        ]
        pool = {"type": "max_pool", "kernel": 2}
        worked = _arriving(image, np.array(gradient), pool, {"type": "relu"})
        cursor = Cursor(0, (0, 1, 1), gradient="input")
        passed = "ReLU blocks the gradient" if is_blocked else f"ReLU passes the gradient, {figure(gradient)}"
        yield Question(
            "This window was max pooled, ReLU was applied to the result, and this gradient came back. "
            "Fill in the gradient of the window.",
            [
                [Given("Input", image, "c0")],
                [Given("Output gradient", np.array([[gradient]]), role="gradient")],
            ],
            worked,
            listed(worked.run.values_at(cursor)),
            mistakes,
            [
                f"The largest is {figure(image.max())}, so {passed}.",
                "Max pooling sends what arrives to the largest cell alone. The others get 0.",
            ],
            Replay(cursor, image.size),
            "map",
            CORNERS,
        )


def update(rng: SeededRandom) -> Iterator[Question]:
    classes = rng.pick((0, 0, 2, 4, 5))
    while True:
        rate, weight, given = rng.pick(_RATES), rng.between(-3, 3), rng.pick(_SIGNED)
        if classes:
            error, probability = 1 / classes - 1, figure(1 / classes)
            dense = {"type": "dense", "weights": [[weight]] * classes}
            worked = work_out(np.array([given]), dense, {"type": "softmax"}, target=0, rate=rate)
            story = f"leads to the right class, to which softmax gives a probability of {probability}"
            first = f"The score's gradient is {probability} − 1 = {figure(error)}."
        else:
            error, layer = rng.pick(_SIGNED), {"type": "dense", "weights": [[weight]]}
            target = np.array([weight * given - error / 2])
            worked = work_out(np.array([given]), layer, target=target, rate=rate)
            story, first = f"leads to an output whose gradient is {figure(error)}", ""
        gradient, text = error * given, PlainText()
        answer = updated(worked.run).layers[0].learnable["weights"].item(0)
        mistakes = [
            Mistake("share_reversed" if classes else "update_reversed", weight + rate * gradient),
            Mistake("rate_left_out", weight - gradient),
            Mistake("input_left_out", weight - rate * error),
        ]
        if classes:
            mistakes.append(Mistake("update_reversed", weight + rate * gradient, planted=False))
        yield Question(
            f"This weight of a dense layer reads this input, and {story}. "
            f"What is the weight after one update at a rate of {rate}?",
            [
                [Given("Input", np.array([[given]]), "c0")],
                [Given("Weight", np.array([[weight]]), role="weights")],
            ],
            worked,
            [round(answer, 9)],
            mistakes,
            [
                f"{first} The weight's gradient: {text.equals(text.product(error, given), gradient)}".strip(),
                text.equals(f"{text.number(weight)} − {text.product(rate, gradient)}", answer),
            ],
            Replay(Cursor(0, (0, 0), picture=UPDATE, gradient="weights")),
        )
