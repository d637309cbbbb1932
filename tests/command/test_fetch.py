"""convlens fetch, against a hub on this computer."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from safetensors.numpy import load

from convlens.cli import main
from convlens.scene.keeping.store import Store
from convlens.scene.samples import PHOTOS
from tests.support.resnet import install_resnet, made_up_weights, published_as


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.send_response(self.server.status)
        self.send_header("Content-Length", len(made_up_weights()))
        self.end_headers()
        self.wfile.write(self.server.body)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Hub) as server, published_as(made_up_weights()):
        server.asked, server.status, server.body = [], 200, made_up_weights()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("CONVLENS_DATA_DIR", str(tmp_path / "data"))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.anyio
async def test_a_running_server_says_how_to_get_it_and_then_has_it(hub, client, capsys):
    scene = {"model": "resnet18", "input": {"image": "dog"}}
    for reply in (
        await client.get("/overview?scene=resnet18"),
        await client.post("/api/v1/summary", json=scene),
    ):
        assert reply.status_code == 422
        assert "convlens fetch resnet18" in reply.text
    assert hub.asked == []

    main(["fetch", "resnet18"])
    assert "100%" in capsys.readouterr().err
    main(["fetch", "resnet18"])
    assert hub.asked == ["/timm/resnet18.a1_in1k/resolve/main/model.safetensors"]

    layers = (await client.post("/api/v1/summary", json=scene)).json()["layers"]
    assert sum(layer["parameters"] for layer in layers) == 11_689_512
    modules = {key.rpartition(".")[0] for key in load(made_up_weights())}
    assert {layer["name"] for layer in layers if layer["parameters"]} == modules
    assert [layer["type"] for layer in layers].count("batch_norm") == 20


@pytest.mark.parametrize(
    ("status", "body", "words"),
    [
        (404, lambda _: b"", "Not Found.*--file"),
        (200, lambda weights: weights[:100_000], "ended after 100,000"),
        (200, lambda weights: weights[:-1] + bytes([weights[-1] ^ 1]), "checksum"),
    ],
)
def test_a_failed_download_leaves_nothing_behind(hub, tmp_path, status, body, words):
    hub.status, hub.body = status, body(made_up_weights())
    with pytest.raises(SystemExit, match=words):
        main(["fetch", "resnet18"])
    assert list(tmp_path.iterdir()) == []


def test_a_named_file_needs_no_hub_and_must_be_the_right_one(hub, tmp_path):
    file = tmp_path / "model.safetensors"
    file.write_bytes(b"other weights")
    with pytest.raises(SystemExit, match="checksum"):
        main(["fetch", "resnet18", "--file", str(file)])
    file.write_bytes(made_up_weights())
    main(["fetch", "resnet18", "--file", str(file)])
    main(["store", "prune", "--older-than", "0"])
    assert Store(tmp_path / "data").named("resnet18")
    assert hub.asked == []


def test_fetching_again_repairs_a_damaged_copy(hub, tmp_path):
    install_resnet(tmp_path / "data")
    next((tmp_path / "data/v1/model").iterdir()).write_bytes(b"cut")
    with pytest.raises(SystemExit, match="damaged; `convlens fetch resnet18` repairs it"):
        main(["summary", "resnet18"])
    main(["fetch", "resnet18"])
    main(["summary", "resnet18"])


@pytest.mark.anyio
async def test_imagenet_names_suit_any_network_of_a_thousand_classes(client):
    async def link(units):
        dense = {
            "type": "dense",
            "weights": [[0]] * units,
            "bias": np.eye(units)[units // 1000 * 967].tolist(),
        }
        reply = await client.post("/api/v1/links", json={"input": [1], "layers": [dense]})
        return reply.json()["url"].partition("?")[2]

    assert (
        "espresso" in (await client.get(f"/overview/imagenet?{await link(1000)}", follow_redirects=True)).text
    )
    assert (await client.get(f"/overview/imagenet?{await link(10)}")).status_code == 422


@pytest.mark.anyio
async def test_every_sample_photo_has_a_small_thumbnail_and_suits_any_photo_network(client):
    assert 500 < len((await client.get("/samples/photos.webp")).content) / len(PHOTOS) < 1500
    page = await client.get("/overview/photo?scene=photo-edges&photo=dog", follow_redirects=True)
    assert page.status_code == 200
    assert (await client.get("/overview/photo?scene=photo-edges&photo=none")).status_code == 404
    assert (await client.get("/overview/photo?scene=padded&photo=dog")).status_code == 422
