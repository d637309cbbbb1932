"""The result of `Scene.train`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from convlens.scene.tensor import Array

if TYPE_CHECKING:
    from convlens.library.scene import Scene


@dataclass(repr=False)
class Trained:
    scene: "Scene"
    # One before each step.
    losses: Array
    # With data, the share of the held-out examples that are right.
    accuracy: float | None
    diverged: bool
    # How it ended, in a sentence.
    summary: str

    def __repr__(self) -> str:
        return self.summary
