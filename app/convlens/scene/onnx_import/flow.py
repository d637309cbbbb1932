"""An ONNX value that depends on the input, as a view of one layer's output."""

from dataclasses import dataclass, replace
from typing import Self

from convlens.errors import SceneError
from convlens.scene.layers import PaddingMode
from convlens.scene.onnx_import.graph import BATCH, Axes
from convlens.scene.tensor import Shape

MAPS: Axes = (BATCH, 0, 1, 2)
SIGNAL: Axes = (BATCH, 0, 2)
VECTOR: Axes = (BATCH, 0)
UNPADDED = (0, 0, 0, 0)
# In `axes`, a dimension of copies, which waits for the reshape that makes an upsampling of it.
COPIES = 3
# A dimension of every position in the maps, which waits for a matrix product and the reshape back.
POSITIONS = 4


class UnsupportedError(SceneError):
    """Valid ONNX that the engine has no layer for. The message continues the node's label."""


@dataclass(frozen=True)
class Flow:
    """`shape` is ONNX's, and `axes` says which of the layer's axes each dimension is.

    A transpose or squeeze only relabels, which is how channels-last models run on C×H×W maps.
    A dimension of size 1 may have no label.
    """

    layer: str
    shape: Shape
    axes: Axes
    is_maps: bool = True
    # Padding that is already in `shape`, and waits for the window that will read it.
    padding: tuple[int, ...] = UNPADDED
    padding_mode: PaddingMode = "zeros"
    # Nothing else reads the layer, so it may still take in a bias.
    private: bool = True
    # The sizes and axes that the dimension of POSITIONS stands for.
    positions: tuple[Shape, Axes] = ((), ())

    def size(self, axis: int) -> int:
        return self.shape[self.axes.index(axis)] if axis in self.axes else 1

    @property
    def unfinished(self) -> str:
        """What it is, if a later node has yet to make a layer's output of it."""
        if COPIES in self.axes:
            return "a tiled layer, and convlens tiles only to upsample"
        return "a list of positions, and convlens can only flatten" if POSITIONS in self.axes else ""

    @property
    def is_column(self) -> bool:
        """One number per channel."""
        return self.size(1) == self.size(2) == 1

    @property
    def long_axes(self) -> Axes:
        """The axes that are longer than 1, from the slowest to change to the fastest."""
        return tuple(axis for axis, size in zip(self.axes, self.shape, strict=True) if size != 1)

    def lies_as(self, axes: Axes) -> bool:
        return len(axes) == len(self.axes) and all(
            size == 1 or own == axis for size, own, axis in zip(self.shape, self.axes, axes, strict=True)
        )

    def relabelled(self, shape: Shape) -> Self | None:
        """The same cells under a shape that only adds or drops dimensions of size 1, or else None."""
        if [size for size in shape if size != 1] != [size for size in self.shape if size != 1]:
            return None
        labels = iter(self.long_axes)
        return replace(self, shape=shape, axes=tuple(None if size == 1 else next(labels) for size in shape))
