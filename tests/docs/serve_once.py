"""Stands for `convlens serve` in an example: starts it for real, waits for its address, and stops it."""

import subprocess
import sys

# The last of each option counts, so the server stays on this machine and off any port in use.
command = [sys.executable, "-m", "convlens", *sys.argv[1:], "--host", "127.0.0.1", "--port", "0"]
with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
    answered = any(line.startswith("convlens is at") for line in server.stdout)
    server.terminate()
sys.exit(server.returncode or not answered)
