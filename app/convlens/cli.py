"""The convlens command. Heavy imports wait until a subcommand needs them."""

import argparse
import os
from collections.abc import Sequence

from convlens import __version__

_SERVE_OPTIONS = {
    "host": "address to listen on (default 127.0.0.1)",
    "port": "port to listen on (default 8000)",
    "workers": "number of worker processes (default 1)",
    "data_dir": "folder for shared scenes, pictures and models",
}


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog="convlens", description="See how every number in a CNN comes about."
    )
    parser.add_argument("--version", action="version", version=f"convlens {__version__}")
    serve = parser.add_subparsers(required=True, dest="command").add_parser("serve", help="start the server")
    for option, meaning in _SERVE_OPTIONS.items():
        serve.add_argument(f"--{option.replace('_', '-')}", help=meaning)
    _serve(parser.parse_args(arguments))


def _serve(options: argparse.Namespace) -> None:
    import uvicorn

    from convlens.settings import Settings

    # Worker processes read their settings from the environment.
    for option in _SERVE_OPTIONS:
        if (value := getattr(options, option)) is not None:
            os.environ[f"CONVLENS_{option.upper()}"] = value
    settings = Settings()
    print(f"convlens is at http://{settings.host}:{settings.port}", flush=True)
    uvicorn.run(
        "convlens.web.app:create_app",
        factory=True,
        host=settings.host,
        port=settings.port,
        workers=settings.workers,
        access_log=False,
        log_level="warning",
    )
