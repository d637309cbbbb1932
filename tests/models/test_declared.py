"""What a file says of its own pictures."""

import pytest
from onnx import TensorProto, helper

from convlens.scene.models import store_model
from convlens.scene.onnx_import.graph import read_graph
from tests.models.families import Net
from tests.models.oracle import run_model

FORMAT, RANGE = "Image.BitmapPixelFormat", "Image.NominalPixelRange"


def model_with(metadata, kind=TensorProto.FLOAT):
    net = Net()
    net.conv(net.Cast("x", to=TensorProto.FLOAT), 3, 2)
    model = net.model()
    model.graph.input[0].type.tensor_type.elem_type = kind
    helper.set_model_props(model, metadata)
    return model


@pytest.mark.parametrize(
    ("metadata", "kind", "declared"),
    [
        ({"author": "someone"}, TensorProto.FLOAT, None),
        ({RANGE: "something else"}, TensorProto.FLOAT, None),
        ({}, TensorProto.UINT8, {"range": (0, 255)}),
        ({RANGE: "Normalized_0_1"}, TensorProto.UINT8, {"range": (0, 255)}),
        ({RANGE: "NominalRange_16_235"}, TensorProto.UINT8, {"range": (16, 235)}),
        ({FORMAT: "Rgb8"}, TensorProto.FLOAT, {"order": "rgb"}),
        ({FORMAT: "Gray8", RANGE.upper(): "normalized_1_1"}, TensorProto.FLOAT, {"range": (-1, 1)}),
        (
            {FORMAT: "Bgr8", RANGE: "NominalRange_0_255"},
            TensorProto.FLOAT,
            {"order": "bgr", "range": (0, 255)},
        ),
    ],
)
def test_declarations(metadata, kind, declared):
    assert read_graph(model_with(metadata, kind)).declared == declared


def test_metadata_about_the_output_is_not_applied_to_the_input():
    model = model_with({RANGE: "NominalRange_0_255"})
    model.graph.output[0].type.denotation = "IMAGE"
    assert read_graph(model).declared is None
    model.graph.input[0].type.denotation = "IMAGE"
    assert read_graph(model).declared == {"range": (0, 255)}


@pytest.mark.parametrize(
    ("asked", "white"), [({}, 255), ({"fit": "stretch"}, 255), ({"range": [0, 2]}, 2), ("unit", 1)]
)
def test_a_scene_that_names_a_model_of_bytes_feeds_it_bytes(store, asked, white):
    content = model_with({}, TensorProto.UINT8).SerializeToString()
    uploaded, released = store_model([("net.onnx", content)], store), store.put("model", content)
    scene = {"input": {"image": "cat"}} | ({"preprocess": asked} if asked else {})
    now, then = (run_model(identity, store, **scene).network.blueprint for identity in (uploaded, released))
    assert now.input == pytest.approx(now.pixels / 255 * white, abs=1e-4)
    assert then.input.max() <= min(white, 2)
