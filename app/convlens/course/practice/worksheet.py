"""Variants of one sheet: the same topics, with other numbers for each reader."""

from collections.abc import Sequence
from typing import NamedTuple

from convlens.course.practice.question import Question
from convlens.course.practice.seeded_random import SeededRandom
from convlens.course.practice.topics import FORWARD_TOPICS, LARGEST_SEED, TOPICS, ask, topic_named
from convlens.errors import SceneError
from convlens.limits import LIMITS

# Every topic has far more different questions than this.
MOST_EACH = 10
# After so many repeats in a row, a topic has next to nothing left.
_MOST_REPEATS = 200


class Item(NamedTuple):
    topic: str
    seed: int
    question: Question


def chosen_topics(topics: Sequence[str]) -> list[str]:
    """In the course's order, and those of the forward pass if none is named."""
    for topic in topics:
        topic_named(topic)
    return [topic for topic in TOPICS if topic in (topics or FORWARD_TOPICS)]


def different_items(topic: str, count: int, *key: str | int) -> list[Item]:
    """No two are alike, and their seeds cannot be told from their order."""
    rng, repeats = SeededRandom(*key, topic), 0
    items: dict[tuple[object, ...], Item] = {}
    while len(items) < count:
        seed = rng.between(0, LARGEST_SEED)
        question = ask(topic, seed)
        grids = (each for group in question.givens for each in group if each.has_numbers)
        likeness = (question.prompt, *((each.values.tobytes(), str(each.window)) for each in grids))
        repeats = repeats + 1 if likeness in items else 0
        if repeats > _MOST_REPEATS:
            raise SceneError(f'"{topic}" has only about {len(items):,} different questions, not {count:,}')
        items.setdefault(likeness, Item(topic, seed, question))
    return list(items.values())


def worksheet(
    topics: Sequence[str], seed: int, variants: int, each: int, *, unique: bool = False
) -> list[list[Item]]:
    """Asking for more variants or topics never changes what is already on a sheet."""
    chosen = chosen_topics(topics)
    LIMITS.require("questions", variants * len(chosen) * each, "the worksheet would have {} questions")
    if unique:
        piles = [different_items(topic, variants * each, "worksheet", seed) for topic in chosen]
        starts = range(0, variants * each, each)
        return [[item for pile in piles for item in pile[start : start + each]] for start in starts]
    return [
        [
            item
            for topic in chosen
            for item in _items(SeededRandom("worksheet", seed, variant, topic), topic, each)
        ]
        for variant in range(variants)
    ]


def _items(rng: SeededRandom, topic: str, count: int) -> list[Item]:
    """Some topics have few questions, so one that is already on this sheet is passed over."""
    items: dict[tuple[object, ...], Item] = {}
    while len(items) < count:
        seed = rng.between(1, 999_999)
        question = ask(topic, seed)
        items.setdefault((question.prompt, *question.working), Item(topic, seed, question))
    return list(items.values())
