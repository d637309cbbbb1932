"""What projector mode asks of the server."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from convlens.web.qr import qr_code
from convlens.web.render import render

router = APIRouter(include_in_schema=False)


@router.get("/room")
async def room(request: Request, address: Annotated[str, Query(pattern=r"^/")]) -> Response:
    """A code that takes the room's phones to an address on this server."""
    return render(request, "course/room.html", {"code": qr_code(request, address)})
