import hashlib
import json
from pathlib import Path

import numpy as np
import pytest

from convlens.course.practice import TOPICS, ask, figures, mark
from convlens.course.practice.mistakes import WORDINGS
from convlens.course.practice.worksheet import MOST_EACH, worksheet
from convlens.errors import SceneError
from tests.practice import by_hand

FROZEN = json.loads((Path(__file__).parent / "frozen.json").read_text())


def typed(values):
    """To two decimals, as someone with a pencil would."""
    return [f"{round(value, 2):g}" for value in np.ravel(values).tolist()]


def digest(questions):
    facts = [
        [np.nan_to_num(given.values).astype(int).tolist() for group in question.givens for given in group]
        + [round(float(value), 6) for value in question.answer]
        for question in questions
    ]
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:16]


@pytest.mark.parametrize("topic", TOPICS)
def test_over_1000_seeds_the_answer_is_accepted_and_each_mistake_gets_its_own_diagnosis(topic):
    questions = [ask(topic, seed) for seed in range(1000)]
    for seed, question in enumerate(questions):
        right, mistakes = getattr(by_hand, topic)(question)
        assert mark(question, typed(right)).right, seed
        assert {name for name, _ in mistakes} == {each.name for each in question.mistakes if each.planted}, (
            seed
        )
        for name, answer in mistakes:
            marking = mark(question, typed(answer))
            assert [each.name for each in marking.mistakes if each.planted] == [name], (seed, name)
            assert not marking.right
            assert marking.mistakes[0].cause in marking.message
        stray = mark(question, typed(np.add(right, 7777)))
        assert (stray.right, stray.mistakes) == (False, []), seed
    assert digest(questions) == FROZEN["topics"][topic], "a seed must give the same question in every release"


# No question is about these yet. `convlens.check` finds most of them in code.
NOT_ASKED = {
    "kernel_transposed",
    "last_channel_only",
    "fractions_dropped",
    "max_from_zero",
    "padding_left_on",
    "relu_unasked",
}


def test_every_mistake_is_diagnosed_somewhere():
    questions = (ask(topic, seed) for topic in TOPICS for seed in range(40))
    markings = (mark(each, typed(mistake.values)) for each in questions for mistake in each.mistakes)
    asked = {mistake.name for marking in markings for mistake in marking.mistakes}
    assert asked | NOT_ASKED == set(WORDINGS)


def test_a_worksheet_is_the_same_in_every_release():
    sheets = worksheet([], 1, 2, 2)
    assert [[item.seed for item in items] for items in sheets] == FROZEN["worksheet"]


def test_a_larger_worksheet_keeps_the_questions_of_a_smaller_one():
    (small,) = worksheet(["field"], 7, 1, 2)
    large = worksheet(["landing", "field"], 7, 3, MOST_EACH)
    fields = [item for item in large[0] if item.topic == "field"]
    assert [item.seed for item in fields[:2]] == [item.seed for item in small]
    assert len({item.question.prompt for item in fields}) == MOST_EACH


def question_with(topic, answer):
    return next(
        each for seed in range(2000) if np.allclose((each := ask(topic, seed)).answer, answer, atol=1e-3)
    )


@pytest.mark.parametrize(
    ("topic", "answer", "texts"),
    [
        ("landing", -3, ["-3", "−3", " –3 ", "-3,0", "-6/2", "= -3"]),
        ("softmax", 0.665, ["0.67", "0,67", ".665", "0.66", "67%", "66,5 %", "67", "2/3", "≈0.67"]),
        ("size", (2, 3), ["2×3", "2 x 3", "2, 3", "2,3", "(2, 3)", "2 by 3"]),
        ("field", 8, ["8", "8×8", "8x8"]),
        ("counting", 1350, ["1350", "1,350", "1 350", "1.350"]),
    ],
)
def test_answers_are_read_as_people_type_them(topic, answer, texts):
    question = question_with(topic, answer)
    assert [text for text in texts if not mark(question, [text]).right] == []


def test_a_map_can_be_one_text_with_decimal_commas():
    question = next(each for seed in range(99) if (each := ask("pooling", seed)).answer[0] % 1)
    a, b, c, d = typed(question.answer)
    for text in (f"{a} {b}; {c} {d}".replace(".", ","), f"[[{a}, {b}], [{c}, {d}]]", f"{a},{b},{c},{d}"):
        assert mark(question, [text]).right, text


def test_near_is_not_right():
    assert not mark(question_with("landing", -3), ["-3.004"]).right
    assert not mark(question_with("field", 8), ["8.4"]).right
    marking = mark(question_with("softmax", 0.665), ["0.7"])
    assert not marking.right
    assert "one decimal is not enough" in marking.message


def test_a_partly_right_map_says_where_to_look():
    question = ask("pooling", 5)
    marking = mark(question, typed(np.add(question.answer, [0, 0, 50, 0])))
    assert marking.mistakes == []
    assert marking.message.endswith("Look again at the bottom left.")


@pytest.mark.parametrize(
    ("topic", "texts", "cause"),
    [
        ("landing", ["five"], "not a number"),
        ("landing", ["1/0"], "not a number"),
        ("landing", [" "], "type a number"),
        ("size", ["4"], "2 numbers, but this has 1"),
        ("pooling", ["1", "2", "", "4"], "Bottom left: type a number"),
    ],
)
def test_what_cannot_be_read_is_not_marked(topic, texts, cause):
    with pytest.raises(SceneError, match=cause):
        mark(ask(topic, 1), texts)


@pytest.mark.parametrize("topic", ["landing", "channels", "pooling", "flatten", "logit", "softmax"])
def test_the_picture_shows_exactly_the_numbers_of_the_scene(topic):
    for seed in range(20):
        question = ask(topic, seed)
        scene = question.worked.scene
        tensors = [
            scene.input,
            *(getattr(each, name, []) for each in scene.layers for name in ("weights", "bias")),
        ]
        givens = [given for group in question.givens for given in group if given.has_numbers]
        shown = np.concatenate([given.inside.ravel() for given in givens])
        assert sorted(shown) == sorted(np.concatenate([np.ravel(each) for each in tensors]))
        for given in givens:
            assert figures.draw(given).count("<text") == 1 + np.isfinite(given.values).sum()


def test_a_whole_size_may_stand_in_the_first_blank():
    question = ask("size", 1)
    rows, columns = typed(question.answer)
    assert mark(question, [f"{rows}x{columns}", ""]).right
    with pytest.raises(SceneError, match=r"^Columns: "):
        mark(question, [rows, ""])
