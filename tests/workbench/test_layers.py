"""Edits to layers, and the fixes for a network that stops."""

import json
import random
import re
from typing import get_args

import numpy as np
import pytest

from convlens.editing.edit import Edit
from convlens.engine.catalogue import LAYER_TYPES
from convlens.scene.examples import MENU

pytestmark = pytest.mark.anyio

INPUT = {"shape": [2, 4, 4]}
CONV = {"type": "conv", "weights": np.ones((2, 2, 3, 3))}


def layers_of(bench):
    return json.loads(bench.opened.scene.to_json()).get("layers", [])


@pytest.mark.parametrize("kind", LAYER_TYPES)
async def test_every_layer_type_can_be_added_with_all_its_options(bench, kind):
    await bench.start({"input": np.ones((2, 4, 4)), "layers": [{"type": "relu"}]})
    network = (await bench.edit("add", kind)).network
    assert (network.fault, network.layers[bench.layer].type) == (None, kind)
    fields = type(network.layers[-1].spec).model_fields.keys()
    own_controls = {"type", "name", "sources", "weights", "bias", "filters", "units", "seed", "changes"}
    own_controls |= {"kernel", "seeded_bias"} if "weights" in fields else set()
    assert fields - own_controls <= set(re.findall(r'id="option-(\w+)"', bench.page))


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("stride", "2 × 1", [2, 1]),
        ("padding", "[1, 0, 2, 0]", [1, 0, 2, 0]),
        ("padding", " Same ", "same"),
        ("flip", "true", True),
        ("stride", "", None),
    ],
)
async def test_options_are_read_as_people_type_them(bench, name, text, expected):
    await bench.start({"input": INPUT, "layers": [CONV | {"stride": 3}]})
    await bench.edit("option", text, name=name)
    assert layers_of(bench)[0].get(name) == expected


@pytest.mark.parametrize("name", [name for names in MENU.values() for name in names])
async def test_every_layer_of_every_example_opens(bench, name):
    await bench.start(name)
    for layer in range(-1, len(bench.opened.run.network.layers)):
        assert (await bench.start(name, layer)).layer == layer


async def test_options_come_from_the_schema(bench):
    await bench.start({"input": INPUT})
    await bench.edit("add", "upsample")
    await bench.edit("option", "bilinear", name="mode")
    await bench.edit("option", "true", name="align_corners")
    assert (await bench.edit("option", "1.5, 3", name="scale")).network.shape(0) == (2, 6, 12)
    await bench.edit("option", "5x7", name="size")
    assert (await bench.edit("fix", "Reset “Scale”")).network.shape(0) == (2, 5, 7)
    await bench.edit("option", "max_pool", name="type")
    assert layers_of(bench) == [{"type": "max_pool", "kernel": 2}]


async def test_a_new_layer_fits_what_reaches_it(bench):
    await bench.start({"input": np.ones((1, 2, 5))})
    await bench.edit("add", "conv")
    await bench.edit("add", "dense")
    assert [(each["type"], each.get("kernel")) for each in layers_of(bench)] == [
        ("conv", 2),
        ("flatten", None),
        ("dense", None),
    ]


async def test_statistics_take_one_number_for_each_channel(bench):
    await bench.start({"input": INPUT, "layers": [{"type": "batch_norm"}]})
    for text in ("1,2", "1, 2", "1 2", "[1, 2]"):
        await bench.edit("option", text, name="mean")
        assert layers_of(bench)[0]["mean"] == [1, 2]


async def test_a_broken_dense_layer_keeps_its_weights_through_the_fix(bench):
    await bench.start("whole-network")
    before = bench.opened.run
    run = await bench.edit("resize", tensor="weights", slot=0, by=1)
    assert (run.network.fault.layer, bench.fixes[0]) == (4, "Resize dense to 12 inputs")
    run = await bench.edit("fix", bench.fixes[0])
    np.testing.assert_array_equal(run.outputs[-1], before.outputs[-1])
    assert bench.layer == 0


async def test_layers_past_a_fault_can_be_edited(bench):
    await bench.start({"input": [[1]], "layers": [CONV, {"type": "flatten"}, {"type": "softmax"}]}, 2)
    await bench.edit("option", "3", name="temperature")
    await bench.edit("move", by=-1)
    assert layers_of(bench)[1:] == [{"type": "softmax", "temperature": 3}, {"type": "flatten"}]


@pytest.mark.parametrize(
    ("layer", "first"),
    [
        ({"type": "dense", "units": 2}, "Flatten before dense"),
        ({"type": "conv", "weights": np.ones((1, 3, 2, 2))}, "Resize conv to 2 channels"),
        ({"type": "conv_transpose", "weights": np.ones((3, 1, 2, 2))}, "Resize conv_transpose to 2 channels"),
        (CONV | {"groups": 2}, "Resize conv to 1 channel per group"),
        (CONV | {"groups": 3}, "Use one group"),
        (CONV | {"bias": [1]}, "Give it 2 biases"),
        (CONV | {"dilation": 2}, "Pad it to fit"),
        (CONV | {"padding": 4, "padding_mode": "reflect"}, "Pad it to fit"),
        ({"type": "max_pool", "kernel": 5}, "Pad it to fit"),
        ({"type": "batch_norm", "mean": [1, 2, 3]}, "Resize batch_norm to 2 channels"),
        ({"type": "relu", "from": ["nowhere"]}, "Read input instead"),
        ({"type": "conv", "filters": 1, "kernel": 2, "changes": {"0,5,0,0": 1}}, "Drop the typed weights"),
        ({"type": "log"}, "Remove log"),
    ],
)
async def test_every_offered_fix_works(bench, layer, first):
    scene = {"input": INPUT, "layers": [layer]}
    offered = (await bench.start(scene)).fixes
    assert offered[0].startswith(first)
    for label in offered:
        await bench.start(scene)
        assert (await bench.edit("fix", label)).network.fault is None


async def test_wiring_survives_removing_renaming_and_moving(bench):
    stack = [{"type": "relu"}, {"type": "tanh"}, {"type": "relu"}, {"type": "add", "from": ["relu2", "tanh"]}]
    await bench.start({"input": INPUT, "layers": stack})

    def added(run):
        return [run.network.layers[feed.number].type for feed in run.network.layers[-1].feeds]

    assert added(await bench.edit("remove")) == ["relu", "tanh"]
    assert added(await bench.edit("rename", "squash")) == ["relu", "tanh"]
    assert added(await bench.edit("move", by=1)) == ["relu", "tanh"]
    assert added(await bench.edit("option", "sigmoid", name="type")) == ["relu", "sigmoid"]
    assert added(await bench.edit("remove")) == ["relu", "relu"]


async def test_a_users_words_stay_text(bench):
    await bench.start({"input": INPUT, "layers": [{"type": "dense", "units": 1}]})
    await bench.edit("rename", '"><b>bold')
    await bench.edit("title", "</title><b>bold")
    assert "<b>bold" not in bench.page


TEXTS = [
    "",
    "2",
    "3",
    "-1",
    "0",
    "1,2",
    "x",
    "1e308",
    "same",
    "true",
    "left",
    "Blur",
    "input",
    "conv",
    "\x00",
]
TEXTS += ["1 2\n3 4", "[[[1,2],[3,4]],[[5,6],[7,8]]]", "[[[[1]],[[2]]]]", "1 2 3", "9" * 18]
NAMES = ["stride", "padding", "groups", "dilation", "kernel", "type", "mean", "output_padding", "flip", "min"]


@pytest.mark.parametrize("seed", range(6))
async def test_any_run_of_edits_gives_a_page_or_a_message(bench, seed):
    pick = random.Random(seed).choice
    kinds = [kind for kind in get_args(Edit.model_fields["do"].annotation) if kind != "new"]
    starts = [*MENU["Kinds of convolution"], "residual", "whole-network"]
    starts.append({"input": [1, -2], "layers": [{"type": "dense", "units": 2}]})
    statuses = set()
    for _ in range(4):
        await bench.start(pick(starts))
        for _ in range(30):
            do = pick([*kinds, "add", "resize", "option", "paste"])
            body = pick({"add": list(LAYER_TYPES), "fix": bench.fixes or [""]}.get(do, TEXTS))
            fields = {"tensor": pick(["input", "weights", "weights", "bias"]), "name": pick(NAMES)}
            fields |= {"slot": pick(range(4))} | pick([{}, {"by": 1}, {"by": -1}])
            fields |= pick([{}, {"index": pick(["0", "0,1", "0,0,0", "0,1,1", "0,0,0,0", "1,0,1,0"])}])
            bench.layer = pick([bench.layer, pick(range(-1, 6))])
            statuses.add((await bench.send(do, body, **fields)).status_code)
    assert statuses == {200, 422}
