"""A lecturer with a clicker, and phones."""

import csv
import re
from contextlib import ExitStack

import httpx
import pytest
from playwright.sync_api import expect

from convlens.course.lesson_files import read_lessons
from convlens.course.practice import TOPICS, ask
from convlens.scene.keeping.links import carried_token
from convlens.scene.schema import read_scene
from tests.support.axe import scrolls_sideways, violations
from tests.support.rooms import PHONE, Room, open_room, send, slip, typed
from tests.support.server import running_server

QUESTION = ask("channels", 424242)
# What a browser logs by itself when a request fails.
FAILED_REQUEST = "Failed to load resource"
BETWEEN_HEAD_AND_FOOT = """() => {
    const boxes = selector => [...document.querySelectorAll(selector)].map(e => e.getBoundingClientRect());
    const [head, foot] = boxes(".poll-head, .poll-foot"), parts = boxes(".givens svg, .chart li");
    const inside = ({ top, bottom, left, right }) =>
        top >= head.bottom && bottom <= foot.top && left >= 0 && right <= innerWidth;
    return parts.length > 0 && parts.every(inside) && foot.bottom <= innerHeight;
}"""


def join(new_page, code, **options):
    phone = new_page(**PHONE | options)
    phone.goto(f"/room/{code}")
    expect(phone.get_by_role("complementary", name="Room")).to_contain_text("Following")
    return phone


def in_step(wall, *phones):
    expect(wall.locator("[data-stage]")).to_be_visible()
    for name in ("layer", "cell", "beat"):
        for phone in phones:
            shown = wall.locator("[data-stage]").get_attribute(f"data-{name}")
            expect(phone.locator("[data-stage]")).to_have_attribute(f"data-{name}", shown)


def click(wall, arrives, key="PageDown"):
    """Presses the clicker, and waits for the page that it brings."""
    wall.keyboard.press(key)
    expect(wall.locator(arrives)).to_be_visible()
    wall.evaluate("new Promise(done => setTimeout(done, 50))")


def forgive_failed_requests(new_page):
    new_page.faults[:] = [fault for fault in new_page.faults if FAILED_REQUEST not in fault]


def test_a_lecturer_and_three_phones_follow_ask_and_outlast_a_restart(new_page, own_server, tmp_path):
    with ExitStack() as first_run:
        server = first_run.enter_context(running_server(tmp_path))
        wall = new_page(base_url=server.url)
        code = open_room(wall, "/?scene=whole-network&cell=1,3,3&beat=0")
        phones = [join(new_page, code, base_url=server.url) for _ in range(3)]
        expect(wall.get_by_role("dialog")).to_contain_text("3 phones")
        wall.keyboard.press("PageDown")
        in_step(wall, *phones)
        phones[0].evaluate("window.kept = [document, document.querySelector('[data-stage]')]")
        expect(phones[0].locator(".stage.tall")).to_be_visible()
        wall.keyboard.press("PageDown")
        in_step(wall, *phones)
        click(wall, "[data-layer='1']", "]")
        in_step(wall, *phones)
        assert phones[0].evaluate("kept[0] === document")

        received = []
        phones[0].on("response", lambda reply: received.append(reply))
        wall.goto("/practice?topic=channels&seed=424242&present=1")
        expect(wall.locator(".turnout")).to_contain_text("0 answers")
        send(phones[0], QUESTION.answer[0] + 100)
        send(phones[0], *slip(QUESTION, "relu_before_sum"))
        expect(wall.locator(".turnout")).to_contain_text("1 answer")
        seen = [reply.url + reply.text() for reply in received if "/events" not in reply.url]
        assert any(QUESTION.prompt in each for each in seen)
        assert not any("424242" in each or QUESTION.working[0] in each for each in seen)

    own_server(tmp_path, port=server.port)
    send(phones[1], *slip(QUESTION, "relu_before_sum"))
    send(phones[2], QUESTION.answer[0])
    expect(wall.locator(".turnout")).to_contain_text("3 answers")
    wall.reload()
    expect(wall.locator(".turnout")).to_contain_text("3 phones")
    click(wall, ".chart")
    expect(wall.locator(".mistake-bar")).to_contain_text(re.compile(r"67%\s+ReLU comes before the sum"))
    expect(wall.locator(".right-bar")).to_contain_text("33%")
    expect(phones[0].locator("#own")).to_contain_text("is what you get if ReLU comes before the sum")
    expect(phones[2].locator("#own")).to_contain_text("Right.")

    click(wall, ".poll-open", "PageUp")
    for phone in phones[:2]:
        expect(phone.locator(".poll-open")).to_contain_text("Round 2")
        send(phone, QUESTION.answer[0])
    click(wall, ".chart")
    expect(wall.locator(".right-bar")).to_contain_text(re.compile(r"100%.*was 33%", re.S))
    click(wall, ".poll-working")
    wall.keyboard.press("PageDown")
    expect(wall.locator("[data-stage]")).to_have_attribute("data-beat", "1")
    in_step(wall, *phones)

    wall.keyboard.press("q")
    with wall.expect_download() as download:
        wall.get_by_role("button", name="Download the counts").click()
    rows = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert [(row["round"], row["mistake"], row["count"]) for row in rows] == [
        *(("1", "relu_before_sum", "2"), ("1", "", "1"), ("2", "", "2"))
    ]
    key = wall.evaluate("JSON.parse(sessionStorage['convlens.room']).key")
    assert not any(key in page.content() + page.url for page in (wall, *phones))

    wall.once("dialog", lambda question: question.accept())
    wall.get_by_role("button", name="Close the room").click()
    for phone in phones:
        expect(phone.locator("#notice")).to_contain_text("The room has closed")
    forgive_failed_requests(new_page)


def test_a_step_moves_only_the_cursor_and_a_student_can_wander_and_come_back(new_page):
    wall = new_page()
    phone = join(new_page, open_room(wall, "/?scene=two-filters&cell=0,0,1"))
    wall.keyboard.press("Escape")
    in_step(wall, phone)
    phone.wait_for_timeout(500)
    pages = []
    phone.on("request", lambda request: "/?" in request.url and pages.append(request.url))
    for _ in range(3):
        wall.keyboard.press("PageDown")
        in_step(wall, phone)
    assert pages == []

    back = phone.get_by_role("button", name="Back to the lecturer")
    expect(back).to_be_hidden()
    phone.locator("#next").tap()
    own = phone.locator("[data-stage]").get_attribute("data-cell")
    wall.keyboard.press("Home")
    expect(back).to_be_visible()
    expect(phone.locator("[data-stage]")).to_have_attribute("data-cell", own)
    back.tap()
    in_step(wall, phone)

    phone.goto("/models")
    wall.goto("/course/filters/2?present=1")
    back.tap()
    expect(phone).to_have_url(re.compile("/course/filters/2"))
    in_step(wall, phone)
    phone.reload()
    wall.keyboard.press("PageDown")
    in_step(wall, phone)
    wall.goto("/wiring?scene=whole-network&layer=2&present=1")
    expect(phone).to_have_url(re.compile("/wiring"))
    in_step(wall, phone)
    expect(back).to_be_hidden()


def test_a_lessons_question_reaches_phones_without_its_page(new_page):
    wall = new_page()
    pages = read_lessons(None).find("filters").lesson.pages
    before = next(at for at, each in enumerate(pages) if each.question)
    phone, asked = join(new_page, open_room(wall, f"/course/filters/{before}")), []
    page = f"filters/{before + 1}"
    phone.on("request", lambda request: asked.append(request.url))
    wall.keyboard.press("Escape")
    # Near a page's end, the player would fetch the next one ahead.
    wall.keyboard.press("End")
    in_step(wall, phone)
    click(wall, ".poll-open")
    click(wall, ".lesson", "PageUp")
    in_step(wall, phone)
    click(wall, ".poll-open")
    phone.get_by_role("button", name=re.compile("^A ")).tap()
    expect(phone.locator("#own")).to_contain_text("You answered A")
    phone.reload()
    expect(phone.get_by_role("button", pressed=True)).to_contain_text("A")
    phone.locator(".in-light img").evaluate("image => image.decode()")
    assert not any(f"/course/{page}" in url for url in asked)
    assert (violations(phone), violations(wall), scrolls_sideways(phone)) == ([], [], False)
    click(wall, ".chart")
    expect(phone.locator("#own")).to_contain_text("Not quite")
    assert (violations(phone), violations(wall), scrolls_sideways(phone)) == ([], [], False)
    click(wall, ".lesson [data-beat='1']")
    expect(wall).to_have_url(re.compile(f"/course/{page}"))
    in_step(wall, phone)


def test_a_cell_is_asked_and_the_clicker_leads_back_to_the_scene(new_page):
    wall = new_page()
    phone = join(new_page, open_room(wall, "/?scene=two-filters&cell=0,0,1"))
    wall.keyboard.press("Escape")
    in_step(wall, phone)
    phone.locator("#previous").tap()
    click(wall, ".poll-open", "c")
    expect(wall.locator("h1")).to_contain_text("row 0, column 2")
    phone.get_by_role("button", name="Answer the question").tap()
    phone.get_by_role("textbox").fill("seven")
    phone.get_by_role("button", name="Send").tap()
    expect(phone.locator("#own.wrong")).to_contain_text("seven")
    expect(phone.get_by_role("textbox")).to_have_value("seven")
    send(phone, 77)
    assert violations(phone) == []
    click(wall, ".chart")
    expect(wall.locator(".other-bar")).to_contain_text("77")
    answer = wall.locator(".right-bar .given").inner_text()
    click(wall, ".poll-working")
    while wall.locator("[data-beat]").get_attribute("data-beat") != str(
        wall.locator("[data-to-beat]").count() - 1
    ):
        wall.keyboard.press("PageDown")
    click(wall, ".strip ~ [data-cell='0,0,2']")
    expect(wall.locator("[data-value]")).to_have_text(answer)
    in_step(wall, phone)
    forgive_failed_requests(new_page)


def test_many_tabs_share_one_stream_and_a_phone_catches_up_after_sleep(new_page, server):
    room = httpx.post(f"{server.url}/api/v1/rooms").json()

    def place(cell):
        body = {"key": room["key"], "address": f"/?scene=two-filters&layer=0&cell={cell}"}
        httpx.post(f"{server.url}/api/v1/rooms/{room['code']}/place", json=body).raise_for_status()

    def all_at(cell, pages):
        for page in pages:
            expect(page.locator("[data-stage]")).to_have_attribute("data-cell", cell)

    place("0,0,1")
    phone = join(new_page, room["code"])
    others = [phone.context.new_page() for _ in range(7)]
    for other in others:
        other.goto(f"/room/{room['code']}")
        all_at("0,0,1", [other])
    place("0,1,1")
    all_at("0,1,1", [phone, *others])
    for other in others:
        other.close(run_before_unload=True)
    place("0,1,2")
    all_at("0,1,2", [phone])

    shown = "hidden => { Object.defineProperty(document, 'hidden', { value: hidden, configurable: true });"
    shown += "document.dispatchEvent(new Event('visibilitychange')) }"
    phone.evaluate(shown, True)
    place("1,0,0")
    phone.wait_for_timeout(300)
    all_at("0,1,2", [phone])
    phone.evaluate(shown, False)
    all_at("1,0,0", [phone])


@pytest.mark.parametrize("size", [(1920, 1080), (1366, 650), (1024, 768)])
def test_every_kind_of_question_and_the_fullest_chart_fit_the_wall(new_page, server, size):
    wall = new_page(viewport=dict(zip(("width", "height"), size, strict=True)))
    code = open_room(wall, "/?scene=two-filters")
    key = wall.evaluate("JSON.parse(sessionStorage['convlens.room']).key")
    wide = {"input": {"shape": [3, 16, 16]}, "layers": [{"type": "conv", "filters": 1, "kernel": 11}]}
    subjects = [{"scene": carried_token(read_scene(wide))}, *({"topic": each, "seed": 1} for each in TOPICS)]

    def fits(reply):
        wall.goto(f"{reply.json()['address']}?present=1")
        expect(wall.locator(".leading .poll-foot")).to_be_visible()
        return wall.evaluate(BETWEEN_HEAD_AND_FOOT)

    with httpx.Client(base_url=server.url, timeout=30) as client:
        room = Room(client, code, key, "")
        assert [each for each in subjects if not fits(room.steer("ask", **each))] == []
        for _ in range(2):
            room.steer("ask", topic="channels", seed=424242)
            for voter, mistake in enumerate(QUESTION.mistakes):
                room.answer(str(voter), typed(mistake.values))
        assert fits(room.steer("reveal"))
    expect(wall.locator(".twice li")).to_have_count(6)


def test_a_code_is_typed_loosely_and_a_wrong_one_is_kept(new_page, server):
    code = httpx.post(f"{server.url}/api/v1/rooms").json()["code"]
    phone = new_page(**PHONE)
    phone.goto("/room")
    phone.get_by_role("textbox").fill("AAAAAA")
    phone.keyboard.press("Enter")
    expect(phone.get_by_role("alert")).to_contain_text("No room has that code")
    expect(phone.get_by_role("textbox")).to_have_value("AAAAAA")
    assert violations(phone) == []
    phone.get_by_role("textbox").fill(f"{code[:3]} {code[3:]}".lower())
    phone.keyboard.press("Enter")
    expect(phone.get_by_role("heading")).to_have_text(f"You are in room {code}")
    forgive_failed_requests(new_page)


def test_the_wall_says_why_a_room_cannot_open(new_page, own_server, tmp_path):
    (tmp_path / "file").touch()
    server = own_server(tmp_path / "file" / "data")
    wall = new_page(base_url=server.url)
    wall.goto("/?present=1")
    wall.locator(".projector-tools").wait_for(state="attached")
    wall.keyboard.press("q")
    expect(wall.get_by_role("dialog")).to_contain_text("data folder, which is not writable")
    forgive_failed_requests(new_page)


@pytest.mark.parametrize("address", ["/course/loss/1", "/?scene=two-channels"])
def test_a_phone_on_its_side_keeps_the_transport_and_the_way_out(new_page, address):
    wall = new_page()
    phone = join(new_page, open_room(wall, address), viewport={"width": 844, "height": 390})
    in_step(wall, phone)
    expect(phone.get_by_role("group", name="Transport")).to_be_in_viewport(ratio=0.99)
    leave = phone.get_by_role("button", name="Leave").bounding_box()
    assert leave["y"] + leave["height"] <= phone.locator("#menu").bounding_box()["y"]
