"""convlens fetch: the only command that calls another host."""

import os
from argparse import Namespace
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path
from typing import BinaryIO
from urllib.request import urlopen

from tqdm import tqdm

from convlens.errors import NotFetchedError, SceneError
from convlens.scene.keeping.store import Store
from convlens.scene.trained import TRAINED, Trained, fetched_model, keep_trained
from convlens.settings import Settings

_HUB = "https://huggingface.co"
_SILENT_SECONDS = 20
_CHUNK = 1 << 16


def fetch(options: Namespace) -> None:
    name, trained = options.model, TRAINED[options.model]
    folder = Settings(**({"data_dir": options.data_dir} if options.data_dir else {})).data_dir
    store = Store(folder)
    if options.file:
        with Path(options.file).expanduser().open("rb") as file:
            weights = file.read(trained.size + 1)
    else:
        with suppress(NotFetchedError):
            fetched_model(name, store)
            print(f"{trained.title} is already in {folder}")
            return
        weights = _download(name, trained)
    keep_trained(name, weights, store)
    print(f"{trained.title} is now in {folder}. To see it: convlens serve {name}")


def _download(name: str, trained: Trained) -> bytes:
    """Into memory, so that one which breaks off leaves nothing behind."""
    hub = os.environ.get("HF_ENDPOINT") or _HUB
    if not hub.startswith(("https://", "http://")):
        raise SceneError(f"HF_ENDPOINT should be an address such as {_HUB}; got {hub!r}")
    address = f"{hub.rstrip('/')}/{trained.repository}/resolve/main/{trained.file}"
    try:
        with urlopen(address, timeout=_SILENT_SECONDS) as reply:
            return _read(reply, trained)
    except (OSError, HTTPException, ValueError) as error:
        raise SceneError(
            f"{trained.title} was not fetched ({getattr(error, 'reason', error)}); try again, "
            f"or save {address} yourself and run: convlens fetch {name} --file {trained.file}"
        ) from None


def _read(reply: BinaryIO, trained: Trained) -> bytes:
    content = bytearray()
    with tqdm(desc=trained.title, total=trained.size, unit="B", unit_scale=True, mininterval=0.5) as progress:
        while len(content) <= trained.size and (chunk := reply.read(_CHUNK)):
            content += chunk
            progress.update(len(chunk))
    if len(content) < trained.size:
        raise OSError(f"the download ended after {len(content):,} of {trained.size:,} bytes")
    return bytes(content)
