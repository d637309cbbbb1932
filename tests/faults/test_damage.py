"""Damage gives a message and is repaired, and what the operator removes is gone at once."""

import logging
import os
import signal
import threading

import psutil
import pytest

from convlens.limits import LIMITS
from convlens.picture.export.raster import RasterProcess
from convlens.scene.examples import DATA
from convlens.scene.keeping.store import Store

pytestmark = pytest.mark.anyio

FILES = {"image": DATA / "images/cat.png", "model": DATA / "models/digits.onnx"}


async def upload(client, kind):
    reply = await client.post(
        f"/api/v1/{kind}s", files={"file": (FILES[kind].name, FILES[kind].read_bytes())}
    )
    identity = reply.raise_for_status().json()["id"]
    scene = (
        {"input": {"image": identity}}
        if kind == "image"
        else {"model": identity, "input": {"shape": [1, 28, 28]}}
    )
    return identity, scene


@pytest.mark.parametrize("kind", FILES)
async def test_a_cut_file_is_named_and_sending_it_again_repairs_it(app, client, tmp_path, kind):
    identity, scene = await upload(client, kind)
    os.truncate(tmp_path / "data/v1" / kind / identity, 500)
    app.state.services.store.cache.clear()
    reply = await client.post("/api/v1/forward", json=scene)
    assert reply.status_code == 422 and f"{kind} {identity} is damaged" in reply.json()["detail"]
    await upload(client, kind)
    assert (await client.post("/api/v1/forward", json=scene)).status_code == 200


@pytest.mark.parametrize("tally", [b"", b"\0\0\0"])
def test_a_damaged_tally_is_counted_again(tmp_path, tally):
    store = Store(tmp_path)
    store.put("scene", b"one")
    (tmp_path / "v1/used").write_bytes(tally)
    store.put("scene", b"two")
    assert (tmp_path / "v1/used").read_text() == "8192"


@pytest.mark.parametrize("by_hand", [True, False])
@pytest.mark.parametrize("kind", [*FILES, "scene"])
async def test_a_removed_file_is_no_longer_served_from_any_cache(app, client, tmp_path, kind, by_hand):
    scene = (
        {"input": [number**3 for number in range(999)]}
        if kind == "scene"
        else (await upload(client, kind))[1]
    )
    query = (await client.post("/api/v1/links", json=scene)).json()["url"].partition("?")[2]
    pages = [f"{path}?{query}&layer=-1" for path in ("/", "/thumbnail", "/counts", "/share/scene.json")]
    assert {(await client.get(page)).status_code for page in pages} == {200}
    operator = Store(tmp_path / "data")
    (file,) = operator.files()
    if by_hand:
        (tmp_path / "data/v1" / kind / file.identity).unlink()
    else:
        operator.remove([file])
        assert app.state.services.store.cache.nbytes == 0
    for page in pages:
        reply = await client.get(page)
        assert reply.status_code == 422 and "it was removed" in reply.text
    if kind != "scene":
        assert (await client.post("/api/v1/forward", json=scene)).status_code == 422


async def test_a_full_store_is_logged_with_what_to_do(client, monkeypatch, caplog):
    monkeypatch.setattr(LIMITS, "store_bytes", 1)
    reply = await client.post("/api/v1/images", files={"file": FILES["image"].read_bytes()})
    assert reply.status_code == 507
    (record,) = [each for each in caplog.records if each.levelno == logging.WARNING]
    assert "store is full" in record.message and "convlens store list" in record.message


def test_a_rasteriser_that_is_killed_while_it_draws_is_replaced():
    svg = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9"><rect width="5" height="5"/></svg>'
    rasteriser, others = RasterProcess(), set(psutil.Process().children())
    png = rasteriser(svg, 9)
    (helper,) = set(psutil.Process().children()) - others
    helper.send_signal(signal.SIGSTOP)
    threading.Timer(0.1, helper.kill).start()
    assert rasteriser(svg, 9) == png
