"""/worksheet: variants to print, with a worked answer key. /quiz: the same as a question bank."""

import secrets
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field

from convlens.course.homework import FORMATS, bank_file
from convlens.course.practice import LARGEST_SEED, TOPICS, figures
from convlens.course.practice.topics import FORWARD_TOPICS
from convlens.course.practice.worksheet import MOST_EACH, worksheet
from convlens.errors import SceneError
from convlens.web.downloads import attachment
from convlens.web.pages.practice.seeds import with_fresh_seed
from convlens.web.render import render
from convlens.web.services import services

router = APIRouter(include_in_schema=False)


class Order(BaseModel):
    topic: list[str] = Field(default_factory=list)
    seed: int | None = Field(None, ge=0, le=LARGEST_SEED)
    variants: int = Field(2, ge=1)
    each: int = Field(1, ge=1, le=MOST_EACH)
    show: Literal["both", "sheets", "key"] = "both"
    unique: bool = False


class BankOrder(BaseModel):
    format: Literal["moodle", "qti", "csv"]
    topic: list[str] = Field(default_factory=list)
    variants: int = Field(ge=1)


@router.get("/worksheet")
async def worksheet_page(request: Request, order: Annotated[Order, Query()]) -> Response:
    if (seed := order.seed) is None:
        return with_fresh_seed(request, "/worksheet")

    def page() -> Response:
        sheets, problem = [], None
        try:
            sheets = worksheet(order.topic, seed, order.variants, order.each, unique=order.unique)
        except SceneError as error:
            problem = str(error)
        context = {"order": order, "sheets": sheets, "problem": problem, "topics": TOPICS, "figures": figures}
        limits = {"most_each": MOST_EACH, "largest_seed": LARGEST_SEED, "formats": FORMATS}
        context["ticked"] = order.topic or FORWARD_TOPICS
        return render(request, "practice/worksheet.html", context | limits, status=422 if problem else 200)

    return await services(request).heavy(page)


@router.get("/quiz")
async def quiz(request: Request, order: Annotated[BankOrder, Query()]) -> Response:
    # A worksheet's seed is short and is printed on its sheets, so students could fetch this bank with it.
    seed, kind = secrets.randbits(48), FORMATS[order.format]
    content = await services(request).heavy(
        lambda: bank_file(order.format, order.topic, seed, order.variants)
    )
    headers = attachment(f"convlens-{order.format}{kind.suffix}") | {"Cache-Control": "no-store"}
    return Response(content, headers=headers, media_type=kind.media_type)
