"""Schemathesis against the OpenAPI spec of a real server: no 500, no hang, and replies as the spec says.

python -m tests.checks.openapi [options for `schemathesis run`]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.server import running_server

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"

with running_server() as server, tempfile.TemporaryDirectory() as scratch:
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json"]
    options = ["--checks", CHECKS, "--request-timeout", "30", "--seed", "1", "--no-color"]
    options += ["--phases", "examples,coverage,fuzzing", "--suppress-health-check", "all"]
    sys.exit(subprocess.run([*command, *options, *sys.argv[1:]], cwd=scratch).returncode)
