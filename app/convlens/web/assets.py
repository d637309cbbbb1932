"""Static files, served under a path that changes with their content so that browsers can keep them."""

import gzip
import hashlib
import mimetypes
import os
from functools import lru_cache
from pathlib import Path

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.staticfiles import PathLike, StaticFiles
from starlette.types import Scope

from convlens.static_files import STATIC

# Python's own table, since the Windows registry can call a module text/plain, and browsers refuse that.
_TYPES = mimetypes.MimeTypes()
_TYPES.add_type("font/woff2", ".woff2")
_TYPES.add_type("font/ttf", ".ttf")


def _content_hash() -> str:
    digest = hashlib.sha256()
    for path in sorted(STATIC.rglob("*.*")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:10]


STATIC_PATH = f"/static/{_content_hash()}"


_STYLES = {path.stem: path for path in (STATIC / "css").glob("*.css")}


class KeptFiles(StaticFiles):
    """Compresses each file once, rather than for each visitor. `css/a+b.css` is a.css and then b.css."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        folder, names = Path(path).parent.name, Path(path).stem.split("+")
        if folder == "css" and len(_STYLES.keys() & names) == len(names) > 1 and scope["method"] == "GET":
            return _reply(tuple(_STYLES[name] for name in names), scope)
        return await super().get_response(path, scope)

    def file_response(
        self, full_path: PathLike, stat_result: os.stat_result, scope: Scope, status_code: int = 200
    ) -> Response:
        return _reply((Path(full_path),), scope)


def _reply(paths: tuple[Path, ...], scope: Scope) -> Response:
    accepted = Headers(scope=scope).get("accept-encoding", "")
    encoding = "gzip" if "gzip" in accepted else None
    headers = {"Cache-Control": "max-age=31536000, immutable"}
    if encoding:
        headers |= {"Content-Encoding": encoding, "Vary": "Accept-Encoding"}
    content = _content(paths, max(path.stat().st_mtime_ns for path in paths), encoding)
    return Response(content, 200, headers, _TYPES.guess_type(paths[0])[0])


@lru_cache(maxsize=256)
def _content(paths: tuple[Path, ...], _modified: int, encoding: str | None) -> bytes:
    content = b"".join(path.read_bytes() for path in paths)
    return gzip.compress(content) if encoding else content
