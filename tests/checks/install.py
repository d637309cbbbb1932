"""Installs the last commit in each documented way, and runs the main job from outside the checkout.

python -m tests.checks.install
"""

import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from tests.support.main_job import do_main_job
from tests.support.server import running_server

CHECKOUT = Path(__file__).parents[2]


def run(*command):
    subprocess.run([str(part) for part in command], check=True)


def serves(way, *command):
    with running_server(command=[str(part) for part in command]) as server:
        do_main_job(server.url)
    print(f"{way}: serves")


def installed(name, source):
    run(sys.executable, "-m", "venv", name)
    run(f"{name}/bin/pip", "install", "--quiet", source)
    return f"{name}/bin/convlens"


with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
    run("git", "clone", "--quiet", CHECKOUT, "clone")
    run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "./clone")
    serves("A wheel", installed("from-wheel", next(Path().glob("*.whl"))), "serve")
    serves("A git URL", installed("from-git", f"git+{CHECKOUT.as_uri()}"), "serve")
    run("make", "-C", "clone", "run", "ARGS=--help")
    serves("make run", "clone/.venv/bin/convlens", "serve")
