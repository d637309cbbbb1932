"""A transposed convolution as stamps, and a convolution as a matrix product, read back as drawn."""

from xml.etree import ElementTree

import numpy as np
import pytest

from convlens.engine.cursor import Cursor
from convlens.picture.catalogue import pictures_for
from convlens.picture.drawing.space import Space
from tests.picture.test_fitting import SPACES, faults
from tests.support.scenes import random_network, run_of, view_at

WAYS = {"stamps": "conv_transpose", "im2col": "conv"}
VAST = Space(4000, 4000)


def tables(view, cell, role):
    """The numbers of each grid in this role, as they are printed."""
    for grid in ElementTree.fromstring(view.svg(cell)).iterfind(f".//*[@data-grid='{role}']"):
        texts = [each.text for each in grid.iter() if each.tag.endswith("text")]
        rows = int(grid.get("data-box").split()[6])
        yield np.array([float(text.replace("−", "-")) for text in texts]).reshape(rows, -1)


def scene_of(kind, weights, **options):
    rng = np.random.default_rng(4)
    layer = {"type": kind, "weights": rng.integers(-4, 5, weights).tolist(), **options}
    return {"input": rng.integers(-4, 5, (weights[kind == "conv"], 3, 4)).tolist(), "layers": [layer]}


@pytest.mark.parametrize(
    "options", [{}, {"stride": 2, "padding": 1}, {"stride": [3, 2], "dilation": 2, "output_padding": 1}]
)
def test_the_stamps_on_a_cell_add_up_to_it(options):
    run = run_of(scene_of("conv_transpose", (1, 2, 3, 2), **options))
    view, layer = view_at(run, 0, "stamps", VAST), run.network.layers[0]
    stride, dilation = np.broadcast_to(options.get("stride", 1), 2), options.get("dilation", 1)
    for cell in np.ndindex(layer.shape):
        taps = (np.add(cell[1:], options.get("padding", 0)) - stride * at for at in np.ndindex(3, 4))
        reaching = [
            (scale, tuple(tap // dilation))
            for scale, tap in zip(run.input.flat, taps, strict=True)
            if not (tap % dilation).any() and (tap >= 0).all() and (tap // dilation < (3, 2)).all()
        ]
        stamps = list(tables(view, cell, "stamp"))
        assert [each.tolist() for each in stamps] == [
            (scale * layer.weights[0, cell[0]]).tolist() for scale, _ in reaching
        ]
        assert (
            sum(stamp[tap] for stamp, (_, tap) in zip(stamps, reaching, strict=True)) == run.outputs[0][cell]
        )


@pytest.mark.parametrize(
    "options", [{}, {"padding": 2, "flip": True}, {"stride": [1, 2], "padding": 1, "padding_mode": "reflect"}]
)
def test_the_rows_times_the_columns_are_the_output(options):
    run = run_of(scene_of("conv", (5, 2, 2, 3), **options))
    view = view_at(run, 0, "im2col", VAST)
    for cell in list(np.ndindex(view.shape))[::7]:
        (rows,), (columns,), (output,) = (tables(view, cell, role) for role in ("rows", "columns", "output"))
        assert np.array_equal(rows @ columns, output)
        assert run.step(0, cell).windows.ravel().tolist() in columns.T.tolist()
        assert output[view._spot(cell)] == run.outputs[0][cell]


@pytest.mark.parametrize(("picture", "kind"), WAYS.items())
def test_it_has_a_tab_and_fits_every_space(picture, kind):
    rng, found = np.random.default_rng(9), []
    for _ in range(16):
        scene, layer = random_network(rng, kind)
        run = run_of(scene)
        cell = run.cell_at(layer, int(rng.integers(run.values(layer).size)))
        assert pictures_for(run.network, Cursor(layer, cell)).keys() & WAYS.keys() == {picture}
        for space in SPACES:
            found += [(scene, space, each) for each in faults(view_at(run, layer, picture, space), cell)]
    assert found == []
