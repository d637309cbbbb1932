"""The course and projector mode."""

from convlens.web.pages.classroom import dials, lessons, projector

ROUTERS = (dials.router, lessons.router, projector.router)
