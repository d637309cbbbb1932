"""Editing a scene."""

from convlens.web.pages.workbench import routes

ROUTERS = (routes.router,)
