"""A lecture hall that browses ResNet-18 on the sample photos, from a cold start.

The weights are made up, so it needs no download. CONVLENS_STUDENTS sets a smaller class.
"""

import asyncio
import html
import os
import random
import re
import tempfile
import time
from pathlib import Path

import httpx
import psutil

from convlens.scene.samples import PHOTOS
from tests.benchmarks.figures import Figure, percentile
from tests.support.resnet import install_resnet
from tests.support.server import running_server

STUDENTS, SECONDS = int(os.environ.get("CONVLENS_STUDENTS", 300)), 60
# What a student takes to look at a page, and how many columns of the overview a screen shows.
LOOKING_SECONDS, COLUMNS = (6, 14), 10
LAYERS = 70


async def browse(client, seat, waits, errors):
    """A photo, its first columns, a layer's sum, why this answer, the volumes; then another photo."""
    choose, end = random.Random(seat), time.monotonic() + SECONDS

    async def get(address):
        start = time.perf_counter()
        try:
            reply = (await client.get(address)).raise_for_status()
        except httpx.HTTPError as error:
            errors.append(error)
            return ""
        waits.append((time.perf_counter() - start) * 1000)
        return html.unescape(reply.text) if "html" in reply.headers["content-type"] else ""

    await asyncio.sleep(10 * seat / STUDENTS)
    while time.monotonic() < end:
        page = await get(f"/overview/photo?scene=resnet18&photo={choose.choice(list(PHOTOS))}")
        if not (found := re.search(r'data-images="[^?]*\?(scene=[\w.-]+)', page)):
            return
        for layer in range(-1, COLUMNS - 1):
            await get(f"/overview/maps.png?{found[1]}&layer={layer}&first=0")
        for path in (f"/overview?layer={choose.randrange(LAYERS)}&", "/why?", "/volumes?", None):
            await asyncio.sleep(choose.uniform(*LOOKING_SECONDS))
            if path and time.monotonic() < end:
                await get(path + found[1])


async def hall(url, waits, errors):
    # Making one for each client would take longer than the class.
    trust = httpx.create_ssl_context()

    async def student(seat):
        async with httpx.AsyncClient(
            base_url=url, timeout=120, follow_redirects=True, verify=trust
        ) as client:
            await browse(client, seat, waits, errors)

    await asyncio.gather(*map(student, range(STUDENTS)))


def measure():
    waits, errors = [], []
    with tempfile.TemporaryDirectory() as folder:
        install_resnet(Path(folder))
        with running_server(folder) as server:
            asyncio.run(hall(server.url, waits, errors))
            process = psutil.Process(server.process.pid)
            busy, memory = sum(process.cpu_times()[:2]), process.memory_info().rss
    name = f"{STUDENTS} students on ResNet-18 for {SECONDS} s, one worker"
    yield Figure(f"{name}: errors", len(errors), "", f"{len(waits):,} requests {errors[:1] or ''}", at_most=0)
    yield Figure(f"{name}: p95", percentile(waits, 0.95), "ms", f"median {percentile(waits, 0.5):.0f} ms")
    yield Figure(f"{name}: processor time", busy, "s", f"{memory / 1e6:.0f} MB at the end")
