"""/train: watch a network learn."""

from convlens.web.pages.training import routes

ROUTERS = (routes.router,)
