"""A lecture hall on one server, and a few students beside one user's heavy work.

The load generator shares the machine's cores with the server.
"""

import asyncio
import itertools
import multiprocessing
import re
from contextlib import contextmanager

import httpx

from tests.benchmarks.figures import Figure, percentile
from tests.benchmarks.students import hall, waits
from tests.models.families import Net
from tests.support.server import running_server

STUDENTS, SECONDS = 300, 40


def resnet50():
    """Its shapes, with random weights."""
    net = Net((1, 3, 224, 224))
    x, channels = net.pool(net.Relu(net.conv("x", 3, 64, 7, strides=[2, 2])), 3, pads=[1] * 4), 64
    for width, blocks in ((64, 3), (128, 4), (256, 6), (512, 3)):
        for block in range(blocks):
            strides = [2 if block == 0 and width > 64 else 1] * 2
            branch = net.Relu(
                net.conv(net.Relu(net.conv(x, channels, width, 1)), width, width, strides=strides)
            )
            shortcut = x if block else net.conv(x, channels, 4 * width, 1, strides=strides)
            x, channels = net.Relu(net.Add(net.conv(branch, width, 4 * width, 1), shortcut)), 4 * width
    net.dense(net.Flatten(net.GlobalAveragePool(x)), channels, 1000)
    return net.content()


def run_resnet50(url, done):
    model = httpx.post(f"{url}/api/v1/models", files={"file": ("a.onnx", resnet50())}, timeout=300).json()[
        "id"
    ]
    for seed in itertools.count():
        scene = {"model": model, "input": {"shape": [3, 224, 224], "seed": seed}, "outputs": "last"}
        httpx.post(f"{url}/api/v1/forward", json=scene, timeout=300).raise_for_status()
        done.release()


def export_long_gifs(url, done):
    for seed in itertools.count():
        scene = {
            "input": {"shape": [3, 40, 40], "seed": seed},
            "layers": [{"type": "conv", "filters": 4, "kernel": 3}],
        }
        httpx.post(f"{url}/api/v1/figure?format=gif", json=scene, timeout=300).raise_for_status()
        done.release()


@contextmanager
def meanwhile(job, url):
    """Repeats a job in another process, from the end of its first round."""
    done = multiprocessing.Semaphore(0)
    process = multiprocessing.Process(target=job, args=(url, done), daemon=True)
    process.start()
    assert done.acquire(timeout=300), "the heavy job did not run"
    yield
    assert process.is_alive(), "the heavy job failed"
    process.terminate()


def compared(name, students, baseline, kinds=("page", "frames", "edit")):
    loaded, quiet = (percentile(waits(each, kinds), 0.95) for each in (students, baseline))
    return Figure(f"{name}: p95", loaded / quiet, "×", f"{loaded:.1f} ms against {quiet:.1f} ms", at_most=5)


def measure():
    with running_server() as server:
        lessons = sorted(set(re.findall(r'href="(/course/[^"]+)"', httpx.get(f"{server.url}/course").text)))

        def attend(count, seconds, pace=1):
            return asyncio.run(hall(server.port, lessons, count, seconds, pace))

        # One student at ten times the pace gives enough samples, and never waits for itself.
        alone = [
            student
            for lesson in lessons
            for student in asyncio.run(hall(server.port, [lesson], 1, 2, pace=10))
        ]
        students = attend(STUDENTS, SECONDS)
        requests = f"{len(waits(students, students[0].times)):,} requests"
        name = f"{STUDENTS} students for {SECONDS} s, one worker"
        yield Figure(f"{name}: errors", sum(each.errors for each in students), "", requests, at_most=0)
        yield compared(name, students, alone)
        yield compared(f"{name}, edits alone", students, alone, ("edit",))
        quiet = attend(30, 15)
        for name, job in (
            ("ResNet-50 runs without pause", run_resnet50),
            ("long GIFs export", export_long_gifs),
        ):
            with meanwhile(job, server.url):
                yield compared(f"30 students while {name}", attend(30, 15), quiet)
