import pytest

from convlens.limits import LIMITS

pytestmark = pytest.mark.anyio

GRID = [[1, 2, 3], [4, 5, 6], [7, 8, 9]]
JSON = {"content-type": "application/json"}


def scene(*layers, given=GRID):
    return {"input": given, "layers": list(layers)}


def conv(**options):
    return {"type": "conv", "weights": [[1, 0], [0, 1]], **options}


REFUSALS = [
    (scene(given=[[1, 2, 3], [4, 5]]), "input is ragged: row 1 has 2 values where row 0 has 3"),
    (scene(given=[[[1], [2]], [[3]]]), "channel 1 has 1 row where channel 0 has 2"),
    (scene(given=[[1, "2"]]), "input has something that is not a finite number at row 0, column 1"),
    (scene(given=[[1, None]]), "not a finite number at row 0, column 1"),
    (scene(given=[[True, 1]]), "not a finite number at row 0, column 0"),
    (scene(given=[[10**400]]), "not a finite number"),
    (scene(given=[]), "input has no numbers"),
    (scene(given=5), "the input must be a vector, H×W or C×H×W"),
    (scene(conv(weights=[[1, 2], [3]])), "layer 0 (conv): weights is ragged"),
    (
        scene(conv(weights=[[1] * 4] * 4)),
        "layer 0 (conv) has a 4×4 kernel, which is larger than its 3×3 input",
    ),
    (scene(conv(dilation=3)), "spans 4×4 with dilation"),
    (scene(conv(), given=[GRID, GRID]), "layer 0 (conv) has weights for 1 channel, but the input is 2×3×3"),
    (scene({"type": "relu"}, conv(stride=0)), "layer 1 (conv): stride must be a whole number of at least 1"),
    (scene(conv(padding="half")), 'also "valid", "full", "same", "same_lower" or "causal"; got \'half\''),
    (scene(conv(strides=2)), 'layer 0 (conv): unknown field "strides"'),
    (scene(conv(bias=[1, 2])), "layer 0 (conv) has 2 bias values for 1 filter"),
    (scene(conv(groups=2)), "2 groups, which do not divide"),
    (
        scene(conv(padding=3, padding_mode="reflect")),
        "reflect padding of 3, but its 3×3 input allows at most 2",
    ),
    (scene({"type": "conv"}), 'needs "weights", or "filters" and "kernel"'),
    (scene({"type": "maxpool"}), 'layer 0: unknown type "maxpool"'),
    (scene({"type": "max_pool"}), 'layer 0 (max_pool): "kernel" is missing'),
    (scene({"type": "max_pool", "kernel": 2, "padding": 2}), "a window that covers only padding"),
    (scene({"type": "dense", "units": 2}), "put a flatten layer before it"),
    (
        scene({"type": "flatten"}, {"type": "dense", "weights": [[1, 2]]}),
        "layer 1 (dense) has weights for 2 inputs, but flatten gives 1×3×3 = 9",
    ),
    (scene({"type": "add", "from": ["input", "later"]}), 'reads from "later", but no earlier layer'),
    (scene(conv(name="a"), {"type": "add", "from": ["input", "a"]}), "the input is 1×3×3 and a gives 1×2×2"),
    (scene(conv(name="a"), conv(name="a")), 'layer 1 (conv "a") has a name that is already taken'),
    (scene({"type": "batch_norm", "variance": [-1]}), "layer 0 (batch_norm) has variance -1"),
    (scene({"type": "softmax", "temperature": 0}, given=[1]), "temperature should be greater than 0"),
    (scene(conv(weights=[[1e308]])), "layer 0 (conv) overflows"),
    (scene({"type": "softmax"}, given=[1e308, -1e308]), "layer 0 (softmax) overflows"),
    (scene(conv(padding=10**6)), "layer 0 (conv) pads its input to 2,000,003 cells on one side"),
    (scene({"type": "dense", "units": 10**6}, given=[1] * 1000), "brings the scene to 1,001,000,000 weights"),
    (scene(given={"shape": [10**9, 10**9], "seed": 0}), "and the limit is"),
    (scene(given={"image": "0" * 32}), "this server has no image"),
    ({"input": GRID, "layer": []}, 'unknown field "layer"'),
    ({"version": 2, "input": GRID}, "format version 2"),
]


@pytest.mark.parametrize(("body", "message"), REFUSALS, ids=[message for _, message in REFUSALS])
async def test_a_refusal_names_the_layer_and_the_cause(client, body, message):
    reply = await client.post("/api/v1/forward", json=body)
    assert reply.status_code == 422
    assert message in reply.json()["detail"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b'{"input": [[1, NaN]]}', "input has NaN or infinity at row 0, column 1"),
        (b'{"input": [1e999]}', "input has NaN or infinity at entry 0"),
        (
            b'{"input": [1], "layers": [{"type": "leaky_relu", "slope": NaN}]}',
            "slope should be a finite number",
        ),
        (b'{"input": [1], "\\ud800": 1}', "not valid JSON"),
        (b'{"input": ', "not valid JSON"),
        (b'{"input": ' + b"[" * 100_000, "nested 100,001 deep"),
        (b"\xff\xfe\xfd", "not valid JSON"),
        (b"", "no body"),
    ],
    ids=range(8),
)
async def test_text_that_is_not_a_scene(client, text, message):
    reply = await client.post("/api/v1/forward", content=text, headers=JSON)
    assert reply.status_code == 422
    assert message in reply.json()["detail"]


@pytest.mark.parametrize(
    ("where", "message"),
    [({"layer": 1, "cell": [0]}, "there is no layer 1"), ({"cell": [0, 2, 0]}, "its shape is 1×2×2")],
)
async def test_a_cell_that_is_not_there(client, where, message):
    reply = await client.post("/api/v1/explain", json=scene(conv()) | where)
    assert reply.status_code == 422
    assert message in reply.json()["detail"]


@pytest.mark.parametrize("streamed", [False, True])
async def test_a_body_that_is_too_large_gets_json(client, streamed):
    body = b" " * (LIMITS.body_bytes + 1)

    async def chunks():
        yield body

    reply = await client.post("/api/v1/forward", content=chunks() if streamed else body, headers=JSON)
    assert reply.status_code == 413
    assert "CONVLENS_MAX_BODY_BYTES" in reply.json()["detail"]
