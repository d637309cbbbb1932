"""The kinds of question. A topic and a seed give the same question in every release."""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import NamedTuple

from convlens.course.practice.question import Question
from convlens.course.practice.seeded_random import SeededRandom
from convlens.course.practice.topics import field, gradients, head, landings, pooling, sizes
from convlens.errors import SceneError

# Seeds from here on draw from a topic's wider choice, if it has one. Those below keep their questions.
_FIRST_WIDE_SEED = 1_000_000_000
LARGEST_SEED = 1_999_999_999
# In place of a topic: each in turn.
MIXED = "mixed"


class Topic(NamedTuple):
    title: str
    summary: str
    # The rule, with none of a question's own numbers.
    hint: str
    # Yields questions without end; the first fair one is asked.
    candidates: Callable[[SeededRandom], Iterator[Question]]
    # Whether an answer can be negative, and so needs a minus key.
    signed: bool = False
    # For a topic with too few questions to give each of a large class its own.
    wider: Callable[[SeededRandom], Iterator[Question]] | None = None


TOPICS = {
    "landing": Topic(
        "One landing",
        "Find the window, multiply and add.",
        "The window's top left corner is at row × stride and column × stride, padding included. "
        "Multiply each cell by the weight on it, add the products, then add the bias.",
        landings.landing,
        signed=True,
    ),
    "channels": Topic(
        "Channels and ReLU",
        "Three channels make one cell.",
        "Each channel's window meets its own slice. Add all the products and the bias. ReLU comes last.",
        landings.channels,
        signed=True,
    ),
    "pooling": Topic(
        "Pooling",
        "Shrink a map by max or by mean.",
        "The first window sits in the top left corner, padding included, and moves by the stride. "
        "In max pooling, padding never wins.",
        pooling.pooling,
        signed=True,
    ),
    "size": Topic(
        "Output size",
        "Kernel, stride, padding and dilation.",
        "In each direction: floor((input + 2 × padding − span) ÷ stride) + 1. "
        "The span is (kernel − 1) × dilation + 1, which without dilation is the kernel.",
        sizes.size,
    ),
    "counting": Topic(
        "Parameters and connections",
        "What is learned, and what is wired.",
        "A filter has a slice for each channel, and one bias. Each output cell is connected to "
        "every input cell under its filter.",
        sizes.counting,
        wider=partial(sizes.counting, most_filters=10),
    ),
    "field": Topic(
        "Receptive field",
        "How much of the input one cell sees.",
        "Start from 1 cell and go back a layer at a time: n cells read (n − 1) × stride + kernel.",
        field.field,
        wider=field.wider_field,
    ),
    "flatten": Topic(
        "Flatten",
        "Follow a cell to its place in the vector.",
        "Count the cells that are read before this one. That count is its place.",
        head.flatten,
    ),
    "logit": Topic(
        "A logit",
        "From maps to one class's score.",
        "Write out the vector. Multiply each entry by its weight for that output, and add the bias.",
        head.logit,
        signed=True,
    ),
    "softmax": Topic(
        "Softmax",
        "From scores to probabilities.",
        "Divide the logits by the temperature, if there is one. A probability is exp(logit) over the sum of "
        "exp of them all. exp(1) ≈ 2.718 and exp(0.5) ≈ 1.649.",
        head.softmax,
    ),
}
# What `mixed` and a worksheet with no topics draw on. Their seeds depend on it, so it never changes.
FORWARD_TOPICS = tuple(TOPICS)
TOPICS |= {
    "weight_gradient": Topic(
        "A weight's gradient",
        "One weight, used at every position.",
        "At each position, multiply the input under this weight by that output's gradient. Add them all.",
        gradients.weight_gradient,
        signed=True,
    ),
    "input_gradient": Topic(
        "An input's gradient",
        "The way back through a convolution.",
        "Find the outputs that read this input. Multiply each one's gradient by the weight that lay on "
        "the input, and add.",
        gradients.input_gradient,
        signed=True,
    ),
    "routing": Topic(
        "Back through ReLU and pooling",
        "What is blocked, and where the rest goes.",
        "ReLU passes a gradient only where its input was above 0. Max pooling hands it to the winner.",
        gradients.routing,
        signed=True,
    ),
    "update": Topic(
        "An update",
        "One step of gradient descent.",
        "A dense weight's gradient is its output's gradient × its input, and for the right class that "
        "gradient is its probability − 1. Then take weight − rate × gradient.",
        gradients.update,
        signed=True,
    ),
}


def topic_named(name: str) -> Topic:
    if name not in TOPICS:
        raise SceneError(f"there is no such practice topic; the topics are {', '.join(TOPICS)}")
    return TOPICS[name]


def topic_at(series: str, seed: int) -> str:
    return FORWARD_TOPICS[seed % len(FORWARD_TOPICS)] if series == MIXED else series


@lru_cache(maxsize=256)
def ask(topic: str, seed: int) -> Question:
    kind = topic_named(topic)
    candidates = kind.wider if kind.wider and seed >= _FIRST_WIDE_SEED else kind.candidates
    return next(each for each in candidates(SeededRandom(topic, seed)) if each.is_fair)
