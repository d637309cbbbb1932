"""Keeps other websites from posting through a visitor's browser, and so from filling the store."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from fastapi import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from convlens.settings import Settings
from convlens.web.problems import refuse

_READS = ("GET", "HEAD", "OPTIONS")


class OwnSiteOnly:
    """Programs send no Origin header and pass. A browser always sends one with a POST."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self.app = app
        public = urlsplit(settings.public_url or "")
        self._trusted = {*settings.origins, f"{public.scheme}://{public.netloc}"}
        # Otherwise the server is open to its network, under names that it cannot know.
        self._names_are_known = bool(settings.public_url) or _is_loopback(settings.host)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        posts = scope["type"] == "http" and scope["method"] not in _READS
        if posts and b"origin" in dict(scope["headers"]):
            request = Request(scope)
            if reason := self._objection(request):
                await refuse(request, 403, reason)(scope, receive, send)
                return
        await self.app(scope, receive, send)

    def _objection(self, request: Request) -> str | None:
        origin, site = request.headers["origin"], request.headers.get("sec-fetch-site")
        if origin in self._trusted or "*" in self._trusted:
            return None
        scheme, _, host = origin.partition("://")
        # Over plain HTTP, browsers send Sec-Fetch-Site only to localhost.
        if site != "same-origin" if site else host != request.headers.get("host"):
            return "another website may not post to this server unless CONVLENS_ALLOWED_ORIGINS lists it"
        # DNS rebinding: a site can point its own name at this machine, though not over HTTPS.
        if scheme != "https" and self._names_are_known and not _is_direct(host):
            return "this server is not set up for that address; set CONVLENS_PUBLIC_URL to it"
        return None


def _is_loopback(host: str) -> bool:
    return host in ("localhost", "::1") or host.startswith("127.")


def _is_direct(host: str) -> bool:
    """True for an address that no outside name server controls."""
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return name.rpartition(".")[2] == "localhost" or ip_address(name) is not None
    except ValueError:
        return False
