"""convlens serve."""

import errno
import logging
import multiprocessing
import os
import signal
import socket
import sys
import threading
import webbrowser
from argparse import Namespace
from asyncio import CancelledError
from contextlib import closing, suppress
from copy import deepcopy
from http.client import HTTPConnection, HTTPException
from typing import TYPE_CHECKING, NoReturn

from convlens.cli.arguments import SETTINGS, input_options
from convlens.environment import has_display
from convlens.errors import SceneError
from convlens.settings import Settings

if TYPE_CHECKING:
    from fastapi import FastAPI

_BLAS_THREADS = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_LOOPBACK = {"0.0.0.0": "127.0.0.1", "::": "::1"}
# How long the requests in hand get to finish, once the server is told to stop.
_GRACE_SECONDS = 2
_BACKLOG = 2048
# Tried in turn, since a system may refuse the larger ones.
_OPEN_FILES = (4096, 10_240, 65_536)


def serve(options: Namespace) -> None:
    # uvicorn raises a signal again once it has shut down, and being told to stop is no failure.
    signal.signal(signal.SIGTERM, _stop)
    signal.signal(signal.SIGINT, _stop)
    # Worker processes read their settings from the environment.
    for setting in SETTINGS:
        if (value := getattr(options, setting)) is not None:
            os.environ[f"CONVLENS_{setting.upper()}"] = value
    settings = Settings()
    for name, folder in (("--lessons-dir", settings.lessons_dir), ("--data-dir", settings.data_dir)):
        # The data folder is made when it is first needed.
        if folder and not folder.is_dir() and (name == "--lessons-dir" or folder.exists()):
            raise SceneError(f"{name} must be a folder, and {folder} is not one")
    if (given := input_options(options)) and not options.source:
        raise SceneError(f"--{min(given).replace('_', '-')} needs a model or a scene to read it")
    _share_cores(settings.workers)
    _allow_connections()
    with _listen(settings.host, settings.port) as listener:
        if options.source:
            os.environ["CONVLENS_HOME_SCENE"], os.environ["CONVLENS_HOME_CURSOR"] = _home(options)
        _run(settings, listener, open_browser=not options.no_browser and at_a_desktop())


def worker_app() -> "FastAPI":
    """The application, in a process that stops if its supervisor is killed, rather than keep the port."""
    from convlens.web.app import create_app

    if supervisor := multiprocessing.parent_process():

        def stop_with_supervisor() -> None:
            supervisor.join()
            signal.raise_signal(signal.SIGTERM)

        threading.Thread(target=stop_with_supervisor, daemon=True).start()
    return create_app()


def at_a_desktop() -> bool:
    return has_display() and sys.stdout.isatty()


def _stop(*_: object) -> NoReturn:
    sys.exit(0)


def _share_cores(workers: int) -> None:
    """Must come before NumPy is imported, since BLAS starts a thread per core in every worker.

    A core is left for the event loop, so that one user's large model does not hold up the rest.
    """
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if "OMP_NUM_THREADS" not in os.environ:
        for variable in _BLAS_THREADS:
            os.environ.setdefault(variable, str(max(1, cores // workers - 1)))


def _allow_connections() -> None:
    """Each phone in a room holds one open, and a shell's usual limit on open files is 1,024 or less."""
    if sys.platform != "win32":
        import resource

        allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        for wanted in _OPEN_FILES:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (max(allowed, wanted), most))


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host.strip("[]"), port), family=family, backlog=_BACKLOG)
    except (OSError, TypeError) as error:
        code = getattr(error, "errno", None)
        if code == errno.EADDRINUSE:
            raise SceneError(
                f"port {port} is in use; choose another with --port, or any free one with --port 0"
            ) from None
        cause = os.strerror(code).lower() if code and code > 0 else "there is no such host"
        raise SceneError(f"cannot listen on {host}, port {port}: {cause}") from None
    # Connections inherit this. asyncio would not set it on a socket that it did not make.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _home(options: Namespace) -> tuple[str, str]:
    """The scene's token, and where a file or a link points in it."""
    if is_model := options.source.lower().endswith(".onnx") and os.access(options.source, os.R_OK):
        print(f"Reading {options.source}…", flush=True)
    from convlens.library.scene import load

    scene = load(options.source, **input_options(options))
    if is_model:
        print(f"Running {len(scene.names):,} layers…", flush=True)
    if fault := scene.summary().fault:
        print(f"The walkthrough stops early: {fault}", flush=True)
    return scene.token(), "" if is_model else scene.link().partition("&")[2]


def _run(settings: Settings, listener: socket.socket, *, open_browser: bool) -> None:
    import uvicorn
    from uvicorn.supervisors import Multiprocess

    # A bad limit fails here, once, rather than in each worker.
    import convlens.limits  # noqa: F401

    logs = deepcopy(uvicorn.config.LOGGING_CONFIG)
    logs["loggers"]["uvicorn.error"]["filters"] = [_is_a_fault]
    logs["loggers"]["convlens"] = {"handlers": ["default"], "propagate": False}
    config = uvicorn.Config(
        f"{__name__}:worker_app",
        factory=True,
        workers=settings.workers,
        access_log=False,
        server_header=False,
        log_level="warning",
        log_config=logs,
        backlog=_BACKLOG,
        timeout_graceful_shutdown=_GRACE_SECONDS,
        # On a busy machine a worker can take longer than uvicorn's default to import.
        timeout_worker_healthcheck=30,
    )
    address = listener.getsockname()[:2]
    threading.Thread(target=_announce, args=(settings, *address, open_browser), daemon=True).start()
    if settings.workers > 1:
        supervisor = Multiprocess(config, sockets=[listener])
        supervisor.run()
        if any(worker.exitcode == uvicorn.config.STARTUP_FAILURE for worker in supervisor.processes):
            sys.exit(1)
    else:
        uvicorn.Server(config).run([listener])


def _is_a_fault(record: logging.LogRecord) -> bool:
    """A request that is cut short by stopping needs no traceback."""
    return not (record.exc_info and record.exc_info[0] is CancelledError)


def _announce(settings: Settings, host: str, port: int, open_browser: bool) -> None:
    """Waits for the home page, which also has a model run before anyone asks for it."""
    own = _LOOPBACK.get(host, host)
    with suppress(OSError, HTTPException), closing(HTTPConnection(own, port)) as connection:
        connection.request("GET", "/")
        connection.getresponse().read()
        url = f"http://{f'[{own}]' if ':' in own else own}:{port}"
        if settings.public_url:
            others = f", and for visitors at {settings.public_url}"
        else:
            others = "" if own == host else ", and open to the network"
        print(f"convlens is at {url}{others}", flush=True)
        if open_browser:
            webbrowser.open(url + settings.root_path + "/")
