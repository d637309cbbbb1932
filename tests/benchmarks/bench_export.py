"""Exports: time against the number of frames, sizes, and what a long GIF costs other visitors."""

import statistics
import subprocess
import sys
import tempfile
import threading
import time

import httpx

import convlens
from tests.benchmarks.figures import Figure, median_ms, percentile
from tests.benchmarks.released import RELEASE, in_turns, versions
from tests.support.scenes import example_json
from tests.support.server import running_server

# Four times the frames should take four times as long. Quadratic growth would take sixteen.
_MOST_GROWTH = 5


def _processor_ms(make, landings):
    """An export runs on one thread, whose own time does not depend on what else the machine does."""
    start = time.thread_time()
    make(landings)
    return (time.thread_time() - start) * 1000


def _growth(name, make, few):
    short, long = (
        statistics.median(_processor_ms(make, landings) for _ in range(3)) for landings in (few, 4 * few)
    )
    baseline = f"{short:,.0f} ms for {few} landings, {long:,.0f} ms for {4 * few}"
    return Figure(
        f"{name}: processor time for 4 times the landings", long / short, "×", baseline, at_most=_MOST_GROWTH
    )


def _page_ms(client, until):
    times = []
    while not until(times):
        start = time.perf_counter()
        client.get("/?scene=two-filters").raise_for_status()
        times.append((time.perf_counter() - start) * 1000)
        time.sleep(0.01)
    return percentile(times, 0.95)


def _beside_a_gif():
    with running_server() as server, httpx.Client(base_url=server.url) as client:
        idle = _page_ms(client, lambda times: len(times) >= 200)
        request = {"json": example_json("tiny-vgg"), "timeout": None}
        address = f"{server.url}/api/v1/figure?format=gif"
        maker = threading.Thread(target=lambda: httpx.post(address, **request).raise_for_status())
        maker.start()
        busy = _page_ms(client, lambda _: not maker.is_alive())
    baseline = f"{busy:.1f} ms, against {idle:.1f} ms when idle"
    return Figure("A page while a GIF is made, 95th percentile", busy / idle, "×", baseline, at_most=4)


def _command_ms(*arguments):
    return median_ms(lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True), 5)


_GIF_ALONE = """
import convlens, time
scene = convlens.load("two-filters")
scene.figure("png", width=100)
start = time.process_time()
scene.figure("gif")
print((time.process_time() - start) * 1000)
"""


def against_the_release():
    with versions() as both, tempfile.TemporaryDirectory() as folder:

        def share(name, measure, repeats, at_most):
            then, now = in_turns(both, measure, repeats)
            baseline = f"{now:,.0f} ms, against {then:,.0f} ms for {RELEASE}"
            return Figure(f"{name}: processor time", now / then, "×", baseline, at_most=at_most)

        explain = ("explain", "two-channels", "--cell", "0,1,2")
        export = ("export", "two-filters", "-o", f"{folder}/landings.gif")
        yield share("convlens explain", lambda each: each.command_ms(*explain), 15, 1 / 2)
        yield share("GIF of two-filters", lambda each: float(each.python("-c", _GIF_ALONE)), 5, 1 / 3)
        yield share("The same GIF by the command", lambda each: each.command_ms(*export), 5, 1 / 3)


def measure():
    yield from against_the_release()
    scene = convlens.Scene({"shape": [2, 40, 40]}, [{"type": "conv", "filters": 2, "kernel": 3}])
    yield _growth("GIF", lambda landings: scene.figure("gif", landings=landings), 24)
    yield _growth("HTML", lambda landings: scene.figure("html", landings=landings), 400)
    small, start = convlens.load("two-filters"), time.perf_counter()
    size = len(small.figure("gif")) / 1000
    yield Figure(
        "GIF of two-filters", size, "kB", f"made in {time.perf_counter() - start:.1f} s", at_most=300
    )
    for kind in ("svg", "png", "html"):
        took = median_ms(lambda kind=kind: small.figure(kind))
        yield Figure(
            f"{kind.upper()} of two-filters", len(small.figure(kind)) / 1000, "kB", f"made in {took:.0f} ms"
        )
    yield _beside_a_gif()
    bare, helped = _command_ms("-c", "pass"), _command_ms("-m", "convlens", "--help")
    baseline = f"{helped:.0f} ms, against {bare:.0f} ms to start Python"
    yield Figure("convlens --help", helped / bare, "×", baseline, at_most=3)
