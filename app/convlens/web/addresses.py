"""The addresses of pages."""

from functools import lru_cache
from urllib.parse import quote_plus

from fastapi import Request

from convlens.engine.layer import Cell
from convlens.web.services import services


def local(request: Request, path: str, **query: object) -> str:
    """An address on this server, under its sub-path. Options that are None are left out."""
    options = "&".join(
        f"{name}={_quoted(','.join(map(str, value)) if isinstance(value, tuple | list) else str(value))}"
        for name, value in query.items()
        if value is not None
    )
    return services(request).settings.root_path + path + (f"?{options}" if options else "")


@lru_cache(maxsize=256)
def _quoted(value: str) -> str:
    """A page repeats its scene's token in dozens of links."""
    return quote_plus(value, safe=",")


def public(request: Request, address: str) -> str:
    """A local address made whole, as other people should open it."""
    settings = services(request).settings
    if settings.public_url:
        return settings.public_url.rstrip("/") + address.removeprefix(settings.root_path)
    return f"{request.url.scheme}://{request.url.netloc}{address}"


def scene_address(request: Request, token: str, layer: int | None = None, cell: Cell | None = None) -> str:
    return local(request, "/", scene=token, layer=layer, cell=cell)
