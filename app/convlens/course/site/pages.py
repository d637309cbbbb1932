"""Each file of the site, from the server's own templates and the offline files' own player."""

import json
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any
from urllib.parse import quote

from convlens import __version__
from convlens.course.lesson_files import LessonFile, LessonFiles
from convlens.course.lesson_page import check
from convlens.course.offline import lesson_parts, page_address
from convlens.course.practice import TOPICS, ask, figures, topic_at
from convlens.course.practice.mistakes import WORDINGS
from convlens.course.practice.replay import working_walk
from convlens.course.site import addresses
from convlens.course.site.addresses import NEEDS_SERVER, ROOT, Addresses, relative
from convlens.course.site.verdicts import UNKNOWN, verdicts
from convlens.course.slide import PageName, slides
from convlens.engine.cursor import Cursor
from convlens.engine.layer import Cell
from convlens.engine.network import Network
from convlens.engine.run import Run
from convlens.errors import SceneError
from convlens.limits import LIMITS
from convlens.picture.drawing.space import WALL, Space
from convlens.picture.export import offline
from convlens.picture.export.options import Look, Parts, joined
from convlens.scene.blueprint import resolve
from convlens.scene.examples import MENU, example
from convlens.scene.keeping.store import Store
from convlens.scene.trained import TRAINED, is_fetched
from convlens.static_files import STATIC
from convlens.templating import TEMPLATES

# A phone fetches all of an example before its first step.
_EXAMPLE_LANDINGS = 300
_STYLES = ("fonts", "theme", "page", "walk", "picture", "course", "practice", "present", "offline", "site")
_FONTS = ("inter-core.woff2", "inter.ttf", "LICENSE")
_SCRIPTS = ("stage/offline.js", "course/lesson.js", "course/practice.js")


class Site:
    def __init__(self, lessons: LessonFiles, store: Store, questions: int) -> None:
        LIMITS.require("questions", questions * len(TOPICS), "the site would have {} questions")
        for fault in lessons.faults.values():
            raise SceneError(fault)
        self._store = store
        course, own = ([*filter(self._can_be_drawn, each)] for each in (lessons.course, lessons.own))
        self._lessons = LessonFiles(course, own)
        # A trained model is far too large to carry.
        self._examples = {
            heading: {name: example(name).title for name in names if example(name).model not in TRAINED}
            for heading, names in MENU.items()
        }
        self._addresses = Addresses(
            [file.name for file in self._lessons.course + self._lessons.own],
            [name for names in self._examples.values() for name in names],
            addresses.question_seeds([*TOPICS], questions),
        )

    def files(self, progress: Callable[[float], None]) -> dict[str, bytes]:
        """By their paths in the site."""
        files, makers = dict(_shared_files()), dict(self._makers())
        for done, (name, make) in enumerate(makers.items()):
            progress(done / len(makers))
            files[name] = self._addresses.relink(make(self._context(name)), name).encode()
        return files

    def _can_be_drawn(self, file: LessonFile) -> bool:
        if not file.built_in:
            if mistake := check(file, self._store):
                raise SceneError(mistake)
            return True
        models = {slide.scene(self._store).model for slide in slides(file)}
        for model in models & TRAINED.keys():
            if not is_fetched(str(model), self._store):
                warnings.warn(
                    f'"{file.lesson.title}" is left out until `convlens fetch {model}`', stacklevel=1
                )
                return False
        return True

    def _makers(self) -> Iterator[tuple[str, Callable[[dict[str, Any]], str]]]:
        causes = {name: wording.cause for name, wording in WORDINGS.items()}
        yield "index.html", partial(_rendered, "course/index.html", lessons=self._lessons, faults=[])
        yield NEEDS_SERVER, partial(_rendered, "site/server.html")
        yield "practice/index.html", partial(_rendered, "practice/topics.html", causes=causes)
        for file in self._lessons.course + self._lessons.own:
            yield addresses.lesson_file(file.name), partial(self._lesson, file)
        for name in self._addresses.examples:
            yield addresses.example_file(name), partial(self._example, name)
        for topic, seeds in self._addresses.questions.items():
            for seed in seeds:
                name = addresses.question_file(topic, seed)
                yield name, partial(_rendered, "practice/question.html", **_asked(topic, seed))
                yield addresses.marking_file(name), partial(_marked, _asked(topic, seed))

    def _context(self, file: str) -> dict[str, Any]:
        return {
            "base": "site/base.html",
            "shell": "site/shell.html",
            "version": __version__,
            "root": ROOT,
            "static": relative("static", file),
            "file": file,
            "relink": partial(self._addresses.relink, file=file),
            "examples": self._examples,
            "topics": TOPICS,
            "embed": False,
            "present": False,
            "workbench": "",
        }

    def _lesson(self, file: LessonFile, context: dict[str, Any]) -> str:
        def key(number: int, pick: int) -> int:
            """So that #page=3 is page 3. A lesson has at most 100."""
            return number + 1000 * pick

        def address(name: PageName, cell: Cell | None = None) -> str:
            other = "" if name.lesson == file.name else f"{quote(name.lesson)}.html"
            return other + page_address(key(name.page, name.pick or 0), name, cell)

        series = self._lessons.series(file)
        context |= {"offline": False, "series": series, "token": ""}
        return _text(lesson_parts(file, self._store, series, key, address, "site/lesson.html", context))

    def _example(self, name: str, context: dict[str, Any]) -> str:
        run = Run(Network(resolve(example(name), self._store)))
        look = Look(format="html", landings=offline.landings_that_fit(run, _EXAMPLE_LANDINGS))
        cursor = Cursor.read(run.network, {})
        return _text(offline.walkthrough(run, cursor, look, around=context | {"example": name}))


def _rendered(template: str, context: dict[str, Any], **more: Any) -> str:
    return TEMPLATES.get_template(template).render(context | more)


def _text(parts: Parts) -> str:
    return joined(parts).decode()


def _asked(topic: str, seed: int) -> dict[str, Any]:
    name, series = topic_at(topic, seed), f"{ROOT}/practice?topic={topic}"
    return {
        "attempt": {"topic": topic, "seed": seed, "answer": []},
        "name": name,
        "topic": TOPICS[name],
        "question": ask(name, seed),
        "figures": figures,
        "following": f"{series}&seed={seed + 1}",
        "preceding": f"{series}&seed={seed - 1}&reveal=1",
        "modes": {},
        "marking": None,
        "problem": None,
    }


def _marked(asked: dict[str, Any], context: dict[str, Any]) -> str:
    def replay(space: Space) -> dict[str, Any]:
        return {"walk": working_walk(asked["question"], space, lambda _layer, cell: offline.address(0, cell))}

    walk = replay(WALL)["walk"]
    context |= asked | {"replay": walk, "start": offline.address(0), "unknown": UNKNOWN}
    context["verdicts"] = list(verdicts(asked["question"]))
    page = offline.OfflinePage(0, TEMPLATES.get_template("export/layer.html"), replay)
    return _text(offline.offline_file("site/marked.html", context, [page], len(walk.span)))


def _shared_files() -> Iterator[tuple[str, bytes]]:
    for name in ("icon.svg", *(f"css/{each}.css" for each in _STYLES), *(f"fonts/{each}" for each in _FONTS)):
        yield f"static/{name}", (STATIC / name).read_bytes()
    # From disk a browser loads no module file, but it does run a classic script, which can map them all.
    entries = (*_SCRIPTS, *sorted(f"site/{path.name}" for path in (STATIC / "js/site").iterdir()))
    imports = json.dumps(json.dumps({"imports": offline.modules(*entries)}))
    mapping = (
        f'Object.assign(document.createElement("script"), {{ type: "importmap", textContent: {imports} }})'
    )
    theme = (STATIC / "js/page/theme.js").read_text("utf-8")
    yield "static/scripts.js", f"{theme}document.head.append({mapping});\n".encode()
