import numpy as np
import pytest

from tests.support.scenes import WORKED

pytestmark = pytest.mark.anyio


async def post(client, path, body):
    reply = await client.post(f"/api/v1/{path}", json=body)
    assert reply.status_code == 200, reply.text
    return reply.json()


@pytest.mark.parametrize("name", WORKED)
async def test_forward_steps_and_explain_give_pytorchs_numbers(client, name):
    scene, expected = WORKED[name]["scene"], WORKED[name]["outputs"]
    layers = (await post(client, "forward", scene))["layers"]
    for index, (layer, output) in enumerate(zip(layers, expected, strict=True)):
        assert layer["shape"] == list(np.shape(output))
        np.testing.assert_allclose(layer["output"], output, rtol=1e-14)
        page = await post(client, "steps", {**scene, "layer": index})
        assert page["total"] == np.size(output)
        np.testing.assert_allclose([step["value"] for step in page["steps"]], np.ravel(output), rtol=1e-14)
        last = page["steps"][-1]
        assert (await post(client, "explain", {**scene, "layer": index, "cell": last["cell"]}))[
            "step"
        ] == last


async def test_conv_gives_channel_sums_before_relu(client):
    scene = WORKED["relu-after-sum"]["scene"]
    reply = await post(client, "conv", {"input": scene["input"], "weights": scene["layers"][0]["weights"]})
    assert reply == {"output": [[[-1]]], "channel_sums": [[[[5]], [[-6]]]], "relu": [[[0]]]}


@pytest.mark.parametrize(
    ("given", "weights", "shape"),
    [
        ([[1, 2], [3, 4]], [[1, 1]], (1, 2, 1)),
        ([[1, 2], [3, 4]], [[[1, 1]], [[1, 0]], [[0, 1]]], (3, 2, 1)),
        ([[[1, 2]], [[3, 4]]], [[[1, 1]], [[1, 0]]], (1, 1, 1)),
    ],
)
async def test_weight_shorthand(client, given, weights, shape):
    assert np.shape((await post(client, "conv", {"input": given, "weights": weights}))["output"]) == shape


@pytest.mark.parametrize(("mode", "expected"), [("max", [[[4, 2]]]), ("avg", [[[2, 0.75]]])])
async def test_pool(client, mode, expected):
    body = {"input": [[3, 0, 1, 2], [1, 4, 0, 0]], "mode": mode, "kernel": 2}
    assert await post(client, "pool", body) == {"output": expected}


async def test_head(client):
    case = WORKED["whole-network"]
    dense = case["scene"]["layers"][4]
    body = {"input": case["outputs"][2], "weights": dense["weights"], "bias": dense["bias"]}
    reply = await post(client, "head", body)
    assert [reply["flat"], reply["logits"]] == case["outputs"][3:5]
    assert reply["probabilities"] == pytest.approx(case["outputs"][5])


async def test_a_convolution_step_has_the_contracts_fields(client):
    reply = await post(client, "explain", {**WORKED["channels-add"]["scene"], "layer": 0, "cell": [0, 0, 0]})
    first = {"window": [[1, 0], [0, 1]], "kernel": [[1, 0], [0, 1]], "products": [[1, 0], [0, 1]]}
    assert reply["step"]["channels"][0] == {"channel": 0, **first, "sum": 2}
    assert (reply["step"]["value"], reply["step"]["bias"]) == (4, 0)
    assert reply["receptive_field"]["cells"] == [list(cell) for cell in np.ndindex(2, 2, 2)]


async def test_steps_are_paged(client):
    scene = WORKED["two-filters"]["scene"]
    page = await post(client, "steps", {**scene, "layer": 0, "offset": 15, "limit": 2})
    assert [step["cell"] for step in page["steps"]] == [[0, 3, 3], [1, 0, 0]]
    assert (await post(client, "steps", {**scene, "layer": 0, "offset": 99}))["steps"] == []


async def test_forward_can_leave_out_earlier_values(client):
    reply = await post(client, "forward", {**WORKED["channels-add"]["scene"], "outputs": "last"})
    assert ["output" in layer for layer in reply["layers"]] == [False, True]


async def test_every_openapi_example_runs(client):
    spec = (await client.get("/openapi.json")).json()
    tried, room = 0, (await client.post("/api/v1/rooms")).json()
    for path, methods in spec["paths"].items():
        content = methods.get("post", {}).get("requestBody", {}).get("content", {})
        if reference := content.get("application/json", {}).get("schema", {}).get("$ref"):
            for body in spec["components"]["schemas"][reference.rpartition("/")[2]]["examples"]:
                keyed = body | {"key": room["key"]} if "key" in body else body
                reply = await client.post(path.replace("{code}", room["code"]), json=keyed)
                assert reply.status_code == 200, path
                tried += 1
    assert tried >= 7
