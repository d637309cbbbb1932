"""A whole class uploads at one moment, and each client retries on 503 as the page does."""

import asyncio
import io
import random
import time

import httpx
from PIL import Image, ImageDraw

from convlens.scene.examples import DATA
from tests.benchmarks.figures import Figure, percentile
from tests.models.families import Net
from tests.support.server import running_server

PHOTOS, MODELS = 200, 30
PATIENCE_SECONDS = 180


def photos():
    with Image.open(DATA / "images/cat.png") as cat:
        large = cat.resize((1600, 1200))
    for seat in range(PHOTOS):
        photo, file = large.copy(), io.BytesIO()
        ImageDraw.Draw(photo).text((500, 400), str(seat), font_size=400)
        photo.save(file, "JPEG")
        yield "photo.jpg", file.getvalue()


def models():
    for seat in range(MODELS):
        net = Net((1, 1000))
        net.dense("x", 1000, 1000 + seat)
        yield "model.onnx", net.content()


async def all_at_once(url, files):
    """For each file: whether it got its answer, how many tries that took, and how many seconds."""
    start = time.monotonic()

    async def upload(client, file):
        tries = 1
        while (reply := await client.post(url, files={"file": file})).status_code == 503:
            if time.monotonic() - start > PATIENCE_SECONDS:
                break
            await asyncio.sleep(float(reply.headers["retry-after"]) * random.uniform(0.5, 1.5))
            tries += 1
        return reply.status_code == 200, tries, time.monotonic() - start

    # A connection for each request, since the server closes those that lie idle.
    limits = httpx.Limits(max_connections=None, max_keepalive_connections=0)
    async with httpx.AsyncClient(
        limits=limits, timeout=PATIENCE_SECONDS, headers={"HX-Request": "true"}
    ) as client:
        return await asyncio.gather(*(upload(client, file) for file in files))


def measure():
    with running_server() as server:
        for what, path, files in (
            ("photos", "/overview/picture?scene=tiny-vgg", list(photos())),
            ("models", "/api/v1/models", list(models())),
        ):
            answered, tries, seconds = zip(*asyncio.run(all_at_once(server.url + path, files)), strict=True)
            half, last = percentile(seconds, 0.5), max(seconds)
            waits = f"half within {half:.0f} s, all within {last:.0f} s; {sum(tries)} requests"
            yield Figure(
                f"{len(files)} {what} at once: unanswered", answered.count(False), "", waits, at_most=0
            )
