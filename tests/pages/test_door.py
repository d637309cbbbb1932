import html
import io
import re

import httpx
import numpy as np
import pytest
from PIL import Image
from scipy.signal import correlate

from convlens.engine.run import Run
from convlens.picture.drawing.space import LAPTOP, SIDEWAYS, UPRIGHT, WALL
from convlens.scene.digits import sample_digits
from convlens.scene.keeping.links import carried_token
from convlens.scene.samples import PHOTOS
from convlens.scene.schema import read_scene
from convlens.settings import Settings
from convlens.web.app import create_app
from convlens.web.pages.door import warm
from tests.picture.test_fitting import RESNET_STEM, faults
from tests.support.resnet import install_resnet
from tests.support.scenes import run_of, view_at

pytestmark = pytest.mark.anyio


def found(pattern, page):
    return html.unescape(re.search(pattern, page.text)[1])


def shown(page):
    cell = tuple(map(int, found(r'data-stage data-layer="0" data-cell="(.*?)"', page).split(",")))
    return cell, float(found(r"data-value='(.*?)'", page))


async def test_without_the_photo_network_it_shows_the_digit_network_and_says_how_to_get_it(client, app):
    page = await client.get("/")
    assert "convlens fetch resnet18" in page.text and "answer is 3." in page.text
    (channel, *spot), value = shown(page)
    conv = (await app.state.services.open("digits")).run.network.layers[0]
    expected = correlate(sample_digits()[3], conv.weights[channel, 0], "valid") + conv.bias[channel]
    assert value == pytest.approx(expected[tuple(spot)], abs=1e-5)
    assert shown(await client.get(found(r'id="zoom".*? href="(.*?)"', page))) == shown(page)
    assert "answer is 8." in (await client.get("/?sample=8")).text


async def test_the_photo_network_runs_at_start_up_and_gives_its_own_answer(client, app, monkeypatch):
    shared = app.state.services
    install_resnet(shared.settings.data_dir)
    await warm(shared)
    run = (await shared.open("resnet18")).run
    with monkeypatch.context() as patch:
        patch.setattr(Run, "step", None)
        page = await client.get("/")
        assert (await client.get("/", headers={"User-Agent": "Mobile"})).status_code == 200
    cell, value = shown(page)
    assert value == run.outputs[0][cell]
    assert found("answer is (.*?)\\.<", page) == run.network.blueprint.labels[run.outputs[-1].argmax()]
    assert re.findall(r'href="/\?sample=(\w+)"', page.text) == [*PHOTOS]
    other = await client.get("/?sample=dog&cell=5,6,7")
    assert shown(other)[0] == (5, 6, 7)
    overview = await client.get("/overview/photo?scene=resnet18&photo=dog")
    assert overview.headers["location"].endswith(found(r'data-scene="(.*?)"', other))


@pytest.mark.parametrize(
    ("query", "message"),
    [("sample=x", "no such sample"), ("sample=3&cell=9,0,0", "no cell"), ("sample=dog", "convlens fetch")],
)
async def test_a_bad_address_says_why(client, query, message):
    page = await client.get(f"/?{query}")
    assert 400 <= page.status_code < 500 and message in page.text


@pytest.mark.parametrize("query", ["scene=two-channels", "cell=0,1,1", "present=1", "embed=1"])
async def test_a_scene_a_cursor_or_a_mode_opens_the_walkthrough(client, query):
    assert 'id="scrubber"' in (await client.get(f"/?{query}")).text


@pytest.mark.parametrize("path", ["/", "/?scene={}&cell=0,1,1", "/overview?scene={}"])
async def test_a_shared_link_has_a_title_and_a_picture(tmp_path, path):
    title = '"><b>A & B'
    scene = read_scene({"title": title, "input": [[1, 2], [3, 4]], "layers": [{"type": "relu"}]})
    app = create_app(Settings(data_dir=tmp_path, public_url="https://school.example/cnn"))
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://localhost") as client:
        page = await client.get(path.format(carried_token(scene)))
        assert found(r'"og:title" content="(.*?)">', page).endswith(title if "?" in path else "network see")
        address = found(r'"og:image" content="https://school.example(/cnn/.*?)">', page)
        picture = Image.open(io.BytesIO((await client.get(address)).content))
    assert picture.width == 1200 and np.ptp(picture.convert("L")) > 200


@pytest.mark.parametrize("space", [WALL, LAPTOP, UPRIGHT, SIDEWAYS], ids=str)
def test_the_picture_fits_every_space(space):
    head = [{"type": "max_pool", "kernel": 2}, {"type": "flatten"}, {"type": "dense", "units": 3}]
    named = {"layers": [*RESNET_STEM["layers"], *head, {"type": "softmax"}], "labels": ["W" * 30, "b", "c"]}
    strip = {"input": {"shape": [1, 3, 40]}, "layers": [{"type": "conv", "filters": 2, "kernel": [1, 9]}]}
    for scene in (RESNET_STEM, RESNET_STEM | named, strip):
        view = view_at(run_of(scene), 0, picture="glance", space=space)
        assert list(faults(view, (1, 2, 3))) == []
