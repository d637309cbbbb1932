"""NumPy's own file format."""

import io
from math import prod
from tokenize import TokenError

import numpy as np
from numpy.lib import format as npy_format

from convlens.errors import SceneError
from convlens.limits import LIMITS
from convlens.scene.tensor import Array

NPY_MAGIC = npy_format.MAGIC_PREFIX


def read_npy(content: bytes) -> Array:
    """The header is checked first, since np.load allocates whatever it claims."""
    file = io.BytesIO(content)
    try:
        is_first = npy_format.read_magic(file) == (1, 0)
        read_header = npy_format.read_array_header_1_0 if is_first else npy_format.read_array_header_2_0
        shape, by_columns, dtype = read_header(file)
    except (ValueError, TypeError, SyntaxError, TokenError, RecursionError):
        raise SceneError("this .npy file is damaged: its header cannot be read") from None
    if dtype.kind not in "biuf":
        raise SceneError(f"this .npy file holds {dtype.name} values, not real numbers")
    if min(shape, default=1) < 1 or len(shape) > 4:
        raise SceneError(
            f"this .npy file has shape {str(shape)[:60]}; it needs 1 to 4 axes, none of them empty"
        )
    if prod(shape) * dtype.itemsize > len(content) - file.tell():
        raise SceneError("this .npy file is damaged: it ends before its numbers do")
    LIMITS.require("reply_numbers", prod(shape), "the matrix has {} numbers")
    values = np.frombuffer(content, dtype, prod(shape), file.tell())
    with np.errstate(all="ignore"):
        return values.astype(float).reshape([int(size) for size in shape], order="F" if by_columns else "C")
