import re
from html import unescape

import pytest

from convlens.course.practice import TOPICS, ask
from convlens.picture.drawing.space import UPRIGHT, WALL

pytestmark = pytest.mark.anyio


async def test_the_openapi_examples_run(client):
    schemas = (await client.get("/openapi.json")).json()["components"]["schemas"]
    question = await client.post("/api/v1/practice/question", json=schemas["QuestionRequest"]["examples"][0])
    marking = await client.post("/api/v1/practice/mark", json=schemas["MarkRequest"]["examples"][0])
    assert question.json()["url"] == "http://localhost/practice?topic=channels&seed=3"
    assert marking.json()["message"].startswith("16 is what you get if ReLU comes before the sum")
    assert [each["name"] for each in marking.json()["mistakes"]] == ["relu_before_sum"]


@pytest.mark.parametrize("topic", TOPICS)
async def test_every_topic_is_asked_and_marked_over_rest(client, topic):
    assert topic in [each["name"] for each in (await client.get("/api/v1/practice/topics")).json()]
    for seed in range(8):
        asked, answer = {"topic": topic, "seed": seed}, ask(topic, seed).answer
        question = (await client.post("/api/v1/practice/question", json=asked)).json()
        assert set(question) == {"topic", "seed", "prompt", "givens", "blanks", "hint", "url"}
        assert sum(map(len, question["blanks"])) == len(answer)
        for sent in (answer, [answer], " ".join(map(str, answer))):
            assert (await client.post("/api/v1/practice/mark", json=asked | {"answer": sent})).json()["right"]


@pytest.mark.parametrize(
    "change",
    [{"topic": "nope"}, {"seed": -1}, {"seed": 10**30}, {"answer": "x"}, {"answer": []}, {"answer": True}],
)
async def test_bad_requests_are_refused(client, change):
    reply = await client.post(
        "/api/v1/practice/mark", json={"topic": "size", "seed": 1, "answer": "1 2"} | change
    )
    assert reply.status_code == 422
    assert isinstance(reply.json()["detail"], str)


@pytest.mark.parametrize("topic", TOPICS)
async def test_the_working_reaches_the_page_only_after_an_answer(client, topic):
    for seed in range(12):
        address, working = f"/practice?topic={topic}&seed={seed}", ask(topic, seed).working
        before = unescape((await client.get(address)).text)
        assert not any(each in before for each in (*working, "walk-data", "data-value", "scene=1."))
        for space in (WALL, UPRIGHT):
            after = unescape(
                (await client.get(f"{address}&reveal=1", headers={"Convlens-Space": str(space)})).text
            )
            assert all(each in after for each in (*working, "data-stage"))


async def test_an_address_without_a_seed_gets_one(client):
    for address in ("/practice?topic=size", "/worksheet?topic=size&topic=field"):
        assert re.fullmatch(
            re.escape(address) + r"&seed=\d+", (await client.get(address)).headers["location"]
        )


async def test_an_unreadable_answer_is_kept_as_text(client):
    page = (await client.get("/practice", params={"topic": "landing", "seed": 1, "answer": '"><b>4'})).text
    assert 'value="&#34;&gt;&lt;b&gt;4"' in page
    assert "is not a number" in page
    assert "<b>4" not in page
    assert "data-stage" not in page


@pytest.mark.parametrize(
    "answer", ["-3", "0.5", "1e308", "-1e308", "1e-320", "9" * 400, "nan", "\0", "1e999%"]
)
async def test_no_answer_breaks_the_page(client, answer):
    for topic in ("softmax", "counting", "field", "size"):
        reply = await client.get(
            "/practice", params={"topic": topic, "seed": 1, "answer": answer, "cell": "9"}
        )
        assert reply.status_code == 200


async def test_sheets_print_without_their_key(client):
    sheets = unescape((await client.get("/worksheet?seed=1&variants=3&show=sheets")).text)
    key = unescape((await client.get("/worksheet?seed=1&variants=3&show=key")).text)
    asked = re.findall(r"topic=(\w+)&seed=(\d+)", key)
    assert len(asked) == 3 * 9
    for topic, seed in asked:
        question = ask(topic, int(seed))
        assert question.prompt in sheets
        assert question.working[-1] in key
        assert question.working[-1] not in sheets


async def test_too_large_a_worksheet_is_refused_with_its_options_kept(client):
    reply = await client.get("/worksheet?seed=1&variants=500")
    assert reply.status_code == 422
    assert "4,500 questions" in reply.text
    assert 'value="500"' in reply.text
