"""How pictures reach a model."""

import io

import numpy as np
import pytest
from PIL import Image

from convlens.errors import SceneError
from tests.models.families import Net
from tests.models.oracle import run_model


@pytest.fixture
def seen(store, keep):
    """The run of a 6×18 picture, one colour in its middle, through a model that takes `shape`."""
    pixels, file = np.zeros((6, 18, 3), np.uint8), io.BytesIO()
    pixels[:, 3:15] = (255, 51, 0)
    Image.fromarray(pixels).save(file, "PNG")

    def run(shape=(3, 4, 4), **scene):
        net = Net((1, *shape))
        net.Relu("x")
        return run_model(keep(net), store, input={"image": store.put("image", file.getvalue())}, **scene)

    return run


@pytest.mark.parametrize(
    ("preprocess", "values", "words"),
    [
        (None, [1, 0.2, 0], "Picture: cropped and resized to 4×4; RGB; values 0 to 1"),
        ("ImageNet", [0.515 / 0.229, -0.256 / 0.224, -0.406 / 0.225], "ImageNet: cropped"),
        ({"preset": "imagenet", "deviation": 1}, [0.515, -0.256, -0.406], "ImageNet, adjusted"),
        ({"range": [-1, 1]}, [1, -0.6, -1], "values −1 to 1"),
        (
            {"range": [0, 255], "order": "BGR", "mean": [1, 2, 3]},
            [-1, 49, 252],
            "BGR; values 0 to 255; minus",
        ),
    ],
)
def test_values(seen, preprocess, values, words):
    run = seen(preprocess=preprocess)
    np.testing.assert_allclose(
        run.input, np.broadcast_to(np.reshape(values, (3, 1, 1)), (3, 4, 4)), atol=1e-6
    )
    assert words in run.network.blueprint.preprocessing
    assert run.network.blueprint.pixels[:, 0, 0].tolist() == [255, 51, 0]


def test_sizes(seen):
    assert seen((3, "h", "w")).input.shape == (3, 6, 18)
    assert seen((3, "h", "w"), preprocess="imagenet").input.shape == (3, 224, 224)
    assert seen((1, "h", "w"), preprocess={"size": [5, 7]}).input.shape == (1, 5, 7)
    assert seen((3, 6, 9), preprocess={"fit": "stretch"}).input[0, 0, [0, 4]].round(1).tolist() == [0, 1]


@pytest.mark.parametrize(
    ("shape", "preprocess", "message"),
    [
        ((3, 4, 4), {"size": 5}, "takes an input of 3×4×4"),
        ((1, 4, 4), "imagenet", "3 mean values for 1 channel"),
        ((2, 4, 4), None, "takes 2 channels"),
        ((3, "h", "w"), {"size": 10**6}, "CONVLENS_MAX_SIDE"),
        ((3, 4, 4), {"size": 0}, "preprocess.size must be a whole number"),
        ((3, 4, 4), {"resize": 3}, "must be at least its 4"),
        ((3, 4, 4), {"resize": 8, "fit": "stretch"}, "comes before a crop"),
        ((3, 4, 4), {"resize": 10**6}, "CONVLENS_MAX_IMAGE_PIXELS"),
        ((3, 4, 4), {"deviation": 0}, "greater than 0"),
        ((3, 4, 4), {"deviation": 1e-300}, "overflows"),
        ((3, 4, 4), {"std": 1}, 'unknown field "preprocess.std"'),
    ],
)
def test_refusals(seen, shape, preprocess, message):
    with pytest.raises(SceneError, match=message):
        seen(shape, preprocess=preprocess)
