"""The course as a lecturer with a clicker, and a student with a phone, go through it."""

from functools import partial
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from convlens.course.lesson_files import built_in
from convlens.course.slide import slides
from tests.support.axe import scrolls_sideways, violations
from tests.support.projector import fitted, projector_faults
from tests.support.stage import at

SLIDES = [(file.name, slide.number, slide.pick) for file in built_in().values() for slide in slides(file)]
PHONE = {"viewport": {"width": 390, "height": 844}, "user_agent": "Mobi", "has_touch": True}

_WHERE = """() => {
    const { lesson, page } = document.querySelector(".lesson").dataset, { cell, beat } = stage.dataset;
    const pick = Number(document.querySelector(".picks [aria-current]")?.id.slice(4) ?? 0);
    return [lesson, Number(page), pick, cell, beat];
}"""


def step_through(page, step):
    """Takes steps until Next is spent, and yields the slide at each beat on the way."""
    page.wait_for_selector("#back[aria-disabled]", state="attached")
    for _ in range(1000):
        where = page.evaluate(_WHERE)
        yield tuple(where[:3])
        if tuple(where[:3]) == SLIDES[-1] and page.locator(".picture[class*=' no']").count() == 0:
            return
        step()
        page.wait_for_function(f"before => String(({_WHERE})()) !== String(before)", arg=where)
    raise AssertionError("the course does not end")


@pytest.mark.parametrize(("width", "height", "least"), [(1920, 1080, 28), (1024, 768, 15)])
def test_page_down_alone_teaches_the_whole_course_to_the_back_row(new_page, width, height, least):
    page = new_page(viewport={"width": width, "height": height}, reduced_motion="reduce")
    page.goto("/course/filters?present=1")
    met, faults = [], []
    for slide in step_through(page, lambda: page.keyboard.press("PageDown")):
        met.append(slide)
        # A page with choices or a way onward has a lower stage than the one before, and is laid out again.
        fitted(page)
        faults += ((slide, fault) for fault in projector_faults(page, least))
    assert list(dict.fromkeys(met)) == SLIDES
    assert not faults, "\n".join(map(str, dict.fromkeys(faults)))
    assert "present=1" in page.url
    expect(page.get_by_role("link", name="Open a network of your own")).to_have_attribute("href", "/models")


def test_next_alone_takes_a_phone_through_it_and_on_to_a_model(new_page):
    page = new_page(**PHONE, reduced_motion="reduce")
    page.goto("/course")
    assert not scrolls_sideways(page)
    page.get_by_role("link", name="Start the first lesson").tap()
    onward, met = partial(page.dispatch_event, "#onward", "click"), []
    for slide in step_through(page, onward):
        met.append(slide)
        assert not scrolls_sideways(page), slide
    assert list(dict.fromkeys(met)) == SLIDES
    page.tap("#onward")
    page.wait_for_url("**/models")
    page.goto("/course")
    expect(page.locator(".lessons .done")).to_have_count(len(built_in()))
    expect(page.get_by_role("link", name="Continue")).to_contain_text("Going back up")


@pytest.mark.parametrize(
    ("forth", "back", "presses"), [("PageDown", "PageUp", 9), ("ArrowRight", "ArrowLeft", 6)]
)
def test_a_key_back_undoes_a_key_on(page, forth, back, presses):
    def press(key):
        before = page.evaluate(_WHERE)
        page.keyboard.press(key)
        page.wait_for_function(f"before => String(({_WHERE})()) !== String(before)", arg=before)
        return stop()

    def stop():
        return page.evaluate(_WHERE), page.locator("[data-sentence]").text_content()

    page.goto("/course/counting/2")
    page.wait_for_selector("#back[aria-disabled]", state="attached")
    stops = [stop(), *(press(forth) for _ in range(presses))]
    assert stops[-1][0][:2] in (["counting", 3], ["counting", 4])
    assert [press(back) for _ in range(presses)] == stops[-2::-1]


def test_only_stepping_on_to_its_end_ticks_a_lesson(page):
    def ticks():
        return page.evaluate("Object.keys(localStorage).filter(key => key.startsWith('course.done'))")

    page.goto("/course/counting")
    page.click("#back")
    expect(page.locator("h1")).to_have_text("A colour photo")
    assert ticks() == []
    page.goto("/course/counting/4?pick=0")
    page.click("#onward")
    expect(page.locator("#pick1")).to_have_attribute("aria-current", "true")
    assert ticks() == []
    page.click("#onward")
    expect(page.locator("#pick2")).to_have_attribute("aria-current", "true")
    assert ticks() == ["course.done.counting"]


def test_a_clicker_gets_past_a_page_with_a_mistake(page, new_page, own_server, tmp_path):
    pages = "".join(
        f"[[page]]\ntitle = 'a'\nlayer = -1\nsay.last = '{words}'\n" for words in ("One", "{valeu}", "Three")
    )
    (tmp_path / "mine.toml").write_text(f"title = 'Mine'\nscene = 'two-filters'\n{pages}")
    server = own_server(environment={"CONVLENS_LESSONS_DIR": str(tmp_path)})
    page.goto(f"{server.url}/course/mine?present=1")
    page.wait_for_selector("#back[aria-disabled]", state="attached")
    for key, beyond in (("PageDown", "Three"), ("PageUp", "One")):
        page.keyboard.press(key)
        expect(page.get_by_role("alert")).to_contain_text("did you mean {value}?")
        expect(page.get_by_role("alert")).to_be_visible()
        assert violations(page) == []
        page.keyboard.press(key)
        expect(page.locator("[data-sentence]")).to_have_text(beyond)
    assert "present=1" in page.url
    new_page.faults[:] = [fault for fault in new_page.faults if "422" not in fault]


def test_a_phone_scrolls_to_what_a_beat_adds(new_page):
    page = new_page(**PHONE, reduced_motion="reduce")
    page.goto("/course/counting/3")
    for figure in ("861,184 weights", "13,456 weights", "16 weights"):
        page.tap("#onward")
        box = page.locator("text", has_text=figure).first.bounding_box()
        assert box["y"] > 0
        assert box["y"] + box["height"] < page.locator(".transport").bounding_box()["y"]


def test_a_question_waits_for_the_right_answer(page):
    page.goto("/course/filters/4")
    result = page.locator("[data-value]")
    page.get_by_role("button", name="9", exact=True).click()
    expect(page.locator("#verdict")).to_contain_text("Not “9”. Try again")
    expect(result.locator("text")).to_be_hidden()
    page.get_by_role("button", name="3", exact=True).press("Enter")
    expect(page.locator("#verdict")).to_have_text("Right!")
    expect(result.locator("text")).to_be_visible()
    expect(page.locator(".sentence[aria-live=polite]")).to_contain_text("It scores 3")
    page.keyboard.press("PageUp")
    expect(page.locator("#verdict")).to_have_text("Your answer")
    page.keyboard.press("ArrowRight")
    expect(page.locator(".answers.revealed")).to_be_visible()


def test_a_change_redraws_and_opens_in_the_workbench(page):
    page.goto("/course/channels/4")
    page.get_by_role("group", name="Weight in slice 1").get_by_text("1", exact=True).click()
    expect(page.locator("[data-value]")).to_have_attribute("data-value", "11")
    page.reload()
    expect(page.locator("[data-sentence]")).to_contain_text("give 11")
    page.get_by_role("link", name="Open in the workbench").click()
    page.wait_for_url("**/workbench?*")
    expect(at(page, 0, [0, 0, 0]).locator("[data-value]")).to_have_attribute("data-value", "11")


def test_brackets_and_the_back_button_turn_pages(page):
    page.goto("/course/filters/2")
    page.keyboard.press("]")
    expect(page.locator("h1")).to_have_text("Slide")
    page.go_back()
    expect(page.locator("h1")).to_have_text("Multiply and add")


def test_a_lesson_works_without_scripts(new_page):
    page = new_page(java_script_enabled=False)
    page.goto("/course/filters/4")
    page.click("#onward")
    expect(page.locator("[data-sentence]")).to_contain_text("It scores 3")
    page.click("#onward")
    expect(page.locator("h1")).to_have_text("The weights choose the pattern")


def test_an_embedded_lesson_stays_in_its_frame_and_keeps_nothing(page, framed):
    frame = framed(page, "/course/filters/4?embed=1")
    expect(frame.locator(".top")).to_have_count(0)
    for _ in range(5):
        frame.click("#onward")
    expect(frame.locator("[data-sentence]")).to_contain_text("Mirror the diagonal")
    expect(frame.locator("#onward")).to_have_attribute("aria-disabled", "true")
    assert parse_qs(urlsplit(frame.url).query)["embed"] == ["1"]
    assert (page.context.cookies(), frame.evaluate("localStorage.length")) == ([], 0)


def test_an_embedded_lesson_fits_a_phone_and_next_leaves_its_host_still(new_page, framed):
    page = new_page(**PHONE, reduced_motion="reduce")
    frame = framed(page, "/course/channels/1?embed=1")
    frame.wait_for_selector("#back[aria-disabled]", state="attached")
    for _ in range(5):
        frame.dispatch_event("#onward", "click")
    expect(frame.locator("h1")).to_have_text("Count the maps")
    fitted(frame)
    assert projector_faults(frame, 12) == []
    assert page.evaluate("scrollY") == 0


@pytest.mark.parametrize(
    "address",
    [
        "/?scene=two-channels&cell=0,1,2",
        "/?present=1",
        "/?embed=1",
        "/course",
        "/course/filters/4?embed=1",
        "/course/stride-and-padding/6",
        "/course/counting/1?pick=0",
        "/course/whole-network/4?present=1",
        "/course/whole-network/4",
    ],
)
def test_axe_finds_nothing(page, address):
    page.goto(address)
    assert violations(page) == []


def test_axe_finds_nothing_on_a_phone_after_a_wrong_answer(new_page):
    page = new_page(**PHONE)
    page.goto("/course/channels/3")
    page.locator("[data-choice=wrong]").first.tap()
    assert violations(page) == []
