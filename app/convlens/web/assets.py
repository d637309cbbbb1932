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


class KeptFiles(StaticFiles):
    """Compresses each file once, rather than for each visitor."""

    def file_response(
        self, full_path: PathLike, stat_result: os.stat_result, scope: Scope, status_code: int = 200
    ) -> Response:
        headers = {"Cache-Control": "max-age=31536000, immutable"}
        compress = "gzip" in Headers(scope=scope).get("accept-encoding", "")
        if compress:
            headers |= {"Content-Encoding": "gzip", "Vary": "Accept-Encoding"}
        content = _content(Path(full_path), stat_result.st_mtime_ns, compress)
        return Response(content, status_code, headers, _TYPES.guess_type(str(full_path))[0])


@lru_cache(maxsize=256)
def _content(path: Path, _modified: int, compress: bool) -> bytes:
    content = path.read_bytes()
    return gzip.compress(content) if compress else content
