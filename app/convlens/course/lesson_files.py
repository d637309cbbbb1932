"""Finds and reads lesson files: the course's own, and a lecturer's."""

import re
import tomllib
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from convlens.course.lesson import Lesson
from convlens.errors import SceneError
from convlens.limits import LIMITS
from convlens.scene.keeping.store import Store
from convlens.scene.messages import describe
from convlens.scene.trained import TRAINED, is_fetched

BUILT_IN = Path(__file__).with_name("lessons")
# Each unit of the course, by the number of its first lesson.
_UNITS = {1: "One convolution", 6: "A whole network", 11: "How a network learns", 16: "Real networks"}


@dataclass(frozen=True, eq=False)
class LessonFile:
    # What addresses call it: the file's name, less any number in front.
    name: str
    file_name: str
    lesson: Lesson
    built_in: bool
    # The same lesson on the model that it `prefers`.
    preferred: "LessonFile | None" = None

    def best(self, store: Store | None) -> "LessonFile":
        return (
            self.preferred
            if store and self.preferred and is_fetched(str(self.lesson.prefers), store)
            else self
        )


@dataclass
class LessonFiles:
    course: list[LessonFile]
    # The lecturer's lessons, apart from those that replace one of the course's.
    own: list[LessonFile] = field(default_factory=list)
    # Why each unreadable lesson is so, by its name.
    faults: dict[str, str] = field(default_factory=dict)

    def find(self, name: str) -> LessonFile:
        if name in self.faults:
            raise SceneError(self.faults[name])
        if found := next((each for each in self.course + self.own if each.name == name), None):
            return found
        raise LookupError(name)

    @property
    def units(self) -> dict[str, list[LessonFile]]:
        """The course under its headings. A lecturer's version of a lesson takes the original's place."""
        units: dict[str, list[LessonFile]] = {}
        for file in self.course:
            number = _number(built_in()[file.name].file_name)
            units.setdefault(_UNITS[max(first for first in _UNITS if first <= number)], []).append(file)
        return units

    def series(self, file: LessonFile) -> list[LessonFile]:
        """The lessons that follow one another, of which this is one."""
        return self.own if file in self.own else self.course


def read_lessons(folder: Path | None = None, store: Store | None = None) -> LessonFiles:
    """A file in `folder` is read again whenever it has changed. `store` has the fetched models."""
    course = dict(built_in())
    own: dict[str, LessonFile] = {}
    faults = {}
    if folder and not folder.is_dir():
        faults[""] = "the lessons folder (CONVLENS_LESSONS_DIR) is not there"
    seen: dict[str, str] = {}
    for path in _lesson_paths(folder) if folder else ():
        name = _name(path)
        try:
            if seen.setdefault(name, path.name) != path.name:
                raise SceneError(f'in {path.name}: {seen[name]} already has the name "{name}"')
            (course if name in course else own)[name] = read_lesson(path)
        except SceneError as error:
            faults[name] = str(error)
    sound = (
        [each.best(store) for each in files.values() if each.name not in faults] for files in (course, own)
    )
    return LessonFiles(next(sound), next(sound), faults)


def read_lesson(path: Path) -> LessonFile:
    try:
        return _read(path, path.stat().st_mtime_ns)
    except OSError as error:
        raise SceneError(f"in {path.name}: {error.strerror}") from None


@cache
def built_in() -> dict[str, LessonFile]:
    return {_name(path): read_lesson(path) for path in _lesson_paths(BUILT_IN)}


def _lesson_paths(folder: Path) -> list[Path]:
    """In the order of the numbers in front, so that 2 comes before 10."""
    paths = (path for path in folder.glob("[!.]*") if path.suffix.lower() == ".toml")
    return sorted(paths, key=lambda path: (_number(path.name), path.name))


def _number(file_name: str) -> int:
    return int("0" + re.split(r"\D", file_name)[0])


def _name(path: Path) -> str:
    words = re.findall(r"[^\W_]+", path.stem.lower()) or ["lesson"]
    return "-".join(words[len(words) > 1 and words[0].isdigit() :])


@lru_cache(maxsize=512)
def _read(path: Path, _changed: int) -> LessonFile:
    try:
        LIMITS.require("link_bytes", path.stat().st_size, "the file has {} bytes")
        written = tomllib.loads(path.read_text("utf-8-sig"))
        lesson = Lesson.model_validate(written)
        preferred = _preferred(lesson, written)
    except ValidationError as error:
        raise SceneError(f"in {path.name}{_placed(error)}") from None
    except UnicodeDecodeError:
        raise SceneError(f"in {path.name}: save the file as UTF-8") from None
    except RecursionError:
        raise SceneError(f"in {path.name}: its lists are nested too deeply") from None
    except ValueError as error:
        raise SceneError(f"in {path.name}: {error}") from None
    file = LessonFile(_name(path), path.name, lesson, path.parent == BUILT_IN)
    return replace(file, preferred=replace(file, lesson=preferred)) if preferred else file


def _preferred(lesson: Lesson, written: dict[str, Any]) -> Lesson | None:
    if lesson.prefers is None:
        if any(page.preferred for page in lesson.pages):
            raise SceneError('a page has "preferred", so the lesson needs "prefers"')
        return None
    if lesson.prefers not in TRAINED:
        raise SceneError(f'"prefers" must be one of {", ".join(TRAINED)}')
    pages = [page | page.get("preferred", {}) for page in written["page"]]
    return Lesson.model_validate(written | {"scene": lesson.prefers, "page": pages})


def _placed(error: ValidationError) -> str:
    """The first finding, with its page counted from 1 as a reader counts."""
    findings = error.errors()
    finding = next((each for each in findings if each["type"] == "extra_forbidden"), findings[0])
    place, path = "", [part for part in finding["loc"] if part != "[key]"]
    if path[:1] == ["page"] and len(path) > 2:
        place, path = f", page {int(path[1]) + 1}", path[2:]
    return f"{place}: {describe([{**finding, 'loc': path}])}"
