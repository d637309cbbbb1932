"""Keras's order of axes, through Python and the command."""

import json

import numpy as np
import pytest
from scipy.signal import correlate

import convlens
from convlens.cli import main

RANDOM = np.random.default_rng(0)
IMAGE, KERNELS, DENSE = (RANDOM.normal(size=shape) for shape in ((5, 4, 3), (3, 2, 3, 8), (72, 2)))
# Rows × columns × filters, as Keras's Conv2D gives them.
MAPS = np.dstack([correlate(IMAGE, KERNELS[..., number], "valid") for number in range(8)])


def test_python_takes_a_keras_network_as_it_is():
    layers = [{"type": "conv", "weights": KERNELS}, {"type": "flatten"}, {"type": "dense", "weights": DENSE}]
    output = convlens.Scene(IMAGE[None], layers, channels_last=True).output()
    np.testing.assert_allclose(output, MAPS.ravel() @ DENSE)


@pytest.mark.parametrize(
    ("part", "image", "kernels"),
    [("input", IMAGE, KERNELS.transpose(3, 2, 0, 1)), ("weights", IMAGE.transpose(2, 0, 1), KERNELS)],
)
def test_the_option_can_cover_one_part(part, image, kernels):
    output = convlens.Scene(image, [{"type": "conv", "weights": kernels}], channels_last=part).output()
    np.testing.assert_allclose(output.transpose(1, 2, 0), MAPS)


def test_the_command_reads_a_saved_image(tmp_path, capsys):
    np.save(path := tmp_path / "image.npy", IMAGE)
    cell = ["--layer", "input", "--cell", "2,4,1", "--json"]
    main(["explain", "photo-edges", "--input", str(path), "--channels-last", *cell])
    assert json.loads(capsys.readouterr().out)["step"]["value"] == IMAGE[4, 1, 2]


def test_another_word_is_refused():
    with pytest.raises(convlens.SceneError, match="channels_last"):
        convlens.Scene(IMAGE, channels_last="yes")
