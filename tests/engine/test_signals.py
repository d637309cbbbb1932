"""Vectors that windows read, and causal padding."""

import json

import numpy as np
import pytest
from scipy.signal import lfilter

from convlens.editing import inputs
from convlens.editing import layers as editing
from convlens.editing.draft import Draft
from convlens.editing.options import set_option
from convlens.engine.counts import count
from convlens.engine.cursor import Cursor
from convlens.picture.code.pytorch import TorchScript
from convlens.scene.schema import read_scene
from tests.support.scenes import run_of

SIGNAL = [1, 3, -2, 0, 5, -1, 2, 4]


def test_a_vector_is_convolved_and_pooled_along_its_length():
    layers = [{"type": "conv", "weights": [2, 0, -1], "padding": 1}, {"type": "max_pool", "kernel": 2}]
    convolved, pooled = run_of({"input": SIGNAL, "layers": layers}).outputs
    expected = np.correlate(SIGNAL, [2, 0, -1], "same")
    assert convolved.tolist() == [[expected.tolist()]]
    assert pooled.tolist() == [[expected.reshape(-1, 2).max(axis=1).tolist()]]


def test_a_vector_that_a_dense_layer_reads_stays_a_vector():
    layers = [{"type": "relu"}, {"type": "dense", "units": 2}]
    assert run_of({"input": SIGNAL, "layers": layers}).input.shape == (8,)


@pytest.mark.parametrize(("dilation", "stride"), [(1, 1), (2, 1), (3, 2)])
def test_causal_padding_is_a_filter_that_reads_only_the_past(dilation, stride):
    layer = {"type": "conv", "weights": [2, 1, -3], "dilation": dilation, "stride": stride}
    taps = np.zeros(2 * dilation + 1)
    taps[::dilation] = [-3, 1, 2]
    (output,) = run_of({"input": SIGNAL, "layers": [layer | {"padding": "causal"}]}).outputs
    assert output.tolist() == [[lfilter(taps, 1, SIGNAL)[::stride].tolist()]]


@pytest.mark.parametrize(
    ("layer", "length"),
    [
        ({"type": "conv", "filters": 1, "kernel": 3, "dilation": 2, "padding": "causal"}, 8),
        ({"type": "conv_transpose", "filters": 1, "kernel": [1, 3], "stride": 2, "padding": 1}, 15),
        ({"type": "max_pool", "kernel": 2}, 4),
        ({"type": "max_pool", "kernel": [1, 3], "padding": 1}, 3),
    ],
)
def test_one_number_that_is_refused_on_channels_of_signals_says_what_to_write(layer, length):
    def network(fields):
        return run_of({"input": [[SIGNAL], [SIGNAL]], "layers": [fields]}).network

    advice = json.loads("{" + str(network(layer).fault).partition(" write ")[2] + "}")
    assert network(layer | advice).layers[0].shape[1:] == (1, length)


def test_one_number_that_fits_still_counts_for_rows():
    layer = {"type": "conv", "weights": [[1, 2, 3]], "padding": 1}
    assert run_of({"input": [[SIGNAL]], "layers": [layer]}).outputs[0].shape == (1, 3, 8)


def test_a_window_that_is_added_to_signals_runs_along_them():
    fields = {"input": [[SIGNAL], [SIGNAL]]}
    draft = Draft(read_scene(fields), run_of(fields))
    editing.add(draft, "max_pool")
    assert run_of(draft.fields | {"layers": draft.layers}).outputs[0].shape == (2, 1, 4)


def test_a_signal_is_counted_by_its_length():
    (counts,) = count(run_of({"input": SIGNAL, "layers": [{"type": "max_pool", "kernel": 3}]}).network).layers
    assert (counts.working["size"].label, counts.working["size"].value) == ("Output length", 2)
    assert counts.working["units"].rule == "maps × length"


def test_editing_a_vector_keeps_what_its_sizes_mean():
    fields = {"input": SIGNAL, "layers": [{"type": "conv", "filters": 2, "kernel": 3, "padding": 1}]}
    before = run_of(fields)
    draft = Draft(read_scene(fields), before)
    inputs.set_cell(draft, (0, 0, 0), 1)
    after = run_of(draft.fields | {"layers": draft.layers})
    assert after.outputs[0].tolist() == before.outputs[0].tolist()


def test_causal_padding_can_be_typed_and_is_spelt_out_in_the_formula_and_the_code():
    fields = {"input": [SIGNAL], "layers": [{"type": "conv", "weights": [[2, 1, -3]], "dilation": 2}]}
    draft = Draft(read_scene(fields), run_of(fields), 0)
    set_option(draft, "padding", "Causal")
    run = run_of(draft.fields | {"layers": draft.layers})
    assert run.network.layers[0].sizes()["columns"].sum.startswith("⌊(8 + 4 + 0 − ")
    assert "(4, 0, 0, 0)" in TorchScript(run, Cursor.on(run.network)).text
