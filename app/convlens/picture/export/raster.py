"""SVG to PNG, in this process or in a helper. It imports little, so that the helper starts quickly."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from threading import Lock

import resvg_py

from convlens.errors import SceneError
from convlens.picture.drawing.metrics import FULL_FONT, in_full_font

# Turns an SVG into a PNG of a given width.
Rasteriser = Callable[[str, int], bytes]


def rasterise(svg: str, width: int) -> bytes:
    """The system's fonts are read only for a name in a script that Inter lacks."""
    return resvg_py.svg_to_bytes(
        svg_string=svg, width=width, font_files=[str(FULL_FONT)], skip_system_fonts=in_full_font(svg)
    )


class RasterProcess:
    """resvg holds the GIL while it draws, so a server draws elsewhere. The helper ends with its parent."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = Lock()

    def __call__(self, svg: str, width: int) -> bytes:
        with self._lock:
            # A helper that was killed, while idle or while drawing, is replaced once.
            for _ in range(2):
                self._process = process = self._process or _start_helper()
                assert process.stdin and process.stdout
                try:
                    pickle.dump((svg, width), process.stdin)
                    process.stdin.flush()
                    png: bytes = pickle.load(process.stdout)
                    return png
                except (OSError, EOFError, pickle.UnpicklingError):
                    self._process = None
                    with suppress(OSError), process:
                        process.kill()
        raise SceneError("the server could not draw this picture; try a smaller width, or SVG")


def _start_helper() -> "subprocess.Popen[bytes]":
    # A session of its own keeps Ctrl+C from reaching it.
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        start_new_session=True,
    )


def _help_parent() -> None:
    if hasattr(os, "nice"):
        os.nice(5)
    try:
        while True:
            pickle.dump(rasterise(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
            sys.stdout.buffer.flush()
    except (EOFError, BrokenPipeError):
        # The parent has gone, so there is nobody to flush to.
        os._exit(0)


if __name__ == "__main__":
    _help_parent()
