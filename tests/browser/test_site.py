"""The static site, from a plain file server under a sub-path, and from disk."""

import base64
import gzip
import re
import threading
from functools import partial
from html import unescape
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urljoin, urlsplit

import pytest
from playwright.sync_api import expect

from convlens.cli import main
from convlens.course.lesson_files import read_lessons
from convlens.course.practice import TOPICS, ask, mark
from tests.support.axe import scrolls_sideways, violations

OWN = """
title = "Größe <b>"
scene = "padded"
practice = ["size"]
then = { label = "Edit it", path = "/workbench?scene=padded" }
[[page]]
title = "One"
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    top = tmp_path_factory.mktemp("host")
    (top / "größe.toml").write_text(OWN, "utf-8")
    main(["site", "-o", str(top / "staff" / "cnn"), "--lessons-dir", str(top), "--questions", "1"])
    return top / "staff" / "cnn"


@pytest.fixture(scope="module")
def site(folder):
    handler = partial(SimpleHTTPRequestHandler, directory=folder.parents[1])
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as host:
        threading.Thread(target=host.serve_forever).start()
        yield f"http://127.0.0.1:{host.server_port}/staff/cnn/"
        host.shutdown()


def linked_from(file):
    """Also from the pages that wait in it, compressed."""
    markup = file.read_text("utf-8")
    for packed in re.findall(r'<script type="text/plain"[^>]*>([^<]*)', markup):
        markup += gzip.decompress(base64.b64decode(packed)).decode()
    links = re.findall(r'\b(?:href|src|action)="([^"]*)"', markup)
    links += re.findall(r'"(?:before|after)":"([^"]*)"', markup)
    return {unescape(link) for link in links if not link.startswith("data:")}


def test_every_file_is_reached_and_no_link_is_dead(folder):
    reached = [folder / "index.html"]
    for file in reached:
        for link in linked_from(file) if file.suffix == ".html" else ():
            address = urlsplit(urljoin(file.as_uri(), link))
            target = folder / unquote(address.path).removeprefix(f"{folder}/")
            assert target.is_relative_to(folder), (file, link)
            assert target.is_file(), (file, link)
            if target != file and (page := re.match(r"page=(\d+)", address.fragment)):
                assert f'data-page="{page[1]}" data-size' in target.read_text("utf-8"), (file, link)
            reached += [target] if target not in reached else []
    assert set(folder.rglob("*.html")) <= set(reached)


def test_every_lesson_page_and_example_steps(new_page, folder, site):
    page = new_page(reduced_motion="reduce")
    for file in sorted([*folder.glob("course/*"), *folder.glob("examples/*")]):
        page.goto(site + file.relative_to(folder).as_posix())
        expect(page).to_have_url(re.compile(r"#page=.*&cell="))
        keys = re.findall(r'data-page="(-?\d+)" data-size', file.read_text("utf-8"))
        faults = page.evaluate(
            """async (keys) => {
                const { player } = await import("stage/player.js");
                const faults = [];
                for (const key of keys) {
                    player.open(`#page=${key}`);
                    await new Promise((arrived) => player.inTurn(arrived));
                    player.go(player.walk.last);
                    const sentence = document.querySelector("[data-sentence]").textContent;
                    if (!player.frame || !sentence) faults.push(key);
                }
                return faults;
            }""",
            [*dict.fromkeys(keys)],
        )
        assert faults == [], file.name


def answer(page, typed):
    for blank, text in zip(page.locator(".blanks input").all(), typed, strict=True):
        blank.fill(text)
    page.get_by_role("button", name="Check").click()


def test_every_topic_is_marked_as_the_server_marks_it(new_page, site):
    page = new_page(reduced_motion="reduce")
    for topic in TOPICS:
        question = ask(topic, 1)
        for values in (question.answer, question.mistakes[0].values):
            typed = [f"{round(value, 2):g}".replace("-", "−").replace(".", ",") for value in values]
            page.goto(f"{site}practice/{topic}-1.html")
            answer(page, typed)
            marking = mark(question, typed)
            expect(page.locator(".marked")).to_have_attribute(
                "data-outcome", "right" if marking.right else "wrong"
            )
            expect(page.locator(".record")).to_contain_text("of 1 right")
            said = marking.mistakes[0].cause if marking.mistakes else marking.message
            expect(page.locator("#verdict")).to_contain_text(said)
    page.get_by_role("link", name="Next question").click()
    expect(page.locator("[data-record=landing]")).to_contain_text("1 of 1 right")


def test_a_phone_practises_clumsily(new_page, site):
    page = new_page(viewport={"width": 390, "height": 844}, is_mobile=True, has_touch=True)
    page.goto(f"{site}practice/softmax-1.html")
    answer(page, ["half"])
    expect(page.get_by_role("alert")).to_contain_text("Type a number")
    answer(page, ["-7"])
    expect(page.locator("#verdict")).to_contain_text("−7 matches none of the usual mistakes")
    assert not scrolls_sideways(page)
    page.go_back()
    answer(page, [f"{ask('softmax', 1).answer[0]:.0%}"])
    expect(page.locator("#verdict")).to_contain_text("Right.")
    assert violations(page) == []
    page.goto(site)
    assert violations(page) == []


def test_a_clicker_crosses_files_and_stays_presenting(page, site):
    first, second = read_lessons().course[:2]
    page.goto(f"{site}course/{second.name}.html?present=1")
    expect(page).to_have_url(re.compile("#page=1&"))
    page.keyboard.press("PageUp")
    expect(page).to_have_url(re.compile(rf"/{first.name}\.html\?present=1#page=\d+&cell=\d"))
    expect(page.locator("h1")).to_have_text(first.lesson.pages[-1].title)
    page.keyboard.press("PageDown")
    expect(page.locator(".present h1")).to_have_text(second.lesson.pages[0].title)
    page.goto(f"{site}practice/size-1.html?present=1")
    page.keyboard.press("PageDown")
    expect(page.locator(".present #verdict")).to_contain_text(ask("size", 1).written_answer)


def test_from_disk_a_lesson_resumes_and_says_what_needs_the_server(page, folder):
    page.goto((folder / "index.html").as_uri())
    page.locator("[data-name=channels] h3 a").click()
    expect(page).to_have_url(re.compile("#page=1&"))
    page.locator("#page2").click()
    expect(page).to_have_url(re.compile("#page=2&"))
    page.get_by_role("link", name="Course", exact=True).click()
    page.get_by_role("link", name="Continue").click()
    expect(page.locator("#page2")).to_have_attribute("aria-current", "page")
    page.get_by_role("link", name="Course", exact=True).click()
    page.get_by_role("link", name="Größe <b>", exact=True).click()
    page.get_by_role("link", name="Edit it (needs the server)").click()
    expect(page.locator("h1")).to_have_text("This needs the convlens server")
