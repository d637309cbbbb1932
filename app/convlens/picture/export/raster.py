"""SVG to PNG, in this process or in a helper. It imports little, so that the helper starts quickly."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from threading import Lock

import resvg_py

FONTS = Path(__file__).with_name("fonts")
FAMILY = "Convlens Inter"
# The letters of the small fonts, which cover all that convlens itself writes.
_CORE = frozenset((FONTS / "core.txt").read_text(encoding="utf-8"))

# Turns an SVG into a PNG of a given width.
Rasteriser = Callable[[str, int], bytes]


def is_core(text: str) -> bool:
    return _CORE.issuperset(text)


def rasterise(svg: str, width: int) -> bytes:
    """The system's fonts are read only for a name in a script that Inter may lack."""
    return resvg_py.svg_to_bytes(
        svg_string=svg, width=width, font_dirs=[str(FONTS)], skip_system_fonts=is_core(svg)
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
