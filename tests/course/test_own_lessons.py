"""A lecturer's folder: served as written, with each mistake placed, and no way to run code."""

import html
import os
import re
from pathlib import Path

import pytest

from convlens.course.lesson_files import built_in
from convlens.settings import Settings
from convlens.web.app import create_app

pytestmark = pytest.mark.anyio

START = 'title = "Mine"\nscene = "two-filters"\n[[page]]\ntitle = "One"\n[[page]]\ntitle = "Two"\n'


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "lessons").mkdir()
    return tmp_path / "lessons"


@pytest.fixture
def app(tmp_path, folder):
    return create_app(Settings(data_dir=tmp_path / "data", lessons_dir=folder))


async def words(client, address):
    return html.unescape((await client.get(address)).text)


async def test_the_lesson_in_the_docs_is_served(client, folder):
    manual = (Path(__file__).parents[2] / "docs" / "lessons.md").read_text()
    (folder / "1-edges.toml").write_text(re.search(r"```toml\n(.*?)```", manual, re.S)[1])
    index = await words(client, "/course")
    assert 'href="/course/edges"' in index
    assert "Mistakes" not in index
    assert "gives 8" in await words(client, "/course/edges/1?pick=0")


async def test_a_lesson_of_the_first_format_still_opens(client, folder):
    (folder / "frozen.toml").write_bytes((Path(__file__).parents[1] / "cases" / "lesson-1.toml").read_bytes())
    assert "Mistakes" not in await words(client, "/course")
    assert "Stride 2 gives 3×3 and 10 parameters." in await words(client, "/course/frozen/2?pick=1")


@pytest.mark.parametrize(
    ("ending", "place", "cause"),
    [
        ("txet = 'a'", ", page 2:", 'unknown field "txet"'),
        ("text = 'a", ":", "at end of document"),
        ("layer = one\n", ":", "line 7, column 9"),
        ("layer = 3", ", page 2, layer:", "there is no layer 3"),
        ("from = [0, 9, 0]", ", page 2, from:", "has no cell [0, 9, 0]"),
        ("from = [0, 1, 0]\nto = [0, 0, 0]", ", page 2, to:", "comes before"),
        ("scene = 'two-filter'", ", page 2, scene:", '"two-filter" is not'),
        ("scene = '1.abc'", ", page 2, scene:", "damaged"),
        ("set.layers.0.stride = 0", ", page 2, set:", "stride must be"),
        ("set.layers.4.stride = 1", ", page 2, set:", 'nothing at "layers.4.stride"'),
        ("set.input = [[1]]", ", page 2, scene:", "larger than its 1×1 input"),
        ("set.input = 2020-01-01", ", page 2, set:", "input"),
        ("picture = 'size'\nlayer = -1", ", page 2, picture:", "conv layer"),
        ("picture = 'maps'\nlayer = -1", ", page 2, picture:", "1 to 6 layers"),
        ("text = '{valeu}'", ", page 2, text:", "did you mean {value}?"),
        ("text = '{pool.size}'", ", page 2, text:", "the scene has input, conv"),
        ("text = '{sums[4]}'", ", page 2, text:", "sums is 1, counted from 0"),
        ("text = 'a { b'", ", page 2, text:", "write it twice"),
        ("say.4 = 'a'", ", page 2, say:", "there is no beat 4"),
        ("say.end = 'a'", ", page 2:", "say.end should be 'first'"),
        ("at.'0,1,1'.last = 'a'", ', page 2, at."0,1,1":', "not between"),
        ("at.top.last = 'a'", ', page 2, at."top":', "map,row,column"),
        (
            "question = {ask = 'a', choices = ['1', '2'], answer = '{value}', why = 'b'}",
            ", page 2, question:",
            'the answer, "3", must be exactly one of 1 | 2',
        ),
        (
            "change = {label = 'a', set = 'layers.0.stride', values = [1, 2], say = ['a']}",
            ", page 2:",
            'has 2 values, but "say" lists 1',
        ),
        # Names are looked up, never evaluated.
        ("text = '{value.__class__}'", ", page 2, text:", 'names a layer "value"'),
        ("text = '{__import__(1)}'", ", page 2, text:", "is not a figure"),
        ("text = '{value:>99999}'", ", page 2, text:", "is not a figure"),
    ],
)
async def test_a_mistake_is_reported_with_its_file_and_place(client, folder, ending, place, cause):
    (folder / "mine.toml").write_text(START + ending)
    index = await client.get("/course")
    (fault,) = re.findall(r'class="fault">(.*?)<', index.text)
    assert html.unescape(fault).startswith(f"In mine.toml{place}")
    assert cause in html.unescape(fault)
    page = await client.get("/course/mine/2")
    assert (index.status_code, page.status_code) == (200, 422)
    assert fault in page.text
    assert (await client.get("/course/filters")).status_code == 200


async def test_a_page_with_a_mistake_leads_on_and_back(client, folder):
    (folder / "mine.toml").write_text(f"{START}text = '{{valeu}}'\n[[page]]\ntitle = 'Three'")
    page = await words(client, "/course/mine/2?present=1")
    ways = dict(re.findall(r'rel="(prev|next)" href="(.*?)"', page))
    assert ways == {"prev": "/course/mine/1?pick=0&present=1", "next": "/course/mine/3?present=1"}


async def test_an_unreadable_lesson_can_be_tried_again(client, folder):
    (folder / "mine.toml").write_text(f"{START}text = 'a")
    assert 'rel="next" href="/course/mine/2?present=1"' in await words(client, "/course/mine/2?present=1")


async def test_text_stays_text(client, folder):
    markup = "<script>a</script> {{{{ 7 * 7 }}}} </text>"
    (folder / "mine.toml").write_text(f"{START}text = '{markup}'\nsay.first = '{markup}'")
    page = (await client.get("/course/mine/2")).text
    assert "&lt;script&gt;a&lt;/script&gt; {{ 7 * 7 }}" in page
    assert "<script>a</script>" not in page


@pytest.mark.parametrize("path", ["javascript:a", "//example.test", "/\\\\example.test"])
async def test_a_lesson_links_only_to_this_server(client, folder, path):
    (folder / "mine.toml").write_text(f'then = {{label = "a", path = "{path}"}}\n{START}')
    assert "mine.toml: then.path has characters that are not allowed" in await words(client, "/course")


async def test_an_edit_shows_on_reload(client, folder):
    for second, text in enumerate(("{valeu}", "Fixed: {value}")):
        (folder / "mine.toml").write_text(f"{START}text = '{text}'")
        os.utime(folder / "mine.toml", (second, second))
        assert ("Mistakes" in await words(client, "/course")) == (second == 0)
    assert "Fixed: 3" in await words(client, "/course/mine/2")


async def test_files_as_people_name_and_save_them(client, folder):
    (folder / "10 Last Week.TOML").write_bytes(START.replace("\n", "\r\n").encode("utf-8-sig"))
    (folder / "2_größe.toml").write_text(START)
    (folder / "09-softmax.toml").write_text(START)
    (folder / "wide.toml").write_bytes(START.encode("utf-16"))
    (folder / "notes.txt").write_text("not a lesson")
    index = await words(client, "/course")
    names = re.findall(r'data-name="(.*?)"', index)
    assert (names[:3], len(names)) == (["größe", "last-week", "filters"], 2 + len(built_in()))
    assert "wide.toml: save the file as UTF-8" in index
    assert f"Lesson 9 of {len(built_in())}</a> · Mine" in await words(client, "/course/softmax")
    assert '"after":"/course/last-week/1"' in await words(client, "/course/größe/2")


async def test_a_missing_folder_is_reported(client, folder):
    folder.rmdir()
    assert "CONVLENS_LESSONS_DIR" in await words(client, "/course")


async def test_a_long_page_fetches_frames_with_its_own_sentences(client, folder):
    (folder / "mine.toml").write_text(f"{START}to = [-1, -1, -1]\nsay.last = 'Map {{map}}: {{value}}'")
    address = re.search(r'"framesUrl":"(.+?)"', await words(client, "/course/mine/2"))[1]
    frames = (await client.get(f"{address}&start=30&count=9")).json()["frames"]
    assert [frame["says"][-1] for frame in frames] == ["Map 1: −4", "Map 1: 3"]


async def test_a_large_scene_is_never_written_to_the_store(client, folder, tmp_path):
    values = [[(row * 7919 + column * 104729) ** 2 % 9973 for column in range(40)] for row in range(40)]
    (folder / "mine.toml").write_text(f"{START}set.input = {values}")
    assert (await client.get("/course/mine/2")).status_code == 200
    assert [path for path in (tmp_path / "data").rglob("*") if path.is_file()] == []


@pytest.mark.parametrize(
    ("address", "status"),
    [
        ("nothing", 404),
        ("filters/0", 404),
        ("filters/99", 404),
        ("filters/5?pick=3", 422),
        ("filters/5?pick=-1", 422),
        ("filters/2?cell=9,9,9", 422),
        ("filters/2?cell=x", 422),
        ("filters/2?cell=1,3,3&beat=99", 200),
    ],
)
async def test_a_damaged_address(client, address, status):
    assert (await client.get(f"/course/{address}")).status_code == status
