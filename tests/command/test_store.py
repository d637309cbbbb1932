"""convlens store."""

import json
import os
import time

import pytest

from convlens.cli import main
from convlens.scene.keeping.links import scene_token
from convlens.scene.keeping.store import Store
from convlens.scene.schema import read_scene


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("CONVLENS_DATA_DIR", str(tmp_path))
    return Store(tmp_path)


@pytest.fixture
def run(capsys):
    def ids(*arguments):
        main(["store", *arguments, "--json"])
        return [row["id"] for row in json.loads(capsys.readouterr().out)]

    return ids


def stored_scene(store, image):
    labels = [str(number**5) for number in range(999)]
    return scene_token(read_scene({"input": {"image": image}, "labels": labels}), store)


def test_list_shows_the_largest_first_or_the_files_behind_a_link(store, run, capsys):
    assert run("list") == []
    image, model = store.put("image", b"small"), store.put("model", bytes(2_000_000))
    token = stored_scene(store, image)
    assert run("list") == [model, token[3:], image]
    assert run("list", f"https://example.edu/overview?scene={token}&layer=1") == [token[3:], image]
    main(["store", "list"])
    lines = capsys.readouterr().out.splitlines()
    assert lines[0].split()[:4] == [model, "model", "2.0", "MB"] and lines[-1].startswith("3 files, 2.0 MB")


def test_remove_frees_the_quota_and_a_wrong_id_removes_nothing(store, run, tmp_path):
    first, second = store.put("image", b"first!"), store.put("model", b"other")
    with pytest.raises(SystemExit, match="nothing was removed"):
        run("remove", first, "../used")
    assert run("remove", first, "--dry-run") == [first] and run("list") == [first, second]
    assert run("remove", first) == [first] and run("list") == [second]
    assert (tmp_path / "v1/used").read_text() == "4096"


def test_prune_takes_only_damaged_files_unless_it_is_given_an_age(store, run, tmp_path):
    old, needed, renewed, cut = (store.put("image", name) for name in (b"old", b"needed", b"renewed", b"cut"))
    model = store.put("model", b"old model")
    (tmp_path / "v1/image" / cut).write_bytes(b"c")
    for path in tmp_path.glob("v1/*/*"):
        os.utime(path, (time.time() - 10 * 86400,) * 2)
    store.put("image", b"renewed")
    scene = stored_scene(store, needed)[3:]
    assert run("prune") == [cut]
    assert run("prune", "--older-than", "11") == []
    assert run("prune", "--older-than", "9", "--kind", "image") == [old]
    assert set(run("list")) == {needed, renewed, model, scene}
