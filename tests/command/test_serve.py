"""convlens serve, as a process."""

import os
import re
import socket
import subprocess
import sys
from contextlib import contextmanager

import httpx
import psutil
import pytest

import convlens
from convlens.cli.serve import at_a_desktop
from convlens.scene.examples import DATA
from tests.support.scenes import example_json

SERVE = [sys.executable, "-m", "convlens", "serve"]


@contextmanager
def serving(tmp_path, *arguments, environment=None):
    """The process, the address that it printed, and the lines before that."""
    variables = {name: value for name, value in os.environ.items() if not name.endswith("_THREADS")}
    command = [*SERVE, "--port", "0", "--data-dir", tmp_path, *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=variables | (environment or {}), **pipes) as process:
        try:
            before = []
            while not (found := re.search(r"http://[\d.:]+", line := process.stdout.readline())):
                assert line, process.stderr.read()
                before.append(line)
            yield process, found[0], before
        finally:
            process.terminate()


@pytest.mark.live
def test_a_model_is_the_home_page_and_sigterm_ends_a_long_gif(tmp_path):
    with serving(tmp_path, DATA / "models" / "digits.onnx") as (process, url, before):
        assert before[0].startswith("Reading") and before[1].startswith("Running 9 layers")
        assert "8×24×24" in httpx.get(url).text
        address = f"{url}/api/v1/figure?format=gif&landings=3000"
        with httpx.stream("POST", address, json=example_json("tiny-vgg"), timeout=60) as reply:
            chunks = reply.iter_bytes()
            assert next(chunks).startswith(b"GIF89a")
            assert httpx.get(f"{url}/healthz").status_code == 200
            helpers = psutil.Process(process.pid).children()
            process.terminate()
            assert process.wait(20) == 0
        assert len(helpers) == 1
        _, alive = psutil.wait_procs(helpers, 10)
        assert all(each.status() == psutil.STATUS_ZOMBIE for each in alive)
        assert "Traceback" not in process.stderr.read()


@pytest.mark.live
def test_a_scene_file_is_the_home_page_at_its_landing(tmp_path):
    saved = convlens.load("whole-network").save(tmp_path / "scene.json", 2, (1, 0, 1))
    with serving(tmp_path, saved) as (_, url, _):
        assert 'data-layer="2" data-cell="1,0,1"' in httpx.get(url).text


@pytest.mark.live
def test_workers_share_the_cores_and_the_settings(tmp_path):
    origin = "https://slides.example"
    with serving(tmp_path, "--workers", "2", "--allowed-origins", origin) as (process, url, _):
        reply = httpx.post(f"{url}/api/v1/forward", json={"input": [1]}, headers={"Origin": origin})
        assert reply.headers["access-control-allow-origin"] == origin
        workers = [
            each for each in psutil.Process(process.pid).children() if "spawn_main" in str(each.cmdline())
        ]
        threads = [int(each.environ()["OPENBLAS_NUM_THREADS"]) for each in workers]
        assert len(threads) == 2 and sum(threads) <= max(2, os.cpu_count())
        process.terminate()
        assert process.wait(20) == 0
        assert not any(each.is_running() for each in workers)


def test_workers_give_up_the_port_when_their_supervisor_is_killed(tmp_path):
    with serving(tmp_path, "--workers", "2") as (process, url, _):
        children = psutil.Process(process.pid).children()
        process.kill()
        # The pipe closes when the last process that shares it has ended.
        try:
            process.communicate(timeout=60)
        except subprocess.TimeoutExpired:
            for each in children:
                each.kill()
            raise
    with pytest.raises(httpx.ConnectError):
        httpx.get(url)


@pytest.mark.parametrize(
    ("arguments", "environment", "message"),
    [
        ([], {}, "is in use"),
        (["--workers", "0"], {}, "--workers (CONVLENS_WORKERS) should be greater than 0"),
        ([], {"CONVLENS_PUBLIC_URL": "example.org"}, "should be an address such as"),
        (["--lessons-dir", "no-such-folder"], {}, "--lessons-dir must be a folder"),
        (["--port", "0"], {"CONVLENS_MAX_FRAMES": "many"}, "CONVLENS_MAX_FRAMES should be a valid integer"),
        (["--port", "0", "missing.onnx"], {}, "missing.onnx: No such file"),
    ],
)
def test_a_failure_to_start_is_one_line(arguments, environment, message):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        command = [*SERVE, "--port", str(taken.getsockname()[1]), *arguments]
        failed = subprocess.run(
            command, env=os.environ | environment, capture_output=True, text=True, timeout=60
        )
    assert failed.returncode == 1 and not failed.stdout
    assert message in failed.stderr and len(failed.stderr.splitlines()) == 1


@pytest.mark.parametrize(
    ("terminal", "variables", "opens"),
    [
        (True, {"DISPLAY": ":0"}, True),
        (True, {"WAYLAND_DISPLAY": "wayland-0"}, True),
        (True, {}, False),
        (True, {"DISPLAY": ":10", "SSH_CONNECTION": "yes"}, False),
        (False, {"DISPLAY": ":0"}, False),
    ],
)
def test_the_browser_opens_only_from_a_terminal_on_a_desktop(monkeypatch, terminal, variables, opens):
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: terminal)
    monkeypatch.setattr(os, "environ", variables)
    assert at_a_desktop() is opens


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.live
def test_the_browser_is_sent_to_the_address(tmp_path):
    (browser := tmp_path / "browser").write_text('#!/bin/sh\necho "opened $1" >&2\n')
    browser.chmod(0o700)
    desktop = {name: value for name, value in os.environ.items() if name != "SSH_CONNECTION"}
    desktop |= {"DISPLAY": ":0", "BROWSER": str(browser)}
    screen, terminal = os.openpty()
    with subprocess.Popen(
        [*SERVE, "--port", "0"], env=desktop, stdout=terminal, stderr=subprocess.PIPE
    ) as process:
        try:
            address = process.stderr.readline().decode().removeprefix("opened ").strip()
            assert address.rstrip("/") in os.read(screen, 200).decode()
            assert httpx.get(address).status_code == 200
        finally:
            process.terminate()
            os.close(screen)
            os.close(terminal)
