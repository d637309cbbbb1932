"""The documented commands that test_examples.py does not run, since they install, deploy or take long.

Each is a pattern for a whole command, with the file that checks it instead. Any other command is run, and a
program that the examples are not given is not found, so nothing is passed over unlisted.
"""

CHECKED_ELSEWHERE = {
    r"make (check|test|lint)": ".ci/run",
    r"make run": "tests/checks/install.py",
    r"make benchmark.*": "tests/benchmarks/__main__.py",
    r"convlens site .*": "tests/browser/test_site.py",
    r"docker (build|run) .*": "tests/checks/image.py",
}
