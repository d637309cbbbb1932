"""The scenes that ship with convlens. Links hold their names, so a name keeps its numbers."""

from functools import cache
from pathlib import Path

from convlens.errors import SceneError
from convlens.scene.schema import Scene, read_scene

DATA = Path(__file__).with_name("data")
HOME = "two-channels"
MENU = {
    "Start here": (HOME, "two-filters", "channels-add", "relu-after-sum", "whole-network"),
    "Kinds of convolution": ("padded", "stride-two", "dilated", "causal", "depthwise", "transposed"),
    "Learning": ("kernel-gradient", "backward"),
    "Larger networks": ("photo-edges", "resnet-block", "tiny-vgg", "digits"),
}
# These are for their shapes and counts, so they open as volumes, with no run.
CLASSICS = ("lenet5", "alexnet", "vgg16", "resnet18-untrained")
LARGE_MENU = {"Famous networks": (*CLASSICS, "resnet18")}


@cache
def example(name: str) -> Scene:
    path = next((each for each in (DATA / "examples").iterdir() if each.stem == name), None)
    if path is None:
        raise SceneError(f'this link is damaged: there is no example called "{name[:40]}"')
    return read_scene(path.read_bytes())
