"""Serves under a sub-path, whether the proxy in front passes it on or strips it."""

from starlette.types import ASGIApp, Receive, Scope, Send


class UnderSubPath:
    def __init__(self, app: ASGIApp, root: str) -> None:
        self.app, self._root = app, root

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            scope["root_path"] = self._root
            if not f"{scope['path']}/".startswith(f"{self._root}/"):
                scope["path"] = self._root + scope["path"]
        await self.app(scope, receive, send)
