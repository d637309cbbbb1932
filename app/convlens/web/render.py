"""Renders a page with the names that every template can use."""

from collections.abc import Mapping
from typing import Any

from fastapi import Request
from fastapi.responses import HTMLResponse

from convlens.scene.examples import LARGE_MENU, MENU, example
from convlens.templating import TEMPLATES
from convlens.web.assets import STATIC_PATH
from convlens.web.services import services

EXAMPLE_MENU = {
    heading: {name: example(name).title for name in names} for heading, names in (MENU | LARGE_MENU).items()
}


def render(request: Request, template: str, context: Mapping[str, Any], *, status: int = 200) -> HTMLResponse:
    root = services(request).settings.root_path
    # A page without a stage stays as it is on a projector, unless it says otherwise.
    presents = context.get("presents", "walk" in context)
    shared = {
        "root": root,
        "static": root + STATIC_PATH,
        "page_path": request.url.path.removeprefix(root),
        "examples": EXAMPLE_MENU,
        "presents": presents,
        "present": presents and request.query_params.get("present") == "1",
        "embed": request.query_params.get("embed") == "1",
    }
    return HTMLResponse(TEMPLATES.get_template(template).render(shared | dict(context)), status)
