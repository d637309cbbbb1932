"""A cell's terms close, and each one names the cell that it really comes from."""

import numpy as np
import pytest

from convlens.engine.cursor import Cursor
from convlens.engine.field import receptive_field
from convlens.engine.network import INPUT
from convlens.engine.trail import Trail, TrailStop
from convlens.picture.ledger import Ledger
from tests.support.scenes import numbers, random_conv, random_pool, random_transposed, run_of

GATED = {
    "input": {"shape": [3, 4, 4], "seed": 1},
    "layers": [
        {"type": "conv", "filters": 3, "kernel": 3, "padding": 1, "name": "maps"},
        {"type": "global_avg_pool"},
        {"type": "sigmoid", "name": "gate"},
        {"type": "multiply", "from": ["gate", "maps"]},
        {"type": "flatten", "order": "hwc"},
        {"type": "dense", "units": 4},
        {"type": "softmax"},
    ],
}


def some_spots(run, rng, count=4):
    for layer in range(len(run.outputs)):
        for position in rng.integers(run.values(layer).size, size=count).tolist():
            yield Cursor(layer, run.cell_at(layer, position))


def check_closes(run, spot):
    stop = TrailStop(run, spot)
    terms = stop.terms
    sources = [stop.source(term)[:2] for term in range(len(terms))]
    assert terms.inputs.tolist() == [run.values(layer)[cell] for layer, cell in sources]
    wired = receptive_field(run.network, spot.layer, spot.cell)
    assert all(wired[layer][cell] for layer, cell in sources)
    assert sorted(stop.ranking()) == list(range(len(terms)))
    value = run.values(spot.layer)[spot.cell]
    if terms.rule == "function":
        assert [cell for _, cell in sources] == [spot.cell]
    else:
        combine = {"sum": np.sum, "max": np.max, "product": np.prod, "copy": np.ndarray.item}[terms.rule]
        assert combine(terms.amounts) + (terms.bias or 0) == pytest.approx(value, rel=1e-5, abs=1e-5)


@pytest.mark.parametrize("make", [random_conv, random_transposed, random_pool])
def test_the_terms_of_random_windows_close(make):
    rng = np.random.default_rng(5)
    checked = 0
    for _ in range(40):
        run = run_of(make(rng))
        for spot in some_spots(run, rng):
            check_closes(run, spot)
            checked += 1
    assert checked > 100


@pytest.mark.parametrize("scene", ["residual", "whole-network", "digits", GATED])
def test_the_terms_of_every_layer_type_close(scene):
    run = run_of(scene)
    assert run.network.fault is None
    for spot in some_spots(run, np.random.default_rng(1)):
        check_closes(run, spot)


def test_a_weight_is_how_much_its_source_moves_the_cell():
    """The oracle: raise one input by 1, and run the layer again."""
    rng = np.random.default_rng(2)
    for make in [random_conv, random_transposed] * 8:
        scene = make(rng)
        run = run_of(scene)
        (spot,) = some_spots(run, rng, 1)
        terms = TrailStop(run, spot).terms
        for position in set(terms.positions[:3].tolist()):
            raised = np.array(scene["input"])
            raised.flat[position] += 1
            moved = (
                run_of({**scene, "input": raised.tolist()}).outputs[0][spot.cell] - run.outputs[0][spot.cell]
            )
            assert moved == pytest.approx(terms.weights[terms.positions == position].sum())


def test_term_numbers_keep_their_meaning():
    """Links hold them: channel, row, column, without the padding."""
    run = run_of(
        {"input": {"shape": [2, 3, 3]}, "layers": [{"type": "conv", "filters": 1, "kernel": 3, "padding": 1}]}
    )
    stop = TrailStop(run, Cursor(0, (0, 0, 0)))
    assert [stop.source(term).cell for term in range(len(stop.terms))] == list(np.ndindex(2, 2, 2))


def test_a_class_is_explained_by_what_raises_it_even_when_its_score_is_negative():
    scene = {
        "input": [1, 1, 1],
        "layers": [{"type": "dense", "weights": [[-9, 2, 1], [-9, -9, 0]]}, {"type": "softmax"}],
    }
    trail = Trail(run_of(scene), Cursor(1, (0,)), [])
    trail.follow_top_terms()
    assert [stop.cursor[:2] for stop in trail.stops] == [(1, (0,)), (0, (0,)), (INPUT, (1,))]


def test_a_negative_cell_is_explained_by_what_lowers_it():
    layers = [{"type": "dense", "weights": [[2, -9, 1]]}, {"type": "dense", "weights": [[-1], [1]]}]
    trail = Trail(run_of({"input": [1, 1, 1], "layers": layers}), Cursor(1, (0,)), [])
    trail.follow_top_terms()
    assert trail.stops[-1].cursor[:2] == (INPUT, (1,))


def test_the_top_terms_pass_a_gate_by_its_map():
    trail = Trail(run_of(GATED), Cursor(6, (0,)), [])
    trail.follow_top_terms()
    assert [stop.cursor.layer for stop in trail.stops] == [6, 5, 4, 3, 0, INPUT]


@pytest.mark.parametrize("size", [1, 9, 10, 11, 57])
@pytest.mark.parametrize("upward", [True, False])
def test_every_page_of_the_ledger_closes_and_together_they_list_every_term(size, upward):
    rng = np.random.default_rng(size)
    dense = {"type": "dense", "weights": numbers(rng, 1, size).tolist(), "bias": [0.5]}
    terms = TrailStop(run_of({"input": numbers(rng, size).tolist(), "layers": [dense]}), Cursor(0, (0,)))
    terms.upward = upward
    listed = []
    for page in range(Ledger(terms).pages):
        ledger = Ledger(terms, page=page)
        lines = [line for _, group in ledger.groups for line in group]
        assert len(lines) + ledger.other_count == size
        assert sum(line.amount.value for line in lines) + ledger.others.value + 0.5 == terms.value
        listed += [line.term for line in lines]
    assert sorted(listed) == list(range(size))
