"""Where a room may lead."""

import re
from urllib.parse import unquote

from convlens.errors import SceneError

# Browsers read a backslash as a slash, and drop tabs and line breaks, so /\host and /⇥/host leave the site.
_UNSAFE = re.compile(r"[\\\x00-\x1f\x7f\ud800-\udfff]")


def own_address(address: str, root: str) -> str:
    """A path that stays under the site's sub-path, `root`, which it is given if it lacks it."""
    path = unquote(re.split(r"[?#]", address)[0])
    # A proxy may drop what follows a semicolon before it resolves the dots.
    climbs = any(part.partition(";")[0].strip() in (".", "..") for part in path.split("/"))
    if not address.startswith("/") or "//" in path or climbs or _UNSAFE.search(address + path):
        raise SceneError(
            'a room leads only to pages of this server, so the address is a path, as in "/course"'
        )
    return address if re.match(rf"{re.escape(root)}([/?#]|$)", address) else root + address
