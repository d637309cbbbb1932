"""The Python API."""

import array
import json
import subprocess
import sys

import numpy as np
import onnx
import onnxruntime
import pytest
from PIL import Image
from scipy.signal import correlate

import convlens
from convlens.scene.examples import DATA
from tests.support.scenes import example_json

DIGITS = DATA / "models" / "digits.onnx"


@pytest.fixture(autouse=True)
def data_dir(tmp_path, monkeypatch):
    monkeypatch.setenv("CONVLENS_DATA_DIR", str(tmp_path / "data"))
    return tmp_path / "data"


class Foreign:
    """Another library's tensor."""

    def __init__(self, values):
        self.values = values

    def __array__(self, dtype=None, copy=None):
        return self.values


def test_arrays_of_any_library_against_scipy():
    rng = np.random.default_rng(0)
    image, weights, bias = rng.normal(size=(3, 6, 7)), rng.normal(size=(2, 3, 3, 2)), rng.normal(size=2)
    wanted = np.array([correlate(image, kernel, "valid")[0] for kernel in weights]) + bias[:, None, None]
    layer = {"type": "conv", "weights": Foreign(weights), "bias": list(bias), "stride": np.int64(1)}
    scene = convlens.Scene(Foreign(image[None]), [layer, {"type": "relu"}])
    # The scene holds copies, and hands out copies.
    image[:] = weights[:] = scene.output(0)[:] = 0
    assert scene.run()["conv"] == pytest.approx(wanted)
    assert scene.output() == pytest.approx(np.maximum(wanted, 0))
    assert scene.output(-1).tolist() == scene.output("relu").tolist()
    explanation = scene.explain("conv", np.array([1, 2, 3]))
    assert explanation.value == pytest.approx(wanted[1, 2, 3])
    assert sum(each["sum"] for each in explanation.step["channels"]) + bias[1] == pytest.approx(
        explanation.value
    )
    assert explanation.receptive_field.sum() == explanation.receptive_field[:, 2:5, 3:5].sum() == 18
    assert scene.summary().parameters == 38


def test_buffers_and_pictures_are_arrays_too():
    assert convlens.Scene(Image.new("L", (3, 2), 7)).output().tolist() == [[[7, 7, 7], [7, 7, 7]]]
    assert convlens.Scene(memoryview(array.array("d", [1, 2]))).output().tolist() == [1, 2]


def test_a_model_with_its_weights_beside_it(tmp_path, data_dir):
    onnx.save(onnx.load(DIGITS), tmp_path / "m.onnx", save_as_external_data=True, location="m.onnx.data")
    digit = np.random.default_rng(1).random((1, 1, 28, 28), np.float32)
    session = onnxruntime.InferenceSession(DIGITS)
    (wanted,) = session.run(None, {session.get_inputs()[0].name: digit})
    scene = convlens.Scene(digit, model=tmp_path / "m.onnx")
    assert scene.output() == pytest.approx(wanted[0], abs=1e-5)
    assert (
        convlens.load(tmp_path / "m.onnx", input=digit, softmax=False).output().tolist()
        == scene.output().tolist()
    )
    # Only a link needs the model to be kept.
    assert not data_dir.exists()
    assert convlens.load(scene.link()).output().tolist() == scene.output().tolist()


def test_a_link_brings_its_place():
    link = convlens.load("two-filters").link(0, (1, 2, 3), server="https://example.org/cnn/")
    assert link.startswith("https://example.org/cnn/?scene=1.")
    assert convlens.load(link).explain().cell == (1, 2, 3)
    assert convlens.load(link).explain("input").cell == (0, 0, 0)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_scene_file_as_editors_save_it(tmp_path, encoding):
    (path := tmp_path / "Scene.JSON").write_text(json.dumps(example_json("channels-add")), encoding)
    assert convlens.load(path).output().tolist() == [[[4, 0], [0, 4]]]


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: convlens.Scene(np.array([np.nan])), "NaN"),
        (lambda: convlens.Scene([1], [{"type": "conv", "weights": [[1, 2]]}]), "layer 0 (conv)"),
        (lambda: convlens.Scene([1], titel="x"), 'unknown field "titel"'),
        (lambda: convlens.load("padded").output("pool"), 'no layer is called "pool"'),
        (lambda: convlens.load("padded").output(-9), "there is no layer -9"),
        (lambda: convlens.load("padded").figure("svg", colour="red"), 'unknown field "colour"'),
        (lambda: convlens.load("padded").save("a.jpg"), "must end in one of .svg"),
        (lambda: convlens.load("https://example.org/model.onnx"), "fetches nothing"),
        (lambda: convlens.load("https://example.org/?scene=1h." + "0" * 32), "not in the data folder"),
        (lambda: convlens.load("https://example.org/?scene=padded&cell=a"), "damaged"),
    ],
)
def test_bad_input_names_its_cause(attempt, message):
    with pytest.raises(convlens.SceneError) as refusal:
        attempt()
    assert message in str(refusal.value)


def test_a_refused_export_leaves_the_old_file(tmp_path):
    (path := tmp_path / "kept.html").write_text("kept")
    with pytest.raises(convlens.SceneError):
        convlens.load("tiny-vgg").save(path)
    assert path.read_text() == "kept"


def test_importing_is_light():
    check = "import sys, convlens.cli; assert not {'numpy', 'pydantic', 'fastapi', 'PIL'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
    assert {"Scene", "load"} <= set(dir(convlens))


def test_explaining_imports_no_exporter():
    check = (
        "import sys, convlens.cli; convlens.cli.main(['explain', 'two-channels']); "
        "assert not {'jinja2', 'resvg_py', 'filelock', 'PIL', 'onnx', 'asyncio'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", check], check=True)


def test_a_saved_scene_carries_its_picture(tmp_path, data_dir):
    Image.fromarray(np.uint8([[0, 51], [255, 102]])).save(tmp_path / "a.png")
    path = convlens.Scene(tmp_path / "a.png", [{"type": "relu"}]).save(tmp_path / "a.json")
    assert convlens.load(path).output().tolist() == [[[0, 0.2], [1, 0.4]]]
    assert not data_dir.exists()
