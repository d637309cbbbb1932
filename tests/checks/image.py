"""Builds the Dockerfile with buildah, which needs no engine, and runs the main job in the image.

sudo python -m tests.checks.image [options for `buildah build`]

Without a registry, pass --build-arg BASE=a-local-image. Without a package index, mount wheels with
-v wheels:/wheels, in a base whose environment has PIP_NO_INDEX=1 and PIP_FIND_LINKS=/wheels.
"""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import httpx
import psutil

from tests.support.main_job import do_main_job
from tests.support.server import free_port, running_server

BUILDAH = ["buildah", "--storage-driver", "vfs"]
IMAGE, USER = "localhost/convlens-check", 10001


def buildah(*arguments):
    return subprocess.run(
        [*BUILDAH, *arguments], check=True, stdout=subprocess.PIPE, text=True
    ).stdout.strip()


# buildah cannot run on a read-only root, so the image's files are entered in a mount namespace of their own.
ENTER = """
root=$1 data=$2 scratch=$3 user=$4; shift 4
mount --bind -o ro "$root" "$root"
mount --bind "$data" "$root/data"; mount --bind "$scratch" "$root/tmp"
mount --rbind /dev "$root/dev"; mount --rbind /proc "$root/proc"
exec chroot --userspec "$user:$user" "$root" env -i "$@"
"""


@contextmanager
def container():
    name = buildah("from", IMAGE)
    try:
        yield buildah("mount", name)
    finally:
        buildah("rm", name)


def serve_once(config, volumes, port, job):
    with container() as root:
        inside = ["unshare", "--mount", "sh", "-ec", ENTER, "enter", root, *volumes, config["User"]]
        inside += [*config["Env"], f"CONVLENS_PORT={port}", "CONVLENS_HOST=127.0.0.1"]
        written = subprocess.run([*inside, "touch", "/var/tmp/file"], capture_output=True, text=True)
        assert "Read-only file system" in written.stderr, written.stderr
        with running_server(port=port, command=[*inside, *config["Entrypoint"], *config["Cmd"]]) as server:
            result = job(server.url)
            subprocess.run([*inside, *config["Healthcheck"]["Test"][1:]], check=True)
            assert psutil.Process(server.process.pid).uids().effective == USER
            server.process.terminate()
            assert server.process.wait(10) == 0
    return result


checkout = Path(__file__).parents[2]
buildah("build", "--isolation", "chroot", "--format", "docker", "-t", IMAGE, *sys.argv[1:], str(checkout))
config = json.loads(buildah("inspect", "--type", "image", IMAGE))["Docker"]["config"]
with tempfile.TemporaryDirectory() as data, tempfile.TemporaryDirectory() as scratch:
    for folder in (data, scratch):
        os.chown(folder, USER, USER)
    volumes, port = [data, scratch], free_port()
    link = serve_once(config, volumes, port, do_main_job)
    serve_once(config, volumes, port, lambda _: httpx.get(link).raise_for_status())
print("The image serves as non-root on a read-only root, stops on SIGTERM, and keeps its data in the volume.")
