"""Every lesson page against the home page, on one server."""

import statistics
from functools import partial

import httpx

from convlens.course.lesson_files import built_in
from convlens.course.slide import slides
from tests.benchmarks.figures import Figure, median_ms
from tests.support.server import running_server


def measure():
    addresses = [
        f"/course/{file.name}/{slide.number}?pick={slide.pick}"
        for file in built_in().values()
        for slide in slides(file)
    ]
    with running_server() as server, httpx.Client(base_url=server.url) as client:

        def fetch(address):
            return client.get(address).raise_for_status()

        home = median_ms(partial(fetch, "/?scene=two-channels"), 21)
        times = [median_ms(partial(fetch, address), 5) for address in addresses]
    baseline = f"the home page, {home:.1f} ms"
    yield Figure(
        "A lesson page, once kept, median", statistics.median(times) / home, "×", baseline, at_most=1.5
    )
    yield Figure("The slowest lesson page, once kept", max(times) / home, "×", baseline, at_most=4)
