"""A step's terms add up to the cell that the whole layer gave."""

import numpy as np
import pytest

from tests.support.scenes import random_conv, random_pool, random_transposed, run_of


def some_steps(run, index, rng):
    size = run.values(index).size
    return [
        run.step(index, run.cell_at(index, int(at))) for at in {0, size - 1, *rng.integers(size, size=12)}
    ]


@pytest.mark.parametrize("make", [random_conv, random_transposed])
@pytest.mark.parametrize("seed", range(60))
def test_channel_sums_and_bias_give_the_cell(make, seed):
    rng = np.random.default_rng(seed)
    run = run_of(make(rng))
    subtotals = run.network.layers[0].channel_sums(run.input)
    for step in some_steps(run, 0, rng):
        for position, terms in enumerate(step.channels):
            read = [
                [
                    0 if -1 in (row, column) else run.input[terms["channel"], row, column]
                    for column in step.columns
                ]
                for row in step.rows
            ]
            assert terms["window"] == read
            assert terms["products"] == np.multiply(read, terms["kernel"]).tolist()
            assert (
                terms["sum"] == np.sum(terms["products"]) == subtotals[step.cell[0], position, *step.cell[1:]]
            )
        assert sum(terms["sum"] for terms in step.channels) + step.bias == step.value


@pytest.mark.parametrize("seed", range(60))
def test_a_pooling_window_gives_the_cell(seed):
    rng = np.random.default_rng(seed)
    for step in some_steps(run_of(random_pool(rng)), 0, rng):
        if step.kind == "max":
            assert winner_is_data(step)
            assert step.window[step.winner] == step.value
        else:
            assert step.window.sum() / step.count == pytest.approx(step.value)


def winner_is_data(step):
    return step.rows[step.winner[0]] >= 0 and step.columns[step.winner[1]] >= 0


@pytest.mark.parametrize("order", ["chw", "hwc"])
def test_the_head_closes(order):
    rng = np.random.default_rng(0)
    layers = [{"type": "flatten", "order": order}, {"type": "dense", "units": 5}, {"type": "softmax"}]
    run = run_of({"input": rng.normal(size=(2, 3, 4)), "layers": layers})
    for step in some_steps(run, 0, rng):
        assert run.input[step.source] == step.value
    for step in some_steps(run, 1, rng):
        assert (step.inputs * step.weights).sum() + step.bias == pytest.approx(step.value)
    for step in some_steps(run, 2, rng):
        assert step.exponentials[step.cell] / step.sum == pytest.approx(step.value)


def test_norm_and_merge_steps_close():
    run, rng = run_of("residual"), np.random.default_rng(0)
    for step in some_steps(run, 1, rng):
        assert (step.input - step.mean) / step.deviation * step.scale + step.shift == pytest.approx(
            step.value
        )
    for index, combine in ((3, np.sum), (6, np.prod), (7, np.sum)):
        for step in some_steps(run, index, rng):
            operands = [run.values(each.layer)[each.cell] for each in step.operands]
            assert combine(operands) == pytest.approx(step.value)
