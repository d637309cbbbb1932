"""Resize, Upsample and Keras's tiling against ONNX Runtime."""

from itertools import product

import numpy as np
import pytest

from tests.models.families import Net, noise
from tests.models.oracle import run_model
from tests.models.test_agreement import agreeing

FIRST, LAST = [0, 3, 1, 2], [0, 2, 3, 1]
AS_PYTORCH = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
RULES = ("half_pixel", "pytorch_half_pixel", "asymmetric", "align_corners", "tf_half_pixel_for_nn")
ROUNDINGS = ("floor", "ceil", "round_prefer_floor", "round_prefer_ceil")
TARGETS = (
    *(([1.0, 1, *scale],) for scale in ((2, 2), (3, 1), (1.5, 2.5), (0.5, 0.3), (0.7, 1), (1.02, 2))),
    *(("", [1, 3, *size]) for size in ((40, 51), (27, 11), (1, 9))),
)


def test_every_rule_is_reproduced_or_refused_by_name(store, keep):
    opened = set()
    ways = [("linear", "floor"), *(("nearest", rounding) for rounding in ROUNDINGS)]
    for rule, (mode, rounding), target in product(RULES, ways, TARGETS):
        net = Net(opset=11 if rule == "tf_half_pixel_for_nn" else 19)
        empty = np.zeros(0)
        scales, *sizes = target
        options = {"mode": mode, "coordinate_transformation_mode": rule, "nearest_mode": rounding}
        net.Resize("x", empty, scales or empty, *sizes, **options)
        if fault := run_model(identity := keep(net), store, input=noise()).network.fault:
            assert rule in str(fault) or "shifts cells" in str(fault)
        else:
            agreeing(store, identity, noise())
            opened.add((mode, rule))
    assert set(product(("linear", "nearest"), RULES)) - opened == {
        ("linear", "asymmetric"),
        ("linear", "tf_half_pixel_for_nn"),
        ("nearest", "align_corners"),
    }


def test_nearest_cells_are_the_runtimes_at_any_scale(store, keep):
    rng, refused = np.random.default_rng(0), 0
    for trial in range(40):
        plane = rng.integers(5, 60, 2).tolist()
        target = (
            ("", [1, 1, *rng.integers(1, 130, 2)]) if trial % 2 else ([1, 1, *rng.integers(12, 40, 2) / 10],)
        )
        net = Net((1, 1, *plane), 19)
        net.Resize("x", "", *target, **AS_PYTORCH)
        if run_model(keep(net), store, input=noise(1, *plane)).network.fault:
            refused += 1
        else:
            agreeing(store, keep(net), noise(1, *plane))
    assert 0 < refused < 10


def keras_upsampling(net):
    """UpSampling2D((2, 3)), as tf2onnx writes it."""
    x = net.Transpose(net.Tile(net.Unsqueeze("x", [3]), [1, 1, 1, 2, 1]), perm=[0, 2, 3, 4, 1])
    x = net.Tile(net.Unsqueeze(net.Reshape(x, [1, 40, 17, 3]), [3]), [1, 1, 1, 3, 1])
    return net.Transpose(net.Reshape(x, [1, 40, 51, 3]), perm=FIRST)


def keras_upsampling_on_torch(net):
    x = net.Expand(net.Unsqueeze(net.Transpose("x", perm=LAST), [2]), [1, 1, 2, 1, 1])
    x = net.Expand(net.Unsqueeze(net.Reshape(x, [1, 40, 17, 3]), [3]), [1, 1, 1, 3, 1])
    return net.Transpose(net.Reshape(x, [1, 40, 51, 3]), perm=FIRST)


def channels_last(net):
    x = net.Resize(net.Transpose("x", perm=LAST), "", [1.0, 2, 3, 1], mode="linear")
    return net.Transpose(x, perm=FIRST)


@pytest.mark.parametrize(
    ("opset", "write"),
    [
        (7, lambda n: n.Upsample("x", scales=[1.0, 1.0, 2.0, 3.0])),
        (9, lambda n: n.Upsample("x", [1.0, 1, 2, 3], mode="nearest")),
        (10, lambda n: n.Resize("x", [1.0, 1, 2, 3], mode="nearest")),
        (18, lambda n: n.Resize("x", "", [3.0, 2.0], axes=[-1, -2], **AS_PYTORCH)),
        (15, keras_upsampling),
        (20, keras_upsampling_on_torch),
        (15, channels_last),
    ],
)
def test_each_spelling_is_one_layer(store, keep, opset, write):
    net = Net(opset=opset)
    net.conv(write(net), 3, 2)
    upsample, _ = agreeing(store, keep(net), noise()).network.layers
    assert upsample.spec.scale == (2, 3)


@pytest.mark.parametrize(
    ("cause", "opset", "write"),
    [
        ("rule asymmetric", 9, lambda n: n.Upsample("x", [1.0, 1, 2, 2], mode="linear")),
        ("with ceil", 10, lambda n: n.Resize("x", [1, 1, 0.3, 0.3])),
        ("mode = cubic", 19, lambda n: n.Resize("x", "", [1.0, 1, 2, 2], mode="cubic")),
        ("antialias = 1", 19, lambda n: n.Resize("x", "", [1, 1, 0.5, 0.5], mode="linear", antialias=1)),
        ("other than rows and columns", 19, lambda n: n.Resize("x", "", [1.0, 2, 2, 2])),
        ("CONVLENS_MAX_SIDE", 19, lambda n: n.Resize("x", "", [1, 1, 1e6, 1])),
        ("whole maps", 19, lambda n: n.Tile("x", [1, 1, 2, 1])),
        ("tiles only to upsample", 19, lambda n: n.Tile(n.Unsqueeze("x", [3]), [1, 1, 1, 2, 1])),
        ("tiles only to upsample", 19, lambda n: n.Relu(n.Tile("x", [2, 1, 1, 1]))),
        ("other than rows or", 19, lambda n: n.Reshape(n.Tile("x", [2, 1, 1, 1]), [1, 6, 20, 17])),
    ],
)
def test_refusals(store, keep, cause, opset, write):
    write(net := Net(opset=opset))
    assert cause in str(run_model(keep(net), store, input=noise()).network.fault)
