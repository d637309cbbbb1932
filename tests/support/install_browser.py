"""Installs Chromium for the browser tests, if there is none."""

import os
import platform
import shutil
import subprocess
import sys

from tests.support.server import installed_chromium


def is_root_on_debian():
    if not (shutil.which("apt-get") and os.geteuid() == 0):
        return False
    # Ubuntu's package of the same name only points to a snap.
    return platform.freedesktop_os_release()["ID"] == "debian"


if not installed_chromium():
    if is_root_on_debian():
        subprocess.run(["apt-get", "update", "-qq"], check=True)
        subprocess.run(["apt-get", "install", "-y", "-qq", "chromium"], check=True)
    else:
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)
