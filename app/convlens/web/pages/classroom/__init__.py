"""The course and projector mode."""

from convlens.web.pages.classroom import dials, lessons

ROUTERS = (lessons.router, dials.router)
