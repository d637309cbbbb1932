"""One cell of a convolution, with one channel or several."""

from collections.abc import Iterator
from typing import cast

import numpy as np

from convlens.course.practice.mistakes import Mistake
from convlens.course.practice.question import (
    Given,
    Question,
    Replay,
    added,
    all_differ,
    blank,
    figure,
    multiplied,
    square,
    work_out,
)
from convlens.course.practice.seeded_random import SeededRandom
from convlens.engine.cursor import Cursor
from convlens.engine.layers.conv import ConvStep
from convlens.scene.tensor import Array

# The input's side, the kernel's side, the stride and the padding.
_LAYOUTS = ((4, 2, 1, 0), (5, 3, 1, 0), (6, 2, 2, 0), (5, 3, 2, 1), (4, 3, 1, 1))
SHIFTS = {"too high": (-1, 0), "too low": (1, 0), "too far left": (0, -1), "too far right": (0, 1)}
_BATCH = 48
_BIASES = (-3, -2, -1, 1, 2, 3)


def landing(rng: SeededRandom) -> Iterator[Question]:
    size, side, stride, padding = rng.pick(_LAYOUTS)
    places = range(size + 2 * padding - side + 1)
    outputs = range(len(places[::stride]))
    # Next to the first landing, ignoring a stride of 2 is the same as being one place off.
    row, column = rng.pick([(r, c) for r in outputs for c in outputs if stride == 1 or r + c > 1])
    top, left = row * stride, column * stride
    while True:
        image, kernel, bias = rng.table(-1, 4, size, size), rng.table(-2, 3, side, side), rng.pick(_BIASES)
        canvas = np.pad(image, padding)
        window = canvas[square(top, left, side)]
        mistakes = [
            Mistake("bias_forgotten", np.vdot(window, kernel)),
            *(Mistake(name, total + bias) for name, total in mislaid(window, kernel).items()),
        ]
        for words, (down, across) in SHIFTS.items():
            if top + down in places and left + across in places:
                total = np.vdot(canvas[square(top + down, left + across, side)], kernel)
                mistakes.append(Mistake("window_off", total + bias, f"the window is one place {words}"))
        if stride > 1:
            total = np.vdot(canvas[square(row, column, side)], kernel)
            mistakes.append(Mistake("stride_ignored", total + bias))
        if not all_differ(mistakes):
            continue
        layer = {"weights": kernel.tolist(), "bias": [bias], "stride": stride, "padding": padding}
        worked, cell = work_out(image, {"type": "conv", **layer}), (0, row, column)
        step = cast(ConvStep, worked.run.step(0, cell))
        asked = blank(len(outputs), len(outputs))
        yield Question(
            f"The kernel slides with stride {stride} and {'one ring of zeros' if padding else 'no padding'}. "
            f"What goes in row {row}, column {column} of the feature map, counting from 0?",
            [
                [Given("Input", canvas, "c0", padding=padding)],
                [Given("Kernel", kernel, "c0", "weights"), bias_given(bias)],
                [Given("Feature map", asked, role="asked", window=square(row, column))],
            ],
            worked,
            [step.value],
            mistakes,
            [
                f"The window starts at row {row} × {stride} = {top}, column {column} × {stride} = {left}"
                f"{' of the padded input' if padding else ''}.",
                multiplied(step.windows, step.kernels, step.sums[0]),
                f"With the bias: {added([step.sums[0], bias], step.value)}",
            ],
            Replay(Cursor(0, cell)),
        )


def channels(rng: SeededRandom) -> Iterator[Question]:
    # Two sums are negative. With only one, ReLU before the sum is the same as leaving that channel out.
    cut_off = rng.between(1, 6) == 1
    ranges = rng.shuffled([(4, 9), (-9, -3), (-9, -3)] if cut_off else [(10, 24), (-6, -1), (-6, -1)])
    row, column = rng.between(0, 1), rng.between(0, 1)
    window = square(row, column, 2)
    for lanes in zip(*(_lanes(rng, window, *bounds) for bounds in ranges), strict=True):
        image, kernel = (np.array(each) for each in zip(*lanes, strict=True))
        bias = rng.pick(_BIASES)
        mistakes = _channel_mistakes(image[:, *window], kernel, bias, cut_off)
        if not all_differ(mistakes):
            continue
        conv = {"type": "conv", "weights": [kernel.tolist()], "bias": [bias]}
        worked, cell = work_out(image, conv, {"type": "relu"}), (0, row, column)
        step, answer = cast(ConvStep, worked.run.step(0, cell)), worked.run.step(1, cell).value
        if cut_off != (step.value < 0):
            continue
        givens = [
            [
                Given(f"Channel {at}", image[at], f"c{at}", window=window),
                Given(f"Slice {at}", kernel[at], f"c{at}", "weights"),
            ]
            for at in range(3)
        ]
        working = [
            f"Ch {at}: {multiplied(step.windows[at], step.kernels[at], step.sums[at])}" for at in range(3)
        ]
        yield Question(
            "One filter lands on the framed window of a three-channel input. What is its cell after ReLU?",
            [*givens, [bias_given(bias)]],
            worked,
            [answer],
            mistakes,
            [
                *working,
                f"With the bias: {added([*step.sums, bias], step.value)}, and ReLU gives {figure(answer)}.",
            ],
            Replay(Cursor(0, cell)),
        )


def bias_given(bias: int) -> Given:
    return Given("Bias", np.array([[bias]]), role="weights")


def _lanes(
    rng: SeededRandom, window: tuple[slice, slice], least: int, most: int
) -> Iterator[tuple[Array, Array]]:
    """Channels with their slices, whose products add up to something in this range."""
    while True:
        maps, slices = rng.table(0, 4, _BATCH, 3, 3), rng.table(-2, 3, _BATCH, 2, 2)
        sums = (maps[:, *window] * slices).sum(axis=(1, 2))
        suits = (least <= sums) & (sums <= most)
        yield from zip(maps[suits], slices[suits], strict=True)


def mislaid(windows: Array, kernels: Array) -> dict[str, float]:
    """The sums that come of pairing cells with the wrong weights."""
    sums = {"kernel_flipped": float(np.vdot(windows, kernels[..., ::-1, ::-1]))}
    if windows.shape[-1] == kernels.shape[-2]:
        sums["matrix_product"] = float((windows @ kernels).sum())
    return sums


def _channel_mistakes(windows: Array, kernel: Array, bias: int, cut_off: bool) -> list[Mistake]:
    sums = (windows * kernel).sum(axis=(1, 2)).tolist()
    total = sum(sums)

    def rectified(name: str, value: float, cause: str = "") -> Mistake:
        # Where the right answer is 0, ReLU hides every slip that leaves the total negative.
        return Mistake(name, max(value, 0), cause, planted=value > 0 or not cut_off)

    return [
        Mistake("relu_before_sum", max(sum(max(each, 0) for each in sums) + bias, 0)),
        Mistake("relu_forgotten", total + bias, planted=cut_off),
        rectified("one_slice", (windows * kernel[0]).sum() + bias, "slice 0 is used for all channels"),
        *(
            rectified("channel_left_out", total - own + bias, f"channel {at} is left out")
            for at, own in enumerate(sums)
        ),
        rectified("channels_averaged", total / len(sums) + bias),
        rectified("bias_forgotten", total),
        rectified("bias_per_channel", total + len(sums) * bias),
        *(rectified(name, value + bias) for name, value in mislaid(windows, kernel).items()),
    ]
