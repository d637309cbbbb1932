"""The pages for real networks, without a browser."""

import html
import re

import numpy as np
import pytest

from convlens.web.pages.networks.draw import INK_SIDE
from tests.support.networks import classifier, dropped, offered, photo

pytestmark = pytest.mark.anyio

FIELDS = {"rows": "16", "columns": "16", "black": "0", "white": "1", "mean": "0", "deviation": "1"}


async def opened_model(client, *files, net=None, choice="unit"):
    reply = await dropped(client, ("net.onnx", (net or classifier()).content()), *files)
    return (await offered(client, reply))[choice]


async def run_behind(app, reply):
    assert reply.status_code == 303, reply.text
    return (await app.state.services.open(reply.headers["location"].partition("=")[2])).run


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("/overview?scene=digits&layer=99", "no layer 99"),
        ("/overview?scene=digits&scale=loud", "should be"),
        ("/overview/maps?scene=digits&layer=-2", "no layer -2"),
        ("/overview/maps.png?scene=digits&layer=0&first=8", "no map 8"),
        ("/why?scene=digits&trail=8-3.0.256", "no term 256"),
        ("/why?scene=digits&trail=-1-0.0", "no term 0"),
        ("/why?scene=digits&trail=8-10", "no cell at position 10"),
        ("/why?scene=digits&trail=8;3", "should look like"),
        ("/why/classes?scene=residual", "does not end in classes"),
        ("/draw?scene=residual", "does not hold a drawing"),
        ("/models/setup?scene=residual", "not a model"),
        ("/models/choose?scenes=residual", "not a model"),
        ("/models/choose?scenes=digits,residual", "not a model"),
    ],
)
async def test_a_damaged_address_is_explained(client, address, cause):
    reply = await client.get(address)
    assert reply.status_code == 422 and cause in reply.text


@pytest.mark.parametrize(
    "scene", ["two-channels", "residual", "transposed", "padded", "photo-edges", "tiny-vgg"]
)
async def test_every_stop_of_a_trail_has_a_page(client, scene):
    end = (await client.get("/why", params={"scene": scene, "finish": 1})).text
    assert 'data-layer="-1"' in end
    for address in re.findall(r'id="trail\d+"[^>]* href="([^"]+)"', end):
        assert "data-value" in (await client.get(html.unescape(address))).text


async def test_a_trail_in_a_link_keeps_its_meaning(client):
    page = (await client.get("/why?scene=digits&trail=8-3.0.184.0.3.0.57")).text
    assert 'data-layer="2" data-cell="2,6,3"' in page


async def test_drawing_never_writes_to_the_store(client, tmp_path):
    rng = np.random.default_rng(0)
    # Noise at the size of the final cells compresses worst.
    for cells in (1, 12, 21, 28, INK_SIDE):
        ink = (
            rng.integers(0, 256, (cells, cells), dtype=np.uint8)
            .repeat(INK_SIDE // cells, 0)
            .repeat(INK_SIDE // cells, 1)
        )
        reply = await client.post("/draw", content=ink.tobytes())
        address = re.search(r'data-address="(/draw[^"]+)"', reply.text)[1]
        assert len(address) < 1400 and address in (await client.get(address)).text
    assert not list((tmp_path / "data").rglob("scene/*"))


async def test_an_empty_pad_gets_no_answer_and_a_broken_one_a_message(client):
    assert "data-class" not in (await client.post("/draw", content=bytes(INK_SIDE**2))).text
    assert (await client.post("/draw", content=b"ink")).status_code == 422


@pytest.mark.parametrize("scene", ["tiny-vgg", "photo-edges", "digits"])
async def test_a_new_picture_is_fitted_to_the_network(app, client, scene):
    before = (await app.state.services.open(scene)).run
    for seed, size in enumerate([(200, 150), (9, 30)]):
        reply = await client.post(
            "/overview/picture", params={"scene": scene}, files={"file": photo(seed, size)}
        )
        run = await run_behind(app, reply)
        assert run.network.fault is None and run.input.shape == before.input.shape
        assert not np.array_equal(run.input, before.input)
        scene = reply.headers["location"].partition("=")[2]


async def test_an_overview_that_the_page_holds_is_not_sent_again(client):
    address = "/overview?scene=digits&layer=0"
    overview = re.search(r'id="(overview-\w+)"', (await client.get(address)).text)[1]
    assert "data-mosaic" not in (await client.get(address, headers={"Convlens-Overview": overview})).text
    assert (
        "data-mosaic"
        in (await client.get(address + "&scale=layer", headers={"Convlens-Overview": overview})).text
    )


async def test_each_field_of_the_preprocessing_reaches_the_input(app, client):
    token = await opened_model(client, ("photo.png", photo()))
    typed = FIELDS | {
        "white": "255",
        "mean": "110,120,130",
        "deviation": "[2 4 8]",
        "order": "bgr",
        "fit": "stretch",
    }
    address = f"/models/setup?scene={token}"
    assert "give the picture again" in (await client.post(address, data=typed)).text
    run = await run_behind(app, await client.post(address, data=typed, files={"picture_file": photo()}))
    expected = (run.network.blueprint.pixels[::-1] - np.reshape([110, 120, 130], (3, 1, 1))) / np.reshape(
        [2, 4, 8], (3, 1, 1)
    )
    assert run.input == pytest.approx(expected)
    assert "stretched" in run.network.blueprint.preprocessing


async def test_preprocessing_reaches_a_digit_models_first_input(app, client):
    token = await opened_model(client, net=classifier((1, 1, 28, 28)))
    typed = FIELDS | {"rows": "28", "columns": "28", "fit": "digit", "mean": "0,1307", "deviation": "0.3081"}
    run = await run_behind(app, await client.post(f"/models/setup?scene={token}", data=typed))
    assert run.input.min() == pytest.approx(-0.1307 / 0.3081)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"mean": "a, b"}, "Mean: "),
        ({"mean": "1, 2"}, "2 mean values for 3 channels"),
        ({"deviation": "0"}, "greater than 0"),
        ({"rows": "20"}, "takes an input of 3×16×16"),
        ({"rows": "1e30"}, "Rows must be"),
        ({"rows": ""}, "Rows: "),
        ({"resize": "8"}, "must be at least its 16"),
        ({"labels": "<i>typed\nb\nc\nd"}, "3 classes, but there are 4 labels; if the first"),
    ],
)
async def test_a_refused_setup_keeps_what_was_typed(client, change, cause):
    typed = FIELDS | {"labels": "<i>typed\nb\nc", "white": "77"} | change
    reply = await client.post(f"/models/setup?scene={await opened_model(client)}", data=typed)
    assert reply.status_code == 422 and cause in reply.text
    assert "&lt;i&gt;typed" in reply.text and 'value="77"' in reply.text


async def test_preprocessing_is_never_silently_ignored(client):
    typed = FIELDS | {"rows": "28", "columns": "28", "fit": "digit"}
    assert (await client.post("/models/setup?scene=digits", data=typed)).status_code == 303
    reply = await client.post("/models/setup?scene=digits", data=typed | {"mean": "0.5"})
    assert reply.status_code == 422 and "choose a picture too" in reply.text
