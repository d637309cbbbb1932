"""What a finished training tells a program."""

from dataclasses import dataclass

from convlens.picture.training.commentary import trouble_in_words
from convlens.scene.schema import Scene
from convlens.scene.tensor import Array
from convlens.training.history import Training


@dataclass
class Report:
    # One before each step that was taken.
    losses: Array
    scene: Scene
    accuracy: float | None
    diverged: bool
    warning: str | None

    @classmethod
    def of(cls, training: Training, source: Scene) -> "Report":
        """Call once it is wound to its end."""
        moment = training.moment
        return cls(
            training.losses[: moment.step],
            training.learner.scene(source),
            moment.accuracies.get(moment.step),
            moment.trouble is not None,
            trouble_in_words(training, moment),
        )
