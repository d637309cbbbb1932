"""A new upload gets the better reading, and a model that the first release stored keeps its layers."""

import json
from pathlib import Path

import numpy as np
import pytest

import convlens
from convlens.scene.keeping.store import Store, identity_of
from convlens.scene.models import store_model
from convlens.scene.onnx_import.files import parse
from convlens.scene.onnx_import.graph import read_graph
from tests.models.families import FAMILIES, caffe_block, member, noise, two_heads
from tests.models.oracle import TOLERANCE, layer_errors, run_model, runtime_values

# Written by the first release: its data folder, and what it answered for each scene.
RELEASED = Path(__file__).parents[1] / "cases" / "frozen" / "first-edition"
ANSWERS = json.loads((RELEASED / "answers.json").read_bytes())


def upload(model, store):
    return store_model([("model.onnx", model.SerializeToString())], store)


def notes(identity, store):
    return " ".join(read_graph(parse(store.get("model", identity))).notes)


@pytest.mark.parametrize("case", ANSWERS)
def test_released_scenes_keep_their_layers_and_numbers(case):
    scene = dict(ANSWERS[case]["scene"])
    run = run_model(scene.pop("model"), Store(RELEASED), **scene)
    layers = zip(run.network.layers, run.outputs, ANSWERS[case]["layers"], strict=True)
    for layer, output, (name, kind, total) in layers:
        assert (layer.name, layer.type) == (name, kind)
        assert np.abs(output).sum() == pytest.approx(total, rel=1e-5)
    assert run.outputs[-1] == pytest.approx(ANSWERS[case]["output"], abs=1e-6)


def test_a_released_model_that_ends_at_another_output_says_so():
    assert "Open the file again" in notes(ANSWERS["two outputs"]["scene"]["model"], Store(RELEASED))


def test_the_seven_on_shaded_paper(tmp_path):
    released = ANSWERS["shaded paper"]
    assert np.argmax(released["output"]) == 1
    (photo := tmp_path / "seven.png").write_bytes(
        Store(RELEASED).get("image", released["scene"]["input"]["image"])
    )
    given_anew = convlens.load("digits", input=photo).output()
    preprocess = {"preset": "digits", "fit": "shaded_digit"}
    stored = run_model("digits", Store(RELEASED), input=released["scene"]["input"], preprocess=preprocess)
    assert given_anew.argmax() == 7
    assert np.array_equal(given_anew, stored.outputs[-1])


def test_the_first_declared_output_is_the_answer(store):
    identity = upload(model := two_heads(), store)
    first = model.graph.output[0].name
    logits = runtime_values(model, noise()[None], [first])[first][0]
    shares = run_model(identity, store, input=noise(), softmax=True).outputs[-1]
    assert shares == pytest.approx(np.exp(logits) / np.exp(logits).sum(), rel=TOLERANCE)
    assert notes(identity, store) == f'This model has 2 outputs. Only the first, "{first}", is computed.'


def test_batch_norm_as_three_nodes_is_one_layer(store):
    run, errors = layer_errors(identity := upload(caffe_block(), store), store, noise())
    assert [layer.type for layer in run.network.layers[:3]] == ["conv", "batch_norm", "relu"]
    assert max(errors.values()) <= TOLERANCE
    assert "batch norm" in notes(identity, store)


def test_only_a_model_that_is_read_differently_gets_a_new_id(store):
    for family in FAMILIES:
        model = member(family).model()
        assert upload(model, store) == identity_of(model.SerializeToString())
    for model in (two_heads(), caffe_block()):
        identity = upload(model, store)
        assert identity != identity_of(model.SerializeToString())
        assert store_model([("copy.onnx", store.get("model", identity))], store) == identity
