"""SVG to PNG, in this process or in a helper. It imports little, so that the helper starts quickly."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from threading import Lock

import resvg_py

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
            if self._process is None or self._process.poll() is not None:
                # A session of its own keeps Ctrl+C from reaching it.
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-m", __name__],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    start_new_session=True,
                )
            assert self._process.stdin and self._process.stdout
            pickle.dump((svg, width), self._process.stdin)
            self._process.stdin.flush()
            png: bytes = pickle.load(self._process.stdout)
            return png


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
