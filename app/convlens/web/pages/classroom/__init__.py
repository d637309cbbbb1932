"""The course and projector mode."""

from convlens.web.pages.classroom import lessons, projector

ROUTERS = (lessons.router, projector.router)
