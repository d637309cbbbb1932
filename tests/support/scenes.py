"""Scenes for tests: the worked examples, and random layers with signed, asymmetric numbers."""

import json
from pathlib import Path

import numpy as np

from convlens.engine.cursor import Cursor
from convlens.engine.network import Network
from convlens.engine.run import Run
from convlens.picture.catalogue import view_of
from convlens.picture.drawing.space import WALL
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


def view_at(run, layer, picture="steps", space=WALL):
    return view_of(run, Cursor.on(run.network, layer, picture=picture), space)


def scene_ending_in(kind):
    """A layer with its starting options, on positive numbers that no weight of zero hides."""
    rng, layer = np.random.default_rng(7), {"type": kind, **KINDS[kind].start}
    given, before = rng.integers(1, 23, (8, 4, 6) if "shuffle" in kind else (2, 5, 4)) / 8, []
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


def second_course_scenes(rng):
    """The layers whose starting options hide a mistake, with options that do not."""
    affine = {"scale": numbers(rng, 12).tolist(), "shift": numbers(rng, 12).tolist(), "epsilon": 0.3}
    damping = {"type": "local_response_norm", "alpha": 0.7, "beta": 0.6, "k": 2}
    anywhere = [
        *({"type": "gelu", "approximate": each} for each in ("none", "tanh")),
        {"type": "elu", "alpha": 0.3},
        {"type": "prelu", "slope": numbers(rng, 12).tolist()},
        {"type": "layer_norm", **affine},
        *({"type": "group_norm", "groups": each, **affine} for each in (1, 3)),
    ]
    on_maps = [
        {"type": "group_norm", "groups": 12, **affine},
        *(damping | {"size": size} for size in (1, 4, 5, 30)),
        {"type": "pixel_shuffle", "factor": 2},
        {"type": "pixel_unshuffle", "factor": 3},
        {"type": "channel_shuffle", "groups": 3},
        {"type": "take_channels", "first": 2, "count": 7},
        *({"type": "crop", "margins": each} for each in (1, [0, 2], [1, 3, 0, 1])),
    ]
    for shape, layers in (((12, 3, 6), anywhere + on_maps), ((12,), anywhere)):
        yield from ({"input": numbers(rng, *shape).tolist(), "layers": [layer]} for layer in layers)


def random_network(rng, kind):
    """A layer of this type on 1 to 512 channels, with a kernel of 1 to 11, in whole numbers or decimals."""
    channels, side = int(rng.choice([1, 1, 2, 3, 4, 5, 8, 64, 512])), int(rng.integers(1, 12))
    kernel = [side, side if rng.integers(4) else int(rng.integers(1, 12))]
    shape = [channels, *(size + int(rng.choice([0, 1, 3, 6, 20])) for size in kernel)]
    layer, layers = {"type": kind, **KINDS[kind].start}, []
    if rng.integers(2):
        # Decimals of several sizes.
        layers.append(
            {
                "type": "batch_norm",
                "scale": float(rng.choice([0.0137, 0.61, 23.7])),
                "mean": -0.3 if kind == "log" else 1.3,
            }
        )
    elif kind == "log":
        layers.append({"type": "clip", "min": 1})
    if "kernel" in layer:
        layer |= {
            "kernel": kernel,
            "stride": int(rng.integers(1, 3)),
            "padding": int(rng.integers(2)) * (min(kernel) // 2),
        }
    if "filters" in layer:
        layer["filters"] = int(rng.choice([1, 2, 16]))
    if "shuffle" in kind or kind == "group_norm":
        shape = [4 * channels, *(size + size % 2 for size in shape[1:])]
    if kind == "upsample":
        layer["mode"] = str(rng.choice(["nearest", "bilinear"]))
    if KINDS[kind].group == BRANCHES:
        layers.append({"type": "relu", "name": "block.shortcut"})
        layer["from"] = ["input", "block.shortcut", "input"][: rng.integers(2, 4)]
    if kind in ("dense", "softmax"):
        shape[1:] = [min(size, 5) for size in shape[1:]]
        units = int(rng.choice([2, 3, 10, 40]))
        layers += [{"type": "flatten"}, {"type": "dense", "units": units}]
        if kind == "dense":
            layer = layers.pop()
    scene = {"input": {"shape": shape, "seed": int(rng.integers(99))}, "layers": [*layers, layer]}
    if "filters" in layer and rng.integers(2):
        scene["layers"].append({"type": "relu"})
    if kind == "conv" and channels == 3 and not layers:
        scene["input"] = {"image": "cat"}
    return scene, len(layers)
