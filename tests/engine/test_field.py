"""Wiring, against an independent method: nudge a cell, run the layers again, and see what moved."""

import numpy as np
import pytest

from convlens.engine.counts import count
from convlens.engine.field import reach, receptive_field
from convlens.engine.network import INPUT
from tests.support.scenes import run_of
from tests.support.stacks import random_stack


def positive(rng, *shape):
    return rng.uniform(0.5, 1, shape)


def moved_by(run, index, cell):
    """With positive weights and inputs, a large nudge moves every cell that it is wired to."""
    values = {each: run.values(each) for each in range(INPUT, index + 1)}
    values[index] = values[index].copy()
    values[index][cell] += 1e6 * (1 + values[index].max())
    for layer in run.network.layers[index + 1 :]:
        values[layer.index] = layer.forward([values[feed.number] for feed in layer.feeds])
    return {each: moved != run.values(each) for each, moved in values.items()}


def monotone_stack(seed):
    rng = np.random.default_rng(seed)
    scene = random_stack(rng, pointwise=("relu", "leaky_relu", "batch_norm"), values=positive)
    for layer in scene["layers"]:
        # Without one, a cell that reads only padding is 0, and would hide a nudge from a product.
        if layer["type"].startswith("conv"):
            shape = np.shape(layer["weights"])
            layer["bias"] = [1] * (shape[0] if layer["type"] == "conv" else shape[1] * layer["groups"])
    if seed % 4 == 0:
        scene["layers"].append({"type": "flatten", "order": "hwc" if seed % 8 else "chw"})
    if seed % 12 == 0:
        entries = run_of(scene).outputs[-1].size
        scene["layers"].append({"type": "dense", "weights": positive(rng, 2, entries)})
    return rng, run_of(scene)


def some_cells(rng, run, index, most):
    size = run.values(index).size
    return [run.cell_at(index, int(at)) for at in rng.choice(size, min(size, most), replace=False)]


@pytest.mark.parametrize("seed", range(40))
def test_wiring_agrees_with_nudging(seed):
    rng, run = monotone_stack(seed)
    last = len(run.outputs) - 1
    fields = {cell: receptive_field(run.network, last, cell) for cell in some_cells(rng, run, last, 6)}
    for index in range(INPUT, last):
        for cell in some_cells(rng, run, index, 400 if index == INPUT else 20):
            moved, reached = moved_by(run, index, cell), reach(run.network, index, cell)
            for later in range(index, last + 1):
                assert np.array_equal(reached.get(later, np.zeros_like(moved[later])), moved[later])
            for chosen, field in fields.items():
                assert (index in field and field[index][cell]) == moved[last][chosen]


def test_the_counted_field_is_the_widest_that_a_cell_has_away_from_the_edges():
    rng = np.random.default_rng(5)
    for _ in range(60):
        layers = []
        for number in range(3):
            kernel, stride, dilation = (rng.integers(1, high, 2).tolist() for high in (4, 3, 3))
            kind = str(rng.choice(["conv", "conv", "conv_transpose"]))
            options = {"filters": 1, "kernel": kernel, "stride": stride, "dilation": dilation}
            layers.append({"type": kind, "name": f"main{number}", **options})
            if rng.integers(3) == 0:
                branch = options | {"stride": 1, "padding": "same", "name": f"branch{number}"}
                join = {"type": "add", "from": [f"main{number}", f"branch{number}"]}
                layers += [{"type": "conv", **branch}, join]
        network = run_of({"input": {"shape": [1, 150, 150]}, "layers": layers}).network
        if max(shape := network.layers[-1].shape) > 320:
            continue
        last, spans = len(layers) - 1, [0, 0]
        # Rows and columns are wired apart, so one sweep along each holds every phase of an upsampling.
        upsampled = np.prod(
            [each["stride"] for each in layers if "trans" in each["type"]] or [[1, 1]], axis=0
        )
        for down, across in np.ndindex(*upsampled):
            wired = receptive_field(network, last, (0, shape[1] // 2 + down, shape[2] // 2 + across))[INPUT]
            if wired.any():
                spans = np.maximum(spans, np.ptp(np.argwhere(wired[0]), axis=0) + 1)
        if np.all(spans):
            assert count(network).layers[-1].receptive_field == tuple(spans), layers
