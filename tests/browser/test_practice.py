import re

import pytest
from playwright.sync_api import expect

from convlens.course.practice import TOPICS, ask
from convlens.course.practice.topics import FORWARD_TOPICS
from tests.support.axe import scrolls_sideways, violations

PHONE = {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True}


def answer(page, values):
    for value in values:
        page.keyboard.type(f"{value:.4g}")
        page.keyboard.press("Enter")


def test_every_topic_can_be_answered_by_keyboard_alone(page):
    page.goto("/practice?topic=mixed&seed=9")
    for seed, topic in enumerate(TOPICS, 9):
        if topic not in FORWARD_TOPICS:
            page.goto(f"/practice?topic={topic}&seed={seed}")
        expect(page.locator(f"#answer-{topic}-{seed}-0")).to_be_focused()
        expect(page.locator("[name=answer]").first).to_have_value("")
        answer(page, ask(topic, seed).answer)
        expect(page.locator("#verdict")).to_be_focused()
        expect(page.locator("#verdict")).to_contain_text("Right.")
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
    expect(page.locator("#prompt")).to_be_visible()
    page.goto("/practice")
    expect(page.get_by_text("1 of 1 right")).to_have_count(len(TOPICS))
    assert page.context.cookies() == []


def test_a_mistake_is_named_and_the_stage_replays_the_working(page):
    page.goto("/practice?topic=channels&seed=3")
    answer(page, [16])
    expect(page.locator("#verdict")).to_contain_text("16 is what you get if ReLU comes before the sum")
    expect(page.locator("[data-sentence]")).to_contain_text("Channel 0")
    page.locator("#speed").select_option("2")
    expect(page.locator("[data-sentence]")).to_contain_text("only then does ReLU")
    expect(page.locator("[data-value]")).to_have_attribute("data-value", "13")
    expect(page.locator("[data-value]")).to_be_visible()

    page.reload()
    expect(page.locator("#verdict")).to_contain_text("ReLU comes before the sum")
    page.go_back()
    expect(page.locator("[name=answer]")).to_have_value("16")
    page.locator("[name=answer]").fill("13")
    page.keyboard.press("Enter")
    expect(page.locator("#verdict")).to_contain_text("Right.")
    expect(page.locator("[data-record]")).to_have_text("0 of 1 right")


def test_a_repeated_mistake_is_pointed_out_until_progress_is_forgotten(page):
    for seed in (1, 2):
        slip = next(each for each in ask("landing", seed).mistakes if each.name == "kernel_flipped")
        page.goto(f"/practice?topic=landing&seed={seed}&answer={slip.values[0]}")
    page.goto("/practice")
    expect(page.locator("[data-habit=landing]")).to_contain_text("the kernel is flipped")
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Forget it").click()
    expect(page.locator("[data-record=landing]")).to_be_empty()


def test_what_was_typed_survives_a_hint_a_reload_and_a_slip_of_the_finger(page):
    page.goto("/practice?topic=pooling&seed=5")
    blanks = page.locator("[name=answer]")
    answer(page, [3, 0])
    page.get_by_text("Hint").click()
    page.reload()
    expect(blanks.nth(1)).to_have_value("0")
    blanks.nth(2).fill("4r")
    blanks.nth(3).fill("8")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text('Bottom left: "4r" is not a number')
    expect(blanks.nth(2)).to_be_focused()
    assert [each.input_value() for each in blanks.all()] == ["3", "0", "4r", "8"]
    blanks.nth(2).fill("4")
    page.keyboard.press("Enter")
    expect(page.locator("#verdict")).to_contain_text("Right.")
    expect(page.locator("[data-record]")).to_have_text("1 of 1 right")


def test_a_phone_has_a_minus_key_and_replays_once_the_stage_is_in_sight(new_page):
    page = new_page(**PHONE)
    page.goto("/practice?topic=landing&seed=5")
    blank = page.locator("[name=answer]")
    blank.tap()
    page.get_by_role("button", name="Change the sign").tap()
    expect(blank).to_be_focused()
    page.keyboard.type("2")
    expect(blank).to_have_value("−2")
    page.get_by_role("button", name="Check").tap()
    expect(page.locator("#verdict")).to_contain_text("Right.")
    expect(page.locator("#verdict")).to_be_in_viewport()
    page.locator(".stage.tall").scroll_into_view_if_needed()
    expect(page.locator("#play")).to_have_text("Pause")
    page.set_viewport_size({"width": 844, "height": 390})
    expect(page.locator(".stage:not(.tall)")).to_be_visible()
    expect(page.locator("#verdict")).to_contain_text("Right.")


def test_no_page_scrolls_sideways_on_a_phone(new_page):
    page = new_page(**PHONE)
    questions = [f"/practice?topic={topic}&seed=4{more}" for topic in TOPICS for more in ("", "&reveal=1")]
    for address in ("/practice", "/worksheet?seed=1&variants=1", *questions):
        page.goto(address)
        assert not scrolls_sideways(page), address


@pytest.mark.parametrize(
    "address",
    [
        "/practice",
        "/practice?topic=landing&seed=1",
        "/practice?topic=pooling&seed=1&answer=x",
        "/practice?topic=size&seed=1&answer=1&answer=1",
        "/practice?topic=channels&seed=3&answer=13",
        "/worksheet?seed=1&variants=1&topic=pooling&topic=field",
    ],
)
def test_axe_finds_nothing(new_page, address):
    page = new_page(reduced_motion="reduce")
    page.goto(address)
    assert violations(page) == []


def test_print_takes_the_options_as_they_stand(page):
    page.goto("/worksheet?seed=1&variants=1")
    page.evaluate(
        "() => { print = () => document.body.dataset.printed = sheets.querySelectorAll('.sheet').length }"
    )
    page.get_by_label("Variants").fill("3")
    page.get_by_role("button", name="Print").click()
    expect(page.locator("body")).to_have_attribute("data-printed", "6")
    expect(page).to_have_url(re.compile("variants=3"))
    # Two sides for each variant, and one for its key.
    assert len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) == 9


def test_a_new_seed_is_in_the_title_and_on_every_printed_question(page):
    page.goto("/worksheet?seed=1&variants=1&show=sheets")
    page.evaluate("() => { print = () => document.body.dataset.printed = document.title }")
    page.get_by_label("Seed").fill("77")
    page.get_by_role("button", name="Print").click()
    expect(page.locator("body")).to_have_attribute("data-printed", "Worksheet 77 · convlens")
    page.emulate_media(media="print")
    marks = page.locator(".items > li").evaluate_all(
        "all => all.map(li => getComputedStyle(li, '::after').content)"
    )
    assert marks == ['"Variant 1 · seed 77"'] * len(FORWARD_TOPICS)


def test_a_size_can_be_typed_in_one_go(page):
    page.goto("/practice?topic=size&seed=1")
    expect(page.locator("[name=answer]").first).to_be_focused()
    page.keyboard.type("{:g}x{:g}\n".format(*ask("size", 1).answer))
    expect(page.locator("#verdict")).to_contain_text("Right.")


def test_embedded_practice_stays_in_its_frame_and_keeps_nothing(page, framed):
    frame = framed(page, "/practice?topic=channels&seed=3&embed=1")
    frame.fill("[name=answer]", "16")
    frame.get_by_role("button", name="Check").click()
    expect(frame.get_by_role("link", name="Change the numbers")).to_have_attribute("target", "_blank")
    frame.get_by_role("link", name="Practice", exact=True).click()
    frame.get_by_role("link", name="Practise all topics").click()
    expect(frame.locator("#prompt")).to_be_visible()
    assert frame.evaluate("localStorage.length + sessionStorage.length") == 0


def test_the_worksheet_saves_a_bank_of_what_was_just_typed(page):
    page.goto("/worksheet?seed=1&topic=size")
    page.get_by_label("Variants").fill("7")
    with page.expect_download() as saving:
        page.get_by_role("button", name="Moodle bank").click()
    assert saving.value.path().read_text("utf-8").count("<name><text>Output size") == 7
