"""Where each of the server's addresses leads in the static site."""

import posixpath
import re
from dataclasses import dataclass
from html import escape, unescape
from urllib.parse import parse_qsl, quote, urlsplit

from markupsafe import Markup

from convlens.course.practice import MIXED

# Templates put this in front of the server's paths. Text cannot forge a link, since its quotes are escaped.
ROOT = "server:"
NEEDS_SERVER = "server.html"
_LINK = re.compile(f'(href|action)="{ROOT}([^"]*)"')


@dataclass
class Addresses:
    lessons: list[str]
    examples: list[str]
    # The seeds of each topic's questions.
    questions: dict[str, range]

    def relink(self, markup: str, file: str) -> Markup:
        """Makes every link to the server one that works from this file."""

        def link(found: re.Match[str]) -> str:
            # A question's form is sent to its own marking.
            target = marking_file(file) if found[1] == "action" else self._target(unescape(found[2]))
            return f'{found[1]}="{escape(relative(target, file))}"'

        return Markup(_LINK.sub(link, markup))

    def _target(self, address: str) -> str:
        parts = urlsplit(address)
        query = dict(parse_qsl(parts.query))
        mode = "?present=1" if "present" in query else ""
        match parts.path.strip("/").split("/"):
            case ["course"]:
                return "index.html"
            case ["course", name, *page] if name in self.lessons:
                return quote(lesson_file(name)) + mode + "".join(f"#page={quote(each)}" for each in page[:1])
            case [""] if query.get("scene", self.examples[0]) in self.examples and "picture" not in query:
                place = "".join(f"&cell={quote(query[key], ',')}" for key in query.keys() & {"cell"})
                place = f"#page={quote(query.get('layer', '0'))}{place}" if place or "layer" in query else ""
                return example_file(query.get("scene", self.examples[0])) + mode + place
            case ["practice"]:
                return self._question(query)
        return NEEDS_SERVER

    def _question(self, query: dict[str, str]) -> str:
        topic = query.get("topic", "")
        seeds = [*map(str, self.questions.get(topic, ()))]
        seed = query.get("seed", "".join(seeds[:1]))
        if seed not in seeds:
            return "practice/index.html"
        file = question_file(topic, int(seed))
        return marking_file(file) if "reveal" in query else file


def question_seeds(topics: list[str], each: int) -> dict[str, range]:
    """The mixed series comes after the others, so that its questions are new."""
    return dict.fromkeys(topics, range(1, each + 1)) | {MIXED: range(each + 1, each + 1 + 2 * len(topics))}


def lesson_file(name: str) -> str:
    return f"course/{name}.html"


def example_file(name: str) -> str:
    return f"examples/{name}.html"


def question_file(topic: str, seed: int) -> str:
    return f"practice/{topic}-{seed}.html"


def marking_file(question: str) -> str:
    return question.replace(".html", "-marked.html")


def relative(target: str, file: str) -> str:
    folder = posixpath.dirname(file)
    return (
        target.removeprefix(f"{folder}/") if target.startswith(f"{folder}/") or not folder else f"../{target}"
    )
