"""Keeps other websites from posting or reading through a visitor's browser."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from fastapi import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from convlens.settings import Settings
from convlens.web.problems import refuse

_READS = ("GET", "HEAD", "OPTIONS")
_UNKNOWN_ADDRESS = "this server is not set up for that address; set CONVLENS_PUBLIC_URL to it"


class OwnSiteOnly:
    """A browser always sends an Origin with a POST, and a program sends none.

    A site can also point its own name at this machine (DNS rebinding), and then passes for the same origin.
    Only the name gives it away, so a server that knows its own names refuses any other.
    """

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self.app, self._health = app, f"{settings.root_path}/healthz"
        public = urlsplit(settings.public_url or "")
        self._trusted = {*settings.origins, f"{public.scheme}://{public.netloc}"}
        self._names = {_name(each.partition("://")[2]) for each in self._trusted}
        # Otherwise the server is open to its network, under names that it cannot know.
        self._names_are_known = bool(settings.public_url) or _is_loopback(settings.host)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and "*" not in self._trusted:
            request = Request(scope)
            if reason := (self._against_reading if request.method in _READS else self._against_posting)(
                request
            ):
                await refuse(request, 403, reason)(scope, receive, send)
                return
        await self.app(scope, receive, send)

    def _against_reading(self, request: Request) -> str | None:
        name = _name(request.headers.get("host", ""))
        # A name without a dot, such as a proxy's for its upstream, is not one that a website can own.
        known = name in self._names or "." not in name or _is_direct(name)
        if known or not self._names_are_known or request.scope["path"] == self._health:
            return None
        return _UNKNOWN_ADDRESS

    def _against_posting(self, request: Request) -> str | None:
        origin, site = request.headers.get("origin"), request.headers.get("sec-fetch-site")
        if origin is None or origin in self._trusted:
            return None
        scheme, _, host = origin.partition("://")
        # Over plain HTTP, browsers send Sec-Fetch-Site only to localhost.
        if site != "same-origin" if site else host != request.headers.get("host"):
            return "another website may not post to this server unless CONVLENS_ALLOWED_ORIGINS lists it"
        # Rebinding does not work over HTTPS.
        if scheme != "https" and self._names_are_known and not _is_direct(_name(host)):
            return _UNKNOWN_ADDRESS
        return None


def _is_loopback(host: str) -> bool:
    return host in ("localhost", "::1") or host.startswith("127.")


def _name(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or host
    except ValueError:
        return host


def _is_direct(name: str) -> bool:
    """True for an address that no outside name server controls."""
    try:
        return name.rpartition(".")[2] == "localhost" or ip_address(name) is not None
    except ValueError:
        return False
