"""What cannot be opened gets a message, and what comes before it still runs."""

import numpy as np
import onnx
import pytest

from convlens.errors import SceneError
from convlens.limits import LIMITS
from convlens.opening.models import first_scene
from convlens.scene.models import store_model
from tests.models.families import FAMILIES, Net, member, noise, resnet
from tests.models.oracle import run_model

STOPS = {
    "does not support; export the model without this step": lambda n, x: n.Erf(x, name="odd"),
    "before it was quantised": lambda n, x: n.QuantizeLinear(x, 0.1, name="odd"),
    "before ONNX Runtime optimised it": lambda n, x: n.FusedConv(x, name="odd", domain="com.microsoft"),
    "com.example.Relu": lambda n, x: n.Relu(x, name="odd", domain="com.example"),
    "attribute leak": lambda n, x: n.Relu(x, name="odd", leak=0.1),
    "attribute output_shape": lambda n, x: n.ConvTranspose(
        x, n.random(4, 1, 2, 2), name="odd", output_shape=[21, 18]
    ),
    "transA = 1": lambda n, x: n.Gemm(x, n.random(4, 4), name="odd", transA=1),
    "value other than 0": lambda n, x: n.Pad(x, [0, 0, 1, 1] * 2, 1.0, name="odd"),
    "can only flatten": lambda n, x: n.Reshape(x, [1, 2, 2, 20, 17], name="odd"),
    "other than the channels": lambda n, x: n.Concat(x, x, axis=2, name="odd"),
    "other than rows and columns": lambda n, x: n.ReduceMean(x, axes=[1], name="odd"),
    "one number per channel": lambda n, x: n.Add(x, n.random(17), name="odd"),
    "softmax of one vector": lambda n, x: n.Softmax(x, axis=1, name="odd"),
    "not channels × rows": lambda n, x: n.conv(n.Transpose(x, perm=[0, 1, 3, 2]), 4, 1, name="odd"),
    "stride must be": lambda n, x: n.conv(x, 4, 1, strides=[0, 1], name="odd"),
    "NaN or infinity": lambda n, x: n.Conv(x, np.full((1, 4, 1, 1), np.nan), name="odd"),
    "no earlier node gives": lambda n, x: n.Add(x, "nothing", name="odd"),
    "far larger": lambda n, x: n.Add(x, n.ConstantOfShape([10**5, 10**5], name="odd")),
    "far larger than": lambda n, x: n.Add(x, n.Tile([1.0], [10**12], name="odd")),
}


@pytest.mark.parametrize("cause", STOPS)
def test_the_layers_before_a_fault_still_run(store, keep, cause):
    net = Net()
    net.Relu(STOPS[cause](net, net.Relu(net.conv("x", 3, 4))))
    run = run_model(keep(net), store, input=noise(), softmax=True)
    assert [output.shape for output in run.outputs] == [(4, 20, 17)] * 2
    assert 'node "odd"' in str(run.network.fault) and cause in str(run.network.fault)


def split(net, folder, location="model.onnx.data"):
    """The model as PyTorch's current exporter saves it: (graph, weights)."""
    onnx.save(
        net.model(), folder / "model.onnx", save_as_external_data=True, location="w", size_threshold=100
    )
    model = onnx.load(folder / "model.onnx", load_external_data=False)
    for entry in (entry for tensor in model.graph.initializer for entry in tensor.external_data):
        entry.value = location if entry.key == "location" else entry.value
    return model.SerializeToString(), (folder / "w").read_bytes()


@pytest.mark.parametrize("name", ["model.onnx.data", "C:\\models\\model.onnx.data", "model.onnx (1).data"])
def test_a_weights_file_is_stored_inside_the_model(store, keep, tmp_path, name):
    graph, weights = split(member(resnet), tmp_path)
    identity = store_model([(name, weights), ("MODEL.ONNX", graph)], store)
    stored = onnx.load_from_string(store.get("model", identity))
    assert not any(tensor.external_data for tensor in stored.graph.initializer)
    joined, whole = (run_model(each, store, input=noise()) for each in (identity, keep(member(resnet))))
    assert np.array_equal(joined.outputs[-1], whole.outputs[-1])


@pytest.mark.parametrize("name", ["other.onnx.data", "model-2.onnx.data", "other.onnx (1).data"])
def test_another_networks_weights_of_the_same_size_are_not_taken(store, tmp_path, name):
    graph, weights = split(member(resnet), tmp_path)
    with pytest.raises(SceneError, match=r'"model\.onnx\.data", which is missing'):
        store_model([("model.onnx", graph), (name, bytes(len(weights)))], store)


def test_weights_are_never_read_from_the_disk(store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for location in ("w", str(tmp_path / "w")):
        (tmp_path / "w").unlink(missing_ok=True)
        graph, _ = split(member(resnet), tmp_path, location)
        with pytest.raises(SceneError, match=r'"w", which is missing; upload the model and its weights'):
            store_model([("model.onnx", graph)], store)


def test_files_that_cannot_be_opened(store, tmp_path):
    graph, weights = split(member(resnet), tmp_path)
    whole, loop = member(resnet).content(), Net()
    loop.Relu(loop.Add("x", "value1"))
    lite, layers = b"\x1c\0\0\0TFL3" + bytes(40), b'{"format": "layers-model", "modelTopology": {}}'
    for files, message in [
        ([], "no file"),
        ([("a.onnx", b"")], "damaged.*export it again"),
        ([("a.onnx", whole[:-500])], "damaged.*export it again"),
        ([("a.onnx", b"version https://git-lfs.github.com/spec/v1")], "git lfs pull"),
        ([("a.pth", b"PK\x03\x04")], "torch.onnx.export"),
        ([("a.tflite", lite)], "a.tflite is a TensorFlow Lite model.*tf2onnx.convert --tflite"),
        ([("a.onnx", lite)], "TensorFlow Lite"),
        ([("model.json", layers)], "TensorFlow.js.*export ONNX"),
        ([("group1-shard1of1.bin", weights), ("model.json", layers)], "model.json is a TensorFlow.js"),
        ([("saved_model.pb", b"\x08\x01")], "--saved-model"),
        ([("a.keras", b"PK\x03\x04")], "model.export"),
        ([("a.onnx", b"\n<!DOCTYPE html>")], "web page"),
        ([("a.onnx", loop.content())], "loop"),
        ([("model.onnx.data", weights)], "add the .onnx file"),
        ([("a.onnx", graph), ("model.onnx.data", weights[:-8])], "too short"),
        ([("a.onnx", whole), ("b.onnx", whole)], "send one model"),
        ([("a.onnx", member(resnet, 6).content())], "opset 9 or later"),
    ]:
        with pytest.raises(SceneError, match=message):
            store_model(files, store)


@pytest.mark.parametrize("limit", ["model_bytes", "model_nodes"])
def test_limits(keep, monkeypatch, limit):
    monkeypatch.setattr(LIMITS, limit, 5)
    with pytest.raises(SceneError, match=f"CONVLENS_MAX_{limit.upper()}"):
        keep(member(resnet))


def mutated(model, rng):
    """Changes bytes outside the weights, or sets an attribute or small tensor to an odd number."""
    if rng.random() < 0.5:
        content = bytearray(model.SerializeToString())
        nodes = sum(node.ByteSize() for node in model.graph.node)
        for place in rng.integers(-150, nodes, rng.integers(1, 4)):
            content[place] = rng.integers(256)
        return bytes(content)
    odd = int(rng.choice([0, -1, -7, 2, 5, 10**6, 2**31, 2**62, -(2**63)]))
    lists = [each.ints for node in model.graph.node for each in node.attribute if each.ints]
    lists += [tensor.dims for tensor in model.graph.initializer if tensor.dims]
    settings = [tensor for tensor in model.graph.initializer if tensor.data_type == onnx.TensorProto.INT64]
    if settings and rng.random() < 0.4:
        tensor = settings[rng.integers(len(settings))]
        tensor.raw_data = tensor.raw_data[:-8] + np.int64(odd).tobytes()
    else:
        numbers = lists[rng.integers(len(lists))]
        numbers[rng.integers(len(numbers))] = odd
    return model.SerializeToString()


@pytest.mark.parametrize("family", FAMILIES)
def test_a_mutated_file_gives_a_model_or_a_message(store, family):
    rng, outcomes = np.random.default_rng(5), set()
    for _ in range(80):
        try:
            identity = store_model([("model.onnx", mutated(member(family).model(), rng))], store)
            first_scene(identity, store)
            run = run_model(identity, store, input=noise())
        except SceneError:
            outcomes.add("refused")
        else:
            assert all(np.isfinite(output).all() for output in run.outputs)
            outcomes.add("in part" if run.network.fault else "whole")
    assert outcomes >= {"refused", "in part"}
