import ast
import html
import io
import re

import httpx
import numpy as np
import pytest
import segno
from PIL import Image

import convlens
from convlens.scene.keeping.links import carried_token
from convlens.scene.schema import read_scene
from convlens.settings import Settings
from convlens.web.app import create_app

pytestmark = pytest.mark.anyio

AWKWARD = '"><script>alert(1)</script>\' """ \\'


def visitor(folder, address="http://localhost", **settings):
    app = create_app(Settings(data_dir=folder, **settings))
    return httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url=address)


@pytest.mark.parametrize(
    ("address", "settings", "origin"),
    [
        ("http://192.0.2.7:8000", {"host": "0.0.0.0"}, "http://192.0.2.7:8000"),
        ("http://localhost", {"public_url": "https://example.org/cnn/"}, "https://example.org/cnn"),
    ],
)
async def test_the_code_holds_the_address_that_others_can_reach(tmp_path, address, settings, origin):
    page = (await visitor(tmp_path, address, **settings).get("/share?scene=padded&layer=0&cell=0,1,2")).text
    link = f"{origin}/?scene=padded&layer=0&cell=0,1,2"
    assert f'value="{html.escape(link)}"' in page
    assert re.search(r' d="[^"]+"', segno.make_qr(link, error="L").svg_inline())[0] in page


@pytest.mark.parametrize(
    ("address", "settings", "advice"),
    [
        ("http://localhost", {}, "convlens serve --host 0.0.0.0"),
        ("http://[::1]", {"host": "::1"}, "convlens serve --host 0.0.0.0"),
        ("http://127.0.0.1", {"host": "0.0.0.0"}, "127.0.0.1 means the phone itself"),
        ("http://0.0.0.0", {"host": "0.0.0.0"}, "0.0.0.0 means the phone itself"),
        ("http://localhost", {"public_url": "http://localhost:9"}, "works only on this computer"),
    ],
)
async def test_there_is_no_code_that_a_phone_could_not_open(tmp_path, address, settings, advice):
    page = (await visitor(tmp_path, address, **settings).get("/share")).text
    assert advice in page
    assert "QR code of the link" not in page


async def test_a_saved_scene_carries_its_picture_to_another_server(tmp_path):
    here, there = visitor(tmp_path / "here"), visitor(tmp_path / "there")
    Image.fromarray(np.arange(60, dtype=np.uint8).reshape(4, 5, 3)).save(file := io.BytesIO(), "PNG")
    image = (await here.post("/api/v1/images", files={"file": file.getvalue()})).json()["id"]
    scene = {"title": AWKWARD, "input": {"image": image}, "layers": [{"type": "max_pool", "kernel": 2}]}
    query = {"scene": carried_token(read_scene(scene))}
    assert "opens only here" in (await here.get("/share", params=query)).text
    saved = await here.get("/share/scene.json", params=query)
    assert saved.headers["content-disposition"] == 'attachment; filename="script-alert-1-script.json"'
    assert (saved.json()["version"], saved.json()["title"]) == (1, AWKWARD)
    expected = (await here.post("/api/v1/forward", json=scene)).json()
    assert (await there.post("/api/v1/forward", json=saved.json())).json() == expected


@pytest.mark.parametrize("title", ["Übung", "U\u0308bung"])
async def test_a_saved_scene_is_named_in_its_own_letters(client, title):
    token = carried_token(read_scene({"title": title, "input": [1]}))
    saved = await client.get("/share/scene.json", params={"scene": token})
    assert saved.headers["content-disposition"] == "attachment; filename*=utf-8''%C3%BCbung.json"


@pytest.mark.parametrize(("layer", "cell"), [(2, "1,0,1"), (4, "2"), (-1, "0,5,4")])
async def test_a_saved_scene_opens_at_its_landing(client, tmp_path, layer, cell):
    dialog = await client.get("/share", params={"scene": "whole-network", "layer": layer, "cell": cell})
    saved = await client.get(html.unescape(re.search(r'href="(/share/scene.json.*?)"', dialog.text)[1]))
    bench = await client.post("/workbench/edit?scene=padded&do=open", content=saved.content)
    assert f'data-layer="{layer}" data-cell="{cell}"' in bench.text
    (path := tmp_path / "scene.json").write_bytes(saved.content)
    copy = convlens.load(path).save(tmp_path / "copy.json")
    assert convlens.load(copy).link().endswith(f"&layer={layer}&cell={cell}")
    assert convlens.load(copy).token() == convlens.load(copy, landing=None).token()


async def test_users_words_stay_text(client):
    def token(words):
        layers = [
            {"type": "conv", "name": words, "weights": [[2]]},
            {"type": "add", "from": [words, "input"]},
        ]
        return carried_token(read_scene({"title": words, "input": [[1, 2]], "layers": layers}))

    for path in ("/share", "/counts", "/wiring"):
        page = await client.get(path, params={"scene": token(AWKWARD)})
        assert page.status_code == 200
        assert (
            "<script>alert"
            not in html.unescape(page.text.partition('id="share-embed"')[2]).partition("</iframe>")[0]
        )
        assert "<script>alert" not in page.text
    for framework in ("pytorch", "keras"):
        plain, awkward = [
            (await client.get("/share/code", params={"scene": token(words), "framework": framework})).text
            for words in ("plain", AWKWARD)
        ]
        assert plain != awkward
        assert ast.dump(ast.parse(plain)) == ast.dump(ast.parse(awkward))


async def test_a_large_network_keeps_its_numbers_in_a_file(client):
    scene = {"input": {"shape": [300]}, "layers": [{"type": "dense", "units": 300}]}
    query = {"scene": carried_token(read_scene(scene)), "framework": "keras"}
    code = (await client.get("/share/code", params=query)).text
    numbers = np.load(io.BytesIO((await client.get("/share/numbers.npz", params=query)).content))
    assert len(code) < 2000
    assert set(re.findall(r'numbers\["(.+?)"\]', code)) == set(numbers) == {"input", "dense_0.0", "dense_0.1"}


@pytest.mark.parametrize(
    "address",
    [
        "/share?scene=1.broken",
        "/share?layer=9",
        "/share/code?framework=jax",
        "/counts?scene=nothing",
        "/wiring?layer=0&cell=0,99,0",
        "/frames?picture=wiring&scene=padded&layer=7&start=0&count=1",
    ],
)
async def test_a_bad_address_gets_a_message(client, address):
    reply = await client.get(address)
    assert (reply.status_code, "data-problem" in reply.text) == (422, True)
