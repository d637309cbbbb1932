"""/room: joining, and a question's three pages, which the wall and the phones share.

None of them needs the key. Until the reveal they hold only what the question gives.
"""

from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import RedirectResponse

from convlens.course.practice import TOPICS, figures
from convlens.course.practice.replay import first_cell
from convlens.errors import RoomError
from convlens.picture.catalogue import view_of
from convlens.picture.drawing.space import UPRIGHT, WALL
from convlens.picture.export.captioned import Captioned
from convlens.picture.export.options import Look, Theme
from convlens.rooms.polls import Poll
from convlens.rooms.register import Asked
from convlens.rooms.results import results
from convlens.web.addresses import local, public
from convlens.web.downloads import rasteriser
from convlens.web.pages.practice.replays import replay_walk
from convlens.web.pages.walking import modes
from convlens.web.polls import poll_address, poll_of
from convlens.web.qr import qr_code
from convlens.web.render import render
from convlens.web.services import services

router = APIRouter(include_in_schema=False)

_PICTURE_SCALE, _PICTURE_PIXELS = 1.5, 4_000_000


@router.get("/room")
async def entrance(request: Request, code: Annotated[str, Query(max_length=100)] = "") -> Response:
    if not code:
        return render(request, "room/entrance.html", {"typed": "", "problem": None})
    response = await join(request, code)
    if response.status_code != 200:
        return response
    return RedirectResponse(local(request, f"/room/{services(request).rooms.room(code).code}"))


@router.get("/room/{typed}")
async def join(request: Request, typed: str) -> Response:
    try:
        room = services(request).rooms.room(typed)
    except RoomError as error:
        return render(request, "room/entrance.html", {"typed": typed, "problem": error}, status=error.status)
    return render(request, "room/lobby.html", {"code": room.code})


@router.get("/room/{typed}/door")
async def door(request: Request, typed: str) -> Response:
    """The lecturer's dialog."""
    code = services(request).rooms.room(typed).code
    context = {
        "code": code,
        "qr": qr_code(request, local(request, f"/room/{code}")),
        "entrance": public(request, local(request, "/room")).partition("://")[2],
        "topics": TOPICS,
    }
    return render(request, "room/door.html", context)


@router.get("/room/{typed}/{number:int}")
async def question(request: Request, typed: str, number: int) -> Response:
    code, asked, poll = await _find(request, typed, number)
    if asked.revealed:
        return await question_results(request, typed, number)
    return render(request, "room/question.html", _context(request, code, asked, poll))


@router.get("/room/{typed}/{number:int}/results")
async def question_results(request: Request, typed: str, number: int) -> Response:
    code, asked, poll = await _find(request, typed, number, revealed=True)
    if page := poll.page:
        path = f"/course/{page.slide.file.name}/{page.slide.number}"
        working = local(request, path, cell=page.first, beat=1)
    else:
        assert poll.question
        working = local(request, f"/room/{code}/{number}/working", cell=first_cell(poll.question), beat=0)
    shown = results(services(request).rooms, code, asked, poll.choices)
    context = _context(request, code, asked, poll) | {"results": shown, "working": working}
    return render(request, "room/results.html", context)


@router.get("/room/{typed}/{number:int}/working")
async def working(request: Request, typed: str, number: int) -> Response:
    code, asked, poll = await _find(request, typed, number, revealed=True)
    if poll.page or not poll.question:
        raise HTTPException(404)
    question, context = poll.question, _context(request, code, asked, poll)
    here = local(request, f"/room/{code}/{number}/working", **modes(request))

    def page() -> Response:
        return render(request, "room/working.html", context | {"walk": replay_walk(request, question, here)})

    return await services(request).draw(question.worked.run.network, page)


@router.get("/room/{typed}/{number:int}/picture.png")
async def picture(
    request: Request, typed: str, number: int, theme: Theme = "light", upright: bool = False
) -> Response:
    """A lesson's picture before its result. It is sent as pixels, since its SVG holds the later beats too."""
    code, asked, poll = await _find(request, typed, number)
    if not (page := poll.page):
        raise HTTPException(404)
    shared, key = services(request), ("picture", code, asked.subject, theme, upright)

    def drawn() -> bytes:
        # The whole hall asks at once, and all but the first find it kept when their turn comes.
        png: bytes | None = shared.store.cache.get(key)
        if not png:
            svg = view_of(page.run, page.view.cursor, UPRIGHT if upright else WALL).svg(page.first, 0)
            paper = Captioned(svg, [], Look(format="png", theme=theme, caption=False))
            png = rasteriser(paper.draw(svg, "", ("", "")), paper.pixels(_PICTURE_SCALE, _PICTURE_PIXELS))
            shared.store.cache.keep(key, png)
        return png

    content = shared.store.cache.get(key) or await shared.aside(drawn)
    return Response(content, media_type="image/png", headers={"Cache-Control": "max-age=3600"})


async def _find(request: Request, typed: str, number: int, revealed: bool = False) -> tuple[str, Asked, Poll]:
    rooms = services(request).rooms
    code = rooms.room(typed).code
    asked = rooms.asked(code, number)
    if revealed and not asked.revealed:
        raise RoomError(409, "the lecturer has not revealed this answer yet")
    return code, asked, await poll_of(request, code, asked.subject)


def _context(request: Request, code: str, asked: Asked, poll: Poll) -> dict[str, Any]:
    here = poll_address(request, code, asked.number)
    return {"code": code, "asked": asked, "poll": poll, "figures": figures, "here": here, "presents": True}
