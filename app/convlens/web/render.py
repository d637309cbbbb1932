"""Renders a page with the names that every template can use."""

from collections.abc import Mapping
from typing import Any

from fastapi import Request
from fastapi.responses import HTMLResponse

from convlens.templating import TEMPLATES
from convlens.web.assets import STATIC_PATH
from convlens.web.services import services


def render(request: Request, template: str, context: Mapping[str, Any], *, status: int = 200) -> HTMLResponse:
    root = services(request).settings.root_path
    shared = {
        "root": root,
        "static": root + STATIC_PATH,
        "present": request.query_params.get("present") == "1",
        "embed": request.query_params.get("embed") == "1",
    }
    return HTMLResponse(TEMPLATES.get_template(template).render(shared | dict(context)), status)
