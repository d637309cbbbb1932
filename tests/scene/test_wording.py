"""Messages read as sentences, and leave users' names as they are."""

import pytest

from convlens.errors import SceneError
from convlens.scene.schema import read_scene
from convlens.words import capitalised


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("net.onnx is damaged", "net.onnx is damaged"),
        ("conv_1 gives 2×2", "conv_1 gives 2×2"),
        ("the file net.onnx has no ReLU", "The file net.onnx has no ReLU"),
    ],
)
def test_a_name_in_front_keeps_its_case(message, shown):
    assert capitalised(message) == shown


def test_an_entry_of_a_list_is_named_in_words():
    with pytest.raises(SceneError, match=r"^entry 1 of labels should be a valid string; got 7$"):
        read_scene({"input": [1, 2], "labels": ["a", 7]})
