"""The addresses of pages."""

from urllib.parse import urlencode

from fastapi import Request

from convlens.engine.cursor import Cursor
from convlens.web.services import services

_PREVIEW_WIDTH = 1200


def local(request: Request, path: str, **query: object) -> str:
    """An address on this server, under its sub-path. Options that are None are left out."""
    return under(services(request).settings.root_path, path, **query)


def under(root: str, path: str, **query: object) -> str:
    given = {
        name: ",".join(map(str, value)) if isinstance(value, tuple | list) else value
        for name, value in query.items()
        if value is not None
    }
    options = urlencode(given, safe=",")
    return root + path + (f"?{options}" if options else "")


def public(request: Request, address: str) -> str:
    """A local address made whole, as other people should open it."""
    settings = services(request).settings
    if settings.public_url:
        return settings.public_url.rstrip("/") + address.removeprefix(settings.root_path)
    return f"{request.url.scheme}://{request.url.netloc}{address}"


def link_preview(request: Request, token: str, cursor: Cursor | None) -> str:
    """The picture that a chat or a feed shows for a link: the cursor's or, without one, the overview."""
    path, place = ("/export/step.png", cursor.query()) if cursor else ("/export/overview.png", {})
    return public(request, local(request, path, scene=token, **place, width=_PREVIEW_WIDTH, caption=1))


def scene_address(request: Request, token: str, cursor: Cursor | None = None, path: str = "/") -> str:
    return local(request, path, scene=token, **cursor.query() if cursor else {})
