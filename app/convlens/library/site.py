"""The full site, served for as long as this Python runs."""

import atexit
import os
import re
import subprocess
import sys
import webbrowser
from html import escape
from pathlib import Path
from tempfile import TemporaryFile

from convlens.environment import has_display
from convlens.errors import SceneError

_servers: dict[Path, tuple[subprocess.Popen[str], str]] = {}


class Address(str):
    """Shows as a link in a notebook."""

    def _repr_html_(self) -> str:
        return f'<a href="{escape(self)}" target="_blank" rel="noopener">Open the scene in convlens</a>'


def own_server(data_dir: Path) -> str:
    """The address of a server on this data folder, which only this computer can reach."""
    if data_dir not in _servers or _servers[data_dir][0].poll() is not None:
        _servers[data_dir] = _start(data_dir)
    return _servers[data_dir][1]


def visit(address: str, *, browser: bool) -> Address:
    if browser and has_display():
        webbrowser.open(address)
    return Address(address)


def _start(data_dir: Path) -> tuple[subprocess.Popen[str], str]:
    options = [
        "--host",
        "127.0.0.1",
        "--port",
        "0",
        "--workers",
        "1",
        "--data-dir",
        str(data_dir),
        "--no-browser",
    ]
    with TemporaryFile("w+", errors="replace") as complaints:
        server = subprocess.Popen(
            [sys.executable, "-m", "convlens", "serve", *options],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=complaints,
            text=True,
            env=os.environ | {"CONVLENS_PUBLIC_URL": ""},
        )
        atexit.register(server.terminate)
        for line in server.stdout or ():
            if found := re.search(r"http://\S+", line):
                return server, found[0]
        complaints.seek(0)
        raise SceneError(f"the site did not start: {complaints.read()[-500:].strip()}")
