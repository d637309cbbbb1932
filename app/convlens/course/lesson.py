"""The lesson format, as docs/lessons.md describes it."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, StrictInt, model_validator

from convlens.engine.cursor import STEPS
from convlens.scene.layers import Name, Strict
from convlens.scene.schema import Gradient

Text = Annotated[str, Field(max_length=2000)]
Beat = Literal["first", "1", "2", "3", "4", "5", "last"]
Sentences = dict[Beat, Text]
# An index below zero counts from the end, so that a page can follow a change of shape.
CellIndexes = Annotated[list[StrictInt], Field(min_length=1, max_length=4)]


class Choices(Strict):
    ask: Text
    choices: list[Text] = Field(min_length=2, max_length=5)
    answer: Text
    why: Text


class Change(Strict):
    label: Name
    set: Name
    values: list[Any] = Field(min_length=2, max_length=8)
    names: list[Name] | None = None
    say: list[Text] | None = None

    @model_validator(mode="after")
    def _one_for_each_value(self) -> Self:
        for field, given in (("names", self.names), ("say", self.say)):
            if given is not None and len(given) != len(self.values):
                raise ValueError(f'has {len(self.values)} values, but "{field}" lists {len(given)}')
        return self

    @property
    def options(self) -> list[str]:
        return self.names or [str(value).replace("-", "−") for value in self.values]


class Page(Strict):
    title: Name
    text: Text | None = None
    scene: str | None = None
    set: dict[str, Any] = Field(default_factory=dict)
    layer: StrictInt = 0
    picture: str = STEPS
    gradient: Gradient | None = None
    first: CellIndexes | None = Field(None, alias="from")
    last: CellIndexes | None = Field(None, alias="to")
    say: Sentences = Field(default_factory=dict)
    at: dict[str, Sentences] = Field(default_factory=dict)
    question: Choices | None = None
    change: Change | None = None
    # Keys that replace these where the lesson's `prefers` is at hand.
    preferred: dict[str, Any] = Field(default_factory=dict)

    @property
    def picks(self) -> int:
        """How many versions of its scene the page shows."""
        return len(self.change.values) if self.change else 1


class NextLink(Strict):
    label: Name
    # On this server, so that a lesson cannot carry a script or lead elsewhere.
    path: str = Field(pattern=r"^/([\w-][\w\-./?=&,%]*)?$")


class Lesson(Strict):
    version: Literal[1] = 1
    title: Name
    summary: Text | None = None
    scene: str | None = None
    # A trained model. Where it has been fetched, its example takes the place of `scene`.
    prefers: str | None = None
    scenes: dict[str, dict[str, Any]] = Field(default_factory=dict)
    practice: list[Name] = Field(default_factory=list)
    then: NextLink | None = None
    pages: list[Page] = Field(alias="page", min_length=1, max_length=100)
