"""The processor time and the size of a question bank and of the static site."""

import tempfile
import time
from pathlib import Path

from convlens.course.homework import FORMATS, bank_file
from convlens.course.lesson_files import read_lessons
from convlens.course.practice import TOPICS, ask
from convlens.course.site.pages import Site
from convlens.scene.keeping.store import Store
from tests.benchmarks.figures import Figure


def timed(work, *arguments):
    start = time.process_time()
    return work(*arguments), time.process_time() - start


def measure():
    _, asking = timed(lambda: [ask(topic, seed).answer for topic in TOPICS for seed in range(200)])
    for seed, kind in enumerate(FORMATS):
        content, taken = timed(bank_file, kind, [], seed, 200)
        against = f"{taken / asking:.1f}× asking as many; {len(content) / 1e6:.1f} MB"
        yield Figure(f"Bank of 200 for each topic, {kind}", taken, "s", against)
    with tempfile.TemporaryDirectory() as data:
        files, taken = timed(lambda: Site(read_lessons(), Store(Path(data)), 10).files(lambda _: None))
    yield Figure("Static site", taken, "s", f"{len(files)} files")
    yield Figure("Static site, in all", sum(map(len, files.values())) / 1e6, "MB")
    yield Figure("Its largest file", max(map(len, files.values())) / 1e6, "MB")
