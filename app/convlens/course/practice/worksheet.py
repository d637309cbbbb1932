"""Variants of one sheet: the same topics, with other numbers for each reader."""

from collections.abc import Sequence
from typing import NamedTuple

from convlens.course.practice.question import Question
from convlens.course.practice.seeded_random import SeededRandom
from convlens.course.practice.topics import TOPICS, ask, topic_named
from convlens.limits import LIMITS

# Every topic has far more different questions than this.
MOST_EACH = 10


class Item(NamedTuple):
    topic: str
    seed: int
    question: Question


def worksheet(topics: Sequence[str], seed: int, variants: int, each: int) -> list[list[Item]]:
    """Asking for more variants, topics or questions never changes those already on a sheet."""
    for topic in topics:
        topic_named(topic)
    chosen = [topic for topic in TOPICS if topic in topics or not topics]
    LIMITS.require("questions", variants * len(chosen) * each, "the worksheet would have {} questions")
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
