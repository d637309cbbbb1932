"""Writes the site into a folder, and touches only files that it wrote itself."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from convlens.errors import SceneError

# Lists the files that were written, one on each line.
_LIST = ".convlens-site"


def written_before(folder: Path) -> set[str]:
    """Refuses a folder of something else. Hidden files, such as .git, do not count."""
    if (folder / _LIST).exists():
        names = (folder / _LIST).read_text("utf-8").splitlines()
        return {name for name in names if folder.resolve() in (folder / name).resolve().parents}
    if folder.exists() and any(not each.name.startswith(".") for each in folder.iterdir()):
        raise SceneError(f"{folder} holds other files; give a new or empty folder, or an earlier site")
    return set()


def write_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    earlier = written_before(folder)
    for name in sorted(files.keys() - earlier):
        if (folder / name).exists() or (folder / name).is_symlink():
            raise SceneError(f"{folder / name} is not from an earlier site, so nothing was written")
    folder.mkdir(parents=True, exist_ok=True)
    # Listed first, so that a site which was cut short can be written again.
    (folder / _LIST).write_text("\n".join(sorted(earlier | files.keys())), "utf-8")
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    for name in earlier - files.keys():
        with suppress(FileNotFoundError):
            (folder / name).unlink()
    (folder / _LIST).write_text("\n".join(sorted(files)), "utf-8")
