import pytest

from convlens.cli import main
from convlens.course.site.addresses import ROOT, Addresses
from convlens.course.site.folder import write_folder
from convlens.errors import SceneError


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != ".convlens-site")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_writing_again_replaces_only_the_sites_own_files(tmp_path):
    (tmp_path / ".nojekyll").write_bytes(b"")
    write_folder(tmp_path, {"index.html": b"1", "course/old.html": b"1"})
    (tmp_path / "course/notes.html").write_bytes(b"mine")
    write_folder(tmp_path, {"index.html": b"2"})
    expected = {".nojekyll": b"", "index.html": b"2", "course/notes.html": b"mine"}
    assert contents(tmp_path) == expected
    with pytest.raises(SceneError, match=r"notes\.html is not from an earlier site"):
        write_folder(tmp_path, {"index.html": b"3", "course/notes.html": b"3"})
    assert contents(tmp_path) == expected


def test_a_damaged_list_removes_nothing_outside(tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "thesis.tex").write_bytes(b"mine")
    (tmp_path / "site/.convlens-site").write_text(f"../thesis.tex\n\n{tmp_path / 'thesis.tex'}")
    write_folder(tmp_path / "site", {})
    assert contents(tmp_path) == {"thesis.tex": b"mine"}


def test_the_command_refuses_another_folder_and_a_faulty_lesson(tmp_path):
    lesson = b'title = "Mine"\nscene = "padded"\n[[page]]\ntitle = "One"\nlayer = 9'
    (tmp_path / "mine.toml").write_bytes(lesson)
    with pytest.raises(SystemExit, match="holds other files"):
        main(["site", "-o", str(tmp_path)])
    with pytest.raises(SystemExit, match=r"in mine\.toml, page 1, layer"):
        main(["site", "-o", str(tmp_path / "site"), "--lessons-dir", str(tmp_path)])
    assert contents(tmp_path) == {"mine.toml": lesson}


@pytest.mark.parametrize(
    ("served", "static"),
    [
        ("/", "../examples/padded.html"),
        ("/?scene=padded&amp;layer=1&amp;cell=0,1,2", "../examples/padded.html#page=1&amp;cell=0,1,2"),
        ("/?scene=1.abc", "../server.html"),
        ("/course/größe/3?present=1", "gr%C3%B6%C3%9Fe.html?present=1#page=3"),
        ("/course/absent", "../server.html"),
        ("/practice?topic=size&amp;seed=2&amp;reveal=1", "../practice/size-2-marked.html"),
        ("/practice?topic=size&amp;seed=3", "../practice/index.html"),
        ("/draw", "../server.html"),
    ],
)
def test_each_served_address_leads_somewhere(served, static):
    addresses = Addresses(["größe"], ["padded"], {"size": range(1, 3)})
    assert addresses.relink(f'href="{ROOT}{served}"', "course/a.html") == f'href="{static}"'
