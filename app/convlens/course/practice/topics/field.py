"""How much of the input one cell sees, a few layers on."""

from collections.abc import Iterator
from itertools import accumulate
from math import prod

import numpy as np

from convlens.course.practice.dice import Dice
from convlens.course.practice.field_view import FieldView, field_windows, steps_back
from convlens.course.practice.mistakes import Mistake
from convlens.course.practice.question import Given, Question, Replay, blank, square, work_out
from convlens.engine.network import INPUT
from convlens.words import dims

# The type, the kernel's side and the stride.
_CONVS = (("conv", 3, 1), ("conv", 3, 1), ("conv", 2, 1), ("conv", 4, 1), ("conv", 5, 1), ("conv", 3, 2))
_POOLS = (("max_pool", 2, 2), ("max_pool", 3, 2))
_LONGEST_INPUT = 18


def field(dice: Dice) -> Iterator[Question]:
    pattern = dice.pick(
        ((_CONVS, _CONVS), (_CONVS, _CONVS, _CONVS), (_CONVS, _POOLS, _CONVS), (_CONVS, _POOLS, _CONVS))
    )
    while True:
        stack = [dice.pick(kinds) for kinds in pattern]
        sides, outputs = [side for _, side, _ in stack], dice.between(2, 3)
        *_, length = accumulate(
            stack[::-1], lambda cells, each: (cells - 1) * each[2] + each[1], initial=outputs
        )
        if length > _LONGEST_INPUT:
            continue
        layers = (
            {"type": kind, "kernel": side, "stride": stride} | ({"filters": 1} if kind == "conv" else {})
            for kind, side, stride in stack
        )
        worked, last = work_out(dice.table(0, 3, length, length), *layers), len(stack) - 1
        network, cell = worked.run.network, (0, dice.between(0, 1), dice.between(0, 1))
        windows = field_windows(network, last, cell)
        answer = windows[INPUT][0].stop - windows[INPUT][0].start
        strided = any(stride > 1 for _, _, stride in stack[:-1])
        names = [
            f"a {side}×{side} {'convolution' if kind == 'conv' else 'max pool'} with stride {stride}"
            for kind, side, stride in stack
        ]
        givens = [[Given(f"Input {length}×{length}", blank(length, length), role="shape")]]
        for layer in network.layers:
            framed = square(*cell[1:]) if layer.index == last else None
            title = f"{'Conv' if layer.type == 'conv' else 'Pool'} → {dims(layer.shape[1:])}"
            givens.append([Given(title, blank(*layer.shape[1:]), "c0" * bool(framed), "shape", 0, framed)])
        yield Question(
            f"The input goes through {', then '.join(names)}, with no padding. "
            "One cell of the last map sees a square of the input. How long is its side?",
            givens,
            worked,
            [answer],
            [
                Mistake("kernels_added", sum(sides)),
                Mistake("stride_ignored", np.sum(sides) - last, "the strides are ignored", planted=strided),
                Mistake("plus_one_dropped", answer - 1),
                Mistake("kernels_multiplied", prod(sides), planted=False),
                Mistake("area_for_side", answer**2, planted=False),
            ],
            steps_back(network, windows),
            Replay(last, cell, view=FieldView),
            "side",
        )
