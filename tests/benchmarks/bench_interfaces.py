"""Each feature through each interface, on a fresh random scene every time.

A figure is how much longer ten times the cells take. Its baseline gives the small, large and tenfold times.
"""

import itertools
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx
import numpy as np

import convlens
from tests.benchmarks.figures import Figure
from tests.support.server import running_server

SIZES = {"small": (2, 5, 5), "large": (3, 64, 64), "tenfold": (3, 202, 202)}
# Ten times the cells may take ten times as long, and a little more once they leave the processor's cache.
MOST_GROWTH = 15
_seeds = itertools.count(time.time_ns() % 10**9)


def fresh_scene(shape):
    seed = next(_seeds)
    layers = [
        {"type": "conv", "filters": 2 if shape[0] == 2 else 10, "kernel": 3, "seed": seed},
        {"type": "relu"},
        {"type": "max_pool", "kernel": 2},
        {"type": "flatten"},
        {"type": "dense", "units": 3, "seed": seed},
        {"type": "softmax"},
    ]
    return {"input": np.random.default_rng(seed).integers(0, 9, shape).tolist(), "layers": layers}


def interfaces(client, folder):
    """For each name, a function that prepares a scene and returns the action to time."""

    def rest(route, **fields):
        def prepare(scene):
            body, headers = json.dumps(scene | fields), {"content-type": "application/json"}
            return lambda: client.post(f"/api/v1/{route}", content=body, headers=headers).raise_for_status()

        return prepare

    def page(path, **query):
        def prepare(scene):
            token = httpx.URL(client.post("/api/v1/links", json=scene).json()["url"]).params["scene"]
            return lambda: client.get(path, params={"scene": token, "layer": 0} | query).raise_for_status()

        return prepare

    def command(name, *options):
        def prepare(scene):
            (folder / "scene.json").write_text(json.dumps(scene))
            words = [sys.executable, "-m", "convlens", name, "scene.json", *options]
            return lambda: subprocess.run(words, cwd=folder, check=True, capture_output=True)

        return prepare

    def python(action):
        def prepare(scene):
            given = np.array(scene["input"])
            return lambda: action(convlens.Scene(**scene | {"input": given}))

        return prepare

    def aimed(prepare):
        return lambda scene: prepare(scene | {"target": 1, "rate": 1e-9})

    yield "Run, REST", rest("forward")
    yield "Run, Python", python(lambda scene: scene.run())
    yield "Explain, page", page("/")
    yield "Explain, REST", rest("explain", cell=[1, 1, 1])
    yield "Explain, command", command("explain")
    yield "Explain, Python", python(lambda scene: scene.explain().text)
    yield "100 steps, REST", rest("steps")
    yield "Counts, page", page("/counts")
    yield "Counts, REST", rest("summary")
    yield "Counts, command", command("summary")
    yield "Counts, Python", python(lambda scene: scene.summary())
    yield "Link, REST", rest("links")
    for path in ("share", "workbench", "wiring", "overview", "why"):
        yield f"{path.capitalize()}, page", page(f"/{path}")
    yield "Gradients, page", aimed(page("/", gradient="weights"))
    yield "Gradients, REST", aimed(rest("backward"))
    yield "Gradients, command", aimed(command("backward"))
    yield "Gradients, Python", aimed(python(lambda scene: scene.backward()))
    # The page trains only small networks, and bench_training times it.
    yield "10 steps of training, REST", aimed(rest("train", steps=10))
    yield "10 steps of training, command", aimed(command("train", "--steps", "10"))
    yield "10 steps of training, Python", aimed(python(lambda scene: scene.train(10)))
    yield "Grad-CAM, page", page("/why", picture="grad_cam", layer=2)
    yield "Grad-CAM, REST", rest("heatmap")
    yield "Grad-CAM, command", command("export", "--picture", "grad_cam", "-o", "heat.svg")
    yield "Grad-CAM, Python", python(lambda scene: scene.heatmap())
    yield "Filters, page", page("/", picture="filters")
    yield "Volumes, page", page("/volumes")
    yield "SVG, REST", rest("figure?format=svg")
    yield "PNG, page", page("/export/step.png")
    yield "PNG, REST", rest("figure?format=png")
    yield "PNG, command", command("export", "-o", "step.png")
    yield "PNG, Python", python(lambda scene: scene.figure("png"))
    yield "GIF, REST", rest("figure?format=gif")


def time_ms(prepare, shape, repeats):
    times = []
    for _ in range(repeats):
        action, start = prepare(fresh_scene(shape)), time.perf_counter()
        action()
        times.append((time.perf_counter() - start) * 1000)
    return statistics.median(times)


def measure():
    with (
        running_server() as server,
        httpx.Client(base_url=server.url, timeout=300) as client,
        tempfile.TemporaryDirectory() as folder,
    ):
        for name, prepare in interfaces(client, Path(folder)):
            repeats = 3 if "command" in name or "GIF" in name else 7
            small, large, tenfold = (time_ms(prepare, shape, repeats) for shape in SIZES.values())
            baseline = f"{small:,.1f} / {large:,.1f} / {tenfold:,.1f} ms"
            yield Figure(name, tenfold / large, "×", baseline, at_most=MOST_GROWTH)
