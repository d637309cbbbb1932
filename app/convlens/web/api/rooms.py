"""/rooms: a lecturer leads the hall's phones, asks them a question, and counts the answers by mistake."""

from collections import Counter
from functools import partial
from typing import Annotated, Any

from fastapi import Query, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from convlens.errors import SceneError
from convlens.rooms.places import own_address
from convlens.rooms.results import spreadsheet
from convlens.scene.layers import Strict
from convlens.web.addresses import local, public
from convlens.web.api.common import Index, Problem, api_router, with_example
from convlens.web.api.practice import Answer, answer_texts
from convlens.web.downloads import attachment
from convlens.web.polls import LONGEST_ADDRESS, Subject, poll_address, poll_of
from convlens.web.services import services

router = api_router("Rooms")
router.responses |= {
    status: {"model": Problem, "description": cause}
    for status, cause in {
        403: "The wrong key",
        404: "No such room or lesson",
        409: "No question is open",
        429: "Past a limit on rooms, questions or voters",
        507: "The data folder is full or not writable",
    }.items()
}

_KEY = {"key": "the key from /rooms"}
Number = Annotated[Index | None, Field(description="A number that /ask gave. By default the latest.")]
Voter = Annotated[str, Field(min_length=1, max_length=200, description="Any token that the phone keeps.")]


class RoomReply(BaseModel):
    code: str = Field(description="For the audience.")
    key: str = Field(description="For the lecturer alone. The server cannot give it again.")
    url: str = Field(description="Where phones join.")


class Keyed(Strict):
    model_config = with_example(_KEY)
    key: str = Field(max_length=200)


class PlaceRequest(Keyed):
    model_config = with_example(_KEY | {"address": "/course/channels/2"})
    address: str = Field(max_length=LONGEST_ADDRESS, description="A path on this server.")


class PlaceReply(BaseModel):
    address: str = Field(description="Where the room is now, with the server's sub-path.")


class AskRequest(Subject, Keyed):
    model_config = with_example(_KEY | {"topic": "channels", "seed": 3})


class AskReply(PlaceReply):
    question: int = Field(description="Counts from 1 through the room.")
    round: int = Field(description="2 when the same question is asked again, and so on.")
    prompt: str
    choices: dict[str, str] = Field(description="By letter. Empty if the answer is typed.")


class AnswerRequest(Strict):
    model_config = with_example({"voter": "a-random-token", "answer": "16"})
    voter: Voter
    answer: Answer = Field(description="As for /practice/mark, or the letter of a lesson's choice.")
    question: Number = None


class AnswerReply(BaseModel):
    answer: str = Field(description="As it was read. Whether it is right waits for the reveal.")


class OwnRequest(Strict):
    model_config = with_example({"voter": "a-random-token"})
    voter: Voter
    question: Number = None


class OwnReply(BaseModel):
    answer: str | None = Field(description="Null if this voter gave none.")
    right: bool | None = Field(None, description="Null until the reveal.")
    message: str | None = None


class RoundRequest(Keyed):
    question: Number = None


class TallyReply(BaseModel):
    question: int | None = Field(None, description="Null if nothing has been asked.")
    round: int = 0
    revealed: bool = False
    total: int = 0
    right: int = 0
    mistakes: dict[str, int] = Field({}, description="An answer that two mistakes give counts for the first.")
    other: int = Field(0, description="Wrong answers that no usual mistake gives.")
    answers: dict[str, int] = Field({}, description="How many gave each answer.")


class ClosedReply(BaseModel):
    closed: str


def _content(media_type: str) -> dict[int | str, dict[str, Any]]:
    return {200: {"content": {media_type: {"schema": {"type": "string"}}}}}


@router.post("/rooms")
async def open_room(request: Request) -> RoomReply:
    """Opens a room for a day."""
    code, key = services(request).rooms.open()
    return RoomReply(code=code, key=key, url=public(request, local(request, f"/room/{code}")))


@router.get("/rooms/{code}/events", response_class=Response, responses=_content("text/event-stream"))
async def room_events(
    request: Request, code: str, wall: Annotated[bool, Query(description="Also send `count` events.")] = False
) -> Response:
    """Server-sent events. `place` holds `address`, and a newcomer gets the latest at once."""
    shared = services(request)
    code = shared.rooms.room(code).code
    shared.relay.admit()
    headers = {"Cache-Control": "no-store, no-transform", "X-Accel-Buffering": "no"}
    return StreamingResponse(shared.relay.events(code, is_wall=wall), 200, headers, "text/event-stream")


@router.post("/rooms/{code}/place")
async def room_place(request: Request, code: str, asked: PlaceRequest) -> PlaceReply:
    """Leads the phones to a page."""
    shared = services(request)
    code = shared.rooms.room(code, asked.key).code
    address = own_address(asked.address, shared.settings.root_path)
    if asked.key in address:
        raise SceneError("that address holds the room's key, which every phone would then have")
    shared.rooms.place(code, address)
    shared.relay.refresh(code)
    return PlaceReply(address=address)


@router.post("/rooms/{code}/ask")
async def room_ask(request: Request, code: str, asked: AskRequest) -> AskReply:
    """Asks a practice question, a lesson's, or a convolution's cell. The key alone asks again."""
    shared = services(request)
    code = shared.rooms.room(code, asked.key).code
    subject = asked.settled() or shared.rooms.asked(code).subject
    poll, address = await poll_of(request, code, subject), partial(poll_address, request, code)
    number, turn, *_ = shared.rooms.ask(code, subject, poll, address)
    shared.relay.refresh(code)
    return AskReply(
        address=address(number), question=number, round=turn, prompt=poll.prompt, choices=poll.choices
    )


@router.post("/rooms/{code}/answer")
async def room_answer(request: Request, code: str, given: AnswerRequest) -> AnswerReply:
    """One answer for each voter, which can be changed until the reveal."""
    rooms = services(request).rooms
    code = rooms.room(code).code
    asked = rooms.asked(code, given.question)
    verdict = (await poll_of(request, code, asked.subject)).mark(answer_texts(given.answer))
    rooms.answer(code, asked.number, given.voter, verdict)
    return AnswerReply(answer=verdict.written)


@router.post("/rooms/{code}/own")
async def room_own_answer(request: Request, code: str, given: OwnRequest) -> OwnReply:
    """A voter's own answer and, after the reveal, its marking."""
    rooms = services(request).rooms
    code = rooms.room(code).code
    asked = rooms.asked(code, given.question)
    verdict = rooms.verdict(code, asked.number, given.voter)
    if verdict and asked.revealed:
        return OwnReply(answer=verdict.written, right=verdict.right, message=verdict.message)
    return OwnReply(answer=verdict.written if verdict else None)


@router.post("/rooms/{code}/tally")
async def room_tally(request: Request, code: str, wanted: RoundRequest) -> TallyReply:
    """The answers so far. It reveals nothing to the phones."""
    rooms = services(request).rooms
    code = rooms.room(code, wanted.key).code
    if not rooms.attendance(code)[1]:
        return TallyReply()
    asked = rooms.asked(code, wanted.question)
    reply = TallyReply(question=asked.number, round=asked.round, revealed=asked.revealed)
    mistakes, answers = Counter[str](), Counter[str]()
    for count in rooms.counts(code, asked.number):
        reply.total += count.voters
        answers[count.written] += count.voters
        if count.right:
            reply.right += count.voters
        elif count.mistakes:
            mistakes[count.mistakes[0]] += count.voters
        else:
            reply.other += count.voters
    reply.mistakes, reply.answers = dict(mistakes.most_common()), dict(answers)
    return reply


@router.post("/rooms/{code}/reveal")
async def room_reveal(request: Request, code: str, wanted: RoundRequest) -> PlaceReply:
    """Closes the question, and leads the phones to its results."""
    shared = services(request)
    code = shared.rooms.room(code, wanted.key).code
    number = shared.rooms.asked(code, wanted.question).number
    address = poll_address(request, code, number, "results")
    shared.rooms.reveal(code, number, address)
    shared.relay.refresh(code)
    return PlaceReply(address=address)


@router.post("/rooms/{code}/counts", response_class=Response, responses=_content("text/csv"))
async def room_counts(request: Request, code: str, keyed: Keyed) -> Response:
    """Every question's counts, as CSV."""
    rooms = services(request).rooms
    code = rooms.room(code, keyed.key).code
    # Excel reads UTF-8 only after a byte order mark.
    content = spreadsheet(rooms, code).encode("utf-8-sig")
    return Response(content, headers=attachment(f"room-{code}.csv"), media_type="text/csv")


@router.post("/rooms/{code}/close")
async def close_room(request: Request, code: str, keyed: Keyed) -> ClosedReply:
    """Ends the room, and deletes its answers."""
    shared = services(request)
    code = shared.rooms.room(code, keyed.key).code
    shared.rooms.close(code)
    shared.relay.refresh(code)
    return ClosedReply(closed=code)
