"""The course's own lessons: they run, they type no figure, and they teach the right ones."""

import re

import numpy as np
import pytest
from scipy.signal import correlate2d
from scipy.special import softmax

from convlens.course.lesson_files import built_in, read_lessons
from convlens.course.lesson_page import LessonPage, check
from convlens.course.slide import Slide, slides
from convlens.scene.keeping.store import Store

LESSONS = built_in()


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return Store(tmp_path_factory.mktemp("data"))


def shown(store, name, number, pick=0):
    slide = Slide(LESSONS[name], number, pick)
    return LessonPage(slide, slide.run(store))


def last_words(showing):
    return showing.narrate(showing.last, showing.view.frame(showing.last).says)[-1]


def test_the_lessons_keep_their_addresses():
    assert list(LESSONS)[:10] == [
        "filters",
        "stride-and-padding",
        "many-maps",
        "channels",
        "counting",
        "relu-and-pooling",
        "stacking",
        "flatten-and-dense",
        "softmax",
        "whole-network",
    ]


def test_the_units_hold_every_lesson_once_and_in_order():
    units = read_lessons().units
    assert [file.name for files in units.values() for file in files] == list(LESSONS)
    assert [file.name for file in units["A whole network"]] == list(LESSONS)[5:10]
    assert {"pointwise", "batch-norm-and-skips", "lenet-to-resnet"} <= {
        file.name for file in units["Real networks"]
    }


@pytest.mark.parametrize("file", LESSONS.values(), ids=LESSONS)
def test_each_lesson_runs_asks_and_offers_a_change(file, store):
    assert check(file, store) == ""
    assert any(page.question for page in file.lesson.pages)
    assert any(page.change for page in file.lesson.pages)
    assert file.lesson.practice


@pytest.mark.parametrize("file", LESSONS.values(), ids=LESSONS)
def test_no_figure_is_typed_into_the_prose(file):
    for page in file.lesson.pages + (file.preferred or file).lesson.pages:
        texts = [page.title, page.text, *page.say.values()]
        texts += (text for sentences in page.at.values() for text in sentences.values())
        if question := page.question:
            texts += question.ask, question.why, question.answer, *question.choices
        texts += (page.change and page.change.say) or ()
        # A channel's index is its name.
        braces_or_name = re.compile(r"\{.*?\}|\b(?:[Cc]hannel|[Ss]lice) \d\b")
        assert [text for text in texts if re.search(r"\d", braces_or_name.sub("", text))] == []


@pytest.mark.parametrize(
    ("place", "answer", "words"),
    [
        (("filters", 4), "3", "It scores 3,"),
        (("stride-and-padding", 6), "29×29", "29×29: 28 moves"),
        (("stride-and-padding", 6, 1), None, "To get 28×28, it takes a 5×5 kernel"),
        (("many-maps", 3), f"{3 * (9 + 1)}", f"{3 * 25 * 9} connections"),
        (("channels", 2), "1", "4, 0, 0, 4"),
        (("channels", 3), "0", "Add first: −1. Then ReLU: 0. ReLU on each channel would give 5"),
        (("counting", 1), f"{2 * 3 * 9 + 3}", f"{2 * 3 * 25 * 9:,} connections"),
        (("counting", 3), "17", f"{29 * 29 * 16:,} connections"),
        (("counting", 4, 1), None, f"needs {32 * 32 * 29 * 29:,}"),
        (("relu-and-pooling", 2), f"{max(1, 3 + 2, 6, 2)}", "Still 6"),
        (("relu-and-pooling", 6), None, "0, 1, 0, 1"),
        (("relu-and-pooling", 7), "It changes", "1, 1, 1, 1"),
        (("stacking", 3), "8×8", "8×8"),
        (("softmax", 1), "Above zero", f"about {softmax([3, 2, -1])[0]:.1%}"),
        (("pointwise", 1), f"{2 * 2 - 1 + 3 * 3}", f"give {0 * 2 - 2 + 3 * 1}"),
        (("pointwise", 5), f"{16 * 9 + 16 * 32}", f"{(16 * 9 + 16 * 32) * 64:,} multiply-adds"),
        (("batch-norm-and-skips", 2), f"{(7 - 3) // 4 * 2 + 1}", f"make that {(2 - 3) / 4 * 2 + 1}"),
        (("batch-norm-and-skips", 5), f"{128 * 128 * 9:,}", "same work"),
        (("lenet-to-resnet", 1), f"about {(156 + 2416) / 61_706:.1%}", "every position"),
        (("lenet-to-resnet", 2), f"{9217 * 4096:,}", "61,100,840"),
        (("lenet-to-resnet", 4), "513,000", "11,689,512"),
        (("what-filters-look-for", 3), f"{5 + 1 + 4 * 2}×14", "several edges"),
        (("whole-network", 4), None, "answers “3”"),
        (("loss", 2), "Above zero", f"It is {(4 - 1) ** 2 + (4 - 7) ** 2}."),
        (("loss", 3, 1), None, f"the loss is about {-np.log(softmax([-1, 1, 0])[2]):.2f}"),
        (("loss", 6, 0), None, "falls from 9 to 7.2848"),
        (("backwards", 5, 0), None, f"the whole gradient, {2 * (6 - 2)}."),
        (("backwards", 6), "0", "blocks"),
        (
            ("kernel-gradient", 2),
            "Their sum",
            f"Their sum, {np.vdot([1, 2, 0, 0, 1, 3, 2, 0, 1], [2, -2, 0, 0, 2, 2, 0, -2, 4])}",
        ),
        (("learning-a-kernel", 2), "Plus, then minus", "After 10 steps it is [about 1.00, about −0.97]"),
        (("learning-a-kernel", 4), "Grow without end", f"diverges, from {42 * 0.2**2:.2f} to"),
        (("learning-digits", 3, 2), None, "stuck at 10%"),
    ],
)
def test_the_figures_are_the_right_ones(store, place, answer, words):
    showing = shown(store, *place)
    assert (showing.question and showing.question.answer) == answer
    assert words in last_words(showing)


def test_each_kernel_peaks_where_its_sentence_says(store):
    for pick, peaks in enumerate(([[0, 0], [3, 0]], [[3, 3]], [[0, 3]])):
        showing = shown(store, "filters", 5, pick)
        expected = correlate2d(showing.run.input[0], showing.slide.page.change.values[pick], "valid")
        assert np.array_equal(showing.view.values[0], expected)
        assert np.argwhere(expected == expected.max()).tolist() == peaks


def test_a_stamp_is_worked_out_from_the_cell_that_made_it(store):
    assert shown(store, "going-back-up", 3, 0).question.why.startswith("3 × 4 = 12.")


def test_a_later_pick_never_borrows_the_opening_words_of_the_first(store):
    first, later = (shown(store, "counting", 2, pick) for pick in (0, 2))
    first_says, later_says = (
        each.narrate(each.last, each.view.frame(each.last).says) for each in (first, later)
    )
    assert first_says[0] == "Begin with a single channel."
    assert later_says[0] == later.view.frame(later.last).says[0]


# Words that would answer each question without the reader's having to think.
TELLS = {
    ("filters", 4): r"(scores?|gives) 3|top score|perfect",
    ("stride-and-padding", 6): r"29",
    ("many-maps", 3): r"30|thirty",
    ("channels", 2): r"(one|single|1) (feature )?map",
    ("channels", 3): r"−1|comes out as|gives 0",
    ("counting", 1): r"57",
    ("counting", 3): r"17",
    ("relu-and-pooling", 2): r"largest|strongest|\b6\b",
    ("relu-and-pooling", 7): r"dampen|changes|not invariant|gone",
    ("stacking", 3): r"8×8",
    ("flatten-and-dense", 2): r"no (weights|parameters)|needs (0|none)",
    ("flatten-and-dense", 5): r"“upright” is|makes it 2",
    ("softmax", 1): r"positive|above zero|exponential",
    ("whole-network", 1): r"“diagonal”",
    ("going-back-up", 1): r"no parameters|nothing is learned",
    ("going-back-up", 2): r"\b6\b",
    ("going-back-up", 3): r"\b12\b",
    ("going-back-up", 4): r"\b11\b|\badds?\b",
    ("going-back-up", 5): r"two (products|real)|just 2",
    ("going-back-up", 6): r"trim|smaller",
    ("going-back-up", 8): r"checker",
    ("going-back-up", 10): r"no checker|avoids|is flat",
    ("loss", 2): r"\b18\b",
    ("loss", 5): r"against|should go up",
    ("backwards", 4): r"winner|routes",
    ("backwards", 6): r"blocks|flat",
    ("kernel-gradient", 2): r"every position|\b9\b",
    ("kernel-gradient", 5): r"flipped|bottom right",
    ("learning-a-kernel", 1): r"gives 0.2|misses",
    ("learning-a-kernel", 2): r"left minus right|plus, then",
    ("learning-a-kernel", 4): r"diverge|without end",
    ("learning-digits", 1): r"gradient",
    ("learning-digits", 2): r"never seen|carries over",
    ("learning-digits", 3): r"too low|barely",
    ("what-filters-look-for", 1): r"edges|strokes",
    ("what-filters-look-for", 2): r"likeness|look like",
    ("what-filters-look-for", 3): r"14×14",
    ("what-filters-look-for", 5): r"loop|\bparts?\b",
    ("what-filters-look-for", 6): r"\bwhere\b",
    ("pointwise", 1): r"\b12\b",
    ("pointwise", 2): r"27",
    ("pointwise", 4): r"4,608",
    ("pointwise", 5): r"656",
    ("batch-norm-and-skips", 1): r"\b(4|four) parameters",
    ("batch-norm-and-skips", 2): r"gives 3",
    ("batch-norm-and-skips", 3): r"add gives",
    ("batch-norm-and-skips", 5): r"147,456|four times",
    ("lenet-to-resnet", 1): r"4\.2",
    ("lenet-to-resnet", 2): r"37,752,832",
    ("lenet-to-resnet", 3): r"99\.2",
    ("lenet-to-resnet", 4): r"513,000",
}


def test_no_title_and_no_page_before_gives_an_answer_away(store):
    every = [LessonPage(slide, slide.run(store)) for file in LESSONS.values() for slide in slides(file)]
    asking = {(each.slide.file.name, each.slide.number): each for each in every if each.question}
    assert set(asking) == set(TELLS)
    told = []
    for (name, number), showing in asking.items():
        seen = [showing.slide.page.title, showing.text]
        for before in (
            each for each in every if each.slide.file.name == name and each.slide.number == number - 1
        ):
            walk = before.walk(None, None, [before.slide.file], lambda *_: "", str)
            seen += before.slide.page.title, before.text
            seen += (sentence for position in walk.span for sentence in walk.frame(position).says)
        told += ((name, number, words) for words in seen if re.search(TELLS[name, number], words, re.I))
    assert told == []


def test_a_clicker_meets_every_slide_and_comes_back_the_same_way():
    series = list(LESSONS.values())
    every = [slide for file in series for slide in slides(file)]
    for direction, order in ((1, every), (-1, every[::-1])):
        led = [slide.neighbour(direction, series) for slide in order]
        assert led.pop() is None
        assert [(spot.lesson, spot.page, spot.pick or 0) for spot in led] == [
            (slide.file.name, slide.number, slide.pick) for slide in order[1:]
        ]


def test_a_page_opens_before_its_reveal_and_a_pick_after(store):
    showing, series = shown(store, "filters", 4), [LESSONS["filters"]]
    opening, picked = (showing.walk(pick, None, series, lambda *_: "", str) for pick in (None, 0))
    assert (opening.sentence, picked.sentence) == (showing.question.ask, showing.question.why)
