"""Uploading a model, then using it as any scene."""

import asyncio

import numpy as np
import pytest

from convlens.limits import LIMITS
from convlens.web.api.models import MODEL_BODY_BYTES
from tests.models.families import Net, member, noise, resnet, vgg
from tests.models.oracle import runtime_values

pytestmark = pytest.mark.anyio


async def upload(client, net):
    reply = await client.post("/api/v1/models", files=[("file", ("model.onnx", net.content()))])
    assert reply.status_code == 200, reply.text
    return reply.json()


async def forward(client, **scene):
    return await client.post("/api/v1/forward", json={"input": noise().tolist(), "outputs": "last", **scene})


async def test_forward_ends_with_the_models_own_output(client):
    net = member(resnet)
    model = await upload(client, net)
    layers = (await forward(client, model=model["id"], preprocess="imagenet")).json()["layers"]
    (logits,) = runtime_values(net.model(), noise()[None], net.nodes[-1].output[:]).values()
    np.testing.assert_allclose(layers[-1]["output"], logits[0], atol=1e-4)
    described = {"input_shape": [3, 20, 17], "layers": len(layers), "fault": None, "declared": {}}
    assert model == {"id": model["id"], **described}


@pytest.mark.parametrize("family", [resnet, vgg])
async def test_softmax_is_added_only_to_logits(client, family):
    model = await upload(client, member(family))
    layers = (await forward(client, model=model["id"], softmax=True)).json()["layers"]
    assert [layer["type"] for layer in layers[-2:]] == ["dense", "softmax"]


async def test_a_model_is_explored_up_to_its_fault(client):
    net = Net()
    net.Erf(net.conv("x", 3, 2), name="gelu")
    model = await upload(client, net)
    assert 'node "gelu" (Erf)' in model["fault"] and model["layers"] == 1
    assert (await forward(client, model=model["id"])).json()["detail"] == model["fault"]
    scene = {"model": model["id"], "input": noise().tolist(), "cell": [1, 0, 16]}
    cells = (await client.post("/api/v1/explain", json=scene)).json()["receptive_field"]["cells"]
    assert cells == [[channel, row, column] for channel in range(3) for row in (0, 1) for column in (15, 16)]
    assert (await client.post("/api/v1/explain", json={**scene, "layer": 1})).json()["detail"] == model[
        "fault"
    ]


async def test_a_class_that_opens_one_scene_shares_its_run(client):
    model = await upload(client, member(resnet))
    asking = (forward(client, model=model["id"], input={"image": "cat"}) for _ in range(3 * LIMITS.queue))
    assert {reply.status_code for reply in await asyncio.gather(*asking)} == {200}


async def test_drawing_needs_no_place_in_the_queue(client, monkeypatch):
    await forward(client, model="digits", input=noise(28, 28).tolist())
    monkeypatch.setattr(LIMITS, "queue", 0)
    assert (await forward(client, model="digits", input=np.eye(28).tolist())).status_code == 200


async def test_refusals(client):
    model = await upload(client, member(resnet))
    for reply, message in [
        (await forward(client, model=model["id"], input=[[1, 2]]), "takes an input of 3×20×17"),
        (await forward(client, model="0" * 32), "no model"),
        (await client.post("/api/v1/models", files={"file": ("a.onnx", b"text")}), "not an ONNX model"),
        (await client.post("/api/v1/models", data={"other": "1"}), '"file" is missing'),
    ]:
        assert reply.status_code == 422 and message in reply.json()["detail"]


async def test_a_model_may_be_larger_than_other_bodies(client):
    net = Net()
    net.dense(net.Flatten("x"), 1020, LIMITS.body_bytes // 4000)
    assert (await upload(client, net))["fault"] is None
    headers = {"Content-Length": str(MODEL_BODY_BYTES + 1)}
    reply = await client.post("/api/v1/models", files={"file": ("a.onnx", b"")}, headers=headers)
    assert reply.status_code == 413 and "CONVLENS_MAX_MODEL_BYTES" in reply.json()["detail"]


@pytest.mark.parametrize("shards", [0, 1, 2])
async def test_the_page_names_a_tensorflow_js_model(client, shards):
    files = [
        ("model.json", b'{"modelTopology": {}}'),
        *((f"shard{at}.bin", bytes(8)) for at in range(shards)),
    ]
    reply = await client.post("/models", files=[("file", each) for each in files])
    assert "model.json is a TensorFlow.js model" in reply.text
