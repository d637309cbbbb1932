"""A whole pooled map."""

from collections.abc import Iterator
from typing import cast

import numpy as np

from convlens.course.practice.mistakes import Mistake, listed
from convlens.course.practice.question import Given, Question, Replay, square, work_out
from convlens.course.practice.seeded_random import SeededRandom
from convlens.engine.cursor import Cursor
from convlens.engine.layers.pool import MeanStep, PoolStep
from convlens.picture.typeset import PlainText

# The layer's type, the window's side, the input's side and the padding. Each gives a 2×2 map at stride 2.
_LAYOUTS = (("max_pool", 2, 4, 0), ("max_pool", 3, 4, 1), ("max_pool", 3, 5, 0), ("avg_pool", 2, 4, 0))
CORNERS = (("Top left", "Top right"), ("Bottom left", "Bottom right"))
_CELLS = ((0, 0), (0, 1), (1, 0), (1, 1))


def pooling(rng: SeededRandom) -> Iterator[Question]:
    kind, side, size, padding = rng.pick(_LAYOUTS)
    takes_max = kind == "max_pool"
    reduce = np.nanmax if takes_max else np.nanmean
    while True:
        # Zeros as padding show only where a whole window is negative.
        image = rng.table(-9, 3, size, size) if padding else rng.table(-6, 9, size, size)
        canvas = np.pad(image.astype(float), padding, constant_values=np.nan)
        windows, crowded = (
            np.array([canvas[square(row * stride, column * stride, side)].ravel() for row, column in _CELLS])
            for stride in (2, 1)
        )
        mistakes = [Mistake("stride_ignored", reduce(crowded, axis=1))]
        if takes_max:
            furthest = windows[range(len(windows)), np.nanargmax(abs(windows), axis=1)]
            mistakes += (
                Mistake("average_for_max", np.nanmean(windows, axis=1)),
                Mistake("sign_ignored", furthest, "the value furthest from 0 is kept", planted=False),
            )
        else:
            mistakes += (
                Mistake("max_for_average", windows.max(axis=1)),
                Mistake("sum_for_average", windows.sum(axis=1)),
            )
        if padding:
            zeroed = np.nan_to_num(windows)
            mistakes += (
                Mistake("zero_padded_max", zeroed.max(axis=1)),
                Mistake("average_for_max", zeroed.mean(axis=1)),
            )
        worked = work_out(image, {"type": kind, "kernel": side, "stride": 2, "padding": padding})
        steps = (cast(PoolStep, worked.run.step(0, (0, *cell))) for cell in _CELLS)
        corners = (corner for row in CORNERS for corner in row)
        yield Question(
            f"{'Max' if takes_max else 'Average'} pooling uses a {side}×{side} window, stride 2 and "
            f"{'padding 1' if padding else 'no padding'}. Fill in the pooled map.",
            [[Given("Input", canvas, "c0", padding=padding)]],
            worked,
            listed(worked.run.values(0)),
            mistakes,
            [f"{corner}: {_working(step)}" for corner, step in zip(corners, steps, strict=True)],
            Replay(Cursor(0, (0, 1, 1)), len(_CELLS)),
            "map",
            CORNERS,
        )


def _working(step: PoolStep) -> str:
    text, cells = PlainText(), step.terms.from_cells().inputs
    is_mean = isinstance(step, MeanStep)
    return text.equals(
        text.over(text.total(cells), str(len(cells))) if is_mean else text.largest(cells), step.value
    )
