"""Gives an address a seed, so that reloading it or sharing it shows the same numbers."""

import random

from fastapi import Request
from fastapi.responses import RedirectResponse

from convlens.web.addresses import local


def with_fresh_seed(request: Request, path: str) -> RedirectResponse:
    # Short enough to write on a board.
    query = request.url.include_query_params(seed=random.randint(1, 9999)).query
    return RedirectResponse(f"{local(request, path)}?{query}")
