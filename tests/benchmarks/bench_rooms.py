"""A hall of phones in one room: how soon each shows the lecturer's step, and all answering at once.

Each simulated phone holds a stream, and fetches the pages and frames that its player would, for one of
several screens. A step is shown once its event and its frame have both arrived. The phones share the
machine's cores with the server. PHONES=50 makes a quick run.
"""

import asyncio
import json
import os
import re
import time
from urllib.parse import parse_qs, urlsplit

import numpy as np
import psutil

from convlens.course.practice import ask
from tests.benchmarks.figures import Figure, percentile
from tests.benchmarks.load import Connection, request
from tests.support.rooms import slip, typed
from tests.support.server import running_server

PHONES = int(os.environ.get("PHONES", 500))
STEPS, STEP_SECONDS = 40, 0.5
SPACES = [f"{width}x{height}" for width in (680, 740, 780) for height in (800, 900, 980, 1060)]
# Late in a layer, so that the steps cross into the next.
START = "/?scene=whole-network&layer=0&cell=1,2,0&beat=0"
# As in frames.js and navigation.js.
AHEAD, NEAR_THE_END = 14, 10
WALK = re.compile(rb'id="walk-data">(.*?)</script>', re.S)


class Phone:
    def __init__(self, port, space):
        self.port, self.idle = port, []
        self.headers = f"Convlens-Following: 1\r\nConvlens-Space: {space}\r\nHost:".encode()
        self.walk, self.ahead, self.fetching, self.held = None, None, None, set()
        # When each address was on the screen.
        self.shown = {}

    async def send(self, message):
        connection = self.idle.pop() if self.idle else Connection(self.port)
        status, body, _ = await connection.send(message.replace(b"Host:", self.headers, 1))
        assert status == 200, body
        self.idle.append(connection)
        return body

    async def listen(self, code):
        reader, self.stream = await asyncio.open_connection("127.0.0.1", self.port)
        self.stream.write(request(f"/api/v1/rooms/{code}/events"))
        while line := await reader.readline():
            if line.startswith(b'data: {"address"'):
                address = json.loads(line[6:])["address"]
                await self.show(address)
                self.shown[address] = time.perf_counter()

    async def show(self, address):
        query = {name: value for name, (value,) in parse_qs(urlsplit(address).query).items()}
        if "cell" not in query:
            await self.send(request(address))
            return
        if not self.walk or self.walk["layer"] != int(query["layer"]):
            self.walk = json.loads(WALK.search(await (self.ahead or self.send(request(address))))[1])
            self.ahead, self.held = None, {frame["at"] for frame in self.walk["batch"]["frames"]}
        position = int(np.ravel_multi_index([*map(int, query["cell"].split(","))], self.walk["shape"]))
        if not self.fetching or self.fetching.done():
            self.fetching = asyncio.create_task(self.fetch_frames(self.walk, self.held, position))
        if self.walk["last"] - position <= NEAR_THE_END and not self.ahead:
            self.ahead = asyncio.create_task(self.send(request(self.walk["after"] + "&beat=0")))
        if position not in self.held:
            await self.fetching

    async def fetch_frames(self, walk, held, position):
        while missing := set(range(position, min(walk["last"], position + AHEAD) + 1)) - held:
            start, end = min(missing), min(walk["last"], position + 2 * AHEAD)
            query = f"&start={start}&count={end - start + 1}&base={start - 1}"
            batch = json.loads(await self.send(request(walk["framesUrl"] + query)))
            held |= {frame["at"] for frame in batch["frames"]}

    def close(self):
        for connection in (self.stream, *self.idle):
            connection.close()


async def lecture(lecturer):
    """A clicker's addresses: every beat of every landing, on into the next layer."""
    address, addresses = START, []
    while len(addresses) <= STEPS:
        walk = json.loads(WALK.search(await lecturer.send(request(address)))[1])
        for position in range(walk["position"], walk["last"] + 1):
            cell = ",".join(map(str, np.unravel_index(position, walk["shape"])))
            addresses += [f"{walk['address']}&cell={cell}&beat={beat}" for beat in range(walk["beats"])]
        address = walk["after"]
    assert "layer=1" in addresses[STEPS], "the steps should cross into another layer"
    return addresses[: STEPS + 1]


def processor_seconds(server):
    parent = psutil.Process(server.process.pid)
    return sum(sum(each.cpu_times()[:2]) for each in (parent, *parent.children()))


async def hall(server, count):
    port, spent = server.port, []
    lecturer, phones = Phone(port, "1620x800"), [Phone(port, SPACES[at % len(SPACES)]) for at in range(count)]
    room = json.loads(await lecturer.send(request("/api/v1/rooms", body={})))

    async def post(who, action, **body):
        return json.loads(await who.send(request(f"/api/v1/rooms/{room['code']}/{action}", body=body)))

    async def steer(action, **fields):
        """Each phone's milliseconds until it shows where that leads."""
        start = time.perf_counter()
        address = (await post(lecturer, action, key=room["key"], **fields))["address"]
        await asyncio.sleep(STEP_SECONDS)
        async with asyncio.timeout(120):
            while not all(address in phone.shown for phone in phones):
                await asyncio.sleep(0.05)
        return [(phone.shown[address] - start) * 1000 for phone in phones]

    first, *addresses = await lecture(lecturer)
    listening = [asyncio.create_task(phone.listen(room["code"])) for phone in phones]
    await steer("place", address=first)
    spent.append(processor_seconds(server))
    steps = [await steer("place", address=address) for address in addresses]
    spent.append(processor_seconds(server))
    asking = await steer("ask", topic="channels", seed=3)

    question = ask("channels", 3)
    answers = typed(question.answer), slip(question, "relu_before_sum")

    async def all_answer():
        start = time.perf_counter()
        await asyncio.gather(
            *(post(phone, "answer", voter=str(at), answer=answers[at % 2]) for at, phone in enumerate(phones))
        )
        return time.perf_counter() - start

    spent.append(processor_seconds(server))
    seconds = await all_answer()
    spent.append(processor_seconds(server))
    # As phones do when a reply is lost.
    await all_answer()
    tally = await post(lecturer, "tally", key=room["key"])
    counted = tally["total"], tally["right"], tally["mistakes"].get("relu_before_sum", 0)
    miscounted = sum(
        abs(got - due) for got, due in zip(counted, (count, -(-count // 2), count // 2), strict=True)
    )
    for task, phone in zip(listening, phones, strict=True):
        task.cancel()
        phone.close()
    return steps, asking, seconds, miscounted, np.diff(spent) * 1000


def measure():
    for workers in ("1", "2"):
        with running_server(arguments=("--workers", workers)) as server:
            alone = asyncio.run(hall(server, 1))
            steps, asking, seconds, miscounted, spent = asyncio.run(hall(server, PHONES))
        name = f"{PHONES} phones, {'one worker' if workers == '1' else 'two workers'}"
        one = f"one phone: {percentile(np.ravel(alone[0]), 0.95):.0f} ms"
        yield Figure(f"{name}: a step shows, p95", percentile(np.ravel(steps), 0.95), "ms", one, at_most=250)
        yield Figure(f"{name}: the slowest step's p95", max(percentile(each, 0.95) for each in steps), "ms")
        yield Figure(
            f"{name}: a question shows, p95", percentile(asking, 0.95), "ms", f"{alone[1][0]:.0f} ms"
        )
        yield Figure(f"{name}: all answer at once", seconds, "s", f"one: {alone[2] * 1000:.1f} ms", at_most=2)
        yield Figure(f"{name}: the server's processor time for a step", spent[0] / STEPS, "ms")
        yield Figure(f"{name}: the same for all the answers", spent[2], "ms")
        yield Figure(f"{name}: answers lost or counted twice", miscounted, "", at_most=0)
