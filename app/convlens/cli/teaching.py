"""The commands that write files for a class."""

import secrets
from argparse import Namespace
from pathlib import Path

from convlens.cli.commands import status
from convlens.course.homework import FORMATS, bank_file
from convlens.course.lesson_files import read_lessons
from convlens.course.site.folder import write_folder, written_before
from convlens.course.site.pages import Site
from convlens.errors import SceneError
from convlens.library.sources import HeldStore
from convlens.settings import Settings


def quiz(options: Namespace) -> None:
    path = Path(options.output).expanduser()
    kind = options.format or {each.suffix: name for name, each in FORMATS.items()}.get(path.suffix.lower())
    if kind is None:
        raise SceneError(
            f"give --format, or a file that ends in {', '.join(e.suffix for e in FORMATS.values())}"
        )
    # Fails before the slow part, if the folder is missing.
    path.parent.stat()
    seed = secrets.randbits(48) if options.seed is None else options.seed
    size = path.write_bytes(bank_file(kind, options.topic, seed, options.variants))
    print(f"Saved {path}, {max(1, round(size / 1000)):,} kB. --seed {seed} makes it again, answers and all.")


def site(options: Namespace) -> None:
    folder = Path(options.output).expanduser()
    settings = Settings(**({"lessons_dir": options.lessons_dir} if options.lessons_dir else {}))
    # Fails before the slow part, if the folder holds something else.
    written_before(folder)
    with status() as show:
        store = HeldStore(settings.data_dir)
        pages = Site(read_lessons(settings.lessons_dir, store), store, options.questions)
        files = pages.files(lambda done: show(f"Drawing the pages: {done:.0%}"))
    write_folder(folder, files)
    megabytes = sum(map(len, files.values())) / 1e6
    print(f"Saved {len(files)} files, {megabytes:.1f} MB. Open {folder / 'index.html'}")
