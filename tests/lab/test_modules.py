"""Models that name their modules, as convlens exports a live one. tests/checks has the real thing."""

import numpy as np
import pytest

import convlens
from convlens.library.frameworks.tapped import with_module_names
from tests.models.families import Net
from tests.models.oracle import runtime_values


def test_each_module_s_name_gives_its_output(tmp_path):
    net, taps = Net((1, 2, 6, 5)), {}
    taps["noise"] = net.Identity("x")
    taps["block.pad"] = x = net.pad("x", [0, 0, 1, 1] * 2)
    taps["block.conv"] = x = net.Conv(x, net.random(3, 2, 3, 3))
    # Without the names, each of these constants would join the layer before it.
    taps["block.bn"] = x = net.norm(net.Add(x, 1.0), 3)
    taps["block"] = x = net.Relu(net.Mul(x, 2.0), name="relu")
    taps["relu"] = x = net.Tanh(x)
    taps["flat"] = x = net.Flatten(net.GlobalAveragePool(x))
    taps["drop"] = net.Identity(x)
    taps["head"] = x = net.LogSoftmax(net.dense(x, 3, 4))
    image = np.random.default_rng(0).normal(size=(1, 2, 6, 5)).astype(np.float32)
    hooks = runtime_values(net.model(), image, list(taps.values()))
    (path := tmp_path / "net.onnx").write_bytes(with_module_names(net.model(x, *taps.values()), list(taps)))

    scene = convlens.Scene(image, model=path)
    for name, value in taps.items():
        np.testing.assert_allclose(scene.output(name), hooks[value][0], rtol=1e-4, atol=1e-6, err_msg=name)
    assert [name for name in taps if name not in scene.names] == ["noise", "drop"]
    assert len(set(scene.names)) == len(scene.names)


@pytest.mark.parametrize("shape", [(2, 9), (1, 2, 9), (2, 1, 9)])
def test_a_signal_is_taken_with_or_without_its_axes_of_size_one(shape, tmp_path):
    net = Net((1, 2, 9))
    net.Conv("x", np.ones((1, 2, 3)))
    (path := tmp_path / "net.onnx").write_bytes(net.content())
    signal = np.arange(18.0).reshape(2, 9)
    expected = np.convolve(signal.sum(axis=0), np.ones(3), "valid").tolist()
    assert convlens.Scene(signal.reshape(shape), model=path).output().tolist() == [[expected]]
    assert convlens.Scene(signal.T, model=path, channels_last=True).output().tolist() == [[expected]]


@pytest.mark.parametrize(
    ("given", "model", "words"),
    [
        ([1], Net, r"call Net\(\) to make one"),
        ([1], {}, "not a dict"),
        (np.ones((2, 1, 3, 3)), "a.onnx", "one example"),
    ],
)
def test_what_is_no_model_or_no_example_is_refused(given, model, words):
    with pytest.raises(convlens.SceneError, match=words):
        convlens.Scene(given, model=model)
