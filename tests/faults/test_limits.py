"""A tiny request that asks for huge work is refused by a real server with little memory to spare."""

import base64
import json
import re
import struct
import sys
import zlib
from pathlib import Path

import httpx
import psutil
import pytest

from convlens.limits import Limits
from tests.models.families import lenet, member
from tests.support.server import running_server

SPARE_BYTES = 400_000_000
# Not a measure of speed: it only turns a hang into a failure.
PATIENCE_SECONDS = 20
LOWERED = {"MODEL_BYTES": "20000000", "MODEL_NODES": "5", "STORE_BYTES": "1"}


@pytest.fixture(scope="module")
def capped():
    with running_server(environment={f"CONVLENS_MAX_{name}": to for name, to in LOWERED.items()}) as server:
        if sys.platform == "linux":
            process = psutil.Process(server.process.pid)
            process.rlimit(psutil.RLIMIT_DATA, (process.memory_info().data + SPARE_BYTES,) * 2)
        with httpx.Client(base_url=server.url, timeout=PATIENCE_SECONDS) as client:
            yield client


def seeded(shape, *layers, **fields):
    return {"json": {"input": {"shape": shape}, "layers": list(layers), **fields}}


def conv(filters, kernel, **options):
    return {"type": "conv", "filters": filters, "kernel": kernel, **options}


def png_that_claims(side):
    def chunk(kind, content):
        return (
            struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))
        )

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(bytes(10**6))) + chunk(b"IEND", b"")


def link(content):
    return "/?scene=1." + base64.urlsafe_b64encode(zlib.compress(content, 9)).decode()


JSON = {"content-type": "application/json"}
API = "/api/v1"
PADDED = seeded([1, 3, 3], conv(1, 3, padding=10**6))
LARGE = seeded([40, 1200, 1200], {"type": "relu"})
CASES = [
    ("BODY_BYTES", f"{API}/forward", {"content": b" " * 17_000_000, "headers": JSON}),
    ("NESTING", f"{API}/forward", {"content": b"[" * 10**6, "headers": JSON}),
    ("LAYERS", f"{API}/forward", seeded([1], *[{"type": "relu"}] * 1001)),
    ("SIDE", f"{API}/forward", PADDED),
    ("SIDE", f"{API}/figure?format=png", PADDED),
    ("SIDE", link(json.dumps(PADDED["json"]).encode()), None),
    ("SIDE", f"{API}/conv", {"json": {"input": [[1]], "weights": [[1]], "padding": 10**6}}),
    ("SIDE", f"{API}/forward", seeded([1, 9, 9], {**conv(1, 1, stride=10**8), "type": "conv_transpose"})),
    ("CELLS", f"{API}/forward", seeded([10**9, 1, 1])),
    ("CELLS", f"{API}/forward", LARGE),
    ("WEIGHTS", f"{API}/forward", seeded([1000], {"type": "dense", "units": 10**6})),
    ("WORK", f"{API}/forward", seeded([1, 2000, 2000], conv(1, 1000))),
    ("WORK", f"{API}/forward", seeded([4, 2000, 2000], {"type": "max_pool", "kernel": 1000, "stride": 1})),
    ("REPLY_NUMBERS", f"{API}/forward", seeded([1, 1000, 1000], conv(60, 1))),
    (
        "REPLY_NUMBERS",
        f"{API}/conv",
        {"json": {"input": {"shape": [500, 99, 99]}, "filters": 99, "kernel": 1}},
    ),
    ("REPLY_NUMBERS", f"{API}/steps", seeded([99, 40, 40], conv(9, 9), limit=10_000)),
    ("FRAMES", f"{API}/figure?format=html", seeded([3, 500, 500], conv(9, 3))),
    ("LINK_BYTES", link(b" " * 10_000_000), None),
    ("IMAGE_PIXELS", f"{API}/images", {"files": {"file": png_that_claims(9000)}}),
    ("IMAGE_PIXELS", f"{API}/images", {"files": {"file": png_that_claims(10**6)}}),
    ("PASTED_ROWS", f"{API}/parse", {"content": b"1\n" * 10**6}),
    ("MODEL_BYTES", f"{API}/models", {"files": {"file": ("large.onnx", bytes(30_000_000))}}),
    ("MODEL_NODES", f"{API}/models", {"files": {"file": ("lenet.onnx", member(lenet).content())}}),
    ("QUESTIONS", "/worksheet?seed=1&variants=100000", None),
    ("STORE_BYTES", f"{API}/links", {"json": {"input": [number**3 for number in range(999)]}}),
]


@pytest.mark.parametrize(("cause", "path", "post"), CASES, ids=[case[0] for case in CASES])
@pytest.mark.live
def test_the_refusal_names_the_limit(capped, cause, path, post):
    reply = capped.post(path, **post) if post else capped.get(path)
    assert cause in reply.text
    # A page shows the layers before the one that passes the limit.
    assert reply.status_code in ((413, 422, 507) if post else (200, 422))
    assert capped.get("/healthz").status_code == 200


def test_the_docs_list_every_limit_with_its_default():
    table = (Path(__file__).parents[2] / "docs" / "deploy.md").read_text(encoding="utf-8")
    listed = {
        name.lower(): int(value.replace(",", "")) for name, value in re.findall(r"`(\w+)` \| ([\d,]+)", table)
    }
    assert listed == {name: field.default for name, field in Limits.model_fields.items()}
