"""A real server in its own process, and a real browser."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
from playwright.sync_api import sync_playwright

_START_SECONDS = 60
_FONT_CONFIG = Path(__file__).with_name("fonts") / "fonts.conf"


@dataclass
class Server:
    url: str
    port: int
    process: subprocess.Popen


def free_port():
    """A closed connection lingers on the port, so the system gives it to no other test in the meantime."""
    with socket.create_server(("127.0.0.1", 0)) as probe, socket.create_connection(probe.getsockname()):
        probe.accept()[0].close()
        return probe.getsockname()[1]


@contextmanager
def running_server(data_dir=None, *, port=None, arguments=(), environment=None, command=None):
    """`command` replaces `python -m convlens serve`, and is given the same --port."""
    port = port or free_port()
    with tempfile.TemporaryDirectory() as scratch:
        variables = os.environ | {"CONVLENS_DATA_DIR": str(data_dir or scratch)} | (environment or {})
        command = command or [sys.executable, "-m", "convlens", "serve"]
        process = subprocess.Popen(
            [*command, "--port", str(port), *arguments], env=variables, stdout=subprocess.DEVNULL
        )
        try:
            server = Server(f"http://127.0.0.1:{port}", port, process)
            _wait_until_healthy(server)
            yield server
        finally:
            process.terminate()
            process.wait(_START_SECONDS)


def _wait_until_healthy(server):
    deadline = time.monotonic() + _START_SECONDS
    with httpx.Client(timeout=_START_SECONDS) as client:
        while server.process.poll() is None and time.monotonic() < deadline:
            try:
                client.get(f"{server.url}/healthz").raise_for_status()
                return
            except httpx.TransportError:
                time.sleep(0.05)
    raise RuntimeError("the server did not start")


def installed_chromium():
    """CONVLENS_CHROMIUM, or one on the PATH. None leaves the choice to Playwright."""
    found = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    return os.environ.get("CONVLENS_CHROMIUM") or next(filter(None, found), None)


@contextmanager
def chromium():
    """On Linux it sees none of the machine's fonts."""
    variables = os.environ | {"FONTCONFIG_FILE": str(_FONT_CONFIG)}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=installed_chromium(), env=variables)
        yield browser
        browser.close()
