import html
import io
import re

import pytest
from PIL import Image

from convlens.course.lesson_files import read_lessons
from convlens.course.practice import TOPICS, ask
from convlens.course.practice.mistakes import WORDINGS
from convlens.rooms.polls import Poll, Verdict
from convlens.rooms.register import Register
from convlens.rooms.results import results, spreadsheet
from tests.support.rooms import typed

pytestmark = pytest.mark.anyio

SEED = 731_905_462


@pytest.mark.parametrize("topic", TOPICS)
async def test_a_practice_question_keeps_its_seed_and_working_until_the_reveal(client, room, topic):
    question = ask(topic, SEED)
    address = (await room.steer("ask", topic=topic, seed=SEED)).json()["address"]
    page = html.unescape((await client.get(address)).text)
    assert question.prompt in page
    assert not any(secret in page + address for secret in (str(SEED), "walk-data", *question.working))
    for part in ("results", "working"):
        assert (await client.get(f"{address}/{part}")).status_code == 409
    await room.answer("a", typed(question.answer))
    shown = (await client.get((await room.steer("reveal")).json()["address"])).text
    assert "100%" in shown
    working = html.unescape(re.search(r'id="working".*?href="(.*?)"', shown)[1])
    assert 'data-beat="0"' in (await client.get(working)).text


async def test_every_lessons_question_can_be_asked_and_has_one_right_choice(client, room):
    for file in read_lessons(None).course:
        for number in (at for at, page in enumerate(file.lesson.pages, 1) if page.question):
            asked = (await room.steer("ask", lesson=file.name, page=number)).json()
            page = (await client.get(asked["address"])).text
            assert not re.search(rf"walk-data|data-choice|/course/{file.name}", page)
            for letter in asked["choices"]:
                await room.answer(letter, letter)
            assert (await room.steer("tally")).json()["right"] == 1
            shown = (await client.get((await room.steer("reveal")).json()["address"])).text
            assert shown.count("-bar") == len(asked["choices"])


async def test_a_lessons_picture_is_sent_as_pixels_for_the_screen_that_asks(client, room):
    lessons = [(file.name, enumerate(file.lesson.pages, 1)) for file in read_lessons(None).course]
    name, page = next(
        (name, at) for name, pages in lessons for at, page in pages if page.question and page.gradient
    )
    address = (await room.steer("ask", lesson=name, page=page)).json()["address"]
    replies = [await client.get(f"{address}/picture.png?{query}") for query in ("", "upright=1&theme=dark")]
    wall, phone = (Image.open(io.BytesIO(reply.content)).convert("L") for reply in replies)
    assert wall.width / wall.height > phone.width / phone.height
    assert wall.getpixel((0, 0)) > 200 > 50 > phone.getpixel((0, 0))


async def test_a_hall_that_follows_shares_one_drawing_of_a_page(client, app, monkeypatch):
    opened, real = [], app.state.services.open
    monkeypatch.setattr(app.state.services, "open", lambda *given: opened.append(given) or real(*given))
    spaces = ["700x1000", "700x1000", "1340x400"]
    headers = [{"Convlens-Following": "1", "Convlens-Space": space} for space in spaces]
    pages = [(await client.get("/?scene=two-filters", headers=each)).text for each in headers]
    assert (len(opened), pages[0] == pages[1], pages[0] == pages[2]) == (2, True, False)
    assert (await client.get("/?scene=two-filters", headers=headers[0] | {"Host": "a.example"})).is_error


def test_rare_mistakes_share_a_bar_and_a_lessons_words_are_no_formula(tmp_path):
    register = Register(tmp_path)
    code, _ = register.open()
    register.ask(code, "", Poll("=1+1", "@why", "3", None), str)
    for voters, name in enumerate([*WORDINGS][:8], 1):
        for voter in range(voters):
            register.answer(code, 1, f"{name}{voter}", Verdict(str(voters), False, (name,), ""))
    shown = results(register, code, register.asked(code), {})
    assert [bar.voters for bar in shown.bars] == [[0], [8], [7], [6], [5], [1 + 2 + 3 + 4]]
    assert [shown.percent(bar) for bar in shown.bars[:2]] == ["0%", "22%"]
    assert "1,1,'=1+1,'@why,3," in spreadsheet(register, code)
    # A round that nobody answers leaves the one before it on the wall.
    again = register.ask(code, "", Poll("", "", "3", None), str)
    assert results(register, code, again, {}).totals == [36]
