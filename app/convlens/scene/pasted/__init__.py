"""Numbers as people paste, type or save them. Whatever could be read in two ways is refused."""

from dataclasses import dataclass

from convlens.errors import SceneError
from convlens.scene.pasted.figures import parse_number, tidy
from convlens.scene.pasted.notation import read_notation
from convlens.scene.pasted.npy import NPY_MAGIC, read_npy
from convlens.scene.pasted.table import read_table
from convlens.scene.tensor import Array, to_array

__all__ = ["Pasted", "parse_matrix", "parse_number", "read_pasted"]


@dataclass(frozen=True)
class Pasted:
    values: Array
    left_out: tuple[str, ...] = ()
    """What the text held besides, in short phrases such as "a header row"."""


def read_pasted(content: bytes) -> Pasted:
    return Pasted(parse_matrix(content))


def parse_matrix(content: bytes) -> Array:
    """Pasted text, or a .csv, .tsv or .npy file, as a 2-D, 3-D or 4-D array. A vector becomes one row."""
    values = read_npy(content) if content.startswith(NPY_MAGIC) else _read_text(content)
    try:
        values = to_array(values).astype(float, copy=False)
    except ValueError as error:
        raise SceneError(f"the matrix {error}") from None
    return values.reshape((1,) * (2 - values.ndim) + values.shape) + 0.0  # Adding zero turns −0 into 0.


def _read_text(content: bytes) -> Array:
    text = tidy(content.decode("utf-8-sig", errors="replace"))
    if "\0" in text:
        raise SceneError("this is neither UTF-8 text nor a .npy file; from a spreadsheet, save as CSV UTF-8")
    values = read_notation(text)
    return read_table(text) if values is None else values
