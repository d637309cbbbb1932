"""Edits to inputs, weights and biases."""

import io

import numpy as np
import pytest
from PIL import Image
from scipy.signal import correlate2d

from convlens.editing.weights import PRESETS
from convlens.scene.keeping.links import open_token

pytestmark = pytest.mark.anyio

MAPS = np.arange(24.0).reshape(2, 3, 4) % 7 - 3
KERNELS = np.arange(16.0).reshape(2, 2, 2, 2) % 5 - 2
SMALL = {"input": MAPS, "layers": [{"type": "conv", "weights": KERNELS}]}


def stored_files(tmp_path):
    return list((tmp_path / "data").glob("v1/*/*"))


async def test_typed_cells_give_what_scipy_gives(bench):
    await bench.start(SMALL)
    await bench.edit("set", "−2,5", tensor="input", index="1,2,0")
    await bench.edit("set", "1/3", tensor="weights", index="1,0,0,1")
    run = await bench.edit("set", "4", tensor="bias", index="1")
    maps, kernels = MAPS.copy(), KERNELS.copy()
    maps[1, 2, 0], kernels[1, 0, 0, 1] = -2.5, 1 / 3
    expected = sum(correlate2d(*pair, "valid") for pair in zip(maps, kernels[1], strict=True)) + 4
    np.testing.assert_allclose(run.outputs[0][1], expected)
    assert float(await bench.numbers(tensor="weights", index="1,0,0,1")) == 1 / 3


@pytest.mark.parametrize("size", [2, 9], ids=["spelt out", "as a change"])
@pytest.mark.parametrize("kind", ["conv", "conv_transpose"])
async def test_a_weight_is_named_by_filter_and_slice_as_drawn(bench, kind, size):
    layer = {"type": kind, "filters": 6, "kernel": size, "groups": 2}
    await bench.start({"input": {"shape": [4, 9, 9]}, "layers": [layer]})
    before = bench.opened.run.network.layers[0]
    after = (await bench.edit("set", "77", tensor="weights", index="4,1,0,1")).network.layers[0]
    assert np.argwhere(after.kernels != before.kernels).tolist() == [[4, 1, 0, 1]]
    np.testing.assert_array_equal(after.bias, before.bias)


async def test_typing_in_a_photo_or_seeded_weights_stores_nothing(bench, tmp_path):
    await bench.start("tiny-vgg", 11)
    before = bench.opened.run
    await bench.edit("set", "0.125", tensor="input", index="2,10,11")
    run = await bench.edit("set", "9", tensor="weights", index="3,1000")
    assert np.argwhere(run.input != before.input).tolist() == [[2, 10, 11]]
    changed = run.network.layers[11].weights != before.network.layers[11].weights
    assert np.argwhere(changed).tolist() == [[3, 1000]]
    assert stored_files(tmp_path) == []


async def test_typing_in_a_large_matrix_stores_it_once(bench, tmp_path):
    values = np.random.default_rng(0).normal(size=(1, 30, 30))
    await bench.start({"input": values, "layers": [{"type": "relu"}]})
    for column in range(5):
        values[0, 3, column] = column
        await bench.edit("set", str(column), index=f"0,3,{column}")
    assert len(stored_files(tmp_path)) == 1
    reopened = await bench.services.run(open_token(bench.token, bench.services.store))
    np.testing.assert_array_equal(reopened.input, values)


async def test_a_stored_scenes_link_holds_every_typed_cell(bench):
    values, kernel = np.random.default_rng(2).normal(size=(2, 1, 18, 18))
    await bench.start({"input": values, "layers": [{"type": "conv", "weights": kernel[0]}]})
    await bench.edit("set", "5", tensor="weights", index="0,0,17,1")
    await bench.edit("set", "6", tensor="bias", index="0")
    kernel[0, 17, 1] = 5
    # Past the point at which the changes are written out.
    for position in range(103):
        values.flat[position] = position
        await bench.edit("set", str(position), index=f"0,{position // 18},{position % 18}")
    reopened = await bench.services.run(open_token(bench.token, bench.services.store))
    assert reopened.outputs[0].item() == pytest.approx((values * kernel).sum() + 6)


@pytest.mark.parametrize("scene", ["two-channels", "two-filters", "transposed", "depthwise", "dilated"])
@pytest.mark.parametrize("tensor", ["input", "weights"])
async def test_numbers_as_text_paste_back_unchanged(bench, scene, tensor):
    await bench.start(scene)
    before = bench.opened.run.outputs[-1]
    run = await bench.edit("paste", await bench.numbers(tensor=tensor), tensor=tensor, channels_last=False)
    np.testing.assert_array_equal(run.outputs[-1], before)


async def test_slices_follow_the_channels(bench):
    await bench.start(SMALL)
    before = bench.opened.run.outputs[0]
    run = await bench.edit("resize", slot=0, by=1)
    assert run.network.layers[0].weight_shape == (2, 3, 2, 2)
    np.testing.assert_array_equal(run.outputs[0], before)
    np.testing.assert_array_equal(
        (await bench.edit("resize", "2", slot=0)).network.layers[0].weights, KERNELS
    )
    # A paste with fewer channels must not cost a slice.
    run = await bench.edit("paste", "1 2\n3 4")
    assert bench.fixes == ["Resize conv to 1 channel", "Remove conv"]
    np.testing.assert_array_equal(bench.opened.scene.layers[0].weights, KERNELS)


async def test_shorthand_filters_stay_filters_when_a_channel_is_added(bench):
    await bench.start({"input": MAPS[0], "layers": [{"type": "conv", "weights": KERNELS[0]}]})
    assert (await bench.edit("resize", slot=0, by=1)).network.shape(0) == (2, 2, 3)


async def test_a_shift_loses_nothing(bench):
    await bench.start({"input": [[1, 2, 3], [4, 5, 6]]})
    assert (await bench.edit("shift", "right")).input.tolist() == [[[3, 1, 2], [6, 4, 5]]]
    assert (await bench.edit("shift", "up")).input.tolist() == [[[6, 4, 5], [3, 1, 2]]]


async def test_a_photo_stays_a_photo(bench):
    pixels = np.random.default_rng(1).integers(0, 256, (6, 8, 3), np.uint8)
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    await bench.start("two-filters")
    assert (await bench.edit("photo", file.getvalue())).network.fault is None
    await bench.edit("shift", "down")
    run = await bench.edit("resize", slot=2, by=-1)
    np.testing.assert_array_equal(
        run.network.blueprint.pixels, np.roll(pixels, 1, 0)[:, :7].transpose(2, 0, 1)
    )


@pytest.mark.parametrize("name", PRESETS)
async def test_a_preset_fills_the_filter_under_the_cursor(bench, name):
    await bench.start("two-channels")
    before, bench.cell = bench.opened.run.network.layers[0].weights, "1,2,1"
    weights = (await bench.edit("preset", name)).network.layers[0].weights
    np.testing.assert_array_equal(weights, [before[0], [PRESETS[name]] * 2])
    assert bench.cell == "1,2,1"


async def test_a_seed_gives_the_same_numbers_again(bench):
    await bench.start(SMALL)
    first = (await bench.edit("random", "7", tensor="weights")).outputs[0]
    assert not np.array_equal((await bench.edit("random", tensor="weights")).outputs[0], first)
    np.testing.assert_array_equal((await bench.edit("random", "7", tensor="weights")).outputs[0], first)


async def test_random_weights_bring_no_bias_and_keep_a_typed_one(bench):
    await bench.start(SMALL)
    assert (await bench.edit("random", tensor="weights")).network.layers[0].bias is None
    await bench.edit("bias", "3 4")
    assert (await bench.edit("random", tensor="weights")).network.layers[0].bias.tolist() == [3, 4]


async def test_the_cursor_moves_only_when_its_cell_is_gone(bench):
    await bench.start(SMALL)
    bench.cell = "1,1,2"
    await bench.edit("resize", slot=1, by=1)
    assert bench.cell == "1,1,2"
    await bench.edit("resize", slot=2, by=-1)
    assert bench.cell == "1,1,1"
    # Back asks for the latest scene at a cell from before the edit.
    reply = await bench.client.get("/workbench", params={"scene": bench.token, "cell": "1,1,2"})
    assert 'data-cell="1,1,1"' in reply.text


async def test_a_model_takes_a_new_input_and_keeps_its_layers(bench):
    await bench.start("digits")
    assert "belong to the model" in bench.page
    assert (await bench.edit("set", "1", index="0,0,0")).input[0, 0, 0] == 1
    for do, body in (("add", "relu"), ("remove", ""), ("clear", "")):
        assert "only the input can change" in await bench.refusal(do, body, tensor="weights")


@pytest.mark.parametrize(
    ("do", "body", "fields", "words"),
    [
        ("set", "1e999", {"index": "0,0,0"}, "1e999"),
        ("set", "1", {"index": "0,9,0"}, "no cell 0,9,0"),
        ("resize", "2.5", {"slot": 1}, "whole number"),
        ("resize", "99999", {"slot": 1}, "CONVLENS_MAX_SIDE"),
        ("resize", "999999999", {"tensor": "weights"}, "CONVLENS_MAX_EDITED_NUMBERS"),
        ("paste", "1 2 3", {"tensor": "bias", "index": "0"}, "3 biases do not fit"),
        ("open", '{"inputs": 1}', {}, 'unknown field "inputs"'),
    ],
)
async def test_a_refusal_names_its_cause(bench, do, body, fields, words):
    await bench.start(SMALL)
    assert words in await bench.refusal(do, body, **fields)
