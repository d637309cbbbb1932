"""From maps to an answer: a place in the vector, a logit and a share."""

from collections.abc import Iterator
from typing import cast

import numpy as np

from convlens.course.practice.mistakes import Mistake
from convlens.course.practice.question import (
    Given,
    Question,
    Replay,
    added,
    figure,
    multiplied,
    square,
    work_out,
)
from convlens.course.practice.seeded_random import SeededRandom
from convlens.engine.cursor import Cursor
from convlens.engine.layers.head import DenseStep, Flatten, SoftmaxStep
from convlens.scene.tensor import Array
from convlens.words import counted

_ORDERS = {
    "chw": "map after map, row by row, as in PyTorch",
    "hwc": "cell by cell along the rows, through all the maps at each cell, as in Keras",
}
# For each order, the axes of the opposite order, and of this one with rows and columns swapped.
_WRONG_AXES = {"chw": ((1, 2, 0), (0, 2, 1)), "hwc": ((0, 1, 2), (2, 1, 0))}
_NOUNS = ("map", "row", "column")


def flatten(rng: SeededRandom) -> Iterator[Question]:
    order = rng.pick(("chw", "chw", "hwc"))
    while True:
        shape = (rng.between(2, 3), rng.between(2, 4), rng.between(3, 4))
        source = tuple(rng.between(0, size - 1) for size in shape)
        maps = rng.table(0, 9, *shape)
        worked = work_out(maps, {"type": "flatten", "order": order})
        layer = cast(Flatten, worked.run.network.layers[0])
        place = int(layer.fold(np.arange(maps.size))[source])
        other, swapped = (
            np.ravel_multi_index([source[axis] for axis in axes], [shape[axis] for axis in axes])
            for axes in _WRONG_AXES[order]
        )
        terms = (
            f"{counted(source[axis], _NOUNS[axis])} × {stride}" for axis, stride in layer.strides.items()
        )
        yield Question(
            f"Flatten reads {_ORDERS[order]}. The first place in the vector is 0. "
            "Which place does the framed cell go to?",
            _maps(maps, source),
            worked,
            [place],
            [
                Mistake("flatten_order", other),
                Mistake("columns_first", swapped),
                Mistake("counted_from_one", place + 1),
            ],
            [
                f"The cell is in map {source[0]}, row {source[1]}, column {source[2]}, all counted from 0.",
                f"Before it go {' + '.join(terms)} = {counted(place, 'cell')}, so its place is {place}.",
            ],
            Replay(Cursor(0, (place,))),
            "count",
        )


def logit(rng: SeededRandom) -> Iterator[Question]:
    order, unit = rng.pick(("chw", "chw", "hwc")), rng.between(0, 1)
    while True:
        maps, weights, bias = rng.table(0, 4, 2, 2, 2), rng.table(-2, 2, 2, 8), rng.table(-4, 4, 2)
        dense = {"type": "dense", "weights": weights.tolist(), "bias": bias.tolist()}
        worked = work_out(maps, {"type": "flatten", "order": order}, dense)
        step = cast(DenseStep, worked.run.step(1, (unit,)))
        other, swapped = (maps.transpose(axes).ravel() @ weights[unit] for axes in _WRONG_AXES[order])
        rows = [Given(f"Weights of output {at}", weights[at : at + 1], role="weights") for at in (0, 1)]
        biases = [Given(f"Bias {at}", bias[None, at : at + 1], role="weights") for at in (0, 1)]
        yield Question(
            f"The maps are flattened {_ORDERS[order]}, and go into a dense layer. "
            f"What is the logit of output {unit}?",
            [*_maps(maps), rows, biases],
            worked,
            [step.value],
            [
                Mistake("flatten_order", other + step.bias),
                Mistake("columns_first", swapped + step.bias),
                Mistake("bias_forgotten", step.sum),
                Mistake("wrong_output", worked.run.values(1)[1 - unit]),
                Mistake("relu_on_logit", max(step.value, 0), planted=step.value < 0),
            ],
            [
                f"The vector is [{', '.join(map(figure, step.inputs))}].",
                multiplied(step.inputs, step.weights, step.sum),
                f"With the bias: {added([step.sum, step.bias], step.value)}",
            ],
            Replay(Cursor(1, (unit,))),
        )


def softmax(rng: SeededRandom) -> Iterator[Question]:
    entries, temperature = rng.between(3, 4), rng.pick((1, 1, 1, 2))
    while True:
        logits = np.array(rng.shuffled(range(-2, 5))[:entries])
        entry = rng.between(0, entries - 1)
        # A share above 1 is read as a percentage, so no mistake may give one.
        if logits.sum() < max(1, abs(logits[entry])):
            continue
        worked = work_out(logits, {"type": "softmax", "temperature": temperature})
        step = cast(SoftmaxStep, worked.run.step(0, (entry,)))
        if step.value < 0.05:
            continue
        mistakes = [Mistake("logit_ratio", logits[entry] / logits.sum())]
        working = [
            f"{', '.join(f'exp({figure(each)})' for each in step.exponents)} "
            f"≈ {', '.join(f'{each:.3f}' for each in step.exponentials)}",
            f"Their sum is about {step.sum:.3f}.",
            f"{step.exponentials[entry]:.3f} ÷ {step.sum:.3f} ≈ {step.value:.2f}",
        ]
        if temperature != 1:
            plain = work_out(logits, {"type": "softmax"}).run
            mistakes.append(Mistake("temperature_ignored", plain.values(0)[entry]))
            working.insert(0, f"Divided by {temperature}: {', '.join(map(figure, step.exponents))}")
        heated = f" at temperature {temperature}" if temperature != 1 else ""
        yield Question(
            f"What share does softmax{heated} give the framed logit? Give two decimals, or a percentage.",
            [[Given("Logits", logits[None], window=square(0, entry))]],
            worked,
            [step.value],
            mistakes,
            working,
            Replay(Cursor(0, (entry,))),
            "share",
        )


def _maps(maps: Array, framed: tuple[int, ...] = (-1, 0, 0)) -> list[list[Given]]:
    channel, row, column = framed
    return [
        [
            Given(
                f"Channel {at}",
                each,
                f"c{at}",
                window=square(row, column) if at == channel else None,
            )
        ]
        for at, each in enumerate(maps)
    ]
