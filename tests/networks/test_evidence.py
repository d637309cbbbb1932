"""Heat maps, against their definitions worked out with SciPy."""

import re

import numpy as np
import pytest
from scipy.signal import convolve2d, correlate2d

import convlens
from convlens.engine.cursor import Cursor
from convlens.engine.scores import last_maps
from convlens.errors import SceneError
from convlens.picture.catalogue import view_of
from tests.picture.test_fitting import SPACES, faults
from tests.support.scenes import numbers, run_of

pytestmark = pytest.mark.anyio

RNG = np.random.default_rng(8)
IMAGE, KERNELS, DENSE = numbers(RNG, 2, 11, 7), numbers(RNG, 3, 2, 3, 2), numbers(RNG, 4, 3)
DENSE[2] = 3, -2.5, 0.75
LAYERS = [
    {"type": "conv", "weights": KERNELS.tolist()},
    {"type": "relu"},
    {"type": "global_avg_pool"},
    {"type": "dense", "weights": DENSE.tolist()},
    {"type": "softmax"},
]
SCENE = {"input": IMAGE.tolist(), "layers": LAYERS}


def maps_of(image):
    return np.array(
        [sum(correlate2d(*pair, "valid") for pair in zip(image, each, strict=True)) for each in KERNELS]
    ).clip(0)


def logit(image):
    return DENSE[2] @ maps_of(image).mean(axis=(1, 2))


def by_hand(method):
    maps = maps_of(IMAGE)
    if method == "grad_cam":
        return np.tensordot(DENSE[2] / maps[0].size, maps, 1).clip(0)
    if method == "gradient":
        arrived = DENSE[2, :, None, None] / maps[0].size * (maps > 0)
        return np.abs([sum(map(convolve2d, arrived, KERNELS[:, channel])) for channel in (0, 1)]).max(axis=0)
    falls = np.full((5, 7, 11, 7), np.nan)
    for number, top in enumerate((0, 2, 4, 6, 7)):
        for left in range(7):
            covered = IMAGE.copy()
            covered[:, top : top + 4, left] = 0
            falls[number, left, top : top + 4, left] = logit(IMAGE) - logit(covered)
    return np.nanmean(falls, axis=(0, 1))


@pytest.mark.parametrize("method", ["grad_cam", "gradient", "occlusion"])
async def test_each_method_explains_the_logit(client, method):
    reply = await client.post("/api/v1/heatmap", json=SCENE | {"class": 2, "method": method})
    assert by_hand(method).any()
    np.testing.assert_allclose(reply.json()["values"], by_hand(method), atol=1e-12)
    np.testing.assert_array_equal(convlens.Scene(IMAGE, LAYERS).heatmap(method, 2), reply.json()["values"])


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"class": 4}, "there is no class 4"),
        ({"layer": 3}, "needs a layer of maps"),
        ({"layer": 9}, "there is no layer 9"),
        ({"layer": 0, "method": "occlusion"}, "only grad_cam"),
        ({"layers": LAYERS[:2]}, "a score for each class"),
    ],
)
async def test_a_refusal_names_its_cause(client, changes, cause):
    reply = await client.post("/api/v1/heatmap", json=SCENE | changes)
    assert (reply.status_code, cause in reply.json()["detail"]) == (422, True), reply.text


def test_a_grad_cam_cell_is_a_sum():
    run = run_of(SCENE)
    view = view_of(run, Cursor.on(run.network, 1, picture="grad_cam", for_class=2))
    for cell in np.ndindex(view.heat.shape):
        shown = float(re.search("data-value='(.*?)'", view.svg((0, *cell)))[1])
        assert shown == pytest.approx(max(0, view.step((0, *cell)).terms.amounts.sum()))
        assert shown == pytest.approx(by_hand("grad_cam")[cell])


@pytest.mark.parametrize("scene", [SCENE, "digits", "whole-network"], ids=["signed", "digits", "whole"])
def test_heat_maps_fit_every_space(scene):
    run = run_of(scene)
    for picture in ("grad_cam", "saliency", "occlusion"):
        cursor = Cursor.on(run.network, last_maps(run.network), picture=picture)
        assert [fault for space in SPACES for fault in faults(view_of(run, cursor, space), cursor.cell)] == []


async def test_why_opens_on_a_heat_map_and_the_trail_is_one_click_on(client):
    page = (await client.get("/why?scene=digits")).text
    assert "Evidence for “3”" in page
    trail = re.search('id="finish" class="button" href="(.*?)"', page)[1].replace("&amp;", "&")
    assert "The trail so far" in (await client.get(trail)).text
    assert "Evidence for “8”" in (await client.get("/why?scene=digits&for_class=8&picture=saliency")).text


@pytest.mark.parametrize("picture", ["grad_cam", "saliency", "occlusion"])
async def test_a_vector_has_no_heat_map_on_any_page(client, picture):
    link = convlens.Scene([1, 2, 3], [{"type": "dense", "units": 2}]).link()
    reply = await client.get(f"/?{link.partition('?')[2]}&picture={picture}")
    assert (reply.status_code, "needs a scene that reads maps" in reply.text) == (422, True)


def test_an_export_of_grad_cam_is_of_the_same_layer_as_the_heat_map():
    scene = convlens.load("digits")
    assert scene.heatmap().shape == scene.output(5).shape[1:]
    assert scene.figure("txt", picture="grad_cam") == scene.figure("txt", 5, picture="grad_cam")


@pytest.mark.parametrize("given", [1.5, "3"])
def test_a_class_is_a_whole_number(given):
    with pytest.raises(SceneError, match="a class is a whole number"):
        convlens.load("digits").heatmap(for_class=given)
