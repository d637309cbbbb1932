"""Saves a lesson, named or given as a file."""

from collections.abc import Callable
from pathlib import Path

from convlens.course.lesson_files import LessonFile, read_lesson, read_lessons
from convlens.course.offline import lesson_file
from convlens.errors import SceneError
from convlens.library.saving import write
from convlens.library.sources import HeldStore
from convlens.picture.export.options import Theme
from convlens.settings import Settings


def save_lesson(lesson: str, path: Path, *, theme: Theme | None, progress: Callable[[float], None]) -> None:
    if path.suffix.lower() != ".html":
        raise SceneError("a lesson is saved as an .html file")
    settings = Settings()
    store = HeldStore(settings.data_dir)
    write(path, lesson_file(_find(lesson, settings).best(store), store, theme), progress)


def _find(lesson: str, settings: Settings) -> LessonFile:
    if lesson.lower().endswith(".toml"):
        return read_lesson(Path(lesson).expanduser())
    lessons = read_lessons(settings.lessons_dir)
    try:
        return lessons.find(lesson)
    except LookupError:
        names = ", ".join(each.name for each in lessons.course + lessons.own)
        raise SceneError(f'there is no lesson called "{lesson}"; the lessons are {names}') from None
