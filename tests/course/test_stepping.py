"""A clicker's way through the whole course, from the state that each page gives the player."""

import html
import json
import re

import pytest

from convlens.course.lesson_files import built_in
from convlens.course.slide import slides

pytestmark = pytest.mark.anyio


async def click_through(client, address, direction):
    """Every stop until the course ends, and the address of the last page."""
    stops = []
    while True:
        page = (await client.get(address)).text
        walk = json.loads(re.search(r'id="walk-data">(.*?)</script>', page, re.S)[1])
        here = [
            (walk["address"], frame["at"], beat, frame["says"][beat])
            for frame in walk["batch"]["frames"]
            for beat in range(walk["firstBeat"], walk["beats"])
        ]
        arrival = [stop[1:3] for stop in here].index((walk["position"], walk["beat"]))
        stops += here[arrival::direction]
        if not (onward := walk["after" if direction > 0 else "before"]):
            return stops, address
        address = onward


async def test_stepping_back_retraces_stepping_forward(client):
    forward, end = await click_through(client, "/course/filters", 1)
    backward, _ = await click_through(client, f"{end}{'' if '?' in end else '?pick=0'}", -1)
    assert backward == forward[::-1]
    assert len({stop[0] for stop in forward}) == sum(1 for file in built_in().values() for _ in slides(file))


async def test_a_link_to_an_early_beat_of_a_later_pick_opens_its_finished_picture(client):
    page = (await client.get("/course/counting/2?pick=2&cell=0,0,0&beat=0")).text
    assert "<span data-sentence>Channels make each sum longer" in page


async def test_without_scripts_back_undoes_next(client):
    async def follow(address, link):
        page = (await client.get(address)).text
        return html.unescape(re.search(rf'id="{link}"[^>]* href="(.*?)"', page)[1])

    assert await follow(await follow("/course/filters/4", "onward"), "back") == "/course/filters/4"
