"""The commands that write files for a class."""

import secrets
from argparse import Namespace
from pathlib import Path

from convlens.course.homework import FORMATS, bank_file
from convlens.errors import SceneError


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
