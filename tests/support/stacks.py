"""Random networks of several layers, with every layer type and branches that join again."""

from tests.support.scenes import numbers, random_padding, random_pair, run_of

POINTWISE = (
    "relu",
    "leaky_relu",
    "sigmoid",
    "tanh",
    "silu",
    "hard_swish",
    "hard_sigmoid",
    "clip",
    "batch_norm",
)


def _vgg_16():
    layers = []
    for filters, repeats in ((64, 2), (128, 2), (256, 3), (512, 3), (512, 3)):
        layers += [
            {"type": "conv", "filters": filters, "kernel": 3, "padding": 1},
            {"type": "relu"},
        ] * repeats
        layers.append({"type": "max_pool", "kernel": 2})
    head = [{"type": "dense", "units": 4096}, {"type": "relu"}] * 2 + [{"type": "dense", "units": 1000}]
    return {
        "title": "VGG-16",
        "input": {"shape": [3, 224, 224]},
        "layers": [*layers, {"type": "flatten"}, *head],
    }


VGG_16 = _vgg_16()


def random_stack(rng, *, depth=4, pointwise=POINTWISE, pools=("max_pool", "avg_pool"), values=numbers):
    """`values(rng, *shape)` makes the input and the weights. Layers that do not fit are passed over."""
    scene = {"input": values(rng, int(rng.integers(1, 4)), *random_pair(rng, 7, 11)).tolist(), "layers": []}
    shapes = {"input": run_of(scene).input.shape}
    for _ in range(10 * depth):
        shape = [*shapes.values()][-1]
        kind = rng.choice(["conv", "conv", "transposed", "pool", "pointwise", "merge"])
        if kind == "merge":
            layer = _merge(rng, shapes)
        elif kind == "pointwise":
            layer = _pointwise(rng, str(rng.choice(pointwise)), shape[0], values)
        elif kind == "pool":
            layer = _pool(rng, str(rng.choice(pools)))
        else:
            layer = _convolution(rng, shape[0], values, transposed=kind == "transposed")
        layer["name"] = f"layer {len(shapes)}"
        run = run_of(scene | {"layers": [*scene["layers"], layer]})
        if not run.network.fault and max(run.outputs[-1].shape) <= 24:
            scene["layers"].append(layer)
            shapes[layer["name"]] = run.outputs[-1].shape
        if len(scene["layers"]) == depth:
            break
    return scene


def _convolution(rng, channels, values, *, transposed):
    groups = channels if rng.integers(3) == 0 else 1
    per_group, kernel, stride = int(rng.integers(1, 3)), random_pair(rng, 1, 3), random_pair(rng, 1, 2)
    layer = {"stride": stride, "dilation": random_pair(rng, 1, 2) if rng.integers(2) else 1, "groups": groups}
    if rng.integers(2):
        layer["bias"] = values(rng, groups * per_group).tolist()
    if transposed:
        return layer | {
            "type": "conv_transpose",
            "weights": values(rng, channels, per_group, *kernel).tolist(),
            "padding": rng.integers(0, 2, rng.choice([2, 4])).tolist(),
            "output_padding": [int(rng.integers(step)) for step in stride],
        }
    return layer | {
        "type": "conv",
        "weights": values(rng, groups * per_group, channels // groups, *kernel).tolist(),
        "padding": random_padding(rng),
        "padding_mode": str(rng.choice(["zeros", "zeros", "reflect", "replicate", "circular"])),
        "flip": bool(rng.integers(2)),
    }


def _pool(rng, kind):
    if rng.integers(8) == 0:
        return {"type": "global_avg_pool"}
    layer = {
        "type": kind,
        "kernel": random_pair(rng, 2, 3),
        "stride": random_pair(rng, 1, 3),
        "dilation": int(rng.choice([1, 1, 2])),
        "padding": random_padding(rng, 1),
        "ceil_mode": bool(rng.integers(2)),
    }
    return layer | ({"count_include_pad": bool(rng.integers(2))} if kind == "avg_pool" else {})


def _pointwise(rng, kind, channels, values):
    if kind == "batch_norm":
        mean, variance, scale, shift = values(rng, 4, channels)
        given = {"mean": -mean, "variance": abs(variance) + 0.5, "scale": scale, "shift": shift}
        return {"type": kind} | {name: each.tolist() for name, each in given.items()}
    options = {"leaky_relu": {"slope": 0.2}, "hard_sigmoid": {"slope": 0.2}, "clip": {"min": -1, "max": 6}}
    return {"type": kind} | options.get(kind, {})


def _merge(rng, shapes):
    *earlier, last = shapes
    other = str(rng.choice(earlier or [last]))
    return {"type": str(rng.choice(["add", "multiply", "concat"])), "from": [other, last]}
