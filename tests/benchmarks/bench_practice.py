"""Practice pages and marking on seeds that no cache holds, against the server's lightest route."""

from itertools import count

import httpx

from convlens.course.practice import TOPICS
from tests.benchmarks.figures import FRAME_MS, Figure, median_ms
from tests.support.server import running_server


def measure():
    seeds = count(1_000_000)
    with running_server() as server, httpx.Client(base_url=server.url) as client:

        def slowest_topic(send):
            return max(median_ms(lambda topic=topic: send(topic).raise_for_status(), 21) for topic in TOPICS)

        def page(**options):
            return lambda topic: client.get(
                "/practice", params={"topic": topic, "seed": next(seeds), **options}
            )

        def question(topic):
            return client.post("/api/v1/practice/question", json={"topic": topic, "seed": next(seeds)})

        def worksheet(variants):
            options = {"variants": variants}
            return median_ms(
                lambda: client.get("/worksheet", params=options | {"seed": next(seeds)}).raise_for_status(), 3
            )

        floor = median_ms(lambda: client.get("/healthz"), 51)
        for name, send in (
            ("Question page", page()),
            ("Replay page", page(reveal=1)),
            ("REST question", question),
        ):
            taken = slowest_topic(send)
            yield Figure(f"{name}, slowest topic", taken, "ms", f"{taken / floor:.1f}× /healthz", FRAME_MS)
        few, many = worksheet(3), worksheet(30)
        yield Figure("Worksheet of 30 variants", many, "ms")
        yield Figure("Time per variant, 30 against 3", many / few / 10, "×", f"{few:.0f} ms for 3", 1.5)
