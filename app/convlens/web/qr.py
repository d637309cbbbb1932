"""A QR code for an address, or the reason why no phone could open it."""

from dataclasses import dataclass, field
from ipaddress import ip_address
from urllib.parse import urlsplit

import segno
from fastapi import Request
from markupsafe import Markup

from convlens.web.addresses import public
from convlens.web.services import services


@dataclass(frozen=True)
class QrCode:
    """Either `svg` or `obstacle` is empty. The obstacle is a sentence, and `command` goes after it."""

    url: str
    svg: Markup = field(default_factory=Markup)
    obstacle: str = ""
    command: str = ""


def qr_code(request: Request, address: str) -> QrCode:
    """The code for an address from `addresses.local`. The SVG fills the width that it is given."""
    settings, url = services(request).settings, public(request, address)
    parts = urlsplit(url)
    if not _is_this_computer(parts.hostname or ""):
        return _drawn(url)
    if settings.public_url:
        obstacle = "The server's public address works only on this computer. Set one that phones can reach:"
        return QrCode(url, obstacle=obstacle, command="CONVLENS_PUBLIC_URL=https://your.address")
    if _is_this_computer(settings.host) and not _is_everywhere(settings.host):
        obstacle = (
            "This server listens only on localhost, so phones cannot reach it. To open it to the room, "
            "start it as below, then browse to this computer's network address."
        )
        return QrCode(url, obstacle=obstacle, command="convlens serve --host 0.0.0.0")
    obstacle = (
        f"On a phone, {parts.hostname} means the phone itself. Browse to this computer's network address "
        "instead, or start the server with that address:"
    )
    return QrCode(url, obstacle=obstacle, command=f"CONVLENS_PUBLIC_URL=http://ADDRESS:{settings.port}")


def _drawn(url: str) -> QrCode:
    try:
        code = segno.make_qr(url, error="L")
    except segno.DataOverflowError:
        return QrCode(url, obstacle="This address is too long for a QR code.")
    # Black on white in both themes, since not every camera reads an inverted code.
    svg = code.svg_inline(omitsize=True, light="#fff", svgclass="qr", lineclass=None)
    named = '<svg role="img" aria-label="QR code of the link" shape-rendering="crispEdges"'
    return QrCode(url, Markup(svg.replace("<svg", named, 1)))


def _is_everywhere(host: str) -> bool:
    return host in ("0.0.0.0", "::")


def _is_this_computer(host: str) -> bool:
    try:
        return ip_address(host).is_loopback or _is_everywhere(host)
    except ValueError:
        return host.lower().rpartition(".")[2] == "localhost"
