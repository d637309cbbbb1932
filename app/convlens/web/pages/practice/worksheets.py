"""/worksheet: variants to print, with a worked answer key."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field

from convlens.course.practice import LARGEST_SEED, TOPICS, figures
from convlens.course.practice.worksheet import MOST_EACH, worksheet
from convlens.errors import SceneError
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


@router.get("/worksheet")
async def worksheet_page(request: Request, order: Annotated[Order, Query()]) -> Response:
    if (seed := order.seed) is None:
        return with_fresh_seed(request, "/worksheet")

    def page() -> Response:
        sheets, problem = [], None
        try:
            sheets = worksheet(order.topic, seed, order.variants, order.each)
        except SceneError as error:
            problem = str(error)
        context = {"order": order, "sheets": sheets, "problem": problem, "topics": TOPICS, "figures": figures}
        limits = {"most_each": MOST_EACH, "largest_seed": LARGEST_SEED}
        return render(request, "practice/worksheet.html", context | limits, status=422 if problem else 200)

    return await services(request).heavy(page)
