"""A whole network as volumes: it fits, its figures are right, and nothing is run for it."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest

import convlens
from convlens.engine.cursor import Cursor
from convlens.engine.network import Network
from convlens.engine.run import DryRun, Run
from convlens.picture.catalogue import view_of
from convlens.picture.drawing.space import WALL
from convlens.scene.blueprint import resolve
from convlens.scene.examples import CLASSICS, MENU, example
from convlens.scene.keeping.store import Store
from convlens.scene.layers import KINDS
from convlens.scene.schema import read_scene
from tests.picture.test_fitting import SPACES, faults
from tests.support.scenes import random_network

PARAMETERS = {"lenet5": 61_706, "alexnet": 61_100_840, "vgg16": 138_357_544, "resnet18-untrained": 11_689_512}
DEEP = {
    "input": {"shape": [1, 400, 400]},
    "layers": [{"type": "conv", "filters": 2 + at % 7, "kernel": 2} for at in range(300)],
}


@pytest.fixture
def volumes(tmp_path):
    def view(scene, space=WALL, layer=0):
        network = Network(
            resolve(example(scene) if isinstance(scene, str) else read_scene(scene), Store(tmp_path))
        )
        return view_of(DryRun(network), Cursor.on(network, layer, picture="volumes"), space)

    return view


@pytest.fixture
def no_run(monkeypatch):
    monkeypatch.setattr(Run, "__init__", lambda *_: pytest.fail("the scene was run"))


def test_any_network_fits_every_space(volumes):
    rng = np.random.default_rng(14)
    scenes = [
        *CLASSICS,
        *MENU["Larger networks"],
        "residual",
        DEEP,
        *(random_network(rng, kind)[0] for kind in KINDS),
    ]
    views = (volumes(scene, space) for scene in scenes for space in SPACES)
    assert [
        (each.network.blueprint.title, each.space, fault)
        for each in views
        for fault in faults(each, each.cursor.cell)
    ] == []


def test_resnet_is_one_row_with_its_blocks_folded(volumes):
    view = volumes("resnet18-untrained")
    titles = [station.title for station in view.stations]
    assert len(view.bands) == 1
    assert titles == ["Input", "Conv", "Max pool", *["Block ×2"] * 4, "Average", "Dense"]
    # torchvision's conv1 with bn1, then layer1 to layer4, and fc.
    assert [each.parameters for each in view.stations if each.parameters] == [
        9536,
        147_968,
        525_568,
        2_099_712,
        8_393_728,
        513_000,
    ]


def test_volumes_are_to_scale(volumes):
    maps = [
        solid for stack in volumes("alexnet").bands[0].stacks for solid in stack.solids if not solid.is_rod
    ][1:]
    assert len(maps) == 8
    assert np.ptp([each.tall / each.cells[1] for each in maps]) < 1e-9
    assert np.ptp([each.deep / each.cells[0] for each in maps]) < 1e-9


def test_a_column_goes_through_the_channels_that_its_filter_reads(volumes):
    conv = {"type": "conv", "filters": 6, "groups": 3, "kernel": [2, 3], "stride": 2, "padding": 1}
    view = volumes({"input": {"shape": [6, 5, 7]}, "layers": [conv]})
    given = view.bands[0].stacks[0].solids[0]
    assert given.faces(((4, 6), (0, 1), (3, 6)))[0] in view.frame((5, 0, 2)).live


@pytest.mark.anyio
@pytest.mark.parametrize(("name", "parameters"), PARAMETERS.items())
async def test_the_classics_open_count_and_export_with_no_run(client, no_run, name, parameters):
    shown = f"scene={name}&layer=2&picture=volumes"
    for path in (
        f"/?scene={name}",
        f"/counts?scene={name}",
        f"/?{shown}",
        f"/frames?{shown}&start=0&count=2",
    ):
        assert f"{parameters:,}" in (await client.get(path)).text
    for path in (f"/export?{shown}", f"/share?{shown}"):
        assert (await client.get(path)).status_code == 200
    svg = (await client.get(f"/export/step.svg?{shown}&caption=1")).text
    assert f"{parameters:,} parameters" in "".join(ElementTree.fromstring(svg).itertext())
    assert convlens.load(name).figure("svg", 2, picture="volumes").decode() == svg


@pytest.mark.anyio
async def test_the_overview_of_a_long_network_has_its_volumes_as_a_map(client):
    layers = [{"type": "conv", "filters": 2, "kernel": 2}, {"type": "relu"}] * 14
    link = (
        await client.post("/api/v1/links", json={"input": {"shape": [1, 16, 16]}, "layers": layers})
    ).json()["url"]
    page = (await client.get("/overview?" + link.partition("?")[2].partition("&")[0])).text
    spans = [
        range(int(first), int(last) + 1) for first, last in re.findall(r"data-layers='(\S+) (\S+)'", page)
    ]
    assert [layer for span in spans for layer in span] == list(range(-1, 28))
