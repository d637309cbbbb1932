"""What each usual mistake would compute, as a change to the case or to its answer.

A slip is given the way to solve a case, so that one can be made on top of another. It raises ValueError
where code with that mistake would have no answer.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np

from convlens.checking.cases import Case
from convlens.engine.geometry import Axes, on_canvas
from convlens.engine.sliding import Sliding
from convlens.scene.tensor import Array

Solve = Callable[[Case], Array]
Compute = Callable[[Case, Solve], Array]


class Slip(NamedTuple):
    # In practice's list of mistakes. One mistake can be made in several ways.
    name: str
    compute: Compute

    def on(self, solve: Solve) -> Solve:
        return lambda case: self.compute(case, solve)


def _axes(case: Case) -> Axes:
    return cast(Sliding, case.layer()).axes


def _options(**fields: object) -> Compute:
    return lambda case, solve: solve(case.but(**fields))


def _weights(change: Callable[[Array], Array]) -> Compute:
    return lambda case, solve: solve(case.but(weights=change(case.fields["weights"])))


def _answer(change: Callable[[Array], Array]) -> Compute:
    return lambda case, solve: change(solve(case))


def _gradient(change: Callable[[Array], Array]) -> Compute:
    return lambda case, solve: solve(replace(case, gradient=change(np.asarray(case.gradient))))


def _only(*part: slice | int) -> Callable[[Array], Array]:
    """Zeros everywhere else."""

    def keep(values: Array) -> Array:
        kept = np.zeros_like(values)
        kept[part] = values[part]
        return kept

    return keep


_ALL, _BUT_LAST = slice(None), slice(-1)


def _flipped(weights: Array) -> Array:
    return weights[:, :, ::-1, ::-1]


def _square(weights: Array) -> Array:
    if weights.shape[2] != weights.shape[3]:
        raise ValueError("the kernel is not square")
    return weights


def _as_matrices(weights: Array) -> Array:
    """The sum of window @ kernel weighs each column of the window by a row sum of the kernel."""
    return np.broadcast_to(_square(weights).sum(axis=3)[:, :, None], weights.shape)


def _bias_per_channel(case: Case, solve: Solve) -> Array:
    return solve(case.but(bias=case.fields["bias"] * case.fields["weights"].shape[1]))


def _short_steps(case: Case, solve: Solve) -> Array:
    """The output has the right size, but its windows are one cell apart."""
    _, rows, columns = case.layer().shape
    return solve(case.but(stride=1))[:, :rows, :columns]


def _padded(before: int, after: int) -> Compute:
    """With each side's padding so many times."""

    def compute(case: Case, solve: Solve) -> Array:
        rows, columns = _axes(case)
        sides = (rows.before * before, columns.before * before, rows.after * after, columns.after * after)
        return solve(case.but(padding=sides))

    return compute


def _on_zeros(case: Case) -> Case:
    return replace(case.but(padding=0), x=on_canvas(case.x, _axes(case)))


def _shifted(by: int) -> Compute:
    def compute(case: Case, solve: Solve) -> Array:
        bare = _on_zeros(case)
        return solve(replace(bare, x=np.roll(bare.x, (by, by), (1, 2))))

    return compute


def _rounded_up(case: Case, solve: Solve) -> Array:
    rows, columns = _axes(case)
    extra = [axis.after + (axis.span - axis.padded) % axis.stride for axis in (rows, columns)]
    return solve(case.but(padding=(rows.before, columns.before, *extra)))


def _largest_in_size(case: Case, solve: Solve) -> Array:
    return solve(replace(case, x=np.abs(case.x)))


def _undivided(case: Case, solve: Solve) -> Array:
    return solve(case) * cast(Sliding, case.layer()).taps


def _back_by_short_steps(case: Case, solve: Solve) -> Array:
    close, given = case.but(stride=1), np.asarray(case.gradient)
    gradient = np.zeros(close.layer().shape)
    gradient[:, : given.shape[1], : given.shape[2]] = given
    return solve(replace(close, gradient=gradient))


def _overwritten(case: Case, _: Solve) -> Array:
    (rows, columns), gradient = _axes(case), np.asarray(case.gradient)
    canvas = np.zeros((len(case.x), rows.extent, columns.extent))
    for row, column in np.ndindex(gradient.shape[1:]):
        stamp = np.tensordot(gradient[:, row, column], case.fields["weights"], 1)
        canvas[:, rows.window(row), columns.window(column)] = stamp
    return canvas[:, rows.before :, columns.before :][:, : rows.size, : columns.size]


def _overwritten_by_last_filter(case: Case, solve: Solve) -> Array:
    return _gradient(_only(-1))(case, lambda each: _overwritten(each, solve))


def _cut_from_corner(case: Case, solve: Solve) -> Array:
    return solve(_on_zeros(case))[:, : case.x.shape[1], : case.x.shape[2]]


_FRACTIONS = Slip("fractions_dropped", _answer(np.trunc))
_WINDOWS = (
    Slip("stride_ignored", _options(stride=1)),
    Slip("stride_ignored", _short_steps),
    Slip("dilation_ignored", _options(dilation=1)),
    Slip("padding_ignored", _options(padding=0)),
    Slip("padding_one_side", _padded(1, 0)),
    Slip("padding_one_side", _padded(0, 1)),
    Slip("plus_one_dropped", _answer(lambda maps: maps[:, :-1, :-1])),
    Slip("plus_one_dropped", _answer(_only(_ALL, _BUT_LAST, _BUT_LAST))),
    Slip("rounded_up", _rounded_up),
    Slip("window_off", _shifted(1)),
    Slip("window_off", _shifted(-1)),
    Slip("sides_swapped", _answer(lambda maps: maps.swapaxes(1, 2))),
    _FRACTIONS,
)
_POOLS = (*_WINDOWS, Slip("stride_ignored", _options(stride=None)))
_NO_BIAS = Slip("bias_forgotten", lambda case, solve: solve(case.but(bias=0 * case.fields["bias"])))

# By layer type. Any other has no usual mistakes.
FORWARD: dict[str, tuple[Slip, ...]] = {
    "conv": (
        _NO_BIAS,
        Slip("bias_per_channel", _bias_per_channel),
        Slip("kernel_flipped", _weights(_flipped)),
        Slip("kernel_transposed", _weights(lambda weights: _square(weights).swapaxes(2, 3))),
        Slip("matrix_product", _weights(_as_matrices)),
        Slip("one_slice", _weights(lambda weights: np.broadcast_to(weights[:, :1], weights.shape))),
        Slip("channel_left_out", _weights(_only(_ALL, 0))),
        Slip("last_channel_only", _weights(_only(_ALL, -1))),
        Slip("channels_averaged", _weights(lambda weights: weights / weights.shape[1])),
        Slip("one_filter", _weights(lambda weights: np.broadcast_to(weights[:1], weights.shape))),
        Slip("one_filter", _answer(lambda maps: maps[:1])),
        Slip("one_filter", _answer(_only(0))),
        *_WINDOWS,
    ),
    "max_pool": (
        Slip("average_for_max", _options(type="avg_pool")),
        Slip("zero_padded_max", lambda case, solve: solve(_on_zeros(case))),
        Slip("max_from_zero", _answer(lambda maps: np.maximum(maps, 0))),
        Slip("sign_ignored", _largest_in_size),
        *_POOLS,
    ),
    "avg_pool": (
        Slip("max_for_average", _options(type="max_pool")),
        Slip("sum_for_average", _undivided),
        *_POOLS,
    ),
    "relu": (Slip("relu_forgotten", lambda case, _: case.x), Slip("sign_ignored", _largest_in_size)),
    "flatten": (
        Slip("flatten_order", _options(order="hwc")),
        Slip("flatten_order", _options(order="chw")),
        Slip("columns_first", lambda case, solve: solve(replace(case, x=case.x.swapaxes(1, 2)))),
    ),
    "dense": (_NO_BIAS, Slip("relu_on_logit", _answer(lambda logits: np.maximum(logits, 0)))),
    "softmax": (
        Slip("logit_ratio", lambda case, _: case.x / case.x.sum()),
        Slip("temperature_ignored", _options(temperature=1)),
    ),
}

_STEPS_BACK = Slip("stride_ignored", _back_by_short_steps)
BIAS_GRADIENT = (
    Slip("one_position", _gradient(_only(_ALL, 0, 0))),
    Slip("one_position", _gradient(_only(_ALL, -1, -1))),
    Slip("positions_averaged", _gradient(lambda maps: maps / maps[0].size)),
    _FRACTIONS,
)
WEIGHTS_GRADIENT = (*BIAS_GRADIENT, Slip("kernel_flipped", _answer(_flipped)), _STEPS_BACK)
INPUT_GRADIENT = (
    Slip("kernel_not_flipped", _weights(_flipped)),
    Slip("gradient_overwritten", _overwritten),
    Slip("gradient_overwritten", _overwritten_by_last_filter),
    Slip("one_filter", _gradient(_only(0))),
    Slip("one_filter", _gradient(_only(-1))),
    Slip("padding_left_on", lambda case, solve: solve(_on_zeros(case))),
    Slip("padding_one_side", _cut_from_corner),
    _STEPS_BACK,
)
