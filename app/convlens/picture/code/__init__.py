"""A run as a PyTorch or Keras script that gives the same numbers."""

from typing import Literal

from convlens.engine.cursor import Cursor
from convlens.engine.run import Run
from convlens.picture.code.keras import KerasScript
from convlens.picture.code.pytorch import TorchScript
from convlens.picture.code.script import NUMBERS_FILE, Script, needs_numbers_file

__all__ = ["FRAMEWORKS", "NUMBERS_FILE", "Framework", "needs_numbers_file", "script"]

Framework = Literal["pytorch", "keras"]
FRAMEWORKS: dict[Framework, type[Script]] = {"pytorch": TorchScript, "keras": KerasScript}


def script(run: Run, framework: Framework, cursor: Cursor) -> Script:
    """Its `text` ends by printing the cell. A large network's numbers are in `numbers_file()`."""
    return FRAMEWORKS[framework](run, cursor)
