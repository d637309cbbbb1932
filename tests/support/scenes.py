"""Scenes for tests: the worked examples, and random layers with signed, asymmetric numbers."""

import json
from pathlib import Path

import numpy as np

from convlens.engine.cursor import Cursor
from convlens.engine.network import Network
from convlens.engine.run import Run
from convlens.picture.catalogue import view_of
from convlens.scene.blueprint import resolve
from convlens.scene.examples import example
from convlens.scene.keeping.store import Store
from convlens.scene.layers import ANSWERS, BRANCHES, KINDS
from convlens.scene.schema import read_scene

CASES = Path(__file__).parents[1] / "cases"
WORKED = json.loads((CASES / "worked-examples.json").read_text(encoding="utf-8"))


def run_of(scene):
    """The run of a scene given as a dict or as an example's name. It may use only bundled files."""
    scene = example(scene) if isinstance(scene, str) else read_scene(scene)
    return Run(Network(resolve(scene, Store(CASES / "no-store"))))


def view_at(run, layer, picture="steps", **options):
    return view_of(run, Cursor.on(run.network, layer, picture=picture), **options)


def scene_ending_in(kind):
    """A layer with its starting options, on positive numbers that no weight of zero hides."""
    rng, layer = np.random.default_rng(7), {"type": kind, **KINDS[kind].start}
    given, before = rng.integers(1, 23, (2, 5, 4)) / 8, []
    if KINDS[kind].group == BRANCHES:
        before, layer["from"] = [{"type": "tanh"}], ["input", "tanh"]
    elif KINDS[kind].group == ANSWERS and kind != "flatten":
        before = [{"type": "flatten"}]
    scene = {"input": given.tolist(), "layers": [*before, layer]}
    if shape := getattr(run_of(scene).network.layers[-1], "weight_shape", None):
        layer["weights"] = (rng.integers(1, 9, shape) * rng.choice([-0.25, 0.25], shape)).tolist()
    return scene


def example_json(name):
    return json.loads(example(name).to_json())


def numbers(rng, *shape):
    return rng.integers(-40, 41, shape) / 8


def random_pair(rng, low, high):
    return rng.integers(low, high + 1, 2).tolist()


def random_padding(rng, most=2):
    forms = [int(rng.integers(most + 1)), random_pair(rng, 0, most), rng.integers(0, most + 1, 4).tolist()]
    return [*forms, "valid", "full", "same", "same_lower"][rng.integers(7)]


def random_conv(rng):
    groups, slices, per_group = rng.integers(1, 4, 3).tolist()
    layer = {
        "type": "conv",
        "weights": numbers(rng, groups * per_group, slices, *random_pair(rng, 1, 4)).tolist(),
        "bias": numbers(rng, groups * per_group).tolist(),
        "stride": random_pair(rng, 1, 3),
        "dilation": random_pair(rng, 1, 2),
        "padding": random_padding(rng),
        "padding_mode": str(rng.choice(["zeros", "reflect", "replicate", "circular"])),
        "groups": groups,
        "flip": bool(rng.integers(2)),
    }
    return {"input": numbers(rng, groups * slices, *random_pair(rng, 7, 11)).tolist(), "layers": [layer]}


def random_transposed(rng):
    groups, slices, per_group = rng.integers(1, 3, 3).tolist()
    stride = random_pair(rng, 1, 3)
    layer = {
        "type": "conv_transpose",
        "weights": numbers(rng, groups * slices, per_group, *random_pair(rng, 1, 4)).tolist(),
        "bias": numbers(rng, groups * per_group).tolist(),
        "stride": stride,
        "dilation": random_pair(rng, 1, 2),
        "padding": rng.integers(0, 3, 4).tolist(),
        "output_padding": [int(rng.integers(step)) for step in stride],
        "groups": groups,
    }
    return {"input": numbers(rng, groups * slices, *random_pair(rng, 5, 7)).tolist(), "layers": [layer]}


def random_pool(rng):
    kernel = random_pair(rng, 2, 4)
    layer = {
        "type": str(rng.choice(["max_pool", "avg_pool"])),
        "kernel": kernel,
        "stride": random_pair(rng, 1, 3),
        "dilation": random_pair(rng, 1, 2),
        "padding": [int(rng.integers(size)) for size in kernel * 2],
        "ceil_mode": bool(rng.integers(2)),
    }
    if layer["type"] == "avg_pool":
        layer["count_include_pad"] = bool(rng.integers(2))
    return {"input": numbers(rng, 2, *random_pair(rng, 7, 11)).tolist(), "layers": [layer]}
