"""Numbers as people paste, type or save them. Each is used, or named as left out, or the text is refused."""

import re
import warnings
from dataclasses import dataclass

from convlens.errors import SceneError
from convlens.scene.pasted.figures import parse_number, tidy
from convlens.scene.pasted.matlab import read_matlab
from convlens.scene.pasted.notation import read_notation
from convlens.scene.pasted.npy import NPY_MAGIC, read_npy
from convlens.scene.pasted.table import read_table
from convlens.scene.tensor import Array, to_array

__all__ = ["Pasted", "parse_matrix", "parse_number", "read_pasted"]

_MOST_PHRASES = 6


@dataclass(frozen=True)
class Pasted:
    values: Array
    left_out: tuple[str, ...] = ()  # Short phrases, such as "a header row".


def read_pasted(content: bytes) -> Pasted:
    """Pasted text, or a .csv, .tsv or .npy file, as a 2-D, 3-D or 4-D array. A vector becomes one row."""
    if content.startswith(NPY_MAGIC):
        values, left_out = read_npy(content), list[str]()
    elif re.search(r"[\0-\x08]", text := tidy(content.decode("utf-8-sig", errors="replace"))):
        raise SceneError("this is neither UTF-8 text nor a .npy file; from a spreadsheet, save as CSV UTF-8")
    else:
        values, left_out = read_matlab(text) or read_notation(text) or read_table(text)
    try:
        values = to_array(values).astype(float, copy=False) + 0.0  # Adding zero turns −0 into 0.
    except ValueError as error:
        raise SceneError(f"the matrix {error}") from None
    phrases = list(dict.fromkeys(left_out))
    if (more := len(phrases) - _MOST_PHRASES) > 1:
        phrases[_MOST_PHRASES:] = [f"{more:,} more lines"]
    return Pasted(values.reshape((1,) * (2 - values.ndim) + values.shape), tuple(phrases))


def parse_matrix(content: bytes) -> Array:
    """For callers with no page on which to show what was left out: it becomes a warning."""
    pasted = read_pasted(content)
    if pasted.left_out:
        warnings.warn(f"left out of the matrix: {', '.join(pasted.left_out)}", stacklevel=2)
    return pasted.values
