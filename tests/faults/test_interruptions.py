"""A killed server and a full disk damage nothing that was stored."""

import asyncio
import errno
import hashlib
import socket
import tempfile
import threading

import httpx
import numpy as np
import pytest

from convlens.errors import BusyError
from convlens.limits import LIMITS
from tests.support.server import running_server


def share(url, seed):
    scene = {"input": np.random.default_rng(seed).random((120, 120)).tolist()}
    return httpx.post(f"{url}/api/v1/links", json=scene, timeout=30).raise_for_status().json()["url"]


@pytest.mark.live
def test_a_server_killed_while_it_stores_keeps_all_that_it_confirmed(tmp_path):
    with running_server(tmp_path) as server, socket.create_connection(("127.0.0.1", server.port)) as upload:
        upload.sendall(
            b"POST /api/v1/models HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9000000\r\n"
            b"Content-Type: multipart/form-data; boundary=x\r\n\r\n"
            b'--x\r\nContent-Disposition: form-data; name="file"; filename="a.onnx"\r\n\r\n'
            + bytes(3_000_000)
        )
        links = [share(server.url, 0)]
        threading.Timer(0.3, server.process.kill).start()
        with pytest.raises(httpx.TransportError):
            while True:
                links.append(share(server.url, len(links)))
    for path in tmp_path.glob("v1/*/*"):
        assert hashlib.sha256(path.read_bytes()).hexdigest().startswith(path.name)
    with running_server(tmp_path, port=server.port):
        for link in [*links, share(server.url, 999)]:
            assert httpx.get(link).status_code == 200


@pytest.mark.anyio
@pytest.mark.parametrize("full", ["os.fsync", "tempfile.SpooledTemporaryFile.rollover"])
async def test_a_full_disk_is_named_without_its_path(client, monkeypatch, full):
    def no_space(*_):
        raise OSError(errno.ENOSPC, "No space left on device", tempfile.gettempdir())

    monkeypatch.setattr(full, no_space)
    if full == "os.fsync":
        reply = await client.post("/api/v1/links", json={"input": [number**3 for number in range(999)]})
    else:
        reply = await client.post("/api/v1/images", files={"file": bytes(3_000_000)})
    assert reply.status_code == 507
    assert "disk is full" in reply.json()["detail"]
    assert tempfile.gettempdir() not in reply.text


@pytest.mark.anyio
async def test_past_the_queue_heavy_work_gets_503_and_light_work_carries_on(app, client):
    heavy = {"input": {"shape": [9, 999, 999]}, "layers": [{"type": "global_avg_pool"}]}
    link = (await client.post("/api/v1/links", json=heavy | {"title": "Not run yet"})).json()["url"]
    release, shared = threading.Event(), app.state.services
    waiting = [asyncio.create_task(shared.heavy(release.wait)) for _ in range(LIMITS.queue)]
    await asyncio.sleep(0)
    try:
        refused = await client.post("/api/v1/forward", json=heavy)
        assert (refused.status_code, refused.headers["retry-after"]) == (503, "3")
        assert (await client.get("/")).status_code == 200
        page = await client.get(link)
        assert (page.status_code, page.headers["refresh"]) == (503, "3")
        assert "tries again by itself" in page.text
        with pytest.raises(BusyError):
            await shared.heavy(release.wait)
    finally:
        release.set()
        await asyncio.gather(*waiting)
    assert (await client.post("/api/v1/forward", json=heavy)).status_code == 200
