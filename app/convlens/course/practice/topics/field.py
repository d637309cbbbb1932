"""How much of the input one cell sees, a few layers on."""

from collections.abc import Iterator, Sequence
from functools import partial, reduce
from math import prod

from convlens.course.practice.mistakes import Mistake
from convlens.course.practice.question import Given, Question, Replay, all_differ, blank, square, work_out
from convlens.course.practice.seeded_random import SeededRandom
from convlens.engine.counts import count
from convlens.engine.cursor import Cursor
from convlens.engine.network import Network
from convlens.picture.walk import Narrator

# The type, the kernel's side and the stride.
_Kinds = Sequence[tuple[str, int, int]]
_CONVS = (("conv", 3, 1), ("conv", 3, 1), ("conv", 2, 1), ("conv", 4, 1), ("conv", 5, 1), ("conv", 3, 2))
_POOLS = (("max_pool", 2, 2), ("max_pool", 3, 2))
_LONGEST_INPUT = 18
# Two maps of this width fit side by side on a phone.
_WIDEST = 220


def wider_field(rng: SeededRandom) -> Iterator[Question]:
    convs = [("conv", side, stride) for side in range(2, 8) for stride in (1, 2)]
    return field(rng, convs, [*_POOLS, ("max_pool", 2, 1), ("max_pool", 3, 1), ("max_pool", 3, 3)])


def field(rng: SeededRandom, convs: _Kinds = _CONVS, pools: _Kinds = _POOLS) -> Iterator[Question]:
    pattern = rng.pick(((convs, convs), (convs, convs, convs), (convs, pools, convs), (convs, pools, convs)))
    while True:
        stack = [rng.pick(kinds) for kinds in pattern]
        sides, outputs = [side for _, side, _ in stack], rng.between(2, 3)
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
        worked, last = work_out(rng.table(0, 3, length, length), *layers), len(stack) - 1
        network, cell = worked.run.network, (0, rng.between(0, 1), rng.between(0, 1))
        answer, working = count(network).layers[last].receptive_field[0], _steps_back(network, stack)
        names = [
            f"a {side}×{side} {'convolution' if kind == 'conv' else 'max pool'} with stride {stride}"
            for kind, side, stride in stack
        ]
        drawn = partial(Given, role="shape", cell_side=min(24, _WIDEST // length))
        givens = [[drawn("Input", blank(length, length))]]
        for layer, (kind, side, stride) in zip(network.layers, stack, strict=True):
            title = f"{'Conv' if kind == 'conv' else 'Pool'} {side}×{side}"
            title += f", stride {stride}" if stride > 1 else ""
            framed = square(*cell[1:]) if layer.index == last else None
            givens.append([drawn(title, blank(*layer.shape[1:]), "c0" if framed else "", window=framed)])
        yield Question(
            f"The input goes through {', then '.join(names)}, with no padding. "
            "One cell of the last map sees a square of the input. How long is its side?",
            givens,
            worked,
            [answer],
            mistakes,
            working,
            Replay(Cursor(last, cell, picture="field"), narrator=_narrator(working, answer)),
            "side",
        )


def _cells_read(cells: int, layer: tuple[str, int, int]) -> int:
    _, side, stride = layer
    return (cells - 1) * stride + side


def _steps_back(network: Network, stack: list[tuple[str, int, int]]) -> list[str]:
    lines, cells = [], 1
    for index, (kind, side, stride) in reversed([*enumerate(stack)]):
        seen, title = _cells_read(cells, (kind, side, stride)), network.title(index).lower()
        lines.append(f"Back through {title}: ({cells} − 1) × stride {stride} + kernel {side} = {seen}")
        cells = seen
    return lines


def _narrator(working: list[str], side: int) -> Narrator:
    last = f"{working[-1]}. The cell sees {side}×{side} of the input."
    return lambda *_: ["Start from one cell of the last map.", *(f"{each}." for each in working[:-1]), last]
