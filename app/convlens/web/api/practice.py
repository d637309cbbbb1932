"""/practice: the topics, a seeded question, and its marking."""

from typing import Annotated, Any

from fastapi import Request
from pydantic import BaseModel, Field, FiniteFloat
from pydantic import Strict as Exact

from convlens.course.practice import LARGEST_SEED, TOPICS, ask, mark
from convlens.course.practice.question import Given
from convlens.scene.layers import Strict
from convlens.web.addresses import local, public
from convlens.web.api.common import api_router, with_example

router = api_router("Practice")

Typed = Annotated[FiniteFloat, Exact()] | Annotated[str, Field(max_length=200)]
Several = Annotated[list[Typed], Field(max_length=16)]
Answer = Typed | Several | Annotated[list[Several], Field(max_length=4)]


class TopicReply(BaseModel):
    name: str
    title: str
    summary: str


class QuestionRequest(Strict):
    model_config = with_example({"topic": "channels", "seed": 3})
    topic: str = Field(json_schema_extra={"enum": [*TOPICS]})
    seed: int = Field(strict=True, ge=0, le=LARGEST_SEED)


class MarkRequest(QuestionRequest):
    model_config = with_example({"topic": "channels", "seed": 3, "answer": "16"})
    answer: Answer = Field(
        description='A number, or text as people type it ("−3", "0,5", "1/2", "67%"). '
        "Several blanks take a list, a list of rows, or one text."
    )


class GivenReply(BaseModel):
    title: str
    shape: tuple[int, int, int] = Field(description="Maps, rows and columns, without the padding.")
    padding: int
    values: list[list[float]] | None = Field(description="Null where only the shape is given.")
    frame: tuple[list[int], list[int]] | None = Field(
        description="Framed rows and columns, padding included."
    )


class QuestionReply(BaseModel):
    topic: str
    seed: int
    prompt: str
    givens: list[GivenReply]
    blanks: list[list[str]] = Field(description="A label for each number of the answer, in rows.")
    hint: str
    url: str


class MistakeReply(BaseModel):
    name: str
    cause: str
    remedy: str


class MarkReply(BaseModel):
    right: bool
    message: str
    mistakes: list[MistakeReply] = Field(description="Those that give this answer; empty if none does.")
    answer: list[float] = Field(description="The right number for each blank.")
    working: list[str]
    scene: dict[str, Any] = Field(description="The question as a scene, for the other routes.")


@router.get("/practice/topics")
async def practice_topics() -> list[TopicReply]:
    """The kinds of question."""
    return [TopicReply(name=name, title=each.title, summary=each.summary) for name, each in TOPICS.items()]


@router.post("/practice/question")
async def practice_question(request: Request, asked: QuestionRequest) -> QuestionReply:
    """A question without its answer. A topic and a seed give the same one in every release."""
    question = ask(asked.topic, asked.seed)
    return QuestionReply(
        topic=asked.topic,
        seed=asked.seed,
        prompt=question.prompt,
        givens=[_given(each) for group in question.givens for each in group],
        blanks=[list(row) for row in question.blanks],
        hint=TOPICS[asked.topic].hint,
        url=public(request, local(request, "/practice", topic=asked.topic, seed=asked.seed)),
    )


@router.post("/practice/mark")
async def practice_mark(asked: MarkRequest) -> MarkReply:
    """Marks an answer, names the mistake that gives it, and shows the working."""
    question = ask(asked.topic, asked.seed)
    marking = mark(question, answer_texts(asked.answer))
    return MarkReply(
        right=marking.right,
        message=marking.message,
        mistakes=[
            MistakeReply(name=each.name, cause=each.cause, remedy=each.remedy) for each in marking.mistakes
        ],
        answer=question.answer,
        working=question.working,
        scene=question.worked.scene.model_dump(mode="json", exclude_unset=True),
    )


def answer_texts(answer: object) -> list[str]:
    if isinstance(answer, list):
        return [text for each in answer for text in answer_texts(each)]
    return [str(answer)]


def _given(given: Given) -> GivenReply:
    rows, columns = given.inside.shape
    frame = given.window and tuple(list(range(each.stop)[each]) for each in given.window)
    return GivenReply(
        title=given.title,
        shape=(given.depth, rows, columns),
        padding=given.padding,
        values=given.inside.tolist() if given.has_numbers else None,
        frame=frame,
    )
