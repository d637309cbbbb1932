"""How much of the input one cell sees, a few layers on."""

from collections.abc import Iterator
from functools import partial, reduce
from math import prod

from convlens.course.practice.dice import Dice
from convlens.course.practice.field_view import FieldView, field_windows, steps_back
from convlens.course.practice.mistakes import Mistake
from convlens.course.practice.question import Given, Question, Replay, all_differ, blank, square, work_out
from convlens.engine.network import INPUT

# The type, the kernel's side and the stride.
_CONVS = (("conv", 3, 1), ("conv", 3, 1), ("conv", 2, 1), ("conv", 4, 1), ("conv", 5, 1), ("conv", 3, 2))
_POOLS = (("max_pool", 2, 2), ("max_pool", 3, 2))
_LONGEST_INPUT = 18
# Two maps of this width fit side by side on a phone.
_WIDEST = 220


def field(dice: Dice) -> Iterator[Question]:
    pattern = dice.pick(
        ((_CONVS, _CONVS), (_CONVS, _CONVS, _CONVS), (_CONVS, _POOLS, _CONVS), (_CONVS, _POOLS, _CONVS))
    )
    while True:
        stack = [dice.pick(kinds) for kinds in pattern]
        sides, outputs = [side for _, side, _ in stack], dice.between(2, 3)
        length, seen = (reduce(_cells_read, reversed(stack), cells) for cells in (outputs, 1))
        strided = any(stride > 1 for _, _, stride in stack[:-1])
        mistakes = [
            Mistake("kernels_added", sum(sides)),
            Mistake(
                "stride_ignored", sum(sides) - len(stack) + 1, "the strides are ignored", planted=strided
            ),
            Mistake("plus_one_dropped", seen - 1),
            Mistake("kernels_multiplied", prod(sides), planted=False),
            Mistake("area_for_side", seen**2, planted=False),
        ]
        if length > _LONGEST_INPUT or not all_differ(mistakes, [seen]):
            continue
        layers = (
            {"type": kind, "kernel": side, "stride": stride} | ({"filters": 1} if kind == "conv" else {})
            for kind, side, stride in stack
        )
        worked, last = work_out(dice.table(0, 3, length, length), *layers), len(stack) - 1
        network, cell = worked.run.network, (0, dice.between(0, 1), dice.between(0, 1))
        windows = field_windows(network, last, cell)
        answer = windows[INPUT][0].stop - windows[INPUT][0].start
        names = [
            f"a {side}×{side} {'convolution' if kind == 'conv' else 'max pool'} with stride {stride}"
            for kind, side, stride in stack
        ]
        drawn = partial(Given, role="shape", cell_side=min(24, _WIDEST // length))
        givens = [[drawn("Input", blank(length, length))]]
        for layer, (kind, side, stride) in zip(network.layers, stack, strict=True):
            title = (
                f"{'Conv' if kind == 'conv' else 'Pool'} {side}×{side}{f', stride {stride}' * (stride > 1)}"
            )
            framed = square(*cell[1:]) if layer.index == last else None
            givens.append([drawn(title, blank(*layer.shape[1:]), "c0" * bool(framed), window=framed)])
        yield Question(
            f"The input goes through {', then '.join(names)}, with no padding. "
            "One cell of the last map sees a square of the input. How long is its side?",
            givens,
            worked,
            [answer],
            mistakes,
            steps_back(network, windows),
            Replay(last, cell, view=FieldView),
            "side",
        )


def _cells_read(cells: int, layer: tuple[str, int, int]) -> int:
    _, side, stride = layer
    return (cells - 1) * stride + side
