"""The overview's picture: what its tiles hold, and how its columns are wired."""

import io
from itertools import pairwise
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from convlens.picture.drawing.colour import heat_png
from convlens.picture.overview.drawing import overview_svg
from convlens.picture.overview.layout import OverviewLayout, all_maps
from tests.networks.test_terms import GATED
from tests.support.scenes import run_of

ODD = [
    {"input": [3]},
    {"input": {"shape": [1, 1, 900]}, "layers": [{"type": "relu"}, {"type": "flatten"}]},
    {"input": {"shape": [3, 700, 2]}, "layers": [{"type": "conv", "filters": 40, "kernel": 1}]},
    {"input": {"shape": [2048, 7, 7]}, "layers": [{"type": "flatten"}, {"type": "dense", "units": 30}]},
    {"input": [[1, 2]], "layers": [{"type": "relu"}, {"type": "dense", "weights": [[1]]}]},
    {"input": [[0, 0], [0, 0]], "layers": [{"type": "flatten"}]},
    {"input": {"image": "cat"}},
]


def pixels(png):
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGBA"))


@pytest.mark.parametrize("per_layer", [False, True])
def test_each_tile_is_its_own_map(per_layer):
    run = run_of({"input": {"shape": [2, 9, 7]}, "layers": [{"type": "conv", "filters": 70, "kernel": 3}]})
    values = run.outputs[0]
    for mosaic in (OverviewLayout(run).mosaic(0), all_maps(0, values.shape).turned_to(64)):
        sprite = pixels(mosaic.png(values, per_layer=per_layer))
        for slot, channel in enumerate(mosaic.maps):
            row, lane = divmod(slot, mosaic.lanes)
            down, across = (
                (start * pitch + (np.arange(cells) + 0.5) * tile / cells).astype(int)
                for start, pitch, tile, cells in zip(
                    (row, lane), mosaic.pitch[::-1], mosaic.tile[::-1], (7, 5), strict=True
                )
            )
            alone = pixels(heat_png(values[channel], np.abs(values).max() if per_layer else None))
            assert (sprite[np.ix_(down, across)] == alone).all()


@pytest.mark.parametrize("scene", ["residual", "depthwise", "transposed", "whole-network", GATED])
def test_links_agree_with_the_engines_wiring(scene):
    run = run_of(scene)
    for column in OverviewLayout(run).columns[1:]:
        layer = run.network.layers[column.mosaic.layer]
        for own in range(layer.shape[0]):
            marked = np.zeros(layer.shape, bool)
            marked[own] = True
            for link, mask in zip(column.fans, layer.reads(marked), strict=True):
                wired = np.flatnonzero(mask.reshape(len(mask), -1).any(axis=1))
                assert list(link.reads(own, len(mask))) == wired.tolist()


def test_maps_shrink_as_the_layers_do_and_tiny_vgg_is_shown_whole():
    plan = OverviewLayout(run_of("tiny-vgg"))
    widths = [plan.column(index).mosaic.width for index in (0, 4, 9)]
    assert widths == sorted(widths, reverse=True) and widths[0] > 1.5 * widths[-1]
    assert plan.fits and all(column.mosaic.is_whole for column in plan.columns)


def test_skips_are_the_connections_that_pass_a_column():
    skips = [(source.title, target.title) for source, target in OverviewLayout(run_of("residual")).skips]
    assert skips == [("Input", "Add"), ("Add", "Multiply"), ("Input", "Concat")]


@pytest.mark.parametrize("scene", ["tiny-vgg", "digits", "photo-edges", *ODD])
def test_any_scene_gives_a_picture_that_stands_alone(scene):
    run = run_of(scene)
    root = ElementTree.fromstring(overview_svg(run, per_layer=True))
    images = [each.get("href") for each in root.iter("{http://www.w3.org/2000/svg}image")]
    assert len(images) > len(run.outputs) and all(each.startswith("data:image/png") for each in images)
    plan = OverviewLayout(run)
    mosaics = [column.mosaic for column in plan.columns]
    assert all(left.x + left.width < right.x for left, right in pairwise(mosaics))
    assert all(each.y >= 0 and each.y + each.height <= plan.height + 8.01 for each in mosaics)


def test_labels_stay_text():
    labels = ["<b>&", "'\"", "c"]
    root = ElementTree.fromstring(
        overview_svg(run_of({"input": [1, 2, 3], "layers": [{"type": "softmax"}], "labels": labels}))
    )
    assert set(labels) <= set(root.itertext())
