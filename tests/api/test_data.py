import io

import numpy as np
import pytest
from PIL import Image

from tests.support.stacks import VGG_16

pytestmark = pytest.mark.anyio


async def test_parse_reads_the_raw_body_whatever_its_type(client):
    for kind in ("text/plain", "application/json", "application/x-www-form-urlencoded"):
        reply = await client.post("/api/v1/parse", content="1 −2\n1/2 4", headers={"Content-Type": kind})
        assert reply.json() == {"values": [[1, -2], [0.5, 4]], "shape": [2, 2], "left_out": []}
    reply = await client.post("/api/v1/parse", content="a,b\n1,2")
    assert reply.json()["left_out"] == ["a header row"]
    reply = await client.post("/api/v1/parse", content="1 2 3\n4 5")
    assert (reply.status_code, reply.json()) == (422, {"detail": "row 2 has 2 values where row 1 has 3"})


async def test_an_uploaded_picture_is_a_scenes_input(client):
    pixels = np.arange(72, dtype=np.uint8).reshape(4, 6, 3)
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    files = {"file": ("photo.png", file.getvalue())}
    stored = (await client.post("/api/v1/images", files=files)).json()
    scene = {"input": {"image": stored["id"]}, "layers": [{"type": "relu"}]}
    (layer,) = (await client.post("/api/v1/forward", json=scene)).json()["layers"]
    assert stored["shape"] == [3, 4, 6]
    np.testing.assert_allclose(layer["output"], pixels.transpose(2, 0, 1) / 255)
    small = await client.post("/api/v1/images", files=files, data={"size": "3", "grey": "true"})
    assert small.json()["shape"] == [1, 2, 3]
    for bad in ({"files": {"file": ("a.png", b"text")}}, {"files": files, "data": {"size": "big"}}, {}):
        assert (await client.post("/api/v1/images", **bad)).status_code == 422


async def test_summary_counts_a_network_too_large_to_run(client):
    reply = (await client.post("/api/v1/summary", json=VGG_16)).json()
    first = reply["layers"][0]
    assert reply["parameters"] == sum(layer["parameters"] for layer in reply["layers"]) == 138_357_544
    assert (first["shape"], first["receptive_field"]) == ([64, 224, 224], [3, 3])
    assert (first["parameters"], first["connections"]) == (1792, 86_704_128)
    assert first["working"]["parameters"] == "64 × (3 × 3 × 3 + 1) = 1,792"


async def test_summary_names_a_faulty_layer(client):
    reply = await client.post("/api/v1/summary", json=VGG_16 | {"input": {"shape": [3, 8, 8]}})
    assert reply.status_code == 422
    assert "layer 23 (max_pool)" in reply.json()["detail"]


async def test_a_misspelt_image_option_is_refused(client):
    reply = await client.post("/api/v1/images", files={"file": b"x"}, data={"gray": "true"})
    assert (reply.status_code, reply.json()["detail"][:20]) == (422, 'unknown field "gray"')
