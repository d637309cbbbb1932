"""convlens store."""

import json
import time
from argparse import Namespace
from datetime import UTC, datetime
from urllib.parse import parse_qs, urlsplit

from convlens.errors import SceneError
from convlens.limits import LIMITS, MEGABYTE
from convlens.scene.keeping.links import open_token, stored_files
from convlens.scene.keeping.store import Store, Stored
from convlens.scene.trained import TRAINED
from convlens.settings import Settings
from convlens.words import counted

_DAY = 24 * 60 * 60


def store(options: Namespace) -> None:
    folder = Settings(**({"data_dir": options.data_dir} if options.data_dir else {})).data_dir
    kept = Store(folder)
    files = kept.files()
    if options.action == "list":
        files = _behind(options.link, kept, files) if options.link else files
        summary = f"{_amount(files)} in {folder}; the quota is {_size(LIMITS.store_bytes)}"
    else:
        files = _named(options.ids, files) if options.action == "remove" else _prunable(options, kept, files)
        if not options.dry_run:
            kept.remove(files)
        summary = f"{'Would remove' if options.dry_run else 'Removed'} {_amount(files)} from {folder}"
    rows = [
        {"id": each.identity, "kind": each.kind, "bytes": each.size, "stored": _day(each)} for each in files
    ]
    if options.json:
        print(json.dumps(rows))
        return
    for each in files:
        print(f"{each.identity}  {each.kind}  {_size(each.size):>10}  {_day(each)}")
    print(summary)


def _behind(link: str, kept: Store, files: list[Stored]) -> list[Stored]:
    token = parse_qs(urlsplit(link).query).get("scene", [link])[0]
    needed = stored_files(token, open_token(token, kept))
    return [each for each in files if (each.kind, each.identity) in needed]


def _named(identities: list[str], files: list[Stored]) -> list[Stored]:
    known = {each.identity for each in files}
    if unknown := [each for each in identities if each not in known]:
        raise SceneError(
            f"the data folder has no {unknown[0][:64]}, so nothing was removed; see convlens store list"
        )
    return [each for each in files if each.identity in identities]


def _prunable(options: Namespace, kept: Store, files: list[Stored]) -> list[Stored]:
    """Any whole file may be named by a link that the server has never seen, so only age can condemn one."""
    if options.kind and options.older_than is None:
        raise SceneError("--kind needs --older-than")
    going = {each for each in files if not kept.is_whole(each)}
    if options.older_than is not None:
        before = time.time() - options.older_than * _DAY
        old = {each for each in files if each.stored_at < before and options.kind in (None, each.kind)}
        scenes = [each for each in set(files) - going - old if each.kind == "scene"]
        needed = {file for each in scenes for file in _needs(each, kept)}
        needed |= {("model", kept.named(name) or "") for name in TRAINED}
        going |= {each for each in old if (each.kind, each.identity) not in needed}
    return [each for each in files if each in going]


def _needs(scene: Stored, kept: Store) -> list[tuple[str, str]]:
    token = f"1h.{scene.identity}"
    try:
        return [*stored_files(token, open_token(token, kept))]
    except SceneError as error:
        raise SceneError(
            f"nothing was removed, since scene {scene.identity} cannot be read: {error}"
        ) from None


def _amount(files: list[Stored]) -> str:
    return f"{counted(len(files), 'file')}, {_size(sum(each.size for each in files))},"


def _size(size: int) -> str:
    return f"{size / MEGABYTE:,.1f} MB" if size >= MEGABYTE else f"{size / 1000:.1f} kB"


def _day(file: Stored) -> str:
    return f"{datetime.fromtimestamp(file.stored_at, UTC):%Y-%m-%d}"
