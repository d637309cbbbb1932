"""/practice: the topics, a question, and its marking with the working replayed."""

from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field

from convlens.course.practice import LARGEST_SEED, TOPICS, Question, ask, figures, mark, topic_at
from convlens.course.practice.marking import UnreadableError
from convlens.course.practice.mistakes import WORDINGS
from convlens.engine.cursor import Cursor
from convlens.picture.walk import Walk
from convlens.scene.keeping.links import scene_token
from convlens.web.addresses import local, scene_address
from convlens.web.pages.practice.replays import replay_walk
from convlens.web.pages.practice.seeds import with_fresh_seed
from convlens.web.pages.walking import modes
from convlens.web.render import render
from convlens.web.services import services

router = APIRouter(include_in_schema=False)


class Attempt(BaseModel):
    topic: str | None = None
    seed: int | None = Field(None, ge=0, le=LARGEST_SEED)
    # Marking changes nothing on the server, so answers travel in the address and survive a reload.
    answer: list[str] = Field(default_factory=list)
    reveal: bool = False


@router.get("/practice")
async def practice(request: Request, attempt: Annotated[Attempt, Query()]) -> Response:
    if not attempt.topic:
        causes = {name: wording.cause for name, wording in WORDINGS.items()}
        return render(request, "practice/topics.html", {"topics": TOPICS, "causes": causes})
    if attempt.seed is None:
        return with_fresh_seed(request, "/practice")
    name = topic_at(attempt.topic, attempt.seed)
    question, following = ask(name, attempt.seed), (attempt.seed + 1) % (LARGEST_SEED + 1)
    context: dict[str, Any] = {
        "attempt": attempt,
        "name": name,
        "topic": TOPICS[name],
        "question": question,
        "figures": figures,
        "following": local(request, "/practice", topic=attempt.topic, seed=following, **modes(request)),
        "preceding": local(request, "/practice", topic=attempt.topic, seed=attempt.seed - 1, reveal=1),
        "modes": modes(request),
        "presents": True,
        "marking": None,
        "problem": None,
    }
    if attempt.answer and not attempt.reveal:
        try:
            context["marking"] = mark(question, attempt.answer)
        except UnreadableError as error:
            context["problem"] = error
    if not (context["marking"] or attempt.reveal):
        return render(request, "practice/question.html", context)
    token = scene_token(question.worked.scene, services(request).store)
    context["workbench"] = scene_address(
        request, token, Cursor(*question.replay.cursor[:2], gradient=question.replay.cursor.gradient)
    )
    return render(request, "practice/marked.html", context | {"replay": _replay(request, question, attempt)})


def _replay(request: Request, question: Question, attempt: Attempt) -> Walk:
    here = local(request, "/practice", topic=attempt.topic, seed=attempt.seed, **modes(request))
    here += "&" + urlencode({"reveal": 1} if attempt.reveal else {"answer": attempt.answer}, doseq=True)
    return replay_walk(request, question, here)
