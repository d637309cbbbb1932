import pytest

from tests.support.rooms import Room


@pytest.fixture
async def room(client):
    return Room(client, **(await client.post("/api/v1/rooms")).json())
