"""Every layer type goes through every consumer. A new type is tested here as soon as its spec exists."""

import ast
import re
from xml.etree import ElementTree

import numpy as np
import pytest

from convlens.engine.counts import count
from convlens.engine.cursor import Cursor
from convlens.engine.field import reach, receptive_field
from convlens.engine.network import INPUT
from convlens.picture.catalogue import PICTURES
from convlens.picture.code import FRAMEWORKS
from convlens.scene.keeping.links import carried_token
from convlens.scene.layers import KINDS
from convlens.scene.schema import read_scene
from tests.export.test_arithmetic import LATEX, PLAIN, check_equations, equations
from tests.support.scenes import run_of, scene_ending_in
from tests.support.workbench import Bench

pytestmark = [pytest.mark.anyio, pytest.mark.parametrize("kind", KINDS)]


def last_cursor(run):
    """Off the centre and the diagonal, so that swapped axes show."""
    layer = len(run.outputs) - 1
    return Cursor(
        layer, tuple(min(at, size - 1) for at, size in zip((1, 2, 1), run.network.shape(layer), strict=False))
    )


async def test_pages_and_exports_show_its_value(kind, client):
    scene = scene_ending_in(kind)
    run = run_of(scene)
    cursor = last_cursor(run)
    value, query = run.outputs[-1][cursor.cell], {"scene": carried_token(read_scene(scene)), **cursor.query()}

    async def get(path, **more):
        return (await client.get(path, params=query | more)).raise_for_status().text

    for path in ("/", "/overview", "/wiring", "/workbench", "/export/step.svg"):
        assert float(re.search(r"data-value='(.*?)'", await get(path))[1]) == value, path
    trail = await get("/why", trail=f"{cursor.layer}-{run.position_of(cursor.layer, cursor.cell)}")
    assert f"data-value='{repr(float(value)).removesuffix('.0')}'" in trail and "data-term=" in trail
    assert run.network.layers[-1].title in await get("/counts")
    assert '"pieces"' in await get("/frames", start=0, count=2)
    for picture in PICTURES:
        reply = await client.get("/export/step.svg", params=query | {"picture": picture})
        assert (
            ElementTree.fromstring(reply.text).tag.endswith("svg")
            if reply.is_success
            else "this picture" in reply.text.lower()
        )

    text = await get("/export/step.txt")
    assert float(text.split()[-1].replace("−", "-")) == pytest.approx(value, abs=1e-4)
    check_equations(equations(text, PLAIN) + equations(await get("/export/step.tex"), LATEX))
    for framework in FRAMEWORKS:
        names = {
            node.id
            for node in ast.walk(ast.parse(await get("/share/code", framework=framework)))
            if isinstance(node, ast.Name)
        }
        assert f"{kind}_{cursor.layer}" in names

    place = {"layer": cursor.layer, "cell": cursor.cell}
    step = (await client.post("/api/v1/explain", json=scene | place)).raise_for_status().json()["step"]
    assert step["value"] == value and step["kind"]


def test_its_terms_wiring_and_counts_agree_with_its_arithmetic(kind):
    """The oracle: move each cell that the layer is given, and see whether the output cell moves."""
    run = run_of(scene_ending_in(kind))
    network, layer, (index, cell, *_) = run.network, run.network.layers[-1], last_cursor(run)
    terms, inputs = run.step(index, cell).terms.from_cells(), run.inputs(index)
    moving = set()
    for place, feed in enumerate(layer.feeds):
        for position in range(inputs[place].size):
            for change in (50, -0.01, -50):
                moved = [each.copy() for each in inputs]
                moved[place].flat[position] = max(1e-3, moved[place].flat[position] + change)
                if layer.forward(moved)[cell] != run.outputs[-1][cell]:
                    moving.add((feed.number, position))
    masks = receptive_field(network, index, cell)
    wired = {(feed.number, int(at)) for feed in layer.feeds for at in np.flatnonzero(masks[feed.number])}
    sources = {terms.source(term) for term in range(len(terms))}
    assert moving == wired
    assert sources <= wired and (sources == wired or terms.rule == "function")
    assert terms.inputs.tolist() == [
        run.values(at).flat[position] for at, position in map(terms.source, range(len(terms)))
    ]
    if terms.rule != "function":
        combine = {"sum": np.sum, "max": np.max, "product": np.prod, "copy": np.ndarray.item}[terms.rule]
        assert combine(terms.amounts) + (terms.bias or 0) == pytest.approx(run.outputs[-1][cell])

    for feed in layer.feeds:
        for position in range(0, run.values(feed.number).size, 7):
            source = run.cell_at(feed.number, position)
            given = [np.zeros(each.shape, bool) for each in layer.feeds]
            given[layer.feeds.index(feed)][source] = True
            assert layer.reaches(given)[cell] == ((feed.number, position) in wired)
            assert index in reach(network, feed.number, source)
    fanned = {
        (fan.source, at) for fan in layer.fans() for at in fan.reads(cell[0], network.shape(fan.source)[0])
    }
    whole_map = np.zeros(layer.shape, bool)
    whole_map[cell[0]] = True
    read = zip(layer.feeds, layer.reads(whole_map), strict=True)
    assert fanned == {(feed.number, int(at)) for feed, mask in read for at in np.nonzero(mask)[0]}

    def span(cell):
        """Of all the maps at one place, since the next layer may read them all."""
        cells = [(own, *cell[1:]) for own in range(layer.shape[0])] if cell[1:] else [cell]
        seen = np.nonzero(sum(receptive_field(network, index, each)[INPUT] for each in cells))
        return [np.ptp(each) + 1 for each in seen[1:]]

    widest = np.max([span(each) for each in np.ndindex(layer.shape) if not (each[1:] and each[0])], axis=0)
    assert count(network).layers[-1].receptive_field == tuple(widest)


async def test_the_workbench_adds_it(kind, app, client):
    bench = await Bench(app, client).start(
        {"input": np.full((1, 4, 4), 2).tolist(), "layers": [{"type": "relu"}]}
    )
    run = await bench.edit("add", kind)
    assert (run.network.fault, run.network.layers[-1].type) == (None, kind)
