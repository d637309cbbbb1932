import errno
import os
import subprocess
import sys

import pytest

from convlens.errors import SceneError, StoreFullError
from convlens.limits import LIMITS
from convlens.scene.keeping.store import Store

BLOCK = 4096
# Every worker writes the same 30 files and 30 of its own, and reads each back at once.
WORKER = """
import sys
from pathlib import Path
from convlens.errors import StoreFullError
from convlens.scene.keeping.store import Store

store = Store(Path(sys.argv[1]))
print("ready", flush=True)
input()
for number in range(30):
    for owner in ("all", sys.argv[2]):
        content = f"{owner}:{number:02};".encode() * 500
        try:
            identity = store.put("scene", content)
        except StoreFullError:
            continue
        assert store.get("scene", identity) == content
        print(identity)
"""


def race(folder, quota):
    """The ids that three processes were given."""
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    environment = os.environ | {"CONVLENS_MAX_STORE_BYTES": str(quota)}
    workers = [
        subprocess.Popen([sys.executable, "-c", WORKER, folder, name], env=environment, **options)
        for name in "abc"
    ]
    assert [worker.stdout.readline() for worker in workers] == ["ready\n"] * 3
    for worker in workers:
        print(file=worker.stdin, flush=True)
    given = {identity for worker in workers for identity in worker.communicate()[0].split()}
    assert [worker.returncode for worker in workers] == [0] * 3
    return given


@pytest.mark.parametrize(("room", "kept"), [(1000, 120), (50, 50)])
def test_workers_share_one_store_and_one_quota(tmp_path, room, kept):
    given = race(tmp_path, room * BLOCK)
    assert len(given) == kept
    assert {path.name for path in (tmp_path / "v1/scene").iterdir()} == given
    assert (tmp_path / "v1/used").read_text() == str(kept * BLOCK)


def test_a_full_store_refuses_new_data_and_keeps_the_old(tmp_path, monkeypatch):
    store = Store(tmp_path)
    ids = [store.put("image", content) for content in (b"one", b"two")]
    monkeypatch.setattr(LIMITS, "store_bytes", BLOCK)
    with pytest.raises(StoreFullError, match="CONVLENS_MAX_STORE_BYTES"):
        store.put("image", b"three")
    assert store.put("image", b"one") == ids[0]
    assert [store.get("image", each) for each in ids] == [b"one", b"two"]


def test_a_write_that_fails_halfway_leaves_nothing(tmp_path, monkeypatch):
    store, fsync = Store(tmp_path), os.fsync
    monkeypatch.setattr(LIMITS, "store_bytes", 2 * BLOCK)
    first = store.put("scene", b"first")

    def full_disk(descriptor):
        if os.fstat(descriptor).st_size == 1000:
            raise OSError(errno.ENOSPC, "No space left on device")
        fsync(descriptor)

    with monkeypatch.context() as patch, pytest.raises(StoreFullError, match="disk is full"):
        patch.setattr(os, "fsync", full_disk)
        store.put("scene", b"x" * 1000)
    assert [path.name for path in (tmp_path / "v1/scene").iterdir()] == [first]
    # The failed write took none of the quota, and a killed writer's leftover is harmless.
    (tmp_path / "v1/partial").write_bytes(b"left over" * 999)
    assert store.get("scene", store.put("scene", b"x" * 1000)) == b"x" * 1000


@pytest.mark.parametrize("identity", ["0" * 32, "../used", "", "a" * 5000, "\0"])
def test_only_a_stored_id_can_be_read(tmp_path, identity):
    store = Store(tmp_path)
    store.put("scene", b"something")
    with pytest.raises(SceneError, match="this server has no scene"):
        store.get("scene", identity)
