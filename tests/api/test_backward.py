"""Gradients through REST, the page, the workbench, Python and the command."""

import json
import re

import numpy as np
import pytest
from scipy.signal import convolve2d, correlate2d

import convlens
from convlens.cli import main
from tests.support.gradients import FORKED, with_target
from tests.support.scenes import example_json

pytestmark = pytest.mark.anyio

SCENE = example_json("kernel-gradient")
IMAGE, KERNEL = np.array(SCENE["input"]), np.array(SCENE["layers"][0]["weights"])
ERRORS = correlate2d(IMAGE, KERNEL, "valid") + 1 - SCENE["target"]
OF_WEIGHTS = correlate2d(IMAGE, 2 * ERRORS, "valid")


async def post(client, path, **body):
    return await client.post(f"/api/v1/{path}", json=body)


async def test_backward_agrees_with_scipy(client):
    reply = (await post(client, "backward", **SCENE)).json()
    assert reply["loss"] == (ERRORS**2).sum()
    assert reply["input_gradient"] == [convolve2d(2 * ERRORS, KERNEL).tolist()]
    assert reply["layers"] == [
        {
            "name": "conv",
            "type": "conv",
            "gradient": [(2 * ERRORS).tolist()],
            "weights_gradient": [[OF_WEIGHTS.tolist()]],
            "bias_gradient": [2 * ERRORS.sum()],
        }
    ]


@pytest.mark.parametrize(
    ("layer", "gradient", "cell"),
    [
        (0, "weights", [1, 0, 2, 1]),
        (0, "bias", 1),
        (0, "input", [1, 0, 3]),
        (1, "input", [0, 2, 2]),
        (10, "weights", [3, 7]),
    ],
)
async def test_explained_terms_add_up_to_the_gradient(client, layer, gradient, cell):
    scene = with_target(FORKED)
    whole = (await post(client, "backward", **scene)).json()
    step = (await post(client, "explain", **scene, layer=layer, gradient=gradient, cell=cell)).json()["step"]
    inputs = [whole["input_gradient"], *(each["gradient"] for each in whole["layers"])]
    tensor = inputs[layer] if gradient == "input" else whole["layers"][layer][f"{gradient}_gradient"]
    assert step["value"] == np.array(tensor)[*np.atleast_1d(cell)]
    assert sum(term["value"] for term in step["terms"]) == pytest.approx(step["value"])


@pytest.mark.parametrize(
    ("path", "changes", "cause"),
    [
        ("backward", {"target": None}, "target"),
        ("backward", {"target": 1}, "the target is a class, but the last layer gives maps of 1×3×3"),
        ("backward", {"target": [[1, 2]]}, "the target's shape is 1×2"),
        ("backward", {"target": True}, "target"),
        ("backward", {"target": [[1e200] * 3] * 3}, "the loss overflows"),
        ("explain", {"target": None, "gradient": "input", "cell": [0, 0, 0]}, 'gradients need a "target"'),
        ("explain", {"gradient": "weights", "cell": [0, 0, 0]}, "its shape is 1×1×2×2"),
        (
            "explain",
            {"layers": [{"type": "max_pool", "kernel": 2, "stride": 1}], "gradient": "bias", "cell": 0},
            "has no bias",
        ),
        ("figure", {"picture": "nudge"}, "weights or bias"),
        ("figure", {"picture": "maps", "gradient": "input"}, "shows no"),
    ],
)
async def test_a_refusal_names_its_cause(client, path, changes, cause):
    reply = await post(client, path, **SCENE | changes)
    assert (reply.status_code, cause in reply.json()["detail"]) == (422, True), reply.text


async def test_a_link_opens_a_gradient(client):
    url = (await post(client, "links", **SCENE, gradient="weights", cell=[0, 0, 1, 0])).json()["url"]
    assert f"data-value='{OF_WEIGHTS[1, 0]}'" in (await client.get(url)).text


async def test_the_walk_goes_there_and_back(client):
    address, met = "/?scene=backward&layer=5", []
    while address:
        walk = json.loads(re.search(r'id="walk-data">(.*?)</script>', (await client.get(address)).text)[1])
        met.append(f"{walk['layer']} {walk['picture'] or walk['gradient']}")
        address = walk["after"]
    assert ", ".join(met) == (
        "5 None, 5 loss, 5 input, 4 weights, 4 bias, 4 input, 3 input, 2 input, 1 input, "
        "0 weights, 0 bias, 0 input, 0 update"
    )


async def edit(client, scene, text="", **fields):
    return await client.post("/workbench/edit", params={"scene": scene, **fields}, content=text)


async def test_the_workbench_sets_a_target_and_updates(client):
    typed = "\n".join("\t".join(map(str, row)) for row in np.zeros((3, 3), int))
    aimed = await edit(client, "kernel-gradient", typed, do="target")
    slowed = await edit(client, aimed.headers["Convlens-Scene"], "0,001", do="rate")
    learned = await edit(
        client, slowed.headers["Convlens-Scene"], do="learn", gradient="weights", cell="0,0,1,1"
    )
    saved = (
        await client.get("/share/scene.json", params={"scene": learned.headers["Convlens-Scene"]})
    ).json()
    expected = KERNEL - 0.001 * correlate2d(IMAGE, 2 * (ERRORS + SCENE["target"]), "valid")
    np.testing.assert_allclose(saved["layers"][0]["weights"][0][0], expected)
    assert "Weight 0, 0, 1, 1" in learned.text


async def test_an_edit_that_outdates_the_target_keeps_the_forward_pass(client):
    reply = await edit(client, "kernel-gradient", do="resize", tensor="input", slot=1, by=1, gradient="bias")
    assert "shape is 3×3, but the last layer&#39;s is 1×4×3" in reply.text
    assert "Remove the target" in reply.text
    assert (await edit(client, "kernel-gradient", "1 2", do="target")).status_code == 422


def test_python_and_the_command_reach_the_gradients(capsys, tmp_path):
    scene = convlens.Scene(IMAGE, SCENE["layers"], target=np.array(SCENE["target"]))
    np.testing.assert_array_equal(scene.backward().weights["conv"][0, 0], OF_WEIGHTS)
    explained = scene.explain("conv", (0, 0, 1, 0), gradient="weights")
    assert sum(term["value"] for term in explained.step["terms"]) == explained.value == OF_WEIGHTS[1, 0]
    saved = scene.save(tmp_path / "scene.json", "conv", (0, 0, 1, 0), gradient="weights")
    assert convlens.load(saved).explain().value == explained.value
    main(["backward", "kernel-gradient", "--json"])
    assert json.loads(capsys.readouterr().out)["weights"] == {"conv": [[OF_WEIGHTS.tolist()]]}
    main(["explain", "whole-network", "--target", "1", "--layer", "softmax", "--gradient", "input"])
    assert "Gradient" in capsys.readouterr().out
