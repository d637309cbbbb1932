"""One page of a lesson with one of its picks: its scene, and what comes before and after it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

from convlens.course.lesson import Page
from convlens.course.lesson_files import LessonFile
from convlens.engine.cursor import Cursor
from convlens.engine.layer import Cell
from convlens.engine.network import Network
from convlens.engine.run import DryRun, Run
from convlens.errors import SceneError
from convlens.picture.catalogue import needs_run
from convlens.scene.blueprint import resolve
from convlens.scene.examples import DATA
from convlens.scene.keeping.links import open_token
from convlens.scene.keeping.store import Store
from convlens.scene.schema import Scene, read_scene


class PageName(NamedTuple):
    """A page as an address names it. It opens at its start or, given a pick, at that pick's end."""

    lesson: str
    page: int = 1
    pick: int | None = None


@dataclass
class Slide:
    file: LessonFile
    # Counted from 1.
    number: int
    # Which of the page's `change` values is in force.
    pick: int = 0

    @property
    def page(self) -> Page:
        return self.file.lesson.pages[self.number - 1]

    @property
    def token(self) -> str | None:
        """The token that the lesson names, if the page shows that scene unchanged."""
        name = self.page.scene or self.file.lesson.scene
        return None if self.page.set or self.page.change or name in self.file.lesson.scenes else name

    @contextmanager
    def blaming(self, key: str) -> Iterator[None]:
        """Puts the file and the place in front of any fault."""
        try:
            yield
        except LessonError:
            raise
        except SceneError as error:
            raise LessonError(f"in {self.file.file_name}, page {self.number}, {key}: {error}") from None

    def scene(self, store: Store) -> Scene:
        lesson, page = self.file.lesson, self.page
        with self.blaming("scene"):
            name = page.scene or lesson.scene
            if name is None:
                raise SceneError("give the page or the lesson a scene")
            if name in lesson.scenes:
                given = {"title": lesson.title} | lesson.scenes[name]
                base = _linked(str(given.pop("base")), store).to_json() if "base" in given else "{}"
                scene = read_scene(json.loads(base) | given)
            else:
                scene = _linked(name, store)
        with self.blaming("set"):
            scene = _with(scene, page.set)
        with self.blaming("change"):
            return _with(scene, {page.change.set: page.change.values[self.pick]} if page.change else {})

    def run(self, store: Store) -> Run:
        with self.blaming("scene"):
            network = Network(resolve(self.scene(store), store))
            return Run(network) if needs_run(self.page.picture) else DryRun(network)

    def cell(self, network: Network, indexes: list[int] | None) -> Cell:
        """By default the first. An index below zero counts from the end."""
        shape = network.shape_of(self.page.layer, self.page.gradient)
        indexes = indexes or [0] * len(shape)
        if len(indexes) == len(shape):
            indexes = [at + size * (at < 0) for at, size in zip(indexes, shape, strict=True)]
        return network.check_cell(self.page.layer, indexes, self.page.gradient)

    def cursor(self, network: Network) -> Cursor:
        """At the page's first landing."""
        page = self.page
        with self.blaming("layer"):
            network.check_layer(page.layer)
        with self.blaming("from"):
            return Cursor(
                page.layer, self.cell(network, page.first), picture=page.picture, gradient=page.gradient
            )

    def neighbour(self, direction: int, series: list[LessonFile]) -> PageName | None:
        """Where a clicker leads: through the picks, then the pages, then the lessons of `series`."""
        file, number = self.file, self.number + direction
        if 0 <= self.pick + direction < self.page.picks:
            return PageName(file.name, self.number, self.pick + direction)
        if not 1 <= number <= len(file.lesson.pages):
            place = series.index(file) + direction
            if not 0 <= place < len(series):
                return None
            file = series[place]
            number = 1 if direction > 0 else len(file.lesson.pages)
        return PageName(file.name, number, None if direction > 0 else file.lesson.pages[number - 1].picks - 1)


def slides(file: LessonFile) -> Iterator[Slide]:
    """Every page of a lesson with every pick, in the order that a clicker meets them."""
    for number, page in enumerate(file.lesson.pages, 1):
        yield from (Slide(file, number, pick) for pick in range(page.picks))


class LessonError(SceneError):
    """A mistake in a lesson, which names its file and place."""


def _linked(name: str, store: Store) -> Scene:
    if "." not in name and name not in {path.stem for path in (DATA / "examples").iterdir()}:
        raise SceneError(f'"{name[:40]}" is not under [scenes], an example, or the token from a link')
    return open_token(name, store)


def _with(scene: Scene, settings: dict[str, Any]) -> Scene:
    """The scene with a value at each path, such as layers.0.stride."""
    if not settings:
        return scene
    data = json.loads(scene.to_json())
    for path, value in _paths(settings):
        owner, (*steps, last) = data, path.split(".")
        try:
            for step in steps:
                owner = owner[int(step) if isinstance(owner, list) else step]
            owner[int(last) if isinstance(owner, list) else last] = value
        except (LookupError, TypeError, ValueError):
            raise SceneError(f'the scene has nothing at "{path}"') from None
    return read_scene(data)


def _paths(settings: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """TOML reads set.layers.0.stride as tables within tables."""
    for key, value in settings.items():
        if isinstance(value, dict):
            yield from _paths(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
