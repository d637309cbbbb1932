"""Simulated students, who make the requests that their browsers would."""

import asyncio
import json
import random
import re
import time
from contextlib import closing

import numpy as np

from convlens.scene.keeping.links import carried_token
from convlens.scene.schema import read_scene
from tests.benchmarks.bench_rest import conv_body
from tests.benchmarks.load import Connection, request

STEP_SECONDS = 0.5
STEPS_PER_EDIT = 20
_WALK = re.compile(rb'id="walk-data">(.*?)</script>', re.S)
_ASSETS = re.compile(rb'(?:src|href)="(/static/[^"]+)"')


class Student:
    def __init__(self, port, lesson):
        self.connection, self.lesson = Connection(port), lesson
        # Milliseconds, by kind of request.
        self.times = {"file": [], "page": [], "frames": [], "edit": []}
        self.errors = 0
        conv = conv_body(np.random.default_rng())
        scene = {"input": conv.pop("input"), "layers": [{"type": "conv", **conv}, {"type": "relu"}]}
        self.token = carried_token(read_scene(scene))

    async def ask(self, kind, message):
        try:
            status, body, took = await self.connection.send(message)
        except (OSError, asyncio.IncompleteReadError):
            status, body, took = 0, b"", float("inf")
        self.times[kind].append(took)
        self.errors += status != 200
        return body

    async def open(self, address):
        """Returns the page, and how many steps it lasts."""
        page = await self.ask("page", request(address))
        if not (found := _WALK.search(page)):
            return page, 1, self.lesson
        walk = json.loads(found[1])
        landings = walk["last"] - walk["first"] + 1
        if walk["framesUrl"] and len(walk["batch"]["frames"]) < landings:
            batch = f"&start={walk['first']}&count={min(landings, 28)}&base={walk['position']}"
            await self.ask("frames", request(walk["framesUrl"] + batch))
        return page, (walk["last"] - walk["position"] + 1) * walk["beats"], walk["after"] or self.lesson

    async def edit(self):
        """Types a number that no cache has seen into the student's own scene."""
        cell = f"{random.randrange(2)},{random.randrange(5)},{random.randrange(5)}"
        address = f"/workbench/edit?scene={self.token}&layer=0&cell=0,1,1&do=set&tensor=input&index={cell}"
        page = await self.ask("edit", request(address, text=str(random.randrange(-99, 99))))
        if found := re.search(rb"\?scene=([\w.-]+)", page):
            self.token = found[1].decode()

    async def attend(self, seconds, pace=1):
        end = time.monotonic() + seconds
        with closing(self.connection):
            page, steps_left, after = await self.open(self.lesson)
            for asset in _ASSETS.findall(page):
                await self.ask("file", request(asset.decode()))
            step = random.randrange(STEPS_PER_EDIT)
            while time.monotonic() < end:
                await asyncio.sleep(STEP_SECONDS / pace)
                step, steps_left = step + 1, steps_left - 1
                if not steps_left:
                    _, steps_left, after = await self.open(after)
                if step % STEPS_PER_EDIT == 0:
                    await self.edit()


async def hall(port, lessons, count, seconds, pace=1):
    """Students arrive over the first ten seconds, each at one of the lessons."""
    students = [Student(port, lessons[seat % len(lessons)]) for seat in range(count)]

    async def arrive(seat):
        await asyncio.sleep(wait := 10 * seat / count / pace)
        await students[seat].attend(seconds - wait, pace)

    await asyncio.gather(*map(arrive, range(count)))
    return students


def waits(students, kinds=("page", "frames", "edit")):
    """Static files are left out: they are so quick that they would flatter a percentile."""
    return [took for student in students for kind in kinds for took in student.times[kind]]
