import math
import re

import numpy as np
import pytest

from convlens.engine.counts import count
from convlens.engine.network import Network
from convlens.errors import SceneError
from convlens.picture.diagrams.unread import unread_words
from convlens.scene.blueprint import resolve
from convlens.scene.schema import read_scene
from tests.support.scenes import run_of
from tests.support.stacks import VGG_16, random_stack


def counts_of(shape, *layers):
    return count(Network(resolve(read_scene({"input": {"shape": shape}, "layers": list(layers)}), None)))


def conv(filters, kernel, **options):
    return {"type": "conv", "filters": filters, "kernel": kernel, **options}


@pytest.mark.parametrize(("channels", "maps"), [(1, 1), (1, 4), (3, 2), (5, 7)])
def test_seven_by_seven(channels, maps):
    (layer,) = counts_of([channels, 7, 7], conv(maps, 3)).layers
    assert (layer.input_units, layer.units) == (channels * 49, maps * 25)
    assert layer.parameters == channels * maps * 9 + maps
    assert layer.connections == channels * maps * 25 * 9


def test_a_four_by_four_field_on_thirty_two():
    (layer,) = counts_of([1, 32, 32], conv(1, 4)).layers
    assert layer.layer.shape == (1, 29, 29)
    assert (layer.parameters, layer.connections) == (17, 13_456)
    assert (layer.shared_weights, layer.locally_connected_weights, layer.dense_weights) == (
        16,
        13_456,
        861_184,
    )
    assert layer.working["size"].sum == "⌊(32 + 2 × 0 − 4) ÷ 1⌋ + 1 = 29"
    assert counts_of([1, 32, 32], conv(1, 5)).layers[0].layer.shape == (1, 28, 28)


def test_conv_pool_conv_sees_eight():
    layers = counts_of([1, 12, 12], conv(1, 3), {"type": "max_pool", "kernel": 2}, conv(1, 3)).layers
    assert [layer.receptive_field for layer in layers] == [(3, 3), (4, 4), (8, 8)]
    assert layers[-1].working["receptive_field"].sum == "4 + (3 − 1) × 2 = 8×8"


def test_rows_that_a_stride_never_reads():
    layer = count(run_of("stride-two").network).layers[0]
    assert unread_words(*layer.unread) == "No window reads row 5 or column 5."
    assert counts_of([1, 7, 5], conv(1, [2, 3], stride=[3, 1])).layers[0].unread == ((2, 5, 6), ())
    assert counts_of([1, 6, 6], conv(1, 3, stride=2, padding=1)).layers[0].unread == ((), ())


def test_vgg_16_has_its_published_counts_and_generates_nothing():
    counts = count(Network(resolve(read_scene(VGG_16), None)))
    assert (counts.parameters, counts.connections) == (138_357_544, 15_470_264_320)
    pools = [each.receptive_field[0] for each in counts.layers if each.layer.type == "max_pool"]
    assert pools == [6, 16, 44, 100, 212]
    assert not any("weights" in vars(each.layer) for each in counts.layers)


def test_every_printed_sum_is_true():
    signs = {"×": "*", "−": "-", "÷": "/", "⌊": "floor(", "⌈": "ceil(", "⌋": ")", "⌉": ")", ",": ""}
    rng, checked = np.random.default_rng(1), set()
    for _ in range(120):
        for layer in count(run_of(random_stack(rng)).network).layers:
            for name, line in layer.working.items():
                if line.numbers:
                    sums = line.numbers.translate(str.maketrans(signs)).split(" by ")
                    results = [int(each) for each in line.result.replace(",", "").split("×")]
                    assert {eval(each, vars(math).copy()) for each in sums} == set(results), line
                    checked.add(name)
    assert {"size", "rows", "parameters", "connections", "receptive_field", "dense_weights"} <= checked


def test_shapes_far_past_what_could_run():
    huge = counts_of([1, 10**9, 10**8], conv(1, 10**8, stride=7), {"type": "global_avg_pool"}).layers
    assert (huge[0].parameters, huge[0].unread) == (10**16 + 1, None)
    growth = {"type": "conv_transpose", "filters": 1, "kernel": 1, "stride": 10**9}
    with pytest.raises(SceneError, match=re.escape("(conv_transpose) has more than")):
        counts_of([1, 2, 2], *[growth] * 900)
