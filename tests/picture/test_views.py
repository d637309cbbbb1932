"""Any scene that runs can be drawn, in both layouts, with the user's text kept as text."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest

from convlens.picture.drawing.space import UPRIGHT, WALL
from convlens.scene.examples import MENU
from tests.support.scenes import WORKED, random_conv, random_pool, random_transposed, run_of, view_at

HOSTILE = "<script>a&b'\""
HEAD = [{"type": "flatten"}, {"type": "dense", "units": 14}, {"type": "softmax", "temperature": 2}]
BENDS = [{"type": kind} for kind in ("relu", "leaky_relu", "batch_norm", "tanh", "sigmoid", "log")]
ODD = {
    "zeros": {"input": [[0, 0]], "layers": [{"type": "conv", "weights": [[0]]}, *BENDS, *HEAD]},
    "huge": {"input": [[1e300, -1e300]], "layers": [{"type": "conv", "weights": [[1e7]]}, *BENDS, *HEAD]},
    "tiny": {"input": [[1e-300, 5e-324]], "layers": [{"type": "conv", "weights": [[1e-9]]}, *BENDS, *HEAD]},
    "one row": {"input": {"shape": [1, 3000]}, "layers": [{"type": "avg_pool", "kernel": [1, 99]}, *HEAD]},
    "wide kernel": {
        "input": {"shape": [5, 30, 30]},
        "layers": [{"type": "conv", "filters": 2, "kernel": 30}],
    },
    "long vector": {"input": {"shape": [999]}, "layers": [*BENDS, *HEAD]},
    "all padding": {"input": [[1]], "layers": [{"type": "conv", "weights": [[2]], "padding": 20}]},
    "photo": {"input": {"image": "cat"}, "layers": [{"type": "max_pool", "kernel": 3, "padding": 1}]},
    "gate": {
        "input": {"shape": [3, 2, 2]},
        "layers": [
            {"type": "global_avg_pool"},
            {"type": "flatten"},
            {"type": "multiply", "from": ["input", "flatten"]},
        ],
    },
    "names": {
        "input": [1, 2],
        "labels": [HOSTILE] * 4,
        "layers": [
            {"type": "relu", "name": HOSTILE},
            {"type": "add", "from": ["input", HOSTILE]},
            {"type": "concat", "from": [HOSTILE, "add"]},
            {"type": "dense", "units": 4},
            {"type": "softmax"},
        ],
    },
}
RANDOM = {
    f"{make.__name__} {seed}": make(np.random.default_rng(seed))
    for make in (random_conv, random_pool, random_transposed)
    for seed in range(15)
}
SCENES = (
    {name: name for names in MENU.values() for name in names}
    | {f"worked {name}": case["scene"] for name, case in WORKED.items()}
    | ODD
    | RANDOM
)


@pytest.mark.parametrize("space", [WALL, UPRIGHT], ids=["wide", "tall"])
@pytest.mark.parametrize("name", SCENES)
def test_every_layer_draws(name, space):
    run = run_of(SCENES[name])
    run.network.require_whole()
    for index in range(-1, len(run.outputs)):
        view = view_at(run, index, space=space)
        for position in (0, view.values.size // 2, view.values.size - 1):
            cell = run.cell_at(index, position)
            markup = view.svg(cell)
            root = ElementTree.fromstring(markup)
            (result,) = root.iterfind(".//*[@data-value]")
            assert float(result.get("data-value")) == view.values[cell]
            assert len(view.frame(cell).says) == view.beats
            assert not re.search(r"<script|\b(nan|inf)\b", re.sub("base64,[^']*", "", markup))


@pytest.mark.parametrize(("weight", "sign"), [(0.5, "="), (1 / 3, "≈")])
def test_an_equals_sign_needs_exact_terms(weight, sign):
    scene = {"input": [[3]], "layers": [{"type": "conv", "weights": [[weight]]}]}
    assert re.findall(r"font-size='30'>(.)<", view_at(run_of(scene), 0).svg((0, 0, 0))) == [sign]
