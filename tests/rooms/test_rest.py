import csv
import io
import time

import httpx
import pytest

from convlens.course.practice import TOPICS, ask
from convlens.errors import SceneError
from convlens.limits import LIMITS
from convlens.rooms.database import FILE_NAME
from convlens.rooms.places import own_address
from convlens.rooms.register import LIFE_SECONDS
from convlens.settings import Settings
from convlens.web.app import create_app
from tests.support.rooms import Room, slip, typed

pytestmark = pytest.mark.anyio

QUESTION = ask("channels", 3)


def client_of(folder, **settings):
    app = create_app(Settings(data_dir=folder, **settings))
    return httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://localhost")


@pytest.mark.parametrize("topic", TOPICS)
async def test_the_tally_agrees_with_practice_marking(client, room, topic):
    await room.steer("ask", topic=topic, seed=5)
    question, expected = ask(topic, 5), {"right": 0, "mistakes": {}}
    for voter, values in enumerate([question.answer, *(each.values for each in question.mistakes)]):
        assert (await room.answer(str(voter), typed(values))).status_code == 200
        body = {"topic": topic, "seed": 5, "answer": typed(values)}
        marked = (await client.post("/api/v1/practice/mark", json=body)).json()
        expected["right"] += marked["right"]
        for mistake in marked["mistakes"][:1]:
            expected["mistakes"][mistake["name"]] = expected["mistakes"].get(mistake["name"], 0) + 1
    tally = (await room.steer("tally")).json()
    assert expected["mistakes"]
    assert tally == tally | expected | {"total": voter + 1}


async def test_an_answer_can_be_changed_until_the_reveal(room):
    assert (await room.answer("a", 1)).status_code == 409
    assert (await room.steer("tally")).json()["total"] == 0
    await room.steer("ask", topic="channels", seed=3)
    await room.answer("a", QUESTION.answer[0])
    await room.steer("tally")
    await room.answer("a", slip(QUESTION, "relu_before_sum"))
    assert (await room.answer("a", "<b>rude</b>")).status_code == 422
    await room.steer("reveal")
    assert (await room.answer("a", QUESTION.answer[0])).status_code == 409
    tally = (await room.steer("tally")).json()
    assert (tally["total"], tally["right"], tally["mistakes"]) == (1, 0, {"relu_before_sum": 1})


async def test_a_voter_learns_nothing_until_the_reveal(client, room):
    await room.steer("ask", topic="channels", seed=3)
    assert (await room.answer("a", QUESTION.answer[0])).json() == {"answer": QUESTION.written_answer}

    async def own():
        return (await client.post(f"{room.path}/own", json={"voter": "a"})).json()

    assert await own() == {"answer": QUESTION.written_answer, "right": None, "message": None}
    await room.steer("reveal")
    assert (await own())["right"] is True


async def test_asking_again_keeps_both_rounds_and_a_late_answer_joins_neither(room):
    first = (await room.steer("ask", topic="channels", seed=3)).json()
    assert (await room.steer("ask", topic="channels", seed=3)).json() == first
    await room.answer("a", slip(QUESTION, "relu_before_sum"))
    assert (await room.steer("ask")).json()["round"] == 2
    assert (await room.answer("b", 1, question=1)).status_code == 409
    await room.answer("a", QUESTION.answer[0])
    await room.answer("b", "−1000")
    reply = await room.steer("counts")
    rows = list(csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig"))))
    assert sorted((row["question"], row["round"], row["outcome"], row["mistake"]) for row in rows) == [
        ("1", "1", "mistake", "relu_before_sum"),
        ("1", "2", "other", ""),
        ("1", "2", "right", ""),
    ]
    assert "-1000" in [row["answer"] for row in rows]


async def test_a_lesson_is_answered_by_letter_and_its_mistake_is_named(room):
    page = 1
    while "after ReLU" not in (asked := await room.steer("ask", lesson="channels", page=page)).text:
        page += 1
        assert page < 20
    for letter in asked.json()["choices"]:
        await room.answer(letter, letter.lower())
    assert (await room.answer("z", "Z")).status_code == 422
    tally = (await room.steer("tally")).json()
    assert (tally["total"], tally["right"]) == (3, 1)
    assert set(tally["mistakes"]) == {"relu_forgotten", "relu_before_sum"}


@pytest.mark.parametrize(
    "subject",
    [
        {"topic": "nothing"},
        {"seed": 3},
        {"topic": "size", "lesson": "filters"},
        {"lesson": "filters", "page": 1},
        {"scene": ""},
        {"scene": "whole-network", "layer": 2},
        {"scene": "whole-network", "layer": 0, "cell": [0, 99, 0]},
    ],
)
async def test_what_cannot_be_asked_is_refused(room, subject):
    assert (await room.steer("ask", **subject)).status_code == 422
    assert (await room.steer("tally")).json()["question"] is None


@pytest.mark.parametrize("action", ["place", "ask", "tally", "reveal", "counts", "close"])
async def test_only_the_key_steers(client, room, action):
    other = (await client.post("/api/v1/rooms")).json()["key"]
    fields = {"place": {"address": "/"}, "ask": {"topic": "size"}}.get(action, {})
    for key in ("", room.code, other, "é"):
        assert (await room.steer(action, **fields, key=key)).status_code == 403


async def test_the_key_is_neither_stored_nor_sent_to_phones(room, tmp_path):
    assert (await room.steer("place", address=f"/?key={room.key}")).status_code == 422
    assert room.key not in room.url
    assert not any(room.key.encode() in path.read_bytes() for path in (tmp_path / "data").iterdir())


@pytest.mark.parametrize(
    "address",
    [
        *("", "course", "//host", "/\\host", "\\\\host", "/\t/host", "/\n/host", " //host", "http://host/"),
        *("javascript:1", "/../other", "/%2e%2E/other", "/a/..;/b", "/.//host", "/%2Fhost", "/%5Chost"),
    ],
)
@pytest.mark.parametrize("root", ["", "/cnn"])
def test_a_room_leads_nowhere_else(address, root):
    with pytest.raises(SceneError, match="only to pages of this server"):
        own_address(address, root)


def test_an_address_stays_under_the_sub_path():
    given = ("/course", "/cnn/course", "/cnn-other/x", "/cnn?scene=a", "/?page=//a/../b")
    assert [own_address(each, "/cnn") for each in given] == [
        *("/cnn/course", "/cnn/course", "/cnn/cnn-other/x", "/cnn?scene=a", "/cnn/?page=//a/../b")
    ]


async def test_another_process_serves_the_room_until_it_expires(room, tmp_path, monkeypatch):
    await room.steer("ask", topic="channels", seed=3)
    async with client_of(tmp_path / "data") as other:
        there = Room(other, room.code.lower(), room.key, room.url)
        await there.answer("a", QUESTION.answer[0])
        assert (await room.steer("tally")).json()["right"] == 1
        tomorrow = time.time() + LIFE_SECONDS
        monkeypatch.setattr(time, "time", lambda: tomorrow)
        assert (await there.steer("tally")).status_code == 404
        monkeypatch.setattr(LIMITS, "rooms", 1)
        assert (await other.post("/api/v1/rooms")).status_code == 200


async def test_limits_refuse_by_name_and_spare_those_who_are_in(client, room, monkeypatch):
    for limit in ("rooms", "voters", "room_questions"):
        monkeypatch.setattr(LIMITS, limit, 1)
    await room.steer("ask", topic="channels", seed=3)
    await room.answer("a", 1)
    refusals = {
        "ROOMS": await client.post("/api/v1/rooms"),
        "VOTERS": await room.answer("b", 1),
        "ROOM_QUESTIONS": await room.steer("ask"),
    }
    for name, reply in refusals.items():
        assert (reply.status_code, f"CONVLENS_MAX_{name})" in reply.text) == (429, True)
    assert (await room.answer("a", 2)).status_code == 200
    assert (await room.steer("close")).status_code == 200
    assert (await client.post("/api/v1/rooms")).status_code == 200


async def test_a_folder_that_cannot_hold_rooms_is_named(tmp_path):
    (tmp_path / "file").touch()
    (tmp_path / FILE_NAME).write_text("not a database" * 100)
    for folder, words in ((tmp_path / "file" / "data", "not writable"), (tmp_path, "damaged")):
        async with client_of(folder) as client:
            reply = await client.post("/api/v1/rooms")
            assert (reply.status_code, words in reply.text) == (507, True)


async def test_looking_for_a_room_writes_nothing(client, tmp_path):
    assert (await client.get("/api/v1/rooms/CDFHJK/events")).status_code == 404
    assert not (tmp_path / "data").exists()
