"""The networks of a second course. tests/checks/second_course.py writes the exports that are read here."""

import io
import re

import numpy as np
import pytest
from onnx import helper
from PIL import Image

from convlens.engine.cursor import Cursor
from convlens.picture.catalogue import view_of
from convlens.picture.endings import CLASS_COLOURS, endings
from convlens.picture.overview.drawing import overview_svg
from convlens.scene.models import store_model
from tests.models.exports import compared, disagreement
from tests.models.families import Net, noise
from tests.models.oracle import run_model
from tests.models.test_agreement import agreeing
from tests.support.scenes import CASES, run_of

EXPORTS = {path.stem: path for path in sorted((CASES / "exports").glob("*.onnx"))}
SHAPE = (8, 4, 6)


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_is_whole_and_equals_onnx_runtime(store, name):
    assert not disagreement(EXPORTS[name], store)


@pytest.mark.parametrize("exporter", ["script", "dynamo"])
@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("alexnet", "conv relu local_response_norm max_pool conv relu local_response_norm flatten dense"),
        ("shufflenet", "conv conv relu channel_shuffle conv add relu take_channels take_channels conv"),
        ("convnext", "conv conv layer_norm conv gelu conv batch_norm add global_avg_pool layer_norm"),
        ("signal_tcn", "conv crop relu add relu conv crop relu add relu crop flatten dense"),
        ("signal_unet", "conv max_pool conv upsample upsample concat conv upsample"),
        ("assorted", "conv group_norm prelu pixel_shuffle elu pixel_unshuffle gelu group_norm upsample"),
    ],
)
def test_each_module_is_one_layer(store, exporter, name, start):
    run, _ = compared(EXPORTS[f"{name}-{exporter}"], store)
    assert " ".join(layer.type for layer in run.network.layers).startswith(start)


def test_keras_spells_out_each_of_these_layers(store):
    run, _ = compared(EXPORTS["convnext-keras"], store)
    assert [layer.type for layer in run.network.layers[:5]] == ["conv", "layer_norm", "conv", "gelu", "conv"]


def test_a_layer_scale_is_not_called_a_batch_norm(store):
    run, _ = compared(EXPORTS["convnext-script"], store)
    frame = view_of(run, Cursor(6, (0, 0, 0))).frame((0, 0, 0))
    assert run.network.title(6) == "Scale"
    assert not re.search("norm|mean|deviation", " ".join(frame.says), re.I)


def gelu(net, cubic=0.044715):
    inner = net.Mul(net.Add("x", net.Mul(net.Pow("x", 3.0), cubic)), (2 / np.pi) ** 0.5)
    net.Mul(net.Mul("x", 0.5), net.Add(net.Tanh(inner), 1.0))


def shuffle(net, view, order, back):
    return net.Reshape(net.Transpose(net.Reshape("x", view), perm=order), back)


def turned_gelu(net):
    tail = net.Erfc(net.Transpose(net.Mul(net.Neg("x"), 0.5**0.5), perm=[0, 2, 3, 1]))
    net.Mul(net.Transpose(net.Mul("x", 0.5), perm=[0, 2, 3, 1]), tail)


def halves(net):
    net.nodes.append(helper.make_node("Split", ["x", net.constant([3, 5])], ["a", "b"], axis=1))
    net.Concat(net.Relu("b"), "a", axis=1)


OPERATORS = {
    "lrn": lambda n: n.LRN("x", size=3, alpha=0.4, beta=0.6, bias=1.5),
    "group norm": lambda n: n.GroupNormalization("x", n.random(8), n.random(8), num_groups=2),
    "layer norm of each map": lambda n: n.LayerNormalization("x", np.full((4, 6), 2.0), axis=2),
    "TensorFlow's depth to space": lambda n: n.DepthToSpace("x", blocksize=2),
    "space to depth": lambda n: n.SpaceToDepth("x", blocksize=2),
    "pixel shuffle, spelt out": lambda n: shuffle(n, [1, 2, 2, 2, 4, 6], [0, 1, 4, 2, 5, 3], [1, 2, 8, 12]),
    "gelu, spelt out": gelu,
    "gelu, with a transpose inside": turned_gelu,
    "uneven split": halves,
    "slice from the end": lambda n: n.Slice("x", [-5], [-1], [1]),
    "crop": lambda n: n.Slice("x", [1, 2], [4, -1], [2, 3]),
    "largest of each row": lambda n: n.ReduceMax("x", [3]),
    "mean of rows, then of columns": lambda n: n.ReduceMean(n.ReduceMean("x", [2], keepdims=0), [2]),
    "wrapped": lambda n: n.conv(n.pad("x", [0, 0, 2, 1, 0, 0, 0, 3], mode="wrap"), 8, 2, pads=[0] * 4),
}
REFUSED = {
    "even size": lambda n: n.LRN("x", size=4),
    "for each cell": lambda n: n.LayerNormalization("x", n.random(*SHAPE), axis=1),
    "normalises over": lambda n: n.LayerNormalization("x", np.ones(6)),
    "no pixel or channel shuffle": lambda n: shuffle(n, [1, 8, 2, 2, 6], [0, 2, 1, 3, 4], [1, 8, 4, 6]),
    "run of whole maps": lambda n: n.Slice("x", [0], [8], [1], [2]),
    "list of indexes": lambda n: n.Gather("x", [0, 2], axis=3),
    "list of positions": lambda n: n.Relu(n.Reshape(n.Transpose("x", perm=[0, 2, 3, 1]), [24, 8])),
    "one number per channel": lambda n: n.PRelu("x", n.random(6)),
    r"\(Pow\)": lambda n: gelu(n, cubic=0.05),
}


@pytest.mark.parametrize("case", OPERATORS)
def test_operators(store, keep, case):
    OPERATORS[case](net := Net((1, *SHAPE), 21))
    agreeing(store, keep(net), noise(*SHAPE) * 4 - 2)


@pytest.mark.parametrize("cause", REFUSED)
def test_a_lookalike_is_refused(store, keep, cause):
    REFUSED[cause](net := Net((1, *SHAPE), 21))
    with pytest.raises(ValueError, match=cause):
        run_model(keep(net), store, input=noise(*SHAPE)).network.require_whole()


def test_a_model_stored_by_the_first_release_keeps_its_spelt_out_gelu(store):
    content = EXPORTS["spelt-script"].read_bytes()
    stored, anew = store.put("model", content), store_model([("again.onnx", content)], store)
    kinds = [
        [layer.type for layer in run_model(each, store, input=noise(3, 12, 16)).network.layers]
        for each in (stored, anew)
    ]
    assert kinds[0] == ["conv", "batch_norm"]
    assert kinds[1][:3] == ["conv", "gelu", "gelu"]


def drawn(ending):
    return np.asarray(Image.open(io.BytesIO(ending.png)).convert("RGB"))


def test_a_model_that_ends_in_maps_shows_its_picture_or_mask(store):
    (unet, _), (autoencoder, _), (classifier, _) = (
        compared(EXPORTS[name], store) for name in ("unet-dynamo", "autoencoder-keras", "alexnet-dynamo")
    )
    (mask,), (picture, _) = endings(unet), endings(autoencoder)
    assert np.array_equal(drawn(mask), CLASS_COLOURS[unet.outputs[-1].argmax(axis=0)])
    assert np.abs(drawn(picture) / 255 - autoencoder.outputs[-1].transpose(1, 2, 0)).max() < 1 / 255
    assert endings(classifier) == endings(run_of("padded")) == []
    assert "As a mask" in overview_svg(unet)
