"""Release 0.1.0 as a baseline, taken from git and run with the libraries that are installed now."""

import io
import os
import resource
import subprocess
import sys
import tarfile
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from tests.support.server import running_server

RELEASE = "ee07a34"
_CHECKOUT = Path(__file__).parents[2]
_PACKAGES = {"app/convlens": "convlens", "static": "convlens_static", "templates": "convlens_templates"}


@dataclass
class Version:
    """One version of convlens, which `environment` selects."""

    environment: dict[str, str]

    def python(self, *arguments):
        """What the interpreter printed."""
        command = [sys.executable, *map(str, arguments)]
        variables = os.environ | self.environment
        return subprocess.run(command, env=variables, check=True, stdout=subprocess.PIPE, text=True).stdout

    def command_ms(self, *arguments):
        """The processor time of `convlens …`, with that of its threads and children."""
        before = _children_ms()
        self.python("-m", "convlens", *arguments)
        return _children_ms() - before

    def server(self, *, environment=None, **options):
        return running_server(environment=self.environment | (environment or {}), **options)


def _children_ms():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (usage.ru_utime + usage.ru_stime) * 1000


@contextmanager
def versions():
    """The release and the working tree. Both keep their bytecode, as an installed package does."""
    archive = subprocess.check_output(["git", "-C", _CHECKOUT, "archive", RELEASE, *_PACKAGES])
    with tempfile.TemporaryDirectory() as scratch, tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(scratch, filter="data")
        for folder, package in _PACKAGES.items():
            Path(scratch, folder).rename(Path(scratch, package))
        cached = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(Path(scratch, "bytecode"))}
        released = Version(cached | {"PYTHONPATH": scratch})
        places = "import convlens as a, convlens_static as b; print(a.__file__, list(b.__path__)[0])"
        assert released.python("-c", places).count(scratch) == 2, "the working tree hides the release"
        yield released, Version(cached)


def in_turns(both, measure, repeats):
    """Each version's median. After one run to warm up they take turns, so both meet the same load."""
    rounds = [[measure(version) for version in both] for _ in range(1 + repeats)]
    return [median(results) for results in zip(*rounds[1:], strict=True)]
