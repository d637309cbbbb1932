"""Where pasted numbers go, what the page says of them, and when it asks."""

import json

import numpy as np
import pytest
from scipy.signal import correlate2d

pytestmark = pytest.mark.anyio

SOBEL = [[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]]


def counting(*shape):
    return np.arange(1.0, 1 + np.prod(shape)).reshape(shape)


def text(values):
    return json.dumps(np.asarray(values).tolist())


def conv(channels, weights, **options):
    return {"input": counting(channels, 5, 5), "layers": [{"type": "conv", "weights": weights, **options}]}


def dense(order="chw"):
    layers = [{"type": "flatten", "order": order}, {"type": "relu"}]
    return {"input": counting(3, 2, 2), "layers": [*layers, {"type": "dense", "weights": counting(2, 12)}]}


def weights_of(run):
    return run.network.layers[-1].weights


@pytest.mark.parametrize(
    ("index", "pasted", "expected"),
    [
        ("0,0,0", "5 6\n7 8", [[5, 6], [7, 8]]),
        ("0,0,0", "5 6", [[5, 6, 1], [1, 1, 1], [1, 1, 1]]),
        ("0,1,1", "9", [[1, 1, 1], [1, 9, 1], [1, 1, 1]]),
        ("0,2,1", "5 6\n7 8", [[1, 1, 1], [1, 1, 1], [1, 5, 6], [0, 7, 8]]),
    ],
)
async def test_a_paste_starts_at_its_cell(bench, index, pasted, expected):
    await bench.start({"input": np.ones((3, 3))})
    assert (await bench.edit("paste", pasted, index=index)).input.tolist() == [expected]


async def test_a_flipped_kernel_is_replaced_as_drawn(bench):
    await bench.start(conv(1, counting(1, 1, 3, 3), flip=True))
    run = await bench.edit("paste", text(SOBEL), tensor="weights", index="0,0,0,0")
    np.testing.assert_array_equal(run.outputs[0][0], correlate2d(run.input[0], SOBEL, "valid"))
    assert bench.note == "Pasted 3×3 weights into filter 0, as drawn."
    assert await bench.numbers(tensor="weights", index="0,0,1,0") == "-2"


@pytest.mark.parametrize("order", ["chw", "hwc"])
@pytest.mark.parametrize("number", [0, 2])
async def test_a_block_on_a_dense_layers_map_changes_that_map(bench, order, number):
    await bench.start(dense(order), 2)
    entries = (
        np.arange(12).reshape(3, 2, 2)
        if order == "chw"
        else np.arange(12).reshape(2, 2, 3).transpose(2, 0, 1)
    )
    corner = f"0,{entries[number, 0, 0]}"
    run = await bench.edit("paste", "-1 -2\n-3 -4", tensor="weights", index=corner, on_map=True)
    expected = counting(2, 12)
    expected[0, entries[number]] = [[-1, -2], [-3, -4]]
    np.testing.assert_array_equal(weights_of(run), expected)
    assert bench.note == f"Pasted 4 weights of output 0, on map {number}."
    assert "do not fit" in await bench.refusal(
        "paste", text(SOBEL), tensor="weights", index=corner, on_map=True
    )


@pytest.mark.parametrize("fields", [{"index": "1,0"}, {}], ids=["at a cell", "as the weights"])
@pytest.mark.parametrize("shape", [(1, 12), (12, 1), (3, 2, 2)])
async def test_one_outputs_weights_leave_the_others_alone(bench, shape, fields):
    await bench.start(dense(), 2)
    bench.cell = "1"
    run = await bench.edit("paste", text(-counting(*shape)), tensor="weights", **fields)
    np.testing.assert_array_equal(weights_of(run), [counting(12), -counting(12)])
    assert bench.note == "Pasted 12 weights of output 1."


@pytest.mark.parametrize(("index", "shape"), [("0,0", (2, 2)), ("0,10", (1, 3)), ("0,1", (2, 12))])
async def test_dense_weights_never_spill(bench, index, shape):
    await bench.start(dense(), 2)
    assert "do not fit" in await bench.refusal("paste", text(counting(*shape)), tensor="weights", index=index)


@pytest.mark.parametrize("channels", [1, 2])
@pytest.mark.parametrize("at_cell", [False, True])
async def test_only_the_filter_on_the_stage_changes(bench, channels, at_cell):
    before = counting(3, channels, 3, 3)
    await bench.start(conv(channels, before))
    bench.cell = "1,0,0"
    pasted, fields = ([SOBEL] * channels, {"index": "1,0,0,0"}) if at_cell else (SOBEL, {})
    run = await bench.edit("paste", text(pasted), tensor="weights", **fields)
    np.testing.assert_array_equal(weights_of(run), [before[0], [SOBEL] * channels, before[2]])
    assert bench.note.endswith("filter 1.")


async def test_a_smaller_kernel_cuts_the_others_only_when_told_to(bench):
    scene, fields = conv(1, counting(2, 1, 3, 3)), {"tensor": "weights", "index": "0,0,0,0"}
    await bench.start(scene)
    offered = await bench.answers("1 2\n3 4", **fields)
    assert offered == {"Fill up to 3×3 with zeros": False, "Cut every kernel to 2×2": True}
    filled = weights_of(await bench.edit("paste", "1 2\n3 4", cut=False, **fields))
    assert filled[:, 0].tolist() == [[[1, 2, 0], [3, 4, 0], [0, 0, 0]], counting(2, 3, 3)[1].tolist()]
    cut = weights_of(await bench.edit("paste", "1 2\n3 4", cut=True, **fields))
    assert cut[:, 0].tolist() == [[[1, 2], [3, 4]], [[10, 11], [13, 14]]]
    assert bench.note.endswith("Every kernel is now 2×2.")


async def test_an_image_with_its_channels_last_is_asked_about(bench):
    await bench.start(conv(3, counting(1, 3, 3, 3)))
    image = -counting(5, 5, 3)
    assert await bench.answers(text(image), index="0,0,0") == {
        "Channels first: 5 channels of 5×3": False,
        "Channels last: 3 channels of 5×5": True,
    }
    run = await bench.edit("paste", text(image), channels_last=True)
    np.testing.assert_array_equal(run.input, [image[..., channel] for channel in range(3)])
    assert (await bench.edit("paste", text(image), channels_last=False)).input.shape == (5, 5, 3)


async def test_kerass_weights_are_asked_about(bench):
    await bench.start(conv(3, counting(1, 3, 3, 3)))
    keras = counting(3, 3, 3, 8)
    assert "Channels last: 8 filters of 3×3×3" in await bench.answers(text(keras), tensor="weights")
    run = await bench.edit("paste", text(keras), tensor="weights", channels_last=True)
    window = run.input[:, :3, :3]
    np.testing.assert_array_equal(run.outputs[0][:, 0, 0], np.einsum("crs,rscf->f", window, keras))

    await bench.start(conv(2, counting(2, 1, 3, 3), groups=2))
    depthwise = counting(3, 3, 2, 1)
    run = await bench.edit("paste", text(depthwise), tensor="weights", channels_last=True)
    np.testing.assert_array_equal(run.outputs[0][1], correlate2d(run.input[1], depthwise[..., 1, 0], "valid"))

    await bench.start(dense(), 2)
    assert "A column for each output: 4 outputs of 12" in await bench.answers(
        text(counting(12, 4)), tensor="weights"
    )


async def test_the_page_says_what_was_left_out(bench):
    await bench.start({"input": np.ones((3, 3))})
    await bench.edit("paste", "a,b\n1,2\n3,4", index="0,0,0")
    assert bench.note.startswith("Pasted 2×2 numbers into channel 0 of the input. Left out: ")


async def test_a_kernel_goes_to_the_filter_whose_gradient_is_on_show(bench):
    layer = {"type": "conv_transpose", "weights": np.ones((1, 2, 2, 2))}
    await bench.start({"input": np.ones((2, 2)), "layers": [layer], "target": np.zeros((2, 3, 3))})
    run = await bench.edit("paste", "5 6\n7 8", tensor="weights", gradient="weights", cell="0,1,0,0")
    assert weights_of(run).tolist() == [[[[1, 1], [1, 1]], [[5, 6], [7, 8]]]]
