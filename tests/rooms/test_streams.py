import httpx
import pytest

from tests.support.rooms import Room, events
from tests.support.server import running_server

pytestmark = pytest.mark.live


def until(stream, wanted, **fields):
    return next(data for name, data in stream if name == wanted and data == data | fields)


def test_a_room_reaches_across_servers_and_its_streams_let_them_stop(tmp_path, capfd):
    with (
        running_server(tmp_path) as one,
        running_server(tmp_path, environment={"CONVLENS_MAX_LISTENERS": "2"}) as other,
        httpx.Client(base_url=one.url, timeout=30) as lecturer,
        httpx.Client(base_url=other.url, timeout=30) as hall,
    ):
        room = Room(lecturer, **lecturer.post("/api/v1/rooms").json())
        room.steer("place", address="/course")
        path = f"{room.path}/events"
        with hall.stream("GET", path) as first, hall.stream("GET", f"{path}?wall=1") as second:
            phone, wall = events(first), events(second)
            assert "content-encoding" not in first.headers
            assert next(phone)[1]["address"] == "/course"
            assert "CONVLENS_MAX_LISTENERS" in hall.get(path).text
            room.steer("ask", topic="channels", seed=987654)
            assert next(phone) == ("place", {"address": f"/room/{room.code}/1", "move": 2})
            room.answer("a", 1)
            until(wall, "count", total=1, phones=1)
            other.process.terminate()
            # A stream that was cut off, rather than ended, would raise here.
            assert {name for name, _ in phone} <= {"pulse"}
            assert other.process.wait(30) == 0
        with lecturer.stream("GET", path) as stream:
            phone = events(stream)
            until(phone, "place")
            room.steer("close")
            until(phone, "end")
    assert capfd.readouterr().err == ""
