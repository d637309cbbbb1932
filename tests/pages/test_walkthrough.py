import base64
import html
import zlib

import pytest

from tests.support.scenes import WORKED

pytestmark = pytest.mark.anyio


def token(text):
    return "1." + base64.urlsafe_b64encode(zlib.compress(text.encode())).decode().rstrip("=")


async def test_a_link_opens_at_its_cell(client):
    body = {**WORKED["two-filters"]["scene"], "layer": 0, "cell": [1, 3, 2]}
    page = await client.get((await client.post("/api/v1/links", json=body)).json()["url"])
    assert 'data-layer="0" data-cell="1,3,2"' in page.text
    assert "data-value='-4'" in page.text
    assert "set-cookie" not in page.headers


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"scene": token('{"input": [1, 2, 3]}')[:-4]}, "link is damaged"),
        ({"scene": "1.é!"}, "link is damaged"),
        ({"scene": "9.abc"}, "newer release"),
        ({"scene": "../schema"}, "link is damaged"),
        ({"scene": "1h.../../x"}, "server has no scene"),
        ({"scene": token(" " * 2_000_000)}, "expands to at least"),
        ({"scene": token("[" * 5000)}, "nested 5,000 deep"),
        ({"scene": "padded", "layer": 4}, "no layer 4"),
        ({"scene": "padded", "layer": "x"}, "should be a whole number"),
        ({"scene": "padded", "cell": "0,9,9"}, "its shape is 1×5×5"),
        ({"scene": "padded", "cell": "0;1"}, "link is damaged"),
    ],
    ids=range(11),
)
async def test_a_bad_link_gets_a_page_that_says_why(client, query, message):
    page = await client.get("/", params=query)
    assert (page.status_code, page.headers["content-type"]) == (422, "text/html; charset=utf-8")
    assert message in html.unescape(page.text)


async def test_the_layers_before_a_fault_stay_on_screen(client):
    scene = '{"input": [[1, 2]], "layers": [{"type": "relu"}, {"type": "max_pool", "kernel": 5}]}'
    page = await client.get("/", params={"scene": token(scene), "layer": 1})
    assert 'data-layer="0"' in page.text
    assert "Layer 1 (max_pool) has a 5×5 kernel" in page.text


async def test_users_text_stays_text(client):
    name = "</script><script>alert(1)</script><!--"
    layers = [{"type": "relu", "name": name}, {"type": "concat", "from": [name, "input"]}]
    body = {"title": name, "input": [1], "layers": layers, "layer": 1}
    page = await client.get((await client.post("/api/v1/links", json=body)).json()["url"])
    assert "alert(1)" in page.text
    assert "alert(1)</script>" not in page.text
    assert "<!--" not in page.text


@pytest.mark.parametrize(("query", "framed"), [("", False), ("?embed=1", True)])
async def test_only_an_embed_may_be_framed_by_other_sites(client, query, framed):
    policy = (await client.get(f"/{query}")).headers["content-security-policy"]
    assert policy.startswith("default-src 'self'")
    assert ("frame-ancestors" not in policy) == framed
