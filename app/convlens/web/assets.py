"""Static files, served under a path that changes with their content so that browsers can keep them."""

import hashlib
from typing import Any

from starlette.responses import Response
from starlette.staticfiles import StaticFiles

from convlens.templating import STATIC


def _content_hash() -> str:
    digest = hashlib.sha256()
    for path in sorted(STATIC.rglob("*.*")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:10]


STATIC_PATH = f"/static/{_content_hash()}"


class KeptFiles(StaticFiles):
    def file_response(self, *args: Any, **options: Any) -> Response:
        response = super().file_response(*args, **options)
        response.headers["Cache-Control"] = "public, max-age=31536000, immutable"
        return response
