import io
import re
from html import unescape
from xml.etree import ElementTree
from zipfile import ZipFile

import pytest

from convlens.cli import main
from convlens.course.homework import FORMATS, bank_file
from convlens.course.practice import TOPICS, ask, figures
from convlens.course.practice.worksheet import different_items, worksheet
from convlens.errors import SceneError
from convlens.limits import LIMITS
from tests.homework import importers

pytestmark = pytest.mark.anyio


async def marked(client, item, typed):
    asked = {"topic": item.topic, "seed": item.seed, "answer": typed}
    return (await client.post("/api/v1/practice/mark", json=asked)).json()


def attempts(question):
    """The right answer, each mistake, and numbers on both sides of any tolerance."""
    for values in (question.answer, *(each.values for each in question.mistakes)):
        yield [f"{round(value, 4) + 0.0:g}" for value in values]
    first, *rest = question.answer
    for near in (round(first, 2), *(round(first + off, 3) for off in (-0.0123, -0.0071, 0.0071, 0.0123, 1))):
        if near <= 1 or question.form != "share":
            yield [f"{near + 0.0:g}", *(f"{round(value, 4):g}" for value in rest)]
    if question.form == "share":
        yield from ([f"{round(100 * first) + off}"] for off in (0, 2))


@pytest.mark.parametrize("topic", TOPICS)
async def test_moodle_and_canvas_mark_as_practice_does(client, topic):
    banks = [list(getattr(importers, kind)(bank_file(kind, [topic], 7, 5))) for kind in ("moodle", "qti")]
    for item, *copies in zip(different_items(topic, 5, "bank", 7), *banks, strict=True):
        for typed in attempts(item.question):
            if item.question.form == "count" and "." in typed[0]:
                continue
            reply = await marked(client, item, typed)
            for copy in copies:
                assert copy.is_right(typed) == reply["right"], (item.seed, typed)
                assert all(each["cause"] in copy.feedback(typed) for each in reply["mistakes"][:1])
        for copy in copies:
            assert copy.category == TOPICS[topic].title
            assert item.question.prompt in unescape(copy.text)
            assert all(line in unescape(copy.working) for line in reply["working"])
            assert not any(line in unescape(copy.text) for line in reply["working"])


async def test_a_spreadsheet_has_the_right_answers_and_no_formulas(client):
    rows = importers.spreadsheet(bank_file("csv", [], 3, 6))
    items = [item for topic in TOPICS for item in different_items(topic, 6, "bank", 3)]
    for row, item in zip(rows, items, strict=True):
        assert (await marked(client, item, row["answer"]))["right"]
        assert not any(cell.startswith(tuple("=+-@\t\r")) for cell in row.values())
    assert any(row["answer"].startswith("−") for row in rows)


@pytest.mark.parametrize("topic", TOPICS)
def test_every_grid_is_a_table_with_a_caption_and_headers(topic):
    (copy,), (item,) = (
        importers.moodle(bank_file("moodle", [topic], 1, 1)),
        different_items(topic, 1, "bank", 1),
    )
    givens = [each for group in item.question.givens for each in group if each.has_numbers]
    for table, given in zip(ElementTree.fromstring(f"<a>{copy.text}</a>").iter("table"), givens, strict=True):
        cells = [["".join(cell.itertext()) for cell in row.iter("td")] for row in table.find("tbody")]
        assert cells == figures.cells(given)
        assert table.findtext("caption/strong") == given.title
        assert not given.window or figures.caption(given) in unescape(copy.text)
        assert len(table.findall(".//th[@scope]")) == (
            sum(given.values.shape) if given.values.size > 1 else 0
        )
        assert len(table.findall(".//td/strong")) == (given.values[given.window].size if given.window else 0)


@pytest.mark.parametrize("kind", FORMATS)
def test_a_bank_is_repeatable_and_holds_no_seed(kind):
    content = bank_file(kind, [], 987654321, 2)
    assert content == bank_file(kind, [], 987654321, 2) != bank_file(kind, [], 987654322, 2)
    if kind == "qti":
        archive = ZipFile(io.BytesIO(content))
        content = b"".join(name.encode() + archive.read(name) for name in archive.namelist())
    seeds = [item.seed for topic in TOPICS for item in different_items(topic, 2, "bank", 987654321)]
    assert not re.search("|".join(map(str, [987654321, "seed", "/practice", *seeds])), content.decode())


@pytest.mark.parametrize("topic", TOPICS)
def test_every_topic_has_200_different_questions(topic):
    rows = importers.spreadsheet(bank_file("csv", [topic], 1, 200))
    assert len({(row["question"], row["given"]) for row in rows}) == 200


def test_no_question_is_on_two_unique_sheets():
    sheets = worksheet(["counting"], 1, 100, 2, unique=True)
    assert len({item.question.prompt for sheet in sheets for item in sheet}) == 200
    assert [item.seed for item in worksheet(["counting"], 1, 3, 2, unique=True)[2]] == [
        e.seed for e in sheets[2]
    ]


async def test_the_wider_questions_replay(client):
    for topic in (name for name, each in TOPICS.items() if each.wider):
        for seed in range(1_000_000_000, 1_000_000_010):
            page = await client.get("/practice", params={"topic": topic, "seed": seed, "reveal": 1})
            assert ask(topic, seed).working[-1] in unescape(page.text)


def test_more_variants_than_a_topic_has_are_refused():
    with pytest.raises(SceneError, match=r'"counting" has only about \d+ different questions, not 1,000'):
        bank_file("csv", ["counting"], 1, 1000)


async def test_the_page_saves_a_bank_that_no_printed_seed_gives(client):
    first, second = [await client.get("/quiz?format=moodle&topic=landing&variants=3&seed=1") for _ in "12"]
    assert first.headers["content-disposition"] == 'attachment; filename="convlens-moodle.xml"'
    assert len(list(importers.moodle(first.content))) == 3
    assert first.content != second.content
    for query in ("format=doc&variants=1", "format=csv&variants=0", "format=csv&variants=9999"):
        assert (await client.get(f"/quiz?{query}")).status_code == 422


def test_the_command_writes_a_bank_or_says_why_not(tmp_path):
    path = tmp_path / "bank.zip"
    main(["quiz", "--variants", "2", "--seed", "5", "--topic", "size", "-o", str(path)])
    assert path.read_bytes() == bank_file("qti", ["size"], 5, 2)
    with pytest.raises(SystemExit, match="no such practice topic"):
        main(["quiz", "--topic", "sise", "-o", str(path)])
    with pytest.raises(SystemExit, match="give --format"):
        main(["quiz", "-o", str(tmp_path / "bank")])
    assert path.read_bytes() == bank_file("qti", ["size"], 5, 2)


def test_the_limit_admits_200_variants_of_every_topic():
    assert 200 * len(TOPICS) <= LIMITS.questions
