"""Saves a lesson, named or given as a file."""

from collections.abc import Callable
from pathlib import Path

from convlens.course.offline import lesson_file
from convlens.course.shelf import LessonFile, read_lesson, read_shelf
from convlens.errors import SceneError
from convlens.library.saving import write
from convlens.library.sources import HeldStore
from convlens.picture.export.styles import Theme
from convlens.settings import Settings


def save_lesson(lesson: str, path: Path, *, theme: Theme | None, progress: Callable[[float], None]) -> None:
    if path.suffix.lower() != ".html":
        raise SceneError("a lesson is saved as an .html file")
    settings = Settings()
    write(path, lesson_file(_find(lesson, settings), HeldStore(settings.data_dir), theme), progress)


def _find(lesson: str, settings: Settings) -> LessonFile:
    if lesson.lower().endswith(".toml"):
        return read_lesson(Path(lesson).expanduser())
    shelf = read_shelf(settings.lessons_dir)
    try:
        return shelf.find(lesson)
    except LookupError:
        names = ", ".join(each.name for each in shelf.course + shelf.own)
        raise SceneError(f'there is no lesson called "{lesson}"; the lessons are {names}') from None
