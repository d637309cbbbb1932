"""A training that can be wound to any step, a little work at a time."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from math import inf
from time import perf_counter
from typing import Literal

import numpy as np

from convlens.engine.layer import MOVE_COST
from convlens.engine.network import Network
from convlens.errors import SceneError
from convlens.limits import LIMITS
from convlens.scene.plan import Plan
from convlens.scene.tensor import Array
from convlens.training.data import SAMPLES, Example
from convlens.training.learner import Learner, Overflow, Parameters

Trouble = Literal["overflowed", "diverging", "dead"]

# Losses on different examples are averaged over this many steps, or over an epoch if that is shorter.
_WINDOW = 100
# A layer costs about this many multiply-adds before it has done any.
_LAYER_WORK = 100_000
# Up to a step: how far apart the checkpoints are, and how far Play moves at a time.
_CHECKPOINTS = ((200, 50), (1000, 100), (4000, 250))
_STRIDES = ((50, 1), (100, 5), (500, 10), (1000, 25), (4000, 50))


@dataclass
class Moment:
    """The network after so many steps, at work on one example."""

    step: int
    example: Example
    # Which held-out sample that is; None for the example that the next step learns from.
    sample: int | None
    outputs: list[Array]
    # For a class as the target, each class's probability.
    answer: Array
    parameters: Parameters
    gradients: Parameters
    # The loss up to this step, smoothed if the examples differ.
    curve: Array
    # By step, the share of the held-out examples that were right.
    accuracies: dict[int, float]
    # The class that each held-out sample is given.
    guesses: list[int]
    trouble: Trouble | None
    is_last: bool


class Training:
    """Keeps every loss, and the weights now and then. Only one job may wind it at a time."""

    def __init__(self, network: Network, plan: Plan, stops: Collection[int] | None = None) -> None:
        """Given `stops`, it is for one pass: it keeps no checkpoints, and tests only there and at its end."""
        self.plan, self.rate, self._stops = plan, network.blueprint.rate, stops
        # The last step whose numbers are finite, as far as is known, and what goes wrong at the next.
        self.end, self.overflow = plan.steps, ""
        self.learner = Learner(network, plan)
        self.network, self.data = self.learner.network, self.learner.data
        LIMITS.require("training_steps", plan.steps, "the training has {} steps")
        layers = sum(_LAYER_WORK + MOVE_COST * layer.parameters for layer in self.network.layers)
        passes = 3 * plan.steps
        if self.data:
            # Past the first steps, which may each be tested, tests fall on checkpoints.
            first, spacing = _CHECKPOINTS[0]
            due = {*range(min(first, plan.steps)), *range(0, plan.steps, spacing), *(stops or ()), plan.steps}
            passes += len(self.data.held_out) * sum(map(self._is_tested, due))
        work = passes * (self.network.work + layers)
        LIMITS.require("training_work", work, "the training is the work of {} multiply-adds")
        self.window = min(_WINDOW, len(self.data.taught)) if self.data else 1
        # Each is the loss after so many steps, on the example that comes next.
        self.losses = np.zeros(plan.steps + 1)
        self.checkpoints: dict[int, Parameters] = {}
        self._accuracies: dict[int, float] = {}
        self._moment: Moment | None = None

    def wind(self, step: int, sample: int | None = None) -> Iterator[None]:
        """The work, in small parts, that makes `moment` that of this step, or of the last before it."""
        while True:
            try:
                if not self.checkpoints:
                    self.learner.start()
                    self.checkpoints[0] = self.learner.saved()
                yield from self._reach(min(step, self.end))
                self._moment = self._look(sample)
                return
            except Overflow as error:
                if not self.learner.step:
                    raise SceneError(str(error)) from None
                self.end, self.overflow = self.learner.step - 1, str(error)

    @property
    def moment(self) -> Moment:
        assert self._moment, "wind it first"
        return self._moment

    def at(self, step: int, sample: int | None = None) -> Moment:
        work_for(inf, self.wind(step, sample))
        return self.moment

    def _reach(self, step: int) -> Iterator[None]:
        learner = self.learner
        start = max(each for each in self.checkpoints if each <= step)
        if not start <= learner.step <= step:
            learner.restore(start, self.checkpoints[start])
        while True:
            here = learner.step
            self.losses[here] = learner.loss().value
            if self.data and here not in self._accuracies and self._is_tested(here):
                right = 0
                for index in range(len(self.data.held_out)):
                    example = self.data.held_out[index]
                    right += int(learner.run(example).outputs[-1].argmax()) == example.target
                    yield
                self._accuracies[here] = right / len(self.data.held_out)
            if self._stops is None and here % _spacing(_CHECKPOINTS, here) == 0:
                self.checkpoints[here] = learner.saved()
            if here == step:
                return
            learner.descend()
            yield

    def _is_tested(self, step: int) -> bool:
        assert self.data
        is_quick = len(self.data.held_out) <= SAMPLES and step <= _CHECKPOINTS[0][0]
        is_due = is_quick or step % _spacing(_CHECKPOINTS, step) == 0
        return step == self.end or (is_due if self._stops is None else step in self._stops)

    def _look(self, sample: int | None) -> Moment:
        learner, step = self.learner, self.learner.step
        samples = self.data.samples if self.data else []
        example = learner.example if sample is None else samples[sample]
        answers = [learner.run(each).outputs[-1] for each in samples]
        gradients, run = learner.gradients(), learner.run(example)
        if not all(np.isfinite(each).all() for own in gradients.values() for each in own.values()):
            raise Overflow("a gradient overflows")
        curve = _trailing_means(self.losses[: step + 1], self.window)
        trouble: Trouble | None = None
        if step == self.end < self.plan.steps:
            trouble = "overflowed"
        elif answers and step and self._is_dead(answers, gradients):
            trouble = "dead"
        elif self._is_diverging(curve):
            trouble = "diverging"
        return Moment(
            step,
            example,
            sample,
            run.outputs,
            run.loss(example.target).answer,
            learner.saved(),
            gradients,
            curve,
            {at: share for at, share in sorted(self._accuracies.items()) if at <= step},
            [int(each.argmax()) for each in answers],
            trouble,
            step == self.end,
        )

    def _is_dead(self, answers: list[Array], gradients: Parameters) -> bool:
        is_deaf = all(np.array_equal(answers[0], each) for each in answers)
        return is_deaf and not gradients[self.learner.learning[0].index]["weights"].any()

    def _is_diverging(self, curve: Array) -> bool:
        """Examples differ in their loss, so with data it must be well above both its start and chance."""
        bar = 2 * max(curve[0], np.log(len(self.data.labels))) if self.data else curve[0]
        return bool(curve[-1] > bar + 1e-9)

    def neighbour(self, step: int, direction: int) -> int:
        """Where Play goes next, or came from. It speeds up as the changes slow down."""
        stride = max(_spacing(_STRIDES, step + (direction > 0)), 10 if self.plan.steps >= 1000 else 1)
        beside = (step // stride + 1) * stride if direction > 0 else (step - 1) // stride * stride
        return min(max(beside, 0), self.end)


def work_for(seconds: float, work: Iterator[None]) -> bool:
    """Does about so much of the work, and says whether that was the last of it."""
    end = perf_counter() + seconds
    # A rate that is too high overflows, which the learner finds for itself.
    with np.errstate(all="ignore"):
        return not any(perf_counter() > end for _ in work)


def _spacing(table: tuple[tuple[int, int], ...], step: int) -> int:
    return next((spacing for last, spacing in table if step <= last), 4 * table[-1][1])


def _trailing_means(losses: Array, window: int) -> Array:
    counts = np.minimum(np.arange(1, len(losses) + 1), window)
    means: Array = np.convolve(losses / window, np.ones(window))[: len(losses)] * (window / counts)
    return means
