"""Training the digit network: against PyTorch, and with a class that all press Play.

Needs a Python with torch: this one, or the one in CONVLENS_TORCH_PYTHON.
"""

import asyncio
import json
import os
import re
import time
from contextlib import closing

import httpx

from convlens.scene.plan import Plan
from convlens.training.history import Training
from tests.benchmarks.bench_hall import compared
from tests.benchmarks.figures import Figure, percentile
from tests.benchmarks.load import Connection, request
from tests.benchmarks.students import hall
from tests.support.scenes import run_of
from tests.support.server import running_server
from tests.support.torch_sgd import DIGIT_NETWORK, examples_of, flat, torch_training

STEPS, SEEDS, STUDENTS, SECONDS = 4000, 5, 100, 30


def trained(seed):
    """The training, and the seconds that its steps took. The held-out test comes after them."""
    training = Training(run_of("learn-digits").network, Plan(steps=STEPS, seed=seed, data="digits"), stops=())
    training.at(0)
    start = time.perf_counter()
    training.at(STEPS - 1)
    return training, time.perf_counter() - start


def against_pytorch():
    trainings, times = zip(*map(trained, range(SEEDS)), strict=True)
    worst = min(each.at(STEPS).accuracies[STEPS] for each in trainings)
    yield Figure(
        f"Held-out digits after {STEPS:,} steps, worst of {SEEDS} seeds", 100 * worst, "%", at_least=90
    )
    first = trainings[0]
    same = DIGIT_NETWORK, flat(first.checkpoints[0]), examples_of(first.learner, STEPS), first.rate
    # PyTorch gets float32, and whichever number of threads suits it.
    theirs = min(torch_training(*same, single=True, threads=each)[2] for each in (1, os.cpu_count()) * 2)
    baseline = f"{1000 * min(times) / STEPS:.3f} ms a step against {1000 * theirs / STEPS:.3f} ms"
    yield Figure("Steps a second", theirs / min(times), "× PyTorch", baseline, at_least=2)


async def play(port, seed, waits, errors):
    """As the page does: the next step is asked for once the last has come, and has had its time."""
    await asyncio.sleep(2 * seed / STUDENTS)
    address = f"/train/step?seed={seed}&space=2000x700&step="
    shown = {"step": 0, "next": 10}
    with closing(Connection(port)) as connection:
        errors.append((await connection.send(request(f"/train?seed={seed}")))[0] != 200)
        end = time.monotonic() + SECONDS
        while time.monotonic() < end and shown["step"] < STEPS:
            status, body, took = await connection.send(request(f"{address}{shown['next']}"))
            errors.append(status != 200)
            waits.append(took)
            shown = json.loads(body) if status == 200 else shown
            await asyncio.sleep(max(0, shown.get("wait", 0) - took) / 1000)
    return shown["step"]


async def in_class(port, lessons):
    waits, errors = [], []
    players = (play(port, seed, waits, errors) for seed in range(STUDENTS))
    others, *reached = await asyncio.gather(hall(port, lessons, 30, SECONDS), *players)
    return others, reached, waits, sum(errors) + sum(each.errors for each in others)


def with_a_class():
    with running_server() as server:
        lessons = sorted(set(re.findall(r'href="(/course/[^"]+)"', httpx.get(f"{server.url}/course").text)))
        # The first round fills the caches, which would otherwise flatter the ratio.
        quiet = [asyncio.run(hall(server.port, lessons, 30, seconds)) for seconds in (12, SECONDS)][1]
        others, reached, waits, errors = asyncio.run(in_class(server.port, lessons))
    name = f"{STUDENTS} students train for {SECONDS} s, each with their own seed"
    yield Figure(f"{name}: errors", errors, "", f"{len(waits):,} frames", at_most=0)
    yield Figure(
        f"{name}: a frame's median wait",
        percentile(waits, 0.5),
        "ms",
        f"the slowest got to step {min(reached):,}",
    )
    yield compared("30 others meanwhile", others, quiet)


def measure():
    yield from against_pytorch()
    yield from with_a_class()
