"""The addresses of pages."""

from urllib.parse import urlencode

from fastapi import Request

from convlens.engine.cursor import Cursor
from convlens.web.services import services


def local(request: Request, path: str, **query: object) -> str:
    """An address on this server, under its sub-path. Options that are None are left out."""
    given = {
        name: ",".join(map(str, value)) if isinstance(value, tuple | list) else value
        for name, value in query.items()
        if value is not None
    }
    options = urlencode(given, safe=",")
    return services(request).settings.root_path + path + (f"?{options}" if options else "")


def public(request: Request, address: str) -> str:
    """A local address made whole, as other people should open it."""
    settings = services(request).settings
    if settings.public_url:
        return settings.public_url.rstrip("/") + address.removeprefix(settings.root_path)
    return f"{request.url.scheme}://{request.url.netloc}{address}"


def scene_address(request: Request, token: str, cursor: Cursor | None = None, path: str = "/") -> str:
    return local(request, path, scene=token, **cursor.query() if cursor else {})
