"""Whatever happens to a link, every page answers with the scene or a message."""

import base64
import json
import random
import zlib

import pytest

from convlens.scene.examples import MENU
from tests.support.scenes import example_json

pytestmark = pytest.mark.anyio

PAGES = ("/", "/workbench", "/overview", "/why", "/wiring", "/counts", "/share", "/export")
SMALL = [name for names in MENU.values() for name in names if name not in ("tiny-vgg", "photo-edges")]
ODD = [
    0,
    1,
    2,
    3,
    7,
    -1,
    0.5,
    1e308,
    -1e308,
    1e-320,
    10**9,
    None,
    True,
    "",
    "same",
    "input",
    "<b>",
    [],
    [1, 2],
    {},
]
FIELDS = [
    "stride",
    "padding",
    "dilation",
    "groups",
    "kernel",
    "name",
    "from",
    "bias",
    "seed",
    "labels",
    "changes",
]
TYPES = ["relu", "flatten", "softmax", "global_avg_pool", "batch_norm", "log", "clip", "add", "concat"]


def slots(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from slots(node[key])


def mutated_token(rng):
    scene = example_json(rng.choice(SMALL))
    layers = scene.get("layers", [])
    for _ in range(rng.randint(1, 2)):
        match rng.randrange(4):
            case 0:
                owner, key = rng.choice(list(slots(scene)))
                owner[key] = json.loads(json.dumps(rng.choice(ODD)))
            case 1 if (owner := rng.choice([scene, *layers])) and isinstance(owner, dict):
                owner[rng.choice(FIELDS)] = json.loads(json.dumps(rng.choice(ODD)))
            case 2:
                layers.insert(rng.randint(0, len(layers)), {"type": rng.choice(TYPES)})
            case 3 if layers:
                layers.pop(rng.randrange(len(layers)))
    token = list("1." + base64.urlsafe_b64encode(zlib.compress(json.dumps(scene).encode())).decode())
    if rng.random() < 0.1:
        token[rng.randrange(len(token))] = rng.choice(["", "A", ".", "%", "\0", "é"])
    return "".join(token)


@pytest.mark.parametrize("path", PAGES)
async def test_a_mutated_link_gives_a_page_or_a_message(client, tmp_path, path):
    rng, statuses = random.Random(path), set()
    for _ in range(150):
        cursor = rng.choice(
            [{}, {"layer": rng.randint(-2, 6)}, {"layer": rng.randint(-1, 2), "cell": "0,1,1"}]
        )
        page = await client.get(path, params={"scene": mutated_token(rng), **cursor})
        statuses.add(page.status_code)
        assert str(tmp_path) not in page.text
        assert ".py" not in page.text or path == "/share"
    assert statuses == {200, 422}
