"""A load generator light enough to share two cores with the server that it measures."""

import asyncio
import json
import time
import zlib


class Connection:
    """One keep-alive HTTP connection to a server on this machine."""

    def __init__(self, port):
        self.port, self._streams = port, None

    async def send(self, request):
        """Returns the status, the body and the milliseconds taken."""
        start = time.perf_counter()
        if self._streams is None or self._streams[0].at_eof():
            self.close()
            self._streams = await asyncio.open_connection("127.0.0.1", self.port)
        reader, writer = self._streams
        writer.write(request)
        head = (await reader.readuntil(b"\r\n\r\n")).lower()
        if b"content-length: " in head:
            body = await reader.readexactly(int(head.partition(b"content-length: ")[2].partition(b"\r")[0]))
        else:
            body = b""
            while size := int(await reader.readline(), 16):
                body += (await reader.readexactly(size + 2))[:-2]
            await reader.readline()
        took = (time.perf_counter() - start) * 1000
        return int(head[9:12]), zlib.decompress(body, 31) if b"content-encoding: gzip" in head else body, took

    def close(self):
        if self._streams:
            self._streams[1].close()


def request(path, *, body=None, text=None):
    """A GET, or a POST of `body` as JSON or of `text` as it is."""
    head = f"{'GET' if body is text is None else 'POST'} {path} HTTP/1.1\r\n"
    head += "Host: localhost\r\nAccept-Encoding: gzip\r\n"
    if body is text is None:
        return f"{head}\r\n".encode()
    kind, text = ("application/json", json.dumps(body)) if text is None else ("text/plain", text)
    return f"{head}Content-Type: {kind}\r\nContent-Length: {len(text)}\r\n\r\n{text}".encode()


async def request_rate(port, requests, seconds, connections=16):
    """Requests answered per second, going round the list."""
    answered, end = 0, time.perf_counter() + seconds

    async def keep_asking():
        nonlocal answered
        connection = Connection(port)
        while time.perf_counter() < end:
            answered += 1
            status, body, _ = await connection.send(requests[answered % len(requests)])
            assert status == 200, body
        connection.close()

    await asyncio.gather(*(keep_asking() for _ in range(connections)))
    return answered / seconds
