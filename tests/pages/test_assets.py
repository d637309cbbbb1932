import pytest

from convlens.static_files import STATIC

pytestmark = pytest.mark.anyio


async def test_styles_are_joined_in_the_order_asked_for(client):
    reply = await client.get("/static/any/css/walk+theme.css")
    assert reply.content == b"".join((STATIC / f"css/{name}.css").read_bytes() for name in ("walk", "theme"))
    assert reply.headers["content-type"].startswith("text/css")


@pytest.mark.parametrize("names", ["walk+nothing", "walk+walk", "walk+"])
async def test_an_unknown_or_repeated_style_is_not_found(client, names):
    assert (await client.get(f"/static/any/css/{names}.css")).status_code == 404
