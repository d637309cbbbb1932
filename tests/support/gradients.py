"""Scenes with a target: every layer type, random geometry, and forks."""

import numpy as np

from convlens.scene.layers import KINDS
from tests.support.scenes import (
    numbers,
    random_conv,
    random_pool,
    random_transposed,
    run_of,
    scene_ending_in,
    second_course_scenes,
)

FORKED = {
    "input": {"shape": [2, 5, 4], "seed": 3},
    "layers": [
        {"type": "conv", "filters": 2, "kernel": 3, "padding": 1, "name": "stem"},
        {"type": "tanh", "name": "branch"},
        {"type": "add", "from": ["branch", "stem", "input"], "name": "joined"},
        {"type": "global_avg_pool"},
        {"type": "sigmoid", "name": "gate"},
        {"type": "multiply", "from": ["joined", "gate", "joined"], "name": "gated"},
        {"type": "concat", "from": ["gated", "stem"], "name": "both"},
        {"type": "conv", "filters": 1, "kernel": 1, "name": "dead_end"},
        {"type": "batch_norm", "from": ["both"], "mean": 0.5, "variance": 90, "scale": [1, -2, 0.5, 3]},
        {"type": "flatten", "order": "hwc"},
        {"type": "dense", "units": 4},
    ],
}


def with_target(scene, rng=None):
    shape = run_of(scene).network.layers[-1].shape
    return scene | {"target": numbers(rng or np.random.default_rng(5), *shape).tolist()}


def off_the_corners(scene, rng):
    """No two inputs tie and none sits where a function bends, so that a nudge finds one slope."""
    given = run_of(scene).input
    return scene | {"input": (given + rng.uniform(0.01, 0.1, given.shape)).tolist()}


def random_upsample(rng):
    layer = {"type": "upsample", "size": rng.integers(1, 12, 2).tolist()}
    if rng.integers(3):
        layer |= {"mode": "bilinear", "align_corners": bool(rng.integers(2))}
    return {"input": numbers(rng, 2, *rng.integers(1, 7, 2)).tolist(), "layers": [layer]}


def signed(kind):
    scene = scene_ending_in(kind)
    return scene if kind == "log" else scene | {"input": (np.array(scene["input"]) * 5 - 7).tolist()}


def random_scenes(each=12):
    rng = np.random.default_rng(11)
    scenes = {kind: signed(kind) for kind in KINDS} | {"forked": FORKED}
    for make in (random_conv, random_transposed, random_pool, random_upsample):
        made = (make(rng) for _ in range(each))
        scenes |= {f"{make.__name__}-{n}": s for n, s in enumerate(made) if not run_of(s).network.fault}
    scenes |= {f"{s['layers'][0]['type']}-{n}": s for n, s in enumerate(second_course_scenes(rng))}
    scenes = {name: with_target(off_the_corners(scene, rng), rng) for name, scene in scenes.items()}
    heated = [*FORKED["layers"], {"type": "softmax", "temperature": 2.5}]
    return scenes | {
        "logits": scenes["forked"] | {"target": 2},
        "softmax_of_logits": scenes["forked"] | {"layers": heated, "target": 1},
        "log_softmax": scenes["forked"] | {"layers": [*heated, {"type": "log"}], "target": 3},
    }
