"""A model and a photo, by the page, Python and the command."""

import io
import json
import re
from pathlib import Path

import numpy as np
import onnx
import pytest
from PIL import Image

import convlens
from convlens.cli import main
from convlens.limits import LIMITS
from tests.models.families import Net, noise
from tests.models.oracle import runtime_values
from tests.support.networks import classifier, dropped, offered, photo
from tests.support.scenes import CASES
from tests.support.workbench import Bench

pytestmark = pytest.mark.anyio

MEAN, DEVIATION = (np.reshape(each, (3, 1, 1)) for each in ([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CONVLENS_DATA_DIR", str(tmp_path / "data"))


def saved(name, content):
    Path(name).write_bytes(content)
    return name, content


def speckled(width, height, form="PNG"):
    """Any second resize, or a crop that is half a pixel off, changes these pixels greatly."""
    pixels = np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)
    Image.fromarray(pixels).save(file := io.BytesIO(), form)
    return file.getvalue()


def declaring(net, **entries):
    model = net.model()
    onnx.helper.set_model_props(model, {f"Image.{key}": value for key, value in entries.items()})
    return model.SerializeToString()


async def run_of(app, token):
    return (await app.state.services.open(token.rpartition("scene=")[2])).run


@pytest.mark.parametrize(
    ("preset", "resized", "corner", "method"),
    [("imagenet", (336, 224), (56, 0), "BICUBIC"), ("torchvision", (385, 256), (80, 16), "BILINEAR")],
)
async def test_one_photo_gives_one_answer_by_every_route(app, client, preset, resized, corner, method):
    net = classifier((1, 3, 224, 224))
    model, picture = saved("net.onnx", net.content()), saved("a.jpg", speckled(1053, 700, "JPEG"))
    pixels = np.asarray(Image.open("a.jpg").resize(resized, Image.Resampling[method]))
    cropped = pixels[corner[1] :, corner[0] :][:224, :224].transpose(2, 0, 1)
    wanted = ((cropped / 255 - MEAN) / DEVIATION).astype(np.float32)
    (logits,) = runtime_values(net.model(), wanted[None], net.nodes[-1].output[:]).values()

    on_sample = (await offered(client, await dropped(client, model)))[preset]
    changed = await client.post(f"/overview/picture?scene={on_sample}", files={"file": picture})
    tokens = [
        (await offered(client, await dropped(client, model, picture)))[preset],
        changed.headers["location"],
    ]
    edited = await (await Bench(app, client).start(on_sample)).edit("photo", picture[1], size=32)
    for run in [edited, *[await run_of(app, token) for token in tokens]]:
        np.testing.assert_array_equal(run.input, wanted)
    main(["export", "net.onnx", "--input", "a.jpg", "--preprocess", preset, "-o", "scene.json"])
    for scene in (
        convlens.load("net.onnx", input="a.jpg", preprocess=preset),
        convlens.Scene("a.jpg", model="net.onnx", preprocess=preset),
        convlens.load(f"http://localhost/?scene={on_sample}", input="a.jpg"),
        convlens.load("scene.json"),
    ):
        np.testing.assert_array_equal(scene.output("input"), wanted)
        np.testing.assert_allclose(scene.output(4), logits[0], atol=1e-4)


async def test_a_picture_of_the_models_size_is_unchanged(app, client):
    files = saved("net.onnx", classifier((1, 3, 640, 640)).content()), saved("a.png", speckled(640, 640))
    token = (await client.post("/models", files=[("file", each) for each in files])).headers["location"]
    wanted = np.asarray(Image.open("a.png")).transpose(2, 0, 1)
    on_page = convlens.load("/?scene=" + token.partition("=")[2], preprocess="bytes")
    for scene in (on_page, convlens.load("net.onnx", input="a.png", preprocess="bytes")):
        np.testing.assert_array_equal(scene.output("input"), wanted)


@pytest.mark.parametrize(
    ("shape", "names"),
    [
        ((1, 1, 28, 28), "digits mnist unit signed bytes"),
        ((1, 3, 224, 224), "imagenet torchvision caffe unit signed bytes"),
        ((1, 3, 32, 32), "imagenet caffe unit signed bytes"),
    ],
)
async def test_nothing_is_guessed_and_every_route_lists_the_same_choices(client, shape, names):
    reply = await dropped(client, saved("net.onnx", classifier(shape).content()), saved("a.png", photo()))
    page = (await client.get(reply.headers["location"])).text
    with pytest.raises(SystemExit) as stop:
        main(["explain", "net.onnx", "--input", "a.png"])
    for attempt in (
        lambda: convlens.load("net.onnx", input="a.png"),
        lambda: convlens.Scene("a.png", model="net.onnx"),
    ):
        with pytest.raises(convlens.SceneError) as refusal:
            attempt()
        assert stop.value.code == f"convlens: {refusal.value}"
    lines = stop.value.code.splitlines()[1:]
    assert [line.split()[0] for line in lines] == list(await offered(client, reply)) == names.split()
    for name, line, card in zip(names.split(), lines, page.split("data-choice=")[1:], strict=True):
        best = convlens.load("net.onnx", input="a.png", preprocess=name).output().argmax()
        assert re.findall(r"Class \d", line) == re.findall(r">(Class \d)<", card)
        assert re.search(r"Class (\d)", line)[1] == str(best)


async def test_a_model_without_a_picture_runs_on_numbers_until_it_is_asked(app, client):
    saved("net.onnx", classifier().content())
    token = convlens.load("net.onnx").token()
    page = (await client.get(f"/?scene={token}")).text
    assert "not a picture" in page and f"/models/choose?scenes={token}" in page
    assert "data-choice" in (await client.get(f"/models/choose?scenes={token}")).text
    reply = await client.post(f"/overview/picture?scene={token}", files={"file": photo()})
    assert len(await offered(client, reply)) == 5
    assert "not chosen yet" in await (await Bench(app, client).start(token)).refusal("photo", photo())


async def test_what_the_file_declares_is_used_without_asking(app, client):
    whole_bytes = Net((1, 3, 16, 16))
    whole_bytes.conv(whole_bytes.Cast("x", to=onnx.TensorProto.FLOAT), 3, 2)
    (model := whole_bytes.model()).graph.input[0].type.tensor_type.elem_type = onnx.TensorProto.UINT8
    picture = saved("a.png", speckled(16, 16))
    pixels = np.asarray(Image.open("a.png")).transpose(2, 0, 1)
    signed = declaring(classifier(), BitmapPixelFormat="Bgr8", NominalPixelRange="Normalized_1_1")
    for content, wanted in [(model.SerializeToString(), pixels), (signed, pixels[::-1] / 127.5 - 1)]:
        reply = await dropped(client, saved("net.onnx", content), picture)
        for values in (
            (await run_of(app, reply.headers["location"])).input,
            convlens.load("net.onnx", input="a.png").output("input"),
            convlens.Scene("a.png", model="net.onnx").output("input"),
        ):
            np.testing.assert_allclose(values, wanted, atol=1e-6)


async def test_a_declared_order_alone_holds_for_every_choice(app, client):
    files = ("net.onnx", declaring(classifier(), BitmapPixelFormat="Bgr8")), saved("a.png", speckled(16, 16))
    run = await run_of(app, (await offered(client, await dropped(client, *files)))["imagenet"])
    pixels = np.asarray(Image.open("a.png")).transpose(2, 0, 1)
    np.testing.assert_allclose(run.input, ((pixels / 255 - MEAN) / DEVIATION)[::-1], atol=1e-6)


async def test_only_the_pixels_that_are_read_are_kept(client):
    reply = await client.post("/overview/picture?scene=digits", files={"file": photo(size=(1024, 768))})
    assert [Image.open(each).size for each in Path("data").glob("*/image/*")] == [(28, 28)]
    assert "kept here at 28×28" in (await client.get(reply.headers["location"])).text
    for address in ("/models", "/models/setup?scene=digits"):
        assert "only the pixels that the network reads are kept" in (await client.get(address)).text
    with pytest.raises(convlens.SceneError, match="give the picture again"):
        convlens.load(reply.headers["location"], preprocess="unit")


async def test_the_choices_do_not_outlive_their_picture(client):
    reply = await dropped(client, ("net.onnx", classifier().content()), ("a.png", photo()))
    assert await offered(client, reply)
    next(Path("data").glob("*/image/*")).unlink()
    assert (await client.get(reply.headers["location"])).status_code == 422


@pytest.mark.parametrize(("side", "words"), [(32, "it runs at 32×32"), (77, "set its rows and columns")])
async def test_an_open_size_is_fitted_to_the_dense_layer_or_pointed_at(app, client, side, words):
    net = Net(("n", 3, "h", "w"))
    net.dense(net.Flatten(net.conv("x", 3, 1)), side**2, 3)
    reply = await dropped(client, saved("net.onnx", net.content()))
    assert words in (await client.get(reply.headers["location"])).text
    address = "/models/setup?scene=" + (await offered(client, reply))["imagenet"]
    sized = await client.post(address, data={"rows": side, "columns": side})
    assert (await run_of(app, sized.headers["location"])).network.fault is None
    asked = "imagenet" if side == 32 else {"preset": "imagenet", "size": side}
    assert convlens.load("net.onnx", preprocess=asked).output().shape == (3,)


@pytest.mark.parametrize("name", ["a.gif", "A.HEIC"])
async def test_a_gif_or_heic_beside_a_model_is_used(client, name):
    content = photo(form="GIF") if name == "a.gif" else (CASES / "turned.heic").read_bytes()
    reply = await dropped(client, ("net.onnx", classifier().content()), (name, content))
    assert "Here is your picture" in (await client.get(reply.headers["location"])).text


@pytest.mark.parametrize(
    "files", [["data.yaml"], ["scan.tiff"], ["other.onnx.data"], ["bad.png"], ["a.txt", "b.txt"]]
)
async def test_a_file_that_is_not_used_is_named(client, files):
    reply = await dropped(
        client, ("net.onnx", classifier().content()), *((name, b"a\nb\nc") for name in files)
    )
    assert reply.status_code == 422 and all(name in reply.text for name in files)


@pytest.mark.parametrize(
    ("bias", "folded"), [("onnx::Conv_21", True), ("0.weight_bias", True), ("0.bias", False)]
)
async def test_the_page_says_when_batch_norm_was_folded_in(client, bias, folded):
    net = classifier()
    net.weights[1].name = net.nodes[0].input[2] = bias
    token = (await offered(client, await dropped(client, ("net.onnx", net.content()))))["unit"]
    for page in ("/", "/overview", "/counts"):
        assert ("folded into at least 1 conv" in (await client.get(f"{page}?scene={token}")).text) == folded


def test_a_model_that_stops_at_its_first_node_has_no_output():
    net = Net()
    net.Sin("x")
    saved("net.onnx", net.content())
    with pytest.raises(convlens.SceneError, match="Sin"):
        convlens.load("net.onnx").output()


def test_a_file_past_the_limits_is_counted_but_not_run(monkeypatch, capsys):
    saved("net.onnx", classifier().content())
    for limit in ("model_bytes", "weights"):
        monkeypatch.setattr(LIMITS, limit, 100)
    main(["summary", "net.onnx", "--json"])
    assert json.loads(capsys.readouterr().out)["parameters"] == (27 + 1) * 4 + (4 + 1) * 3
    with pytest.raises(convlens.SceneError, match="CONVLENS_MAX_WEIGHTS"):
        convlens.load("net.onnx").output()


def test_weights_are_found_in_a_subfolder_but_never_outside():
    Path("model/weights").mkdir(parents=True)
    saved("whole.onnx", classifier().content())
    options = {"save_as_external_data": True, "location": "weights/w.bin", "size_threshold": 0}
    onnx.save(classifier().model(), "model/net.onnx", **options)
    outputs = (
        convlens.Scene(noise(3, 16, 16), model=each).output() for each in ("model/net.onnx", "whole.onnx")
    )
    np.testing.assert_array_equal(*outputs)

    outside = Path("model/weights/w.bin").rename("w.bin").resolve()
    Path("model/weights/w.bin").symlink_to(outside)
    model = onnx.load("model/net.onnx", load_external_data=False)
    for location in ("weights/w.bin", "../w.bin", str(outside)):
        for tensor in model.graph.initializer:
            tensor.external_data[0].value = location
        saved("model/net.onnx", model.SerializeToString())
        with pytest.raises(convlens.SceneError, match=r'"w\.bin", which is missing'):
            convlens.load("model/net.onnx")
