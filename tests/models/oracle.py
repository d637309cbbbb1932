"""Compares every layer of an imported model with ONNX Runtime."""

import numpy as np
import onnx
import onnxruntime

from convlens.engine.network import Network
from convlens.engine.run import Run
from convlens.scene.blueprint import resolve
from convlens.scene.models import open_model
from convlens.scene.onnx_import.files import parse
from convlens.scene.onnx_import.graph import BATCH, read_graph
from convlens.scene.schema import read_scene

TOLERANCE = 1e-4


def run_model(identity, store, **scene):
    return Run(Network(resolve(read_scene({"model": identity, **scene}), store)))


def _spell_out_erfc(graph):
    """tf2onnx passes on TensorFlow's Erfc, which ONNX lacks."""
    for node in [each for each in graph.node if each.op_type == "Erfc"]:
        (made,) = node.output
        node.op_type, node.output[0] = "Erf", f"{made}/erf"
        graph.initializer.append(onnx.numpy_helper.from_array(np.float32(1), f"{made}/one"))
        graph.node.append(onnx.helper.make_node("Sub", [f"{made}/one", f"{made}/erf"], [made]))


def runtime_values(model, feed, names):
    wanted = onnx.ModelProto()
    wanted.CopyFrom(model)
    _spell_out_erfc(wanted.graph)
    known = {each.name for each in wanted.graph.output}
    wanted.graph.output.extend(onnx.ValueInfoProto(name=name) for name in set(names) - known)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(wanted.SerializeToString(), options)
    return dict(zip(names, session.run(names, {session.get_inputs()[0].name: feed}), strict=True))


def layer_errors(identity, store, image, *, channels_last=False):
    """The run, and each layer's largest error as a share of that layer's largest value."""
    run = run_model(identity, store, input=image)
    run.network.require_whole()
    model = parse(store.get("model", identity))
    origins = open_model(identity, store).translation(image.shape).origins
    sizes = read_graph(model, keep_weights=False).entry.sizes
    batch = sizes[0] or 1
    feed = np.stack([image.transpose(1, 2, 0) if channels_last else image] * batch)
    if image.ndim == 3 and image.shape[1] == 1 and len(sizes) < 4:
        signals = feed[:, 0] if channels_last else feed[:, :, 0]
        feed = signals if len(sizes) == 3 else signals[:, 0]
    final = model.graph.output[0].name
    feed = feed.astype(onnx.helper.tensor_dtype_to_np_dtype(model.graph.input[0].type.tensor_type.elem_type))
    expected = runtime_values(model, feed, list({final, *(name for name, _ in origins.values())}))
    errors = {}
    for layer, output in zip(run.network.layers, run.outputs, strict=True):
        if layer.name in origins:
            assert output.dtype == np.float32, layer.name
            name, flow = origins[layer.name]
            assert expected[name].shape == flow.shape, layer.name
            order = np.argsort([BATCH if axis is None else axis for axis in flow.axes])
            errors[layer.name] = _error(
                output, expected[name].transpose(order).reshape(batch, *output.shape)[0]
            )
        else:
            # Only these are ever made on the way to a node's value, which is then compared.
            on_the_way = ("flatten", "softmax", "batch_norm", "channel_shuffle", "pixel_unshuffle", "crop")
            assert layer.type in on_the_way or layer.name.startswith("pad")
    if expected[final].ndim == 2:
        errors["(output)"] = _error(run.outputs[-1], expected[final][0])
    return run, errors


def _error(ours, theirs):
    assert ours.shape == theirs.shape
    return float(np.abs(ours - theirs).max() / (np.abs(theirs).max() or 1))
