"""Links, files and data folders that users hold. Add samples to tests/cases/frozen; never change one."""

import json
import shutil

import numpy as np
import pytest

from convlens.engine.network import Network
from convlens.engine.run import Run
from convlens.engine.seeded import seeded_bias, seeded_input, seeded_weights
from convlens.errors import SceneError
from convlens.scene.blueprint import resolve
from convlens.scene.keeping.links import open_token, scene_token, token_with_changes
from convlens.scene.keeping.store import Store
from convlens.scene.schema import read_scene
from tests.support.scenes import CASES

FROZEN = CASES / "frozen"
LINKS = {link["form"]: link for link in json.loads((FROZEN / "links-v1.json").read_bytes())}
MODEL_LINKS = json.loads((FROZEN / "model-links-v1.json").read_bytes())


@pytest.fixture
def store(tmp_path):
    return Store(shutil.copytree(FROZEN / "data", tmp_path / "data"))


def output(scene, store):
    return Run(Network(resolve(scene, store))).outputs[-1]


@pytest.mark.parametrize("form", LINKS)
def test_an_old_link_gives_the_same_numbers_and_can_be_shared_again(form, store):
    scene = open_token(LINKS[form]["token"], store)
    for each in (scene, open_token(scene_token(scene, store), store)):
        np.testing.assert_allclose(output(each, store), LINKS[form]["output"], atol=1e-8)


@pytest.mark.parametrize("link", MODEL_LINKS, ids=lambda link: link["form"])
def test_an_old_link_to_a_model_keeps_its_preprocessing(link, store):
    run = Run(Network(resolve(open_token(link["token"], store), store)))
    assert np.abs(run.input.astype(float)).sum() == pytest.approx(link["input_sum"], rel=1e-9)
    np.testing.assert_allclose(run.outputs[-1], link["output"], rtol=1e-4, atol=1e-6)


def test_an_old_scene_file_opens_without_its_server(tmp_path):
    scene = read_scene((FROZEN / "scene-v1.json").read_bytes())
    np.testing.assert_allclose(output(scene, Store(tmp_path)), LINKS["stored picture"]["output"], atol=1e-8)


def test_seeds_give_the_same_numbers():
    frozen = json.loads((FROZEN / "seeded.json").read_bytes())
    for case in frozen["input"]:
        assert seeded_input((12,), case["seed"]).tolist() == case["values"]
    for case in frozen["weights"]:
        assert seeded_weights((12,), case["seed"], case["fan_in"]).tolist() == case["values"]
    for case in frozen["bias"]:
        assert seeded_bias(12, case["seed"]).tolist() == case["values"]


def test_typed_cells_do_not_store_their_scene_again(store):
    typed = open_token(LINKS["stored with typed cells"]["token"], store)
    for token in (scene_token(typed, store), token_with_changes(LINKS["stored"]["token"], typed)):
        assert open_token(token, store).changes == {"0,2,1": 5000}
        assert token.count(".") == 2
    assert LINKS["stored with typed cells"]["token"].startswith(LINKS["stored"]["token"] + ".")


@pytest.mark.parametrize("form", ["carried", "stored", "stored with typed cells"])
def test_a_link_that_was_cut_short_says_so(form, store):
    token = LINKS[form]["token"]
    for end in set(range(2, len(token))) - {len(LINKS["stored"]["token"])}:
        with pytest.raises(SceneError, match=r"damaged|this server has no scene"):
            open_token(token[:end], store)


def test_later_formats_are_named_as_such(store):
    with pytest.raises(SceneError, match="newer release"):
        open_token("2.abc", store)
    with pytest.raises(SceneError, match="format version 2"):
        read_scene({"version": 2, "input": [[1]]})
