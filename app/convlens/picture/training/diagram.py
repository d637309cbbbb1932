"""A scene's training as a picture, with a beat for each of a few steps."""

from collections.abc import Iterator
from math import inf

import numpy as np

from convlens.engine.layer import Step
from convlens.engine.run import Run
from convlens.errors import SceneError
from convlens.picture.diagrams.base import Diagram
from convlens.picture.drawing.layout import Box
from convlens.picture.training.board import Board
from convlens.picture.view import Frame
from convlens.training.history import Moment, Training, work_for

TRAINING = "training"
# How far through the training each beat after the first is. Most changes early.
_SHARES = (0.025, 0.05, 0.1, 0.25, 0.5, 1)


def prepare(run: Run) -> Iterator[None]:
    """The work behind the picture, in small parts. Its result is kept with the run."""
    if TRAINING in run.derived:
        return
    if not (plan := run.network.blueprint.training):
        raise SceneError('this picture needs a scene with "training"')
    steps, moments = [0], []
    for share in _SHARES:
        steps.append(max(steps[-1] + 1, round(share * plan.steps)))
    training = Training(run.network, plan, steps)
    for step in steps:
        yield from training.wind(step, training.data and training.data.followed)
        moments.append(training.moment)
    run.derived[TRAINING] = training, moments


class TrainingDiagram(Diagram):
    beats = 1 + len(_SHARES)
    caption = "Training"

    def layouts(self) -> Iterator[Box]:
        work_for(inf, prepare(self.run))
        self.training: Training = self.run.derived[TRAINING][0]
        self.moments: list[Moment] = self.run.derived[TRAINING][1]
        self.board = Board(self.training, self.index, self.moments[0])
        self.figures = {
            "rate": self.training.rate,
            "steps": np.array([each.step for each in self.moments]),
            "losses": np.array([each.curve[-1] for each in self.moments]),
            "learned": np.array([each.parameters[self.index]["weights"] for each in self.moments]),
        }
        if data := self.training.data:
            self.figures |= {
                "accuracy": np.array([max(each.accuracies.items())[1] for each in self.moments]),
                "taught": len(data.taught),
                "held_out": len(data.held_out),
            }
        return self.board.layouts(self.space)

    def draw(self, step: Step) -> Frame:
        span = max(1, self.moments[-1].step)
        boards = [self.keep(each.step, lambda: self.board.draw(each, span)) for each in self.moments]  # noqa: B023
        return Frame([boards], "", [], [self.board.sentence(each) for each in self.moments])
